import json

import pytest

from mcp_here.setup.masking import masked


@pytest.mark.parametrize(
    "entry",
    [
        {"env": {"ANYTHING": "hunter2"}},
        {"environment": {"A": "${A:-hunter2}"}},
        {"headers": {"X-Custom": "hunter2"}},
        {"oauth": {"clientSecret": "hunter2"}},
        {"bearer_token": "hunter2"},
        {"args": ["--token", "hunter2"]},
        {"args": ["--api-key=hunter2"]},
        {"args": ["--pat", "hunter2"]},
        {"args": ["-t", "hunter2"]},
        {"args": ["-e", "DB=hunter2"]},
        {"args": ["--env=DB=hunter2"]},
        {"args": ["GITHUB_PAT=hunter2"]},
        {"args": ["--header", "X-Custom: hunter2"]},
        {"args": ["Authorization:Bearer hunter2"]},
        {"args": ["-c", "server --password hunter2 --stdio"]},
        {"args": ["--config", '{"apiKey": "hunter2"}']},
        {"args": ["postgres://me:hunter2@db/app"]},
        {"args": ["postgres://me:a/b@hunter2@db/app"]},
        {"args": ["ghp_hunter2hunter2"]},
        {"args": ["--bearer-env", "ghp_hunter2hunter2"]},
        {"args": ["0123456789abcdefhunter2"]},
        {"args": ["hunter2-123e4567-e89b-12d3-a456-426614174000"]},
        {"command": ["server", "--secret", "hunter2"]},
        {"url": "https://example.com/mcp?a=1&sig=hunter2"},
        {"url": "https://example.com/s/hunter2abcdefghijklmnop/mcp"},
    ],
)
def test_a_secret_is_hidden(entry):
    assert "hunter2" not in json.dumps(masked(entry))


@pytest.mark.parametrize(
    "entry",
    [
        {
            "command": "/home/me/.local/bin/mcp-here",
            "args": ["wrap", "--", "uvx", "mcp-server-git"],
        },
        {"args": ["run", "-i", "--rm", "-e", "GITHUB_PERSONAL_ACCESS_TOKEN", "ghcr.io/github/x"]},
        {"args": ["-y", "@zereight/mcp-gitlab@2.0.1", "--path", "/srv/keyboard", "--port", 80]},
        {"args": ["--url", "https://api.githubcopilot.com/mcp/", "--bearer-env", "GH_TOKEN"]},
        {"args": ["--header-env", "Authorization=MCP_HERE_HEADER_AUTHORIZATION"]},
        {"headers": {"Authorization": "Bearer ${env:GH_TOKEN}"}, "env": {"A": "{env:B}"}},
        {"bearer_token_env_var": "GH_TOKEN", "env_vars": ["GH_TOKEN"], "oauth": False},
    ],
)
def test_commands_and_the_names_of_variables_stay_readable(entry):
    assert masked(entry) == entry

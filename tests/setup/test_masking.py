import json

import pytest

from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.known import known_hosts
from mcp_here.setup.masking import MORE, masked_entry, masked_hooks


def masked(table, host="cursor"):
    return masked_entry(Entry(known_hosts()[host], (), table))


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
        {"args": ["--pass", "hunter2"]},
        {"args": ["Server=db;Pwd=hunter2"]},
        {"args": ["root:hunter2@tcp(db)/x"]},
        {"args": ["hunter2"]},
        {"args": ["--client-secret-env", "hunter2"]},
        {"args": ["--header-env", "X-A=hunter2"]},
        {"args": ["--url", "https://example.com/hunter2"]},
        {"command": "server --pass hunter2"},
        {"command": "env", "args": ["A=hunter2", "mcp-here", "serve"]},
        {"headers": {"type": "{hunter2}"}, "anything": "hunter2"},
        {"url": "https://me:hunter2/@example.com/mcp"},
        {"command": ["server", "--secret", "hunter2"]},
        {"url": "https://example.com/mcp?a=1&sig=hunter2"},
        {"url": "https://example.com/s/hunter2abcdefghijklmnop/mcp"},
    ],
)
def test_a_secret_is_hidden(entry):
    arguments = entry.get("args", [])
    forms = (
        entry,
        {"command": "server", **entry},
        {**entry, "command": "mcp-here", "args": ["wrap", *arguments]},
        {**entry, "command": "mcp-here", "args": ["wrap", "--", "server", *arguments]},
    )
    assert "hunter2" not in json.dumps([masked(form) for form in forms])
    assert "hunter2" not in json.dumps(masked({"command": ["server", *arguments]}, "opencode"))


def test_the_users_hook_beside_ours_is_not_shown():
    ours = {"type": "command", "command": "/bin/mcp-here hook"}
    assert masked_hooks({"hooks": [{"command": "audit hunter2"}, ours]}) == {"hooks": [MORE, ours]}


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "/home/me/.local/bin/mcp-here", "args": ["wrap", "--", "mcp-server-git"]},
        *(
            {"command": "mcp-here", "args": ["wrap", *options]}
            for options in (
                ["--url", "https://api.githubcopilot.com/mcp/", "--bearer-env", "GH_TOKEN"],
                ["--header-env", "Authorization=MCP_HERE_HEADER_AUTHORIZATION"],
                ["--client-secret-env", "APP_SECRET"],
            )
        ),
        {"headers": {"Authorization": "Bearer ${env:GH_TOKEN}"}, "env": {"A": "{env:B}"}},
        {"bearer_token_env_var": "GH_TOKEN", "env_vars": ["GH_TOKEN"], "oauth": False},
    ],
)
def test_commands_and_the_names_of_variables_stay_readable(entry):
    assert masked(entry) == entry

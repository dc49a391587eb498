import os

import pytest

from mcp_here.hosts.config.entries import Entry, entries
from mcp_here.hosts.known import known_hosts
from mcp_here.setup.launcher import Invocation
from mcp_here.setup.offers import obstacle
from mcp_here.setup.wrapping import unwrapped, wrapped

URL = "https://api.githubcopilot.com/mcp/"
HEADERS = {"Authorization": "Bearer ${TOKEN}"}
VARIABLE = "MCP_HERE_HEADER_AUTHORIZATION"
REMOTE = ["--url", URL, "--header-env", f"Authorization={VARIABLE}"]
MOVED = {VARIABLE: "Bearer ${TOKEN}"}


def entry(host, table):
    return Entry(known_hosts()[host], (), table)


def undone(host, table, original):
    now = entry(host, table)
    return unwrapped(now, Invocation.of(now.command), entry(host, original))


@pytest.mark.parametrize(
    ("host", "before", "after"),
    [
        (
            "gemini",
            {"command": "s", "env": {"A": "b"}, "cwd": "/x", "trust": True},
            {"args": ["wrap", "--", "s"], "env": {"A": "b"}, "cwd": "/x", "trust": True},
        ),
        (
            "claude-desktop",
            {"command": "s", "args": ["--", "-v"]},
            {"args": ["wrap", "--directory-tools", "--", "s", "--", "-v"]},
        ),
        (
            "opencode",
            {"type": "local", "command": ["s", "-v"], "enabled": False},
            {"type": "local", "command": ["mcp-here", "wrap", "--", "s", "-v"], "enabled": False},
        ),
        (
            "claude-code",
            {"type": "http", "url": URL, "headers": HEADERS},
            {"type": "stdio", "args": ["wrap", *REMOTE], "env": MOVED},
        ),
        (
            "gemini",
            {"httpUrl": URL, "headers": HEADERS, "excludeTools": ["x"]},
            {"args": ["wrap", *REMOTE], "env": MOVED, "excludeTools": ["x"]},
        ),
        (
            "opencode",
            {"type": "remote", "url": URL, "oauth": False, "headers": HEADERS},
            {"type": "local", "command": ["mcp-here", "wrap", *REMOTE], "environment": MOVED},
        ),
        (
            "continue",
            {"type": "streamable-http", "url": URL, "requestOptions": {"headers": HEADERS}},
            {"args": ["wrap", *REMOTE], "env": MOVED},
        ),
        ("continue", {"url": URL, "apiKey": "${TOKEN}"}, {"args": ["wrap", *REMOTE], "env": MOVED}),
        ("qwen", {"httpUrl": URL, "headers": HEADERS}, {"args": ["wrap", *REMOTE], "env": MOVED}),
        (
            "copilot",
            {"type": "http", "url": URL, "headers": HEADERS, "tools": ["a"]},
            {"type": "stdio", "args": ["wrap", *REMOTE], "env": MOVED, "tools": ["a"]},
        ),
        (
            "codex",
            {"url": URL, "bearer_token_env_var": "PAT", "env_http_headers": {"X-A": "A"}},
            {
                "args": ["wrap", "--url", URL, "--header-env", "X-A=A", "--bearer-env", "PAT"],
                "env_vars": ["A", "PAT"],
            },
        ),
    ],
)
def test_an_entry_keeps_its_settings_there_and_back(host, before, after, monkeypatch):
    monkeypatch.setattr("os.environ", {name: os.environ[name] for name in ("HOME", "USERPROFILE")})
    assert obstacle(entry(host, before)) is None
    table = wrapped(entry(host, before), "mcp-here")
    assert table == {"command": "mcp-here", **after}
    assert undone(host, table, before) == before


def test_codex_passes_on_the_proxy_that_it_used_itself(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://localhost:1")
    table = wrapped(entry("codex", {"url": URL, "bearer_token_env_var": "PAT"}), "mcp-here")
    assert "HTTPS_PROXY" in table["env_vars"]


def test_a_token_or_url_changed_since_goes_back_into_the_remote_entry():
    original = {"url": URL, "headers": HEADERS}
    table = wrapped(entry("cursor", original), "mcp-here") | {"env": {VARIABLE: "new"}, "off": 1}
    table["args"][2] += "readonly"
    expected = {"url": f"{URL}readonly", "headers": {"Authorization": "new"}, "off": 1}
    assert undone("cursor", table, original) == expected


@pytest.mark.parametrize(
    ("host", "table", "reason"),
    [
        ("vscode", {"type": "http", "url": URL}, "sign-in belongs to vscode"),
        ("vscode", {"url": URL, "headers": {"X-MCP-Toolsets": "all"}}, "sign-in"),
        ("claude-code", {"url": URL, "headers": HEADERS, "headersHelper": "x"}, "sign-in"),
        ("gemini", {"url": "http://localhost/mcp", "oauth": {"enabled": True}}, "sign-in"),
        ("gemini", {"type": "sse", "url": URL, "headers": HEADERS}, "Streamable HTTP"),
        ("cline", {"url": URL, "headers": HEADERS}, "Streamable HTTP"),
        ("qwen", {"url": URL, "headers": HEADERS}, "Streamable HTTP"),
        ("crush", {"url": URL, "headers": HEADERS, "oauth": True}, "sign-in"),
        ("continue", {"url": URL, "apiKey": "a", "requestOptions": {"proxy": "b"}}, "heed proxy"),
        ("cursor", {"url": f"{URL}?key=1", "headers": HEADERS}, "secret"),
        ("cursor", {"url": f"{URL}Xk9fQ2", "headers": HEADERS}, "secret"),
        ("cursor", {"url": URL + "${env:KEY}", "headers": HEADERS}, "secret"),
        ("cursor", {"url": "http://example.com/mcp", "headers": HEADERS}, "https"),
        ("cursor", {"url": "http://[/mcp"}, "not valid"),
        ("zed", {"command": "s", "remote": True}, "another machine"),
        ("gemini", {"command": "s", "url": URL}, "not plainly"),
        ("zed", {"settings": {}}, "not plainly"),
        ("zed", {"command": "", "args": ["s"]}, "needs a program"),
        ("cursor", {"command": "s", "args": "-v"}, "a list of arguments"),
    ],
)
def test_an_entry_that_would_break_or_leak_is_left_alone(host, table, reason):
    assert reason in obstacle(entry(host, table))


def test_clines_nested_form_is_read_too():
    data = {"mcpServers": {"git": {"transport": {"type": "stdio", "command": "s"}}}}
    [found] = entries(known_hosts()["cline"], data)
    assert (found.name, found.command, found.keys[-1]) == ("git", ["s"], "transport")

"""Which entries each host's policy refuses. Its managed folder is a scratch one."""

import base64
import json
import plistlib

import pytest

from mcp_here.errors import HereError
from mcp_here.hosts.config import managed
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.known import known_hosts

LOCAL = {"command": "uvx", "args": ["git"]}
REMOTE = {"url": "https://mcp.example.test/api/mcp"}
BY_COMMAND, BY_NAME = {"serverCommand": ["uvx", "git"]}, {"serverName": "s"}
ALLOW, DENY = "allowedMcpServers", "deniedMcpServers"
MANAGED, USER = "etc/managed-settings.json", ".claude/settings.json"


@pytest.fixture
def refusal(home, monkeypatch):
    monkeypatch.setattr(managed, "PREFERENCES", home / "preferences")

    def find(host, table, files):
        for name, content in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(content) if isinstance(content, dict) else content
            (home / name).write_bytes(text.encode() if isinstance(text, str) else text)
        host = known_hosts()[host]._replace(managed=home / "etc")
        return Environment(Entry(host, (), table, "s"), home / "project").refusal()

    return find


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({}, True),
        ({MANAGED: {ALLOW: []}}, False),
        ({MANAGED: {ALLOW: [BY_NAME]}}, True),
        ({MANAGED: {ALLOW: [BY_NAME, {"serverCommand": ["uvx"]}]}}, False),
        ({MANAGED: {ALLOW: [{"serverCommand": ["${UNSET:-uvx}", "git"]}]}}, True),
        ({MANAGED: {ALLOW: []}, USER: {ALLOW: [BY_COMMAND]}}, True),
        (
            {MANAGED: {ALLOW: [], "allowManagedMcpServersOnly": True}, USER: {ALLOW: [BY_NAME]}},
            False,
        ),
        ({MANAGED: {ALLOW: [BY_COMMAND]}, USER: {DENY: [BY_NAME]}}, False),
        ({"etc/managed-settings.d/10.json": {DENY: [BY_COMMAND]}}, False),
        ({"etc/managed-settings.d/.10.json": {DENY: [BY_COMMAND]}}, True),
        ({"etc/managed-mcp.json": {}}, False),
        ({".claude/remote-settings.json": {ALLOW: []}, MANAGED: {ALLOW: [BY_NAME]}}, False),
        ({"project/.claude/settings.local.json": {DENY: [BY_COMMAND]}}, False),
        ({"preferences/com.anthropic.claudecode.plist": plistlib.dumps({DENY: [BY_NAME]})}, False),
        ({MANAGED: f"\ufeff// Ours.\r\n{json.dumps({DENY: [BY_COMMAND]})}\r\n"}, False),
    ],
)
def test_claude_code_merges_its_lists(refusal, files, runs):
    assert (refusal("claude-code", LOCAL, files) is None) == runs


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("https://mcp.example.test", True),
        ("*://*.Example.test./api/*", True),
        ("https://mcp.example.test:443/*", True),
        ("https://mcp.example.test:*/*", True),
        ("*", True),
        ("https://mcp.example.test:8443/*", False),
        ("https://mcp.example.test/API/*", False),
        ("https://example.test/*", False),
    ],
)
def test_a_url_is_matched_with_wildcards(refusal, pattern, matches):
    files = {USER: {DENY: [{"serverUrl": pattern}]}}
    assert bool(refusal("claude-code", REMOTE, files)) == matches


@pytest.mark.parametrize(
    ("table", "identity", "runs"),
    [
        (LOCAL, 'command = "uvx"', True),
        (LOCAL, 'command = "npx"', False),
        (LOCAL, 'command = {executable = "uvx", args = []}', False),
        (LOCAL, 'command = {executable = "uvx", args = [{match = "prefix", value = "g"}]}', True),
        (LOCAL, 'url = {match = "regex", expression = ".*"}', False),
        (REMOTE, 'url = {match = "regex", expression = "https://.*"}', True),
        (REMOTE, 'url = {match = "exact", value = "https://mcp.example.test"}', False),
    ],
)
def test_codex_goes_by_name_and_identity(refusal, table, identity, runs):
    files = {"etc/requirements.toml": f"[mcp_servers.s.identity]\n{identity}\n"}
    assert (refusal("codex", table, files) is None) == runs


def test_codexs_profile_outranks_its_file(refusal):
    profile = {"requirements_toml_base64": base64.b64encode(b"[mcp_servers]").decode()}
    files = {
        "preferences/com.openai.codex.plist": plistlib.dumps(profile),
        "etc/requirements.toml": 'mcp_servers.s.identity.command = "uvx"',
    }
    assert "com.openai.codex.plist" in refusal("codex", LOCAL, files)


@pytest.mark.parametrize(
    ("host", "file", "settings", "expected"),
    [
        ("gemini", "etc/settings.json", {"mcp": {"allowed": ["t"]}}, [False, False]),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["s"]}}, [True, True]),
        ("gemini", "project/.gemini/settings.json", {"mcp": {"excluded": ["s"]}}, [False, False]),
        ("qwen", "etc/settings.json", {"mcp": {"allowed": ["?"]}}, [True, True]),
        ("qwen", "project/.qwen/settings.json", {"mcp": {"excluded": ["s*"]}}, [False, False]),
        ("copilot", MANAGED, {ALLOW: [BY_COMMAND]}, [True, False]),
        ("vscode", MANAGED, {DENY: [BY_COMMAND]}, [False, True]),
        (
            "cline",
            "etc/remote_config_1.json",
            {"blockPersonalRemoteMCPServers": True},
            [True, False],
        ),
        ("cline", "etc/remote_config_1.json", {"mcpMarketplaceEnabled": False}, [False, True]),
        ("cline", "etc/remote_config_1.json", {"allowedMCPServers": [{"id": "t"}]}, [False, True]),
        (
            "vscode",
            "Code/User/settings.json",
            {"chat.mcp.deniedServers": [BY_COMMAND]},
            [False, True],
        ),
    ],
)
def test_other_hosts_lists(refusal, host, file, settings, expected, home, monkeypatch):
    monkeypatch.setenv("VSCODE_APPDATA", str(home))
    assert [not refusal(host, table, {file: settings}) for table in (LOCAL, REMOTE)] == expected


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", MANAGED, "{"),
        ("claude-code", MANAGED, {DENY: "uvx"}),
        ("claude-code", MANAGED, {ALLOW: [{"serverPackage": "git"}]}),
        ("claude-code", "etc/managed-settings.d", "not a folder"),
        ("claude-code", "preferences/com.anthropic.claudecode.plist", "<plist><"),
        ("codex", "etc/requirements.toml", "[mcp_servers"),
        ("codex", "etc/requirements.toml", "mcp_servers = 1"),
        ("codex", "etc/requirements.toml", 'mcp_servers.s.identity.url.match = "glob"'),
        ("gemini", "etc/settings.json", "{}".encode("utf-16")),
    ],
)
def test_a_policy_that_cannot_be_read_is_never_skipped(refusal, home, host, file, content):
    with pytest.raises(HereError) as raised:
        refusal(host, LOCAL, {file: content})
    assert str(home / file) in raised.value.cause

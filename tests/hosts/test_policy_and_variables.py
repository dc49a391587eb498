"""What we say of a host's policy and variables, against what the real host does."""

import json
import re
import sys

import pytest
import tomlkit
from hosts.rig import Scenario, Step, run
from hosts.rig.drivers import DRIVERS
from support.command import ECHO, MCP_HERE

pytestmark = pytest.mark.hosts

# The rig has a mount namespace of its own, and with no upper layer nothing can be written.
MANAGE = ["sh", "-c", 'mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc']
INSTALL = [*MCP_HERE, "install", "--wrap", "rig", "--yes"]
CLAUDE, CODEX = "etc/claude-code/managed-settings.json", "etc/codex/requirements.toml"
COPILOT = "etc/github-copilot/managed-settings.json"
ALLOW, DENY = "allowedMcpServers", "deniedMcpServers"

EACH_ENTRY = """
import json, sys
from pathlib import Path
from mcp_here.hosts.config.entries import entries
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.known import known_hosts
host = known_hosts()[sys.argv[1].replace("claude", "claude-code")]
data = ConfigFile.read(host.server_files()[0]).data
found = {entry.name: Environment.here(entry) for entry in entries(host, data)}
print(json.dumps({n: [e.refusal(), e.command, e.of_server] for n, e in found.items()}))
"""
SERVERS = {
    "a": {"command": "true", "args": ["a"]},
    "b": {"command": "true", "args": ["b", "c"]},
    "c": {"url": "http://localhost:9/api/mcp"},
    "d": {"url": "http://127.0.0.1:9/mcp"},
}
A, B = {"serverCommand": ["true", "a"]}, {"serverName": "b"}


def predict(host):
    return [sys.executable, "-c", EACH_ENTRY, host]


def ours_and_the_hosts(host, folder, files, listing):
    files = {"etc/placeholder": "", **files}
    setup = [MANAGE, predict(host), listing]
    scenario = Scenario(host, [], folder, [], ["--help"], home_files=files, setup=setup)
    _, predicted, listed = run(scenario).printed_around
    return {name for name, (refusal, *_) in json.loads(predicted).items() if not refusal}, listed


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({CLAUDE: {ALLOW: [A, B, {"serverName": "c"}]}}, "ac"),
        ({CLAUDE: {ALLOW: [B, {"serverName": "d"}, {"serverUrl": "*://LOCALHOST:*/api/*"}]}}, "bc"),
        ({CLAUDE: {DENY: [A, {"serverUrl": "http://127.0.0.1:9"}]}}, "bc"),
        (
            {CLAUDE: {DENY: [{"serverUrl": "http://localhost/*"}, {"serverUrl": "http://127.*"}]}},
            "abc",
        ),
        ({CLAUDE: {ALLOW: []}, ".claude/settings.json": {ALLOW: [A]}}, "a"),
        (
            {
                CLAUDE: {ALLOW: [B], "allowManagedMcpServersOnly": True},
                ".claude/settings.json": {ALLOW: [A]},
            },
            "b",
        ),
        ({"etc/claude-code/managed-settings.d/1.json": {DENY: [B]}}, "acd"),
        ({"etc/claude-code/managed-mcp.json": {"mcpServers": {}}}, ""),
    ],
)
def test_we_read_claude_codes_lists_as_it_does(files, expected, tmp_path):
    servers = {n: s | {"type": "http" if "url" in s else "stdio"} for n, s in SERVERS.items()}
    files = {
        n: json.dumps(f) for n, f in {".claude.json": {"mcpServers": servers}, **files}.items()
    }
    ours, listed = ours_and_the_hosts("claude", tmp_path, files, ["claude", "mcp", "list"])
    assert ours == set(re.findall(r"(?m)^(\w): ", listed)) == set(expected)


def matcher(kind, text):
    return {"match": kind, "expression" if kind == "regex" else "value": text}


@pytest.mark.parametrize(
    ("identities", "expected"),
    [
        ({}, ""),
        ({"a": {"command": "true"}, "b": {"command": "/bin/true"}, "c": SERVERS["c"]}, "ac"),
        (
            {
                "a": {"command": {"executable": "true", "args": [matcher("regex", "[ab]")]}},
                "b": {"command": {"executable": "true", "args": [matcher("exact", "b")]}},
                "d": {"url": matcher("prefix", "http://127.0.0.1:9/")},
            },
            "ad",
        ),
    ],
)
def test_we_read_codexs_requirements_as_it_does(identities, expected, tmp_path):
    required = {name: {"identity": identity} for name, identity in identities.items()}
    files = {".codex/config.toml": SERVERS, CODEX: required}
    files = {name: tomlkit.dumps({"mcp_servers": table}) for name, table in files.items()}
    ours, listed = ours_and_the_hosts("codex", tmp_path, files, ["codex", "mcp", "list", "--json"])
    assert ours == {s["name"] for s in json.loads(listed) if s["enabled"]} == set(expected)


@pytest.mark.parametrize(
    ("host", "file", "policy", "runs"),
    [
        ("claude", CLAUDE, json.dumps({ALLOW: [{"serverCommand": ECHO}]}), True),
        ("claude", CLAUDE, json.dumps({DENY: [{"serverCommand": ECHO}]}), False),
        ("codex", CODEX, f"mcp_servers.rig.identity.command = {json.dumps(ECHO[0])}", True),
        ("gemini", "etc/gemini-cli/settings.json", '{"mcp": {"allowed": ["rig"]}}', True),
        ("qwen", "etc/qwen-code/settings.json", '{"mcp": {"allowed": ["r*"]}}', True),
        ("copilot", COPILOT, json.dumps({ALLOW: [{"serverCommand": ECHO}]}), True),
        ("copilot", COPILOT, json.dumps({DENY: [{"serverCommand": ECHO}]}), False),
    ],
    ids=lambda value: value if value in DRIVERS else "",
)
def test_after_install_a_server_runs_just_if_it_did_before(host, file, policy, runs, repo):
    started = repo.path / "started"
    (repo.path / "sitecustomize.py").write_text(
        f"import sys\nif sys.orig_argv[1:] == {ECHO[1:]}: open({str(started)!r}, 'w')"
    )
    variables = {"PYTHONPATH": str(repo.path)}
    scenario = Scenario(
        host,
        ECHO,
        repo.path,
        [],
        env=variables,
        server_entry={"env_vars": list(variables)} if host == "codex" else {},
        home_files={file: policy},
        setup=[MANAGE, INSTALL],
        teardown=[[*MCP_HERE, "doctor"]],
    )
    outcome = run(scenario)
    assert started.exists() == runs, outcome.output
    assert ("rig is left alone" in outcome.printed_around[1]) == (host not in ("gemini", "qwen"))


CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
VARIABLES = {
    **dict.fromkeys(("MY_TOKEN", "ALLOWED_KEY", "BLOCKED", "DATABASE_URL", "Mixed_Case"), "x"),
    **dict.fromkeys(("lower", "USER", "LOGNAME", "DISPLAY", "CLAUDE_CODE_OAUTH_TOKEN"), "y"),
    **dict.fromkeys(("GH_REPO", "MCP_HERE_REPO"), "team/real"),
    **dict.fromkeys(("SSL_CERT_FILE", "CODEX_CA_CERTIFICATE", "REQUESTS_CA_BUNDLE"), CERTIFICATES),
    **dict.fromkeys(("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"), CERTIFICATES),
    "PIP_CERT": CERTIFICATES,
    "EMPTY": "",
    "ADDRESS": "https://me:x@localhost",
    **dict.fromkeys(("GITHUB_TOKEN", "GH_TOKEN", "COPILOT_GITHUB_TOKEN"), "dummy"),
    "TZ": "UTC",
}
WORDS = ["${Mixed_Case}", "$lower", "{env:lower}", "${MY_TOKEN}", "${EMPTY:-d}", "${UNSET:-d}"]
WORDS += ["${FROM_FILE:-none}"]
OWN_SETTINGS = {
    "claude": {"settings": {"env": {"FROM_FILE": "z", "lower": "z"}}},
    "codex": {"home_files": {".codex/.env": "FROM_FILE=z\nlower=z\n"}},
    "gemini": {
        "home_files": {".gemini/.env": "FROM_FILE=z\nlower=z\n"},
        "settings": {
            "security": {
                "environmentVariableRedaction": {"allowed": ["ALLOWED_KEY"], "blocked": ["BLOCKED"]}
            }
        },
    },
    "qwen": {
        "home_files": {".qwen/.env": "FROM_FILE=z\nlower=z\n"},
        "settings": {"env": {"FROM_FILE": "w"}},
    },
    "continue": {"home_files": {".continue/.env": "FROM_FILE=z\nlower=z\n"}},
    **{host: {} for host in ("opencode", "kilo", "copilot", "cline", "crush")},
}


@pytest.mark.parametrize("host", OWN_SETTINGS)
def test_a_server_gets_the_variables_that_we_say(host, tmp_path):
    seen = tmp_path / "seen.json"
    code = (
        "import json, os, sys; json.dump([sys.argv[2:], dict(os.environ)], open(sys.argv[1], 'w'))"
    )
    words = WORDS + ["${{ secrets.lower }}", "${{secrets.FROM_FILE}}"] * (host == "continue")
    own = {f"OWN_{index}": word for index, word in enumerate(words)} | {"RUBYOPT": "-w"}
    entry = {"environment" if host in ("opencode", "kilo") else "env": own}
    if host == "codex":
        entry["env_vars"] = ["FROM_FILE", {"name": "lower"}]
    variables = VARIABLES | {"XDG_STATE_HOME": str(tmp_path)}
    server = [sys.executable, "-c", code, seen, *words]
    scenario = Scenario(
        host,
        server,
        tmp_path,
        [],
        env=variables,
        server_entry=entry,
        setup=[predict(host)],
        **OWN_SETTINGS[host],
    )
    _, command, predicted = json.loads(run(scenario).printed_around[0])["rig"]
    arguments, actual = json.loads(seen.read_text())
    names = [*variables, *own, "FROM_FILE"]
    assert command[4:] == arguments
    assert {n: predicted.get(n) for n in names} == {n: actual.get(n) for n in names}


@pytest.mark.parametrize(("passed", "owner"), [([], "acme"), (["GH_REPO"], "team")])
def test_under_codex_doctor_names_the_repository_that_a_call_gets(passed, owner, repo):
    server = """
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
server = MCPServer("sample")
@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_issues(owner: str, repo: str) -> str: return f"asked about {owner}"
server.run()
"""
    scenario = Scenario(
        "codex",
        [sys.executable, "-c", server],
        repo.path,
        [Step("list_issues")],
        env={"GH_REPO": "team/real"},
        server_entry={"env_vars": passed},
        setup=[INSTALL, [*MCP_HERE, "doctor", "rig", "--host", "codex", "--json"]],
    )
    outcome = run(scenario)
    [found] = json.loads(outcome.printed_around[1])["servers"]
    assert found["parameters"][0]["value"] == owner, found
    assert f"asked about {owner}" in outcome.results[0]

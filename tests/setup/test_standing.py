"""`install` and `doctor` under Claude Code's allow and deny lists."""

import json
import sys

import pytest
from support.command import mcp_here

from mcp_here.setup.launcher import own_path

GIT = {"command": sys.executable, "args": ["-m", "mcp_server_git"]}
HOSTED = {"url": "https://api.githubcopilot.com/mcp/", "headers": {"Authorization": "x"}}
BARE = {"serverCommand": [GIT["command"], *GIT["args"]]}
WRAPPED = {"serverCommand": [own_path(), "wrap", "--", *BARE["serverCommand"]]}
ALLOW, DENY = "allowedMcpServers", "deniedMcpServers"
CHANGING = [
    (GIT, {ALLOW: [BARE]}),
    (GIT, {DENY: [BARE]}),
    (HOSTED, {ALLOW: [{"serverUrl": "https://*.githubcopilot.com/*"}]}),
    (HOSTED, {DENY: [{"serverUrl": "https://api.githubcopilot.com"}]}),
    (HOSTED, {ALLOW: [{"serverUrl": "https://x.test"}, {"serverName": "s"}]}),
]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def install(home, status=0):
    done = mcp_here("install", "claude-code", "--wrap", "s", "--yes", cwd=home)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr, json.loads((home / ".claude.json").read_text())["mcpServers"]


def checks(home, *arguments):
    done = mcp_here("doctor", "--host", "claude-code", "--json", *arguments, cwd=home)
    return "\n".join(
        "{status} {subject}: {detail}".format(**c) for c in json.loads(done.stdout)["checks"]
    )


@pytest.mark.parametrize(("entry", "policy"), CHANGING)
def test_an_entry_whose_standing_would_change_is_left_alone(home, entry, policy):
    write(home / ".claude.json", {"mcpServers": {"s": entry}})
    write(home / ".claude/settings.json", policy)
    said, servers = install(home)
    assert servers["s"] == entry
    [line] = (line for line in said.splitlines() if "s is left alone" in line)
    assert f"{next(iter(policy))} in {home / '.claude/settings.json'}" in line
    assert "note claude-code: s: not wrapped: " in checks(home)


@pytest.mark.parametrize(("entry", "policy"), CHANGING)
def test_one_that_is_already_wrapped_is_a_problem(home, entry, policy):
    write(home / ".claude.json", {"mcpServers": {"s": entry}})
    install(home)
    write(home / ".claude/settings.json", policy)
    [line] = (line for line in checks(home).splitlines() if "claude-code: s:" in line)
    assert line.startswith("problem")
    assert next(iter(policy)) in line


@pytest.mark.parametrize("allowed", [[{"serverName": "s"}], [BARE, WRAPPED]])
def test_what_is_allowed_either_way_is_wrapped_and_our_own_server_needs_listing(home, allowed):
    write(home / ".claude.json", {"mcpServers": {"s": GIT}})
    write(home / ".claude/settings.json", {ALLOW: allowed})
    said, servers = install(home)
    assert (list(servers), servers["s"]["command"]) == (["s"], own_path())
    assert "mcp-here is not registered: allowedMcpServers" in said
    assert "ok claude-code: s: wrapped" in checks(home)


def test_a_wrapped_command_that_was_allowed_on_purpose_is_no_problem(home):
    write(home / ".claude.json", {"mcpServers": {"s": GIT}})
    install(home)
    write(home / ".claude/settings.json", {ALLOW: [WRAPPED]})
    found = checks(home)
    assert "note claude-code: s: it runs only because it is wrapped" in found
    assert "note claude-code: mcp-here: claude-code does not start it" in found


def test_an_allowed_path_to_another_copy_stays(home):
    entry = {"command": str(home / "approved/mcp-here"), "args": ["serve"]}
    write(home / ".claude.json", {"mcpServers": {"s": entry}})
    write(home / ".claude/settings.json", {ALLOW: [{"serverCommand": [entry["command"], "serve"]}]})
    said, servers = install(home)
    assert servers == {"s": entry}
    assert "s keeps its path" in said


def test_the_list_of_any_project_that_the_host_knows_counts(home, repo):
    write(home / ".claude.json", {"mcpServers": {"s": GIT}, "projects": {str(repo.path): {}}})
    write(repo.path / ".claude/settings.json", {DENY: [BARE], ALLOW: [BARE]})
    _, servers = install(home)
    assert (list(servers), servers["s"]) == (["s", "mcp-here"], GIT)


def test_under_a_policy_that_cannot_be_read_no_server_is_changed(home):
    write(home / ".claude.json", {"mcpServers": {"s": GIT}})
    write(home / ".claude/settings.json", {DENY: "git"})
    said, servers = install(home, status=1)
    assert servers == {"s": GIT}
    assert "cannot tell which servers deniedMcpServers" in said
    assert "problem claude-code: " in checks(home)


def test_doctor_does_not_start_a_denied_server(home):
    write(home / ".claude.json", {"mcpServers": {"s": GIT}})
    write(home / ".claude/settings.json", {DENY: [BARE]})
    assert "It was not started" in checks(home, "s")


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("is_current", [True, False])
def test_a_subfolders_list_counts_for_a_projects_entry(home, repo, scope, is_current):
    package, servers = repo.path / "pkg", {"mcpServers": {"s": GIT}}
    write(package / ".claude/settings.json", {DENY: [BARE]})
    projects = {str(repo.path): servers if scope == "user" else {}}
    write(
        home / ".claude.json", {"projects": projects | ({} if is_current else {str(package): {}})}
    )
    write(repo.path / ".mcp.json", servers if scope == "project" else {})
    arguments = "claude-code", "--scope", scope, "--wrap", "s", "--dry-run"
    said = mcp_here("install", *arguments, cwd=package if is_current else repo.path).stdout
    assert f"is left alone: {DENY} in {package / '.claude/settings.json'}" in said

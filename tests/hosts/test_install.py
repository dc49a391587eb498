"""A real host adds mcp-server-git itself; after `install`, a call needs no `repo_path`."""

import json
import tomllib

import pytest
from hosts.rig import Scenario, Step, run
from support.command import MCP_HERE

pytestmark = pytest.mark.hosts

# Each host's own command for adding a server, and the file that it writes.
HOSTS = {
    "claude": ("claude mcp add rig --", ".claude.json"),
    "codex": ("codex mcp add rig --", ".codex/config.toml"),
    "gemini": ("gemini mcp add --scope user --trust rig", ".gemini/settings.json"),
    "opencode": ("opencode mcp add rig --", ".config/opencode/opencode.json"),
}
# Otherwise Codex waits only about a second for the server's tools.
HOST_ARGUMENTS = {"codex": ["-c", "mcp_servers.rig.required=true"]}
INSTALL = [*MCP_HERE, "install", "--wrap", "rig", "--yes"]
UNINSTALL = [*MCP_HERE, "uninstall", "--yes"]


def servers_in(text, file):
    data = tomllib.loads(text) if file.endswith(".toml") else json.loads(text)
    tables = [data, *data.get("projects", {}).values()]
    keys = ("mcpServers", "mcp_servers", "mcp")
    return [table[key] for table in tables for key in keys if table.get(key)]


@pytest.mark.parametrize("host", HOSTS)
def test_install_makes_the_call_work_and_uninstall_restores_the_file(host, repo, git_server):
    add, file = HOSTS[host]
    show = ["sh", "-c", f"cat ~/{file}"]
    repo.git("switch", "--quiet", "--create", "only-here")
    scenario = Scenario(
        host,
        server=[],
        cwd=repo.path / "src",
        steps=[Step("git_status")],
        host_args=HOST_ARGUMENTS.get(host, []),
        setup=[[*add.split(), git_server], show, INSTALL, UNINSTALL, show, INSTALL],
        teardown=[[*MCP_HERE, "doctor"], UNINSTALL, show],
    )
    outcome = run(scenario)
    _, original, _, _, restored, *_, after_the_host_ran = outcome.printed_around

    assert "On branch only-here" in "".join(outcome.results), outcome.output
    assert restored == original
    # Claude Code writes its own state into the same file as it runs.
    assert servers_in(after_the_host_ran, file) == servers_in(original, file) != []


def test_the_installed_hook_lets_a_server_follow_claude_codes_shell(repo, git_server):
    worktree = repo.worktree("elsewhere")
    steps = [Step("Bash", {"command": f"cd {worktree.path}"}, "builtin"), Step("git_status")]
    outcome = run(Scenario("claude", [git_server], repo.path, steps, setup=[INSTALL]))
    assert "On branch elsewhere" in outcome.results[-1]

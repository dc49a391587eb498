"""After `install`, mcp-server-git needs no `repo_path`. `uninstall` restores the file."""

import json
from pathlib import Path

import pytest
from hosts.agent import results
from hosts.rig import Scenario, Step, run
from support.command import MCP_HERE

from mcp_here.hosts.config.entries import entries
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.known import known_hosts

pytestmark = pytest.mark.hosts

# Each host's file, and its own command for adding a server, if it has one.
HOSTS = {
    "claude": (".claude.json", "claude mcp add rig --"),
    "codex": (".codex/config.toml", "codex mcp add rig --"),
    "gemini": (".gemini/settings.json", "gemini mcp add --scope user --trust rig"),
    "opencode": (".config/opencode/opencode.json", "opencode mcp add rig --"),
    "copilot": (".copilot/mcp-config.json", "copilot mcp add rig --"),
    "qwen": (".qwen/settings.json", "qwen mcp add rig"),
    "cline": (".cline/data/settings/cline_mcp_settings.json", "cline mcp add --yes rig --"),
    "kilo": (".config/kilo/kilo.json", None),
    "crush": (".config/crush/crush.json", None),
    "continue": (".continue/config.yaml", None),
    "vscode": (".config/Code/User/mcp.json", None),
    "zed": (".config/zed/settings.json", None),
}
# Otherwise Codex waits only about a second for the server's tools.
HOST_ARGUMENTS = {"codex": ["-c", "mcp_servers.rig.required=true"]}
INSTALL = [*MCP_HERE, "install", "--wrap", "rig", "--yes"]
UNINSTALL = [*MCP_HERE, "uninstall", "--yes"]


def servers_in(text, host):
    data = ConfigFile(Path(HOSTS[host][0]), text.encode()).data
    found = entries(known_hosts()[host.replace("claude", "claude-code")], data)
    return {entry.name: entry.table for entry in found}


@pytest.mark.parametrize("host", HOSTS)
def test_install_makes_the_call_work_and_uninstall_restores_the_file(host, repo, git_server):
    file, add = HOSTS[host]
    show = ["sh", "-c", f"cat ~/{file}"]
    repo.git("switch", "--quiet", "--create", "only-here")
    scenario = Scenario(
        host,
        server=[] if add else [git_server],
        cwd=repo.path / "src",
        steps=[Step("git_status")],
        host_args=HOST_ARGUMENTS.get(host, []),
        setup=[[*(add or "true").split(), git_server], show, INSTALL, UNINSTALL, show, INSTALL],
        teardown=[[*MCP_HERE, "doctor"], UNINSTALL, show],
    )
    outcome = run(scenario)
    _, original, _, _, restored, *_, after_the_host_ran = outcome.printed_around

    assert "On branch only-here" in "".join(outcome.results), outcome.output
    assert restored == original
    # Some hosts write their own state into the same file as they run.
    assert servers_in(after_the_host_ran, host) == servers_in(original, host) != {}


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("opencode", ".config/opencode/config.json"),
        ("opencode", ".opencode/opencode.json"),
        ("kilo", ".kilo/kilo.jsonc"),
    ],
)
def test_a_server_in_another_of_a_hosts_files_is_wrapped(host, file, repo, git_server):
    servers = {"mcp": {"rig": {"type": "local", "command": [git_server]}}}
    options = {"home_files": {file: json.dumps(servers)}, "setup": [INSTALL]}
    [status] = results(host, [], repo.path, [Step("git_status")], **options)
    assert "On branch main" in status


def test_the_installed_hook_lets_a_server_follow_claude_codes_shell(repo, git_server):
    worktree = repo.worktree("elsewhere")
    steps = [Step("Bash", {"command": f"cd {worktree.path}"}, "builtin"), Step("git_status")]
    outcome = run(Scenario("claude", [git_server], repo.path, steps, setup=[INSTALL]))
    assert "On branch elsewhere" in outcome.results[-1]

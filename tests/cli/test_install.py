import json
import os
import select
import shlex
import subprocess
import sys
import tomllib

import pytest
from support.command import MCP_HERE, mcp_here

from mcp_here.hosts.config.entries import entries
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.known import known_hosts
from mcp_here.proxy.recognition import own_file
from mcp_here.setup.launcher import own_path
from mcp_here.setup.variables import CERTIFICATE_VARIABLES

GIT = {"command": "uvx", "args": ["mcp-server-git"]}
OTHER = {"command": "npx", "args": ["other"]}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or a terminal")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def servers(path):
    return json.loads(path.read_bytes())["mcpServers"]


def install(*arguments, **options):
    done = mcp_here("install", *arguments, "--yes", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def cursor(home):
    return write(home / ".cursor/mcp.json", {"mcpServers": {"git": GIT, "other": OTHER}})


def test_every_host_gets_a_server_that_runs_with_no_path(home):
    install(*known_hosts())
    for host in known_hosts().values():
        [entry] = entries(host, ConfigFile.read(host.server_files()[0]).data)
        assert (entry.name, entry.command) == ("mcp-here", [own_path(), "serve"])
        assert entry.table.get("type") == host.local_type
    bare = {**os.environ, "PATH": ""}
    assert subprocess.run([own_path(), "--version"], env=bare, capture_output=True).returncode == 0


def test_only_the_installed_hosts_are_set_up(home, cursor):
    (home / ".codex").mkdir()
    assert "Hosts: codex, cursor\n" in install(env={"PATH": ""})
    assert "mcp-here" in tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]


def test_with_no_host_it_says_which_there_are():
    done = mcp_here("install", "--yes", env={"PATH": ""})
    assert done.returncode == 1
    assert "claude-code, codex" in done.stderr
    assert mcp_here("install", "emacs").returncode == 2


def test_servers_with_a_profile_are_wrapped_and_it_says_what_is_filled(cursor):
    assert "cursor: git: wrapping fills repo_path" in install("cursor")
    assert servers(cursor)["git"]["args"] == ["wrap", "--", "uvx", "mcp-server-git"]
    assert servers(cursor)["other"] == OTHER


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (
            {"command": "github-mcp-server", "env": {"GITHUB_HOST": "https://git.corp.test"}},
            "s: wrapping fills owner, repo (for git.corp.test), and opens a request from",
        ),
        (
            {"url": "https://api.githubcopilot.com/mcp/"},
            "left alone: its sign-in belongs to cursor",
        ),
        ({"command": "docker", "args": ["run", "-i", "mcp/git"]}, "s is pinned to the folders of"),
        ({"command": "npx", "args": ["chrome-devtools-mcp"]}, None),
        ({"command": "npx", "args": ["@playwright/mcp"]}, "s: wrapping takes a relative filename"),
        ({"command": "npx", "args": ["@eslint/mcp"]}, "s: wrapping follows the agent into work"),
        ({"command": "npx", "args": ["@cyanheads/git-mcp-server"]}, "s: wrapping fills path, and"),
        ({"command": "uvx", "args": ["code-index-mcp"]}, "s: wrapping sets its project as it"),
        ({"command": "mcp-server-memory"}, None),
        ({"command": "mine", "env": {"STORE": "{root}/db"}}, "s: wrapping puts the project into"),
        ({"command": "mine", "args": ["${workspaceFolder}"]}, None),
        ({"command": "backlog", "args": ["--cwd", "${workspaceFolder}"]}, None),
    ],
)
def test_a_server_is_offered_only_if_it_would_gain(cursor, entry, said):
    write(cursor, {"mcpServers": {"s": entry}})
    output = install("cursor")
    assert (said or "not known to depend on the project: s.") in output
    assert (servers(cursor)["s"] != entry) == ("s: wrapping" in output)


def test_the_rest_are_named_in_one_line(cursor):
    write(cursor, {"mcpServers": {"a": OTHER, "git": GIT, "b": OTHER}})
    assert ": a, b. To wrap one: mcp-here install cursor --wrap NAME\n" in install("cursor")


@pytest.mark.parametrize(
    ("entry", "is_wrapped"),
    [
        ({"command": "serena", "args": ["start-mcp-server", "--project", "HOME"]}, False),
        ({"command": "task-master-ai", "env": {"TASK_MASTER_PROJECT_ROOT": "HOME"}}, False),
        ({"command": "backlog", "args": ["mcp", "start"], "cwd": "HOME"}, False),
        ({"command": "mcp-server-git", "args": ["--repository", "HOME"]}, True),
    ],
)
def test_a_pinned_entry_is_pointed_out_and_wrapped_only_to_be_filled(
    home, cursor, entry, is_wrapped
):
    write(cursor, json.dumps({"mcpServers": {"s": entry}}).replace('"HOME"', json.dumps(str(home))))
    output = install("cursor")
    assert f"cursor: s is pinned to {home}" in output
    assert "follows the agent" not in output
    assert (servers(cursor)["s"]["command"] == own_path()) == is_wrapped
    assert f"cursor: s is pinned to {home}" in install("cursor")
    assert f"cursor: s: pinned to {home}" in mcp_here("doctor", "--host", "cursor").stdout


def test_folders_that_roots_replace_pin_a_server_only_where_none_are_sent(home, cursor):
    entry = {"command": "mcp-server-filesystem", "args": [str(home)]}
    write(cursor, {"mcpServers": {"s": entry}})
    write(home / ".copilot/mcp-config.json", {"mcpServers": {"s": entry}})
    output = install("cursor", "copilot")
    assert "cursor: s: wrapping follows" in output
    assert "copilot: s is pinned to" in output


def test_the_users_own_profile_gets_a_server_offered_and_a_faulty_one_changes_nothing(cursor):
    write(own_file(), "[mine]\ncommand = ['other']")
    done = mcp_here("install", "cursor", "--yes")
    assert (done.returncode, servers(cursor)["git"]) == (1, GIT)
    assert "perhaps you meant commands" in done.stderr
    write(own_file(), "[mine]\ncommands = ['other']")
    assert "cursor: other: wrapping follows" in install("cursor")


def test_naming_servers_wraps_just_those(cursor):
    assert "git could be wrapped too" in install("cursor", "--wrap", "other")
    assert servers(cursor)["git"] == GIT
    assert servers(cursor)["other"] == {
        "command": own_path(),
        "args": ["wrap", "--", "npx", "other"],
    }


def test_a_misspelt_server_changes_nothing(home, cursor):
    before = snapshot(home)
    done = mcp_here("install", "cursor", "--wrap", "gti", "--yes")
    assert done.returncode == 1
    assert "gti" in done.stderr
    assert "git, other" in done.stderr
    assert snapshot(home) == before


def test_claude_code_gets_the_hook_and_its_per_project_servers_wrapped(home):
    mine = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}
    settings = write(home / ".claude/settings.json", {"hooks": {"PreToolUse": [mine]}})
    state = write(home / ".claude.json", {"projects": {"/p": {"mcpServers": {"git": GIT}}}})
    assert "git (in /p)" in install("claude-code")

    assert json.loads(state.read_text())["projects"]["/p"]["mcpServers"]["git"]["args"][0] == "wrap"
    kept, ours = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    assert (kept, ours["matcher"]) == (mine, "mcp__.*")
    [program, verb] = shlex.split(ours["hooks"][0]["command"])
    assert os.path.samefile(program, own_path())
    assert verb == "hook"


def test_running_it_twice_changes_nothing(home, cursor):
    install(*known_hosts())
    before = snapshot(home)
    assert "nothing to change" in install(*known_hosts())
    assert snapshot(home) == before


def test_what_was_set_up_by_hand_is_not_doubled(home):
    by_hand = {
        "here": {"command": "uv", "args": ["run", "mcp-here", "serve"]},
        "git": {"command": "mcp-here", "args": ["wrap", "--", "mcp-server-git"]},
    }
    file = write(home / ".cursor/mcp.json", {"mcpServers": by_hand})
    install("cursor", "--wrap", "git")
    assert servers(file) == by_hand


def test_a_path_to_a_copy_that_has_gone_is_put_right(home):
    gone = str(home / "old/bin/mcp-here")
    file = write(home / ".claude.json", {"mcpServers": {"x": {"command": gone, "args": ["serve"]}}})
    hook = {"hooks": [{"type": "command", "command": shlex.join([gone, "hook"])}]}
    settings = write(home / ".claude/settings.json", {"hooks": {"PreToolUse": [hook]}})
    install("claude-code")
    assert servers(file) == {"x": {"command": own_path(), "args": ["serve"]}}
    assert "old/bin" not in settings.read_text()
    assert settings.read_text().count(" hook") == 1


def test_project_files_hold_no_path_of_this_machine(home, repo):
    write(repo.path / ".mcp.json", {"mcpServers": {"git": GIT}})
    names = [name for name, host in known_hosts().items() if host.project_files]
    install(*names, "--scope", "project", cwd=repo.path / "src")

    written = repo.git("ls-files", "--others").split()
    shared, hooks = ["copilot", "vscode-insiders"], [".claude/settings.json"]
    assert len(written) == len(names) - len(shared) + len(hooks)
    assert not any("/" in (repo.path / name).read_text() for name in written)
    assert servers(repo.path / ".mcp.json")["git"]["command"] == "mcp-here"
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize(
    ("flags", "status"), [(["--dry-run"], 0), (["--dry-run", "-y"], 0), ([], 1)]
)
def test_without_consent_it_only_shows_the_diff(home, cursor, flags, status):
    before = snapshot(home)
    done = mcp_here("install", "cursor", *flags, input="y\ny\n")
    assert done.returncode == status
    assert '- command: "uvx"\n' in done.stdout
    assert '+ args: ["wrap", "--", "uvx", ...]\n' in done.stdout
    assert ("--yes" in done.stderr) == bool(status)
    assert snapshot(home) == before


def on_a_terminal(answers, meanwhile=lambda: None):
    """Runs `install cursor`, and answers each question as it is asked."""
    import pty

    terminal, device = pty.openpty()
    command = [*MCP_HERE, "install", "cursor"]
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=subprocess.PIPE) as process:
        os.close(device)
        for answer in answers:
            shown = b""
            while not shown.lower().endswith(b"[y/n] "):
                assert select.select([terminal], [], [], 60)[0] or process.kill(), shown
                shown += os.read(terminal, 4096)
            meanwhile()
            os.write(terminal, f"{answer}\n".encode())
        complaint = process.stderr.read().decode()
    os.close(terminal)
    return process.returncode, complaint


@posix_only
def test_on_a_terminal_it_asks_about_each_server_and_then_the_diff(cursor):
    assert on_a_terminal(["", ""]) == (1, "")
    assert "mcp-here" not in servers(cursor)
    assert on_a_terminal(["n", "y"]) == (0, "")
    assert "mcp-here" in servers(cursor)
    assert servers(cursor)["git"] == GIT


@posix_only
def test_it_stops_if_the_host_changes_the_file_meanwhile(cursor):
    status, complaint = on_a_terminal(["y", "y"], lambda: write(cursor, '{"newer": 1}'))
    assert status == 1
    assert "changed after it was read" in complaint
    assert cursor.read_text() == '{"newer": 1}'


def test_no_secret_is_shown(home):
    arguments = ["--pass", "hunter2", "Server=db;Pwd=hunter2", "root:hunter2@tcp(db)/x"]
    git = {"command": "mcp-server-git", "args": arguments, "env": {"A": "hunter2"}}
    hosted = {"url": "https://api.githubcopilot.com/mcp/", "headers": {"Authorization": "hunter2"}}
    text = json.dumps({"apiKey": "hunter2", "mcpServers": {"git": git, "github": hosted}})
    file = write(home / ".cursor/mcp.json", f"{text} // was hunter2")
    assert "hunter2" not in install("cursor")
    assert file.read_text().count("hunter2") == 7
    assert file.read_text().count('"wrap"') == 2
    undone = mcp_here("uninstall", "--yes")
    assert "Restored" in undone.stdout
    assert "hunter2" not in undone.stdout + undone.stderr


def test_a_name_cannot_act_on_the_terminal(home):
    write(home / ".cursor/mcp.json", {"mcpServers": {"\x1b[2J[red]": GIT}})
    assert "\\x1b[2J[red]" in install("cursor")


def test_a_broken_file_is_reported_with_its_line_and_does_not_hold_up_the_rest(home, cursor):
    broken = write(home / ".gemini/settings.json", '{\n  "a": 1\n  "b": 2\n}')
    done = mcp_here("install", "gemini", "cursor", "--yes")
    assert done.returncode == 1
    assert f"{broken}, line 3" in done.stderr
    assert broken.read_text() == '{\n  "a": 1\n  "b": 2\n}'
    assert "mcp-here" in servers(cursor)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"mcpServers": ["git"]}', "mcpServers: expected an object"),
        (b'{"mcpServers": {"mcp-here": {"command": "x"}}}', "another server has our name"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "recursion"),
    ],
    ids=["list", "name", "utf-16", "deep"],
)
def test_a_file_that_we_do_not_understand_is_left_alone(cursor, content, cause):
    cursor.write_bytes(content)
    done = mcp_here("install", "cursor", "--yes")
    assert (done.returncode, cursor.read_bytes()) == (1, content)
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


@posix_only
def test_links_and_permissions_survive_and_the_backup_is_private(home, cursor):
    real = cursor.rename(home / "dotfiles.json")
    real.chmod(0o664)
    cursor.symlink_to(real)
    original = real.read_bytes()
    install("cursor")

    assert cursor.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o664
    assert "mcp-here" in servers(real)
    [backup] = home.rglob("*.backup")
    assert backup.read_bytes() == original
    assert {file.stat().st_mode & 0o777 for file in backup.parent.iterdir()} == {0o600}


@posix_only
def test_a_file_that_two_hosts_share_is_changed_once(home, cursor):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(cursor)
    assert "gemini: shares cursor's file" in install("cursor", "gemini")
    assert cursor.read_text().count('"wrap"') == 1


@pytest.mark.skipif(sys.platform != "win32" and os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_not_overridden(cursor):
    cursor.chmod(0o444)
    assert "read-only" in mcp_here("install", "cursor", "--yes").stderr
    assert "mcp-here" not in servers(cursor)


def test_a_server_that_wrap_would_refuse_to_start_is_left_alone(cursor):
    entry = GIT | {"env": {"MCP_HERE_REPO": "shop"}}
    write(cursor, {"mcpServers": {"git": entry}})
    assert "left alone: wrap would not start, since MCP_HERE_REPO does not name" in install(
        "cursor"
    )
    assert servers(cursor)["git"] == entry


def test_another_programs_bad_variable_does_not_stop_the_wrapping(cursor):
    write(cursor, {"mcpServers": {"git": GIT | {"env": {"GH_REPO": "shop"}}}})
    install("cursor")
    assert servers(cursor)["git"]["command"] == own_path()


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_a_remote_server_is_wrapped_only_if_its_certificates_would_reach_wrap(home, name):
    entry = {"httpUrl": "https://localhost/mcp"}
    env = dict.fromkeys(CERTIFICATE_VARIABLES, "") | {name: "ca.pem"}
    file = write(home / ".gemini/settings.json", {"mcpServers": {"s": entry}})
    assert f"left alone: gemini would keep {name}" in install("gemini", "--wrap", "s", env=env)
    assert servers(file)["s"] == entry

    write(file, {"mcpServers": {"s": entry | {"env": {name: f"${name}"}}}})
    install("gemini", "--wrap", "s", env=env)
    wrapped = servers(file)["s"]
    assert (wrapped["command"], wrapped["env"]) == (own_path(), {name: f"${name}"})

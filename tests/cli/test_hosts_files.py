"""`install`, `doctor` and `uninstall`, where a host keeps its servers in a way of its own."""

import json
import os

import pytest
from support.command import mcp_here

from mcp_here.hosts.config.file import ConfigFile
from mcp_here.setup.launcher import own_path

GIT = {"command": "uvx", "args": ["mcp-server-git"]}
WRAPPED = ["wrap", "--", "uvx", "mcp-server-git"]
CONTINUE = """\
name: Mine  # kept
models: [ {name: a} ]
mcpServers:
  # For my repositories
  - name: git
    command: uvx
    args:
      - mcp-server-git
  - uses: someone/block
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def read(path, key="mcpServers"):
    return ConfigFile.read(path).data.get(key, {})


def run(*arguments, **options):
    done = mcp_here(*arguments, "--yes", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_continues_config_keeps_its_comments_and_later_edits(home):
    path = write(home / ".continue/config.yaml", CONTINUE)
    run("install", "continue")
    assert read(path)["git"]["args"] == WRAPPED
    assert read(path)["mcp-here"] == {"command": own_path(), "args": ["serve"]}
    assert "nothing to change" in run("install", "continue")
    write(home / "bin" / ("uvx.exe" if os.name == "nt" else "uvx"), "").chmod(0o700)
    report = mcp_here("doctor", "--host", "continue", env={"PATH": str(home / "bin")}).stdout
    assert "continue: git: wrapped" in report

    write(path, path.read_text(encoding="utf-8").replace("Mine", "Ours"))
    run("uninstall", "continue")
    assert path.read_text(encoding="utf-8") == CONTINUE.replace("Mine", "Ours")


def test_continues_blocks_are_wrapped_and_our_server_is_added_once(home):
    main = write(home / ".continue/config.yaml", "name: Mine\n")
    blocks = {"a.yml": CONTINUE, "more/b.json": {"mcpServers": {"git": GIT}}, "c.json": {"x": GIT}}
    paths = [write(home / ".continue/mcpServers" / name, text) for name, text in blocks.items()]
    run("install", "continue")
    assert [read(path)["git"]["args"] for path in paths[:2]] == [WRAPPED, WRAPPED]
    assert [path for path in (main, *paths) if "mcp-here" in read(path)] == [main]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_continue_gets_a_block_and_never_a_config_with_no_models(scope, home, repo):
    folder = (home if scope == "user" else repo.path) / ".continue"
    run("install", "continue", "--scope", scope, cwd=repo.path)
    [block] = folder.rglob("*.yaml")
    assert block == folder / "mcpServers/mcp-here.yaml"
    assert list(ConfigFile.read(block).data) == ["name", "version", "schema", "mcpServers"]

    write(block, block.read_text(encoding="utf-8").replace("serve\n", "serve\n      - -x\n"))
    run("uninstall", "continue")
    assert not folder.exists()


def test_copilots_file_of_bare_servers_stays_one(repo):
    path = write(repo.path / ".mcp.json", {"git": GIT})
    refused = mcp_here("install", "claude-code", "--scope", "project", "--yes", cwd=repo.path)
    assert "expected its servers under mcpServers" in refused.stderr

    run("install", "copilot", "--scope", "project", cwd=repo.path)
    assert list(ConfigFile.read(path).data) == ["git", "mcp-here"]
    assert read(path, "git")["args"] == WRAPPED
    run("uninstall", "copilot")
    assert ConfigFile.read(path).data == {"git": GIT}


def test_each_of_vs_codes_profiles_is_set_up_unless_it_shares_the_default_ones(home, monkeypatch):
    monkeypatch.setenv("VSCODE_APPDATA", str(home))
    user = home / "Code/User"
    profiles = [{"location": "empty"}, {"location": "shares", "useDefaultFlags": {"mcp": True}}]
    profiles += [{"location": "gone"}, {"location": ".."}, 7]
    write(user / "globalStorage/storage.json", {"userDataProfiles": profiles})
    write(user / "profiles/empty/settings.json", {})
    write(user / "profiles/shares/settings.json", {})
    own = write(user / "profiles/own/mcp.json", {"servers": {"git": GIT}})

    run("install", "vscode")
    served = {path.parent.name for path in home.rglob("mcp.json") if read(path, "servers")}
    assert served == {"User", "empty", "own"}
    assert read(own, "servers")["git"]["args"] == WRAPPED
    run("uninstall", "vscode")
    assert list(home.rglob("mcp.json")) == [own]


def test_vs_code_brings_in_the_file_that_it_shares_with_copilot(home):
    assert "Hosts: vscode\n" in run("install", "vscode")
    shared = write(home / ".copilot/mcp-config.json", {"mcpServers": {"git": GIT}})
    assert "Hosts: vscode, copilot\n" in run("install", "vscode")
    assert read(shared)["git"]["args"] == WRAPPED
    run("uninstall", "vscode")
    assert read(shared) == {"git": GIT}


@pytest.mark.parametrize("host", ["gemini", "qwen"])
@pytest.mark.parametrize("sandbox", ["docker", {"enabled": True, "command": "podman"}])
def test_nothing_of_ours_is_put_where_a_container_would_not_find_it(host, sandbox, home):
    settings = {"tools": {"sandbox": sandbox}, "mcpServers": {"git": GIT}}
    path = write(home / f".{host}/settings.json", settings)
    said = run("install", host)
    assert said.count("runs it in a container") == 2
    assert ConfigFile.read(path).data == settings

    run("install", host, env={f"{host.upper()}_SANDBOX": "false"})
    assert read(path)["git"]["args"] == WRAPPED
    doctor = mcp_here("doctor", "--host", host)
    assert (doctor.returncode, "runs it in a container" in doctor.stdout) == (1, True)


def test_a_command_that_only_crush_would_expand_is_not_moved_out_of_its_reach(home):
    servers = {name: {"command": f"{name}/bin/mcp-server-git"} for name in ("~", "$HOME")}
    path = write(home / ".config/crush/crush.json", {"mcp": servers})
    assert "$HOME is left alone: crush would no longer expand" in run("install", "crush")
    assert read(path, "mcp")["$HOME"] == servers["$HOME"]
    started = mcp_here(*read(path, "mcp")["~"]["args"])
    assert f"Cannot start {home}" in started.stderr
    assert "crush: ~: its server" in mcp_here("doctor", "--host", "crush").stdout


def test_a_remote_entry_that_is_merged_with_another_keeps_its_headers(home, repo):
    remote = {"type": "remote", "url": "https://example.com/mcp"}
    own = {"mcp": {"gh": remote | {"headers": {"Authorization": "Bearer t"}}}}
    path = write(home / ".config/kilo/kilo.json", own)
    write(repo.path / "kilo.json", {"mcp": {"gh": remote}})
    assert "merges it with" in run("install", "kilo", "--wrap", "gh", cwd=repo.path)
    assert read(path, "mcp")["gh"] == own["mcp"]["gh"]

    run("install", "kilo", "--wrap", "gh", cwd=home)
    assert "none of its headers" in mcp_here("doctor", "--host", "kilo", cwd=repo.path).stdout


def test_our_server_may_be_turned_off_in_a_second_file(home):
    write(home / ".config/opencode/opencode.json", {})
    path = write(
        home / ".config/opencode/opencode.jsonc", {"mcp": {"mcp-here": {"enabled": False}}}
    )
    run("install", "opencode")
    assert read(path, "mcp") == {"mcp-here": {"enabled": False}}


def test_a_file_with_two_names_is_changed_once(home):
    path = write(home / ".config/opencode/opencode.json", {})
    (home / ".opencode").symlink_to(path.parent)
    run("install", "opencode")
    run("uninstall", "opencode")
    assert path.read_text() == "{}"


def test_two_installs_into_one_file_are_undone_together(repo):
    path = write(repo.path / ".mcp.json", {"mcpServers": {"git": GIT, "x": {"command": "x"}}})
    before = path.read_bytes()
    run("install", "claude-code", "--scope", "project", cwd=repo.path)
    run("install", "copilot", "--scope", "project", "--wrap", "x", cwd=repo.path)
    run("uninstall")
    assert path.read_bytes() == before


def test_a_projects_server_that_was_renamed_is_mentioned(repo):
    path = write(repo.path / ".qwen/settings.json", {"mcpServers": {"git": GIT}})
    run("install", "qwen", "--scope", "project", cwd=repo.path)
    write(path, path.read_text().replace('"git"', '"repo"'))
    assert "qwen: repo still runs mcp-here" in run("uninstall")


def test_odd_values_in_yaml_are_neither_quoted_nor_a_failure(home):
    servers = """\
a: &twice SECRET1
b: &twice SECRET2
mcpServers:
  - {name: git, command: uvx, args: [mcp-server-git, 2024-13-45, =], env: {1: a}}
  - {name: port, command: uvx, args: [mcp-server-git, 8080]}
  - uses: someone/block
"""
    path = write(home / ".continue/config.yaml", servers)
    done = mcp_here("install", "continue", "--yes")
    assert (done.returncode, done.stderr) == (0, "")
    assert "port is left alone: it needs a program and a list of arguments" in done.stdout
    assert "#3" not in done.stdout
    assert "[wrap, --, uvx, mcp-server-git, 2024-13-45, =]" in path.read_text()

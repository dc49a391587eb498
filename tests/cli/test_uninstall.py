import json
import tomllib

import pytest
from support.command import mcp_here

from mcp_here.hosts.known import known_hosts
from mcp_here.setup import record

ZED = (
    "\ufeff// Zed settings\r\n{\r\n"
    '\t"theme": "One", // dark\r\n'
    '\t"context_servers": {\r\n'
    '\t\t"git": { "command": "uvx", "args": [ "mcp-server-git", /* all */ "-v" ] },\r\n'
    "\t},\r\n}"
)
CODEX = """\
model = "o"  # for now

[mcp_servers.git]
command = "mcp-server-git"  # pinned

# Trusted
[projects."/p"]
trust_level = 'trusted'
"""


def run(*arguments, **options):
    done = mcp_here(*arguments, "--yes", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def file_of(host, text):
    [path] = known_hosts()[host].server_files()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def replace_in(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_everything_is_as_it_was_byte_for_byte(home):
    files = {file_of("zed", ZED): ZED, file_of("codex", CODEX): CODEX, file_of("cursor", ""): ""}
    run("install", *known_hosts())
    assert all(b'"serve"' in path.read_bytes() for path in files)
    run("uninstall")
    assert {p: p.read_bytes().decode() for p in home.rglob("*") if p.is_file()} == files
    assert not (home / ".cline").exists()
    assert "nothing to undo" in run("uninstall")


@pytest.mark.parametrize(
    ("host", "text", "edits"),
    [
        ("zed", ZED, [('"One"', '"Two"'), ('"-v"', '"-vv"'), ("// dark", "// light")]),
        ("codex", CODEX, [("# pinned", "# mine"), ("'trusted'\n", "'trusted'\n\n[a]\nb = 1\n")]),
    ],
    ids=["jsonc", "toml"],
)
def test_later_edits_are_kept(host, text, edits):
    path = file_of(host, text)
    run("install", host)
    for old, new in edits:
        replace_in(path, old, new)
        text = text.replace(old, new)
    assert "kept yours" in run("uninstall")
    assert path.read_bytes().decode() == text


def test_edits_between_two_installs_are_kept():
    path = file_of("zed", ZED)
    run("install", "zed")
    mine = ('"git": {', '"x": { "command": "x", "args": [] },\r\n\t\t"git": {')
    replace_in(path, *mine)
    run("install", "zed", "--wrap", "x")
    assert path.read_bytes().count(b'"wrap"') == 2
    run("uninstall")
    assert path.read_bytes().decode() == ZED.replace(*mine)


def test_a_file_that_we_made_stays_once_it_holds_more(home):
    run("install", "claude-code")
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    mine = {"type": "command", "command": "audit"}
    settings["hooks"]["PreToolUse"][0]["hooks"].append(mine)
    path.write_text(json.dumps(settings))
    state = home / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text())))
    run("uninstall")

    group = {"matcher": "mcp__.*", "hooks": [mine]}
    assert json.loads(path.read_text()) == {"hooks": {"PreToolUse": [group]}}
    assert not state.exists()


def test_what_the_user_removed_or_replaced_stays_so():
    path, deleted = file_of("zed", ZED), file_of("codex", CODEX)
    run("install", "zed", "codex")
    theirs = '{"context_servers": {"git": {"command": "other"}}}'
    path.write_text(theirs)
    deleted.unlink()
    run("uninstall")
    assert path.read_text() == theirs
    assert not deleted.exists()
    assert not any(record.folder().iterdir())


def test_what_was_wrapped_by_hand_is_left_and_mentioned():
    entry = {"command": "mcp-here", "args": ["wrap", "--", "x"]}
    path = file_of("cursor", json.dumps({"mcpServers": {"mine": entry}}))
    run("install", "cursor")
    replace_in(path, '"x"', '"y"')
    assert "cursor: mine still runs mcp-here" in run("uninstall")
    assert json.loads(path.read_text())["mcpServers"] == {
        "mine": {"command": "mcp-here", "args": ["wrap", "--", "y"]}
    }


def test_only_the_named_hosts_are_undone_and_only_with_consent():
    zed, codex = file_of("zed", ZED), file_of("codex", CODEX)
    run("install", "zed", "codex")
    assert mcp_here("uninstall").returncode == 1
    assert '- args: ["serve"]' in run("uninstall", "--dry-run")
    run("uninstall", "zed")
    assert zed.read_bytes() == ZED.encode()
    assert "serve" in codex.read_text()


def test_a_project_is_undone_from_anywhere(repo, home):
    run("install", "claude-code", "vscode", "--scope", "project", cwd=repo.path)
    run("uninstall", cwd=home)
    assert {path.name for path in repo.path.iterdir()} == {".git", "README.md", "src"}


def test_a_file_broken_since_can_be_undone_once_it_is_mended():
    path = file_of("zed", ZED)
    run("install", "zed")
    replace_in(path, '"One",', '"One"')
    done = mcp_here("uninstall", "--yes")
    assert done.returncode == 1
    assert "line 4" in done.stderr
    replace_in(path, '"One"', '"One",')
    run("uninstall")
    assert path.read_bytes() == ZED.encode()


@pytest.mark.parametrize(
    ("content", "advice"), [('{"version": 2}', "Upgrade"), ('{"version": 1}', "Delete it")]
)
def test_a_record_that_we_cannot_read_changes_nothing(content, advice):
    path = file_of("zed", ZED)
    run("install", "zed")
    installed = path.read_bytes()
    record.locations("zed")[0].write_text(content)
    done = mcp_here("uninstall", "--yes")
    assert (done.returncode, path.read_bytes()) == (1, installed)
    assert advice in done.stderr


def test_a_version_1_record_still_opens():
    path = file_of(
        "cursor", '{"a": 1, "mcpServers": {"m": {"command": "mcp-here", "args": ["serve"]}}}'
    )
    stored = {"version": 1, "host": "cursor", "path": str(path), "touched": [["mcpServers", "m"]]}
    stored |= {"original": "{}", "digests": [], "created_folders": []}
    record.folder().mkdir(parents=True)
    (record.folder() / "cursor.0.json").write_text(json.dumps(stored))
    run("uninstall")
    assert path.read_text() == '{"a": 1}'


@pytest.mark.parametrize("edit", ["", "# Later\n"])
def test_a_second_install_upgrades_the_first_and_both_are_undone(home, edit):
    first = CODEX + '\n[mcp_servers.lint]\ncommand = "npx"\nargs = ["@eslint/mcp"]\n'
    path = file_of("codex", first)
    run("install", "codex", "--wrap", "git")
    path.write_bytes(edit.encode() + path.read_bytes())

    later = {"XDG_CONFIG_HOME": str(home / "elsewhere")}
    run("install", "codex", env=later)
    servers = tomllib.loads(path.read_text())["mcp_servers"]
    assert [servers[name]["args"].count("wrap") for name in ("git", "lint")] == [1, 1]
    assert servers["mcp-here"]["env_vars"] == ["XDG_CONFIG_HOME"]
    assert "nothing to change" in run("install", "codex", env=later)

    run("uninstall", "codex")
    assert path.read_bytes().decode() == edit + first

"""The greeting and lists of the last run come at once, and are then checked against the server."""

import errno
import json
import os
import random
import stat
from pathlib import Path

import pytest
from support.command import mcp_here
from support.echo_server import TOOLS, tool
from support.starts import Slow, changes, listen, told_of
from support.waiting import eventually
from support.wire import HANDSHAKE, STATELESS, Wire

from mcp_here.proxy import cache, cache_files
from mcp_here.proxy.cache import Cache
from mcp_here.proxy.options import Options


@pytest.fixture
def slow(tmp_path):
    return Slow(tmp_path / "control")


def names(host, kind):
    found, page = [], {}
    while page is not None:
        result = host.request(f"{kind}/list", page)["result"]
        found += [item["name"] for item in result[kind]]
        page = {"cursor": result["nextCursor"]} if "nextCursor" in result else None
    return found


def visit(command, era=HANDSHAKE, **options):
    """A whole run, in which the host lists everything."""
    with Wire(command, era, **options) as host:
        return host.open().tools(), names(host, "prompts"), names(host, "resources")


def kept():
    return list(Path(cache_files.folder()).glob("*"))


def test_paged_lists_come_before_the_server_has_started(connect, era, slow, repo):
    slow.set(prompts=["a", "b", "c"], instructions="Be brief.")
    options = {"cwd": repo.path, "env": {"ECHO_PAGE": 3}}
    first = visit(slow.wrapped(), era, **options)
    with slow.held_up():
        host = connect(slow.wrapped(), era, **options)
        listen(host, "tools", "prompts", "resources")
        assert host.greeting["instructions"] == "Be brief."
        assert (host.tools(), names(host, "prompts"), names(host, "resources")) == first
        assert host.request("ping")["result"] == {}
        assert eventually(lambda: len(slow.starts) == 2)
    assert host.json("list_issues")["arguments"] == {"owner": "acme", "repo": "widgets"}
    assert (len(slow.starts), changes(host)) == (2, [])


@pytest.mark.parametrize("kind", ["tools", "prompts", "resources"])
def test_a_difference_is_announced_and_kept(kind, connect, era, slow, repo):
    visit(slow.wrapped(), era, cwd=repo.path)
    slow.set(**{kind: [tool("new")] if kind == "tools" else ["new"]})
    with slow.held_up():
        host = connect(slow.wrapped(), era, cwd=repo.path)
        listen(host, kind)
        assert "new" not in names(host, kind)
    assert told_of(host, kind)
    assert names(host, kind) == ["new"]
    host.close()
    with slow.held_up():
        assert names(connect(slow.wrapped(), era, cwd=repo.path), kind) == ["new"]


def test_a_call_is_filled_from_the_live_list(connect, era, slow, repo):
    visit(slow.wrapped(), era, cwd=repo.path)
    slow.set(tools=[tool("list_issues", ["owner", "repo"], destructiveHint=True)])
    params = {"name": "list_issues", "arguments": {}}
    with slow.held_up():
        host = connect(slow.wrapped(), era, cwd=repo.path)
        assert host.tools()["list_issues"]["inputSchema"]["required"] == []
        id = host.start("tools/call", params)
    assert host.finish(id, "tools/call", params, None)["result"]["isError"]


def test_new_instructions_reach_the_model_with_its_next_result(connect, era, slow, repo):
    slow.set(instructions="Old.")
    visit(slow.wrapped(), era, cwd=repo.path)
    slow.set(instructions="New.")
    host = connect(slow.wrapped(), era, cwd=repo.path)
    assert host.greeting["instructions"] == "Old."
    assert [block["text"][-4:] for block in host.call("echo")["content"][1:]] == ["New."]
    assert len(host.call("echo")["content"]) == 1


@pytest.mark.parametrize("lists_again", [False, True])
def test_so_do_new_tools_unless_the_host_lists_them(lists_again, connect, era, slow, repo):
    slow.set(tools=[tool("echo"), tool("old"), tool("find")])
    visit(slow.wrapped(), era, cwd=repo.path)
    slow.set(tools=[tool("echo"), tool("new"), tool("find", ["text"])])
    with slow.held_up():
        host = connect(slow.wrapped(), era, cwd=repo.path)
        listen(host, "tools")
        host.tools()
    assert told_of(host, "tools")
    assert not lists_again or "new" in host.tools()
    said = [str(host.call("echo")) for _ in range(2)]
    told = ["added new; removed old; new parameters for find." in result for result in said]
    assert told == [not lists_again, False]


def test_it_starts_in_the_project_that_the_host_has_open(connect, slow, repo):
    visit(slow.wrapped(), roots=[repo.path])
    before = len(slow.starts)
    host = connect(slow.wrapped(), roots=[repo.path])
    host.tools()
    assert host.json("echo")["cwd"] == str(repo.path)
    assert [folder for _, folder in slow.starts[before:]] == [repo.path]


def test_a_server_that_now_fails_says_so_on_the_first_call(connect, era, slow, repo):
    options = {"cwd": repo.path, "env": {"API_TOKEN": "hunter22"}}
    visit(slow.wrapped(), era, **options)
    slow.set(needs="settings.ini")
    host = connect(slow.wrapped(), era, **options)
    assert "echo" in host.tools()
    said = host.error("echo")
    assert "settings.ini is missing. ***" in said
    assert "hunter22" not in said
    (repo.path / "settings.ini").touch()
    assert host.json("echo")["calls"] == 1


def test_after_a_failure_the_host_sees_the_server_as_it_is(connect, era, slow, repo):
    visit(slow.wrapped(), era, cwd=repo.path)
    slow.set(needs="settings.ini")
    with connect(slow.wrapped(), era, cwd=repo.path) as host:
        host.error("echo")
    with Wire(slow.wrapped(), era, cwd=repo.path) as host:
        assert host.process.wait(30) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"env": {"TOOLSETS": "issues"}},
        {"name": "another-host"},
        {"roots": []},
        {"era": "2025-06-18"},
        {"cwd": "src"},
    ],
    ids=lambda other: next(iter(other)),
)
def test_another_setup_waits_for_the_server(other, slow, repo):
    visit(slow.wrapped(), cwd=repo.path)
    slow.set(tools=[tool("new")])
    options = {**other, "cwd": repo.path / other.get("cwd", "")}
    assert list(visit(slow.wrapped(), **options)[0]) == ["new"]


def test_a_host_that_leaves_before_the_server_is_up_leaves_the_lists_kept(slow, repo):
    visit(slow.wrapped(), cwd=repo.path)
    with slow.held_up(), Wire(slow.wrapped(), cwd=repo.path) as host:
        host.open().tools()
        assert eventually(lambda: len(slow.starts) == 2)
    assert kept()


def test_what_hosts_set_anew_for_each_session_is_no_other_setup(slow, repo):
    made = "CLAUDE_CODE_MESSAGING_TOKEN", "QWEN_CODE_MODEL_IDENTITY", "VSCODE_IPC_HOOK_CLI"
    for session in "one", "two":
        with Wire(slow.wrapped(), cwd=repo.path, env=dict.fromkeys(made, session)) as host:
            host.open().text("echo")
    assert len(kept()) == 1


@pytest.mark.parametrize("name", ["crush", "continue-cli-client", "@cline/core"])
def test_a_host_that_would_keep_a_stale_list_always_gets_the_live_one(name, slow, repo):
    visit(slow.wrapped(), cwd=repo.path, name=name)
    slow.set(tools=[tool("new")])
    assert list(visit(slow.wrapped(), cwd=repo.path, name=name)[0]) == ["new"]


@pytest.mark.parametrize(("instructions", "is_instant"), [("", True), ("For shop.", False)])
def test_a_new_folder_need_not_wait_for_a_server_that_is_alike_anywhere(
    instructions, is_instant, connect, slow, make_repo
):
    slow.set(instructions=instructions)
    for name in "one", "two":
        visit(slow.wrapped(), cwd=make_repo(name).path)
    slow.set(tools=[tool("new")])
    host = connect(slow.wrapped(), cwd=make_repo("three").path)
    assert ("echo" in host.tools()) == is_instant
    assert names(host, "resources") == ["three"]


def test_a_server_that_needs_a_project_starts_in_the_one_that_roots_name(connect, era, slow, repo):
    slow.set(needs=".git")
    host = connect(slow.wrapped(), era, roots=[repo.path])
    listen(host, "tools")
    if era == STATELESS:  # It cannot be asked for roots until it makes a call.
        assert "widgets" in host.text("get_working_directory")
    assert "echo" in host.tools() or (told_of(host, "tools") and "echo" in host.tools())
    assert host.json("echo")["cwd"] == str(repo.path)


def test_one_that_has_no_project_yet_offers_to_be_given_one(connect, era, slow, repo):
    slow.set(needs=".git")
    host = connect(slow.wrapped(), era, roots=[])
    listen(host, "tools")
    assert set(host.tools()) == {"set_working_directory", "get_working_directory"}
    assert ".git is missing" in host.error("echo")
    host.text("set_working_directory", {"working_directory": str(repo.path)})
    assert told_of(host, "tools")
    assert host.json("echo")["cwd"] == str(repo.path)


def test_one_that_exits_in_a_folder_of_clones_starts_in_a_clone(connect, slow, make_repo):
    slow.set(needs=".git")
    api = make_repo("work/api").path
    host = connect(slow.wrapped(), cwd=api.parent, env={"CLAUDE_PROJECT_DIR": api.parent}, roots=[])
    host.text("set_working_directory", {"working_directory": str(api)})
    assert host.json("echo")["cwd"] == str(api)


def test_failing_in_a_worktree_gives_its_last_words_and_safe_advice(connect, era, slow, repo):
    slow.set(needs="settings.ini")
    (repo.path / "settings.ini").touch()
    host = connect(slow.wrapped(), era, cwd=repo.path, roots=[repo.path])
    host.json("echo")
    host.roots = [repo.worktree("fix").path]
    said = host.error("edit")
    assert "settings.ini is missing" in said
    assert "--single" not in said


def test_no_secret_is_kept_and_nobody_else_may_read(connect, slow, repo):
    env = {"API_TOKEN": 'to/k"en', "DATABASE": "postgres://me:pa55word@db/shop"}
    slow.set(instructions="Uses {API_TOKEN} and {DATABASE}.", prompts=["sk-0123456789abcdef"])
    command = [*slow.wrapped(), "sk-0123456789abcdef"]
    first = visit(command, cwd=repo.path, env=env)
    (file,) = kept()
    assert not any(secret in file.read_bytes() for secret in (b"to/k", b"pa55word", b"sk-01"))
    if os.name == "posix":
        assert [stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (file, file.parent)] == [0, 0]
    with slow.held_up():
        host = connect(command, cwd=repo.path, env=env)
        assert host.greeting["instructions"] == "Uses {API_TOKEN} and {DATABASE}.".format(**env)
        assert names(host, "prompts") == first[1]


def test_no_cache_keeps_nothing_and_waits(slow, repo):
    visit(slow.wrapped("--no-cache"), cwd=repo.path)
    assert kept() == []
    slow.set(tools=[tool("new")])
    assert list(visit(slow.wrapped("--no-cache"), cwd=repo.path)[0]) == ["new"]


def test_a_cache_that_cannot_be_written_only_makes_it_slow(slow, repo, home):
    (home / ".mcp-here").mkdir()
    Path(cache_files.folder()).touch()
    assert visit(slow.wrapped(), cwd=repo.path) == visit(slow.wrapped(), cwd=repo.path)


def test_many_writers_leave_one_whole_file(connect, slow, repo):
    hosts = [Wire(slow.wrapped(), cwd=repo.path) for _ in range(5)]
    for host in hosts:
        host.open().start("tools/list")
    for host in hosts:
        host.tools()
        host.close()
    assert len(kept()) == 1
    with slow.held_up():
        assert len(connect(slow.wrapped(), cwd=repo.path).tools()) == len(TOOLS)


def test_uninstall_removes_it(slow, repo, home):
    visit(slow.wrapped(), cwd=repo.path)
    mcp_here("uninstall", "--dry-run")
    assert kept()
    assert mcp_here("uninstall", "--yes").returncode == 0
    assert not (home / ".mcp-here").exists()


def at_once():
    return Cache(Options(["server"]), ["server"], {}, lambda save: save())


def test_any_damage_is_only_a_miss():
    answers, chance = {"tools/list": json.dumps({"result": TOOLS}).encode()}, random.Random(1)
    at_once().keep("host", "shop", answers)
    (file,) = kept()
    whole = file.read_bytes()
    assert at_once().load("host", "shop") == answers
    for _ in range(300):
        start = chance.randrange(len(whole))
        rest = chance.choice([b"", whole[start + 1 :]])
        file.write_bytes(whole[:start] + bytes([whole[start] ^ chance.randrange(1, 256)]) + rest)
        assert at_once().load("host", "shop") == {}
    file.write_bytes(whole.replace(b"lists 1", b"lists 2"))
    assert at_once().load("host", "shop") == {}


def test_a_full_disk_leaves_nothing_out_of_date(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    at_once().keep("host", "shop", {"tools/list": b'"old"'})
    monkeypatch.setattr(os, "fsync", fail)
    at_once().keep("host", "shop", {"tools/list": b'"new"'})
    assert kept() == []


def test_what_could_not_be_corrected_is_not_used(monkeypatch):
    at_once().keep("host", "shop", {"tools/list": b'"old"'})
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # No mode stops root.
    assert at_once().load("host", "shop") == {}


def test_it_is_bounded_and_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_FILES", 3)
    answers = {"tools/list": b"{}"}
    for age, folder in enumerate("abcde"):
        at_once().keep("host", folder, answers)
        os.utime(max(kept(), key=os.path.getmtime), (age, age))
    assert [folder for folder in "abcde" if at_once().load("host", folder)] == ["c", "d", "e"]
    at_once().keep("host", "e", {"tools/list": b'"%s"' % (b"x" * (4 << 20))})
    assert at_once().load("host", "e") == {}

"""One `set_working_directory` for all of a host's servers. Here the host is the test's process."""

import os
import sys

import pytest
from cases.world import FACES
from support import host_process
from support.command import ECHO, MCP_HERE, record_hook, wrapped

from mcp_here import processes
from mcp_here.project import saved
from mcp_here.setup.launcher import own_path

SERVE = [*MCP_HERE, "serve"]
IN_PYTHON = [
    sys.executable,
    "-c",
    "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))",
]
IN_A_SHELL = ["sh", "-c", '"$@"; exit', "sh"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.fixture
def fix(repo):
    return repo.worktree("fix", repo.path.with_name("fix")).path


def choose(host, folder, meta=None):
    return host.text("set_working_directory", {"working_directory": str(folder)}, meta)


def where(host, meta=None):
    return host.json("status", meta=meta)["arguments"]["repo_path"]


@pytest.mark.parametrize("has_roots", [True, False])
def test_it_moves_wrapped_and_library_servers(has_roots, connect, era, repo, fix):
    options = {"cwd": repo.path, "roots": [repo.path] if has_roots else None}
    ours = connect(SERVE, era, **options)
    others = [connect(command, era, **options) for command in (wrapped(), FACES["sdk"])]
    for other in others:
        assert "call set_working_directory" in other.error("commit")
    assert "your other servers" in choose(ours, fix)
    for other in others:
        assert other.json("commit")["arguments"] == {"repo_path": str(fix)}
        assert other.json("edit")["cwd"] == str(fix)
    choose(others[1], repo.path)
    assert f"Project root: {repo.path}\n" in ours.text("get_working_directory")


def test_it_gives_a_project_to_a_host_with_none(connect, repo):
    ours, other = connect(SERVE), connect(wrapped())
    assert "Call set_working_directory" in other.error("status")
    assert "call set_working_directory" in other.call("edit")["content"][1]["text"]
    assert "not opened" not in choose(ours, repo.path)
    assert other.json("edit")["cwd"] == str(repo.path)


@on_linux
@pytest.mark.parametrize("launcher", [IN_PYTHON, IN_A_SHELL, IN_A_SHELL + IN_PYTHON])
def test_it_finds_the_host_through_launchers(launcher, connect, repo, fix):
    ours, other = (connect([*launcher, *command], cwd=repo.path) for command in (SERVE, wrapped()))
    choose(ours, fix)
    assert where(other) == str(fix)


@pytest.mark.skipif(os.name != "nt", reason="needs cmd, and the .exe that pip makes")
@pytest.mark.parametrize("launcher", [[], ["cmd", "/c"]], ids=["alone", "cmd /c"])
def test_and_through_those_of_windows(launcher, connect, repo, fix):
    ours, other = (
        connect([*launcher, own_path(), *arguments], cwd=repo.path)
        for arguments in (["serve"], ["wrap", "--", *ECHO])
    )
    choose(ours, fix)
    assert where(other) == str(fix)


def test_it_does_not_move_another_copy_of_the_host(connect, repo, fix):
    choose(connect(SERVE, cwd=repo.path), fix)
    other = connect([sys.executable, host_process.__file__, *wrapped()], cwd=repo.path)
    assert where(other) == str(repo.path)
    assert "set_working_directory" not in other.error("commit")


def test_nor_another_window_of_one_process_which_does_not_end_it(connect, repo, fix, make_repo):
    blog = make_repo("blog").path
    ours, same = (connect(command, roots=[repo.path]) for command in (SERVE, wrapped()))
    choose(ours, fix)
    assert where(connect(wrapped(), roots=[blog])) == str(blog)
    assert "No project" in connect(wrapped(), roots=[]).error("status")
    assert where(same) == str(fix)


def test_nor_any_of_zeds_servers_whose_windows_look_alike(connect, repo, fix):
    ours, other = (connect(command, cwd=repo.path, name="Zed") for command in (SERVE, wrapped()))
    assert "this server only" in choose(ours, fix)
    assert where(other) == str(repo.path)
    assert "was not run" in other.error("commit")


def test_nor_another_codex_thread(connect, repo, fix):
    def thread(id):
        return {"x-codex-turn-metadata": {"thread_id": id, "workspaces": {str(repo.path): {}}}}

    ours, other = (connect(command, name="codex-mcp-client") for command in (SERVE, wrapped()))
    choose(ours, fix, thread("a"))
    assert [where(other, thread(id)) for id in "bab"] == list(map(str, [repo.path, fix, repo.path]))


def test_nor_a_pinned_server_unless_all_have_that_pin(connect, repo, fix):
    pin = {"MCP_HERE_PROJECT": repo.path}
    by_option, by_variable = connect(wrapped("--project", repo.path)), connect(wrapped(), env=pin)
    choose(connect(SERVE), fix)
    assert [where(by_option), where(by_variable)] == [str(repo.path)] * 2
    choose(connect(SERVE, env=pin), fix)
    assert [where(by_option), where(by_variable)] == [str(repo.path), str(fix)]


def test_a_sub_agent_in_its_own_worktree_neither_follows_nor_ends_it(connect, repo, fix):
    options = {"cwd": repo.path, "roots": [repo.path], "name": "claude-code"}
    ours, other = (connect(command, **options) for command in (SERVE, wrapped()))
    main, apart = record_hook("toolu_1", repo.path), repo.worktree("agent").path
    choose(ours, fix, main)
    assert where(other, record_hook("toolu_2", apart)) == str(apart)
    assert where(other, main) == str(fix)


def test_nor_does_a_sub_agents_own_choice_touch_the_main_agents(connect, repo, fix):
    host = connect(wrapped("--directory-tools"), roots=[repo.path], name="claude-code")
    main, sub = record_hook("toolu_1", repo.path), record_hook("toolu_2", repo.path, agent_id="a1")
    choose(host, fix, main)
    assert where(host, sub) == str(fix)
    choose(host, repo.path, sub)
    assert [where(host, main), where(host, sub)] == [str(fix), str(repo.path)]


def test_a_choice_that_was_replaced_from_inside_a_worktree_does_not_come_back(connect, repo, fix):
    host = connect(wrapped("--directory-tools"), roots=[repo.path], name="claude-code")
    in_main, in_fix = record_hook("toolu_1", repo.path), record_hook("toolu_2", fix)
    choose(host, fix, in_main)
    choose(host, repo.path, in_fix)
    assert where(host, in_main) == str(repo.path)
    choose(host, fix, in_fix)
    assert where(host, in_main) == str(fix)


def test_windows_that_share_a_root_or_a_repository_are_still_two(connect, repo, fix, make_repo):
    repo.write({"a/x": "", "b/x": ""})
    lib, blog = make_repo("lib").path, make_repo("blog").path
    for ours, theirs in ([repo.path, lib], [blog, lib]), ([repo.path / "a"], [repo.path / "b"]):
        choose(connect(SERVE, roots=ours), fix)
        assert where(connect(wrapped(), cwd=theirs[0], roots=theirs)) != str(fix)


def test_a_chosen_folder_that_has_gone_does_not_block_the_next_choice(connect, repo, fix):
    host = connect(wrapped("--directory-tools"), cwd=repo.path)
    choose(host, fix)
    repo.git("worktree", "remove", fix)
    assert "set_working_directory again" in host.error("edit")
    choose(host, ".")
    assert where(host) == str(repo.path)


def test_it_ends_for_good_when_any_server_sees_the_host_move(connect, repo, make_repo, fix):
    saved.add("blog", blog := make_repo("blog").path)
    ours, other = (connect(c, cwd=repo.path, roots=[repo.path]) for c in (SERVE, wrapped()))
    choose(ours, blog)
    other.roots = [fix]
    assert where(other) == str(fix)
    other.roots = [repo.path]
    assert where(other) == str(repo.path)
    assert f"Project root: {repo.path}\n" in ours.text("get_working_directory")


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_it_ends_with_the_process_that_took_it(ending, connect, repo, fix, home):
    ours, other = (connect(command, cwd=repo.path) for command in (SERVE, wrapped()))
    choose(ours, fix)
    for _ in range(20):  # Until the answer is from the cache.
        assert where(other) == str(fix)
    if ending == "kill":
        ours.process.kill()
    ours.close()
    assert where(other) == str(repo.path)
    assert "set_working_directory" not in other.error("commit")
    assert ending == "kill" or not list((home / ".mcp-here/hosts").iterdir())


def test_a_record_is_private_and_worthless_once_its_process_number_is_reused(
    connect, repo, fix, home
):
    ours, other = (connect(command, cwd=repo.path) for command in (SERVE, wrapped()))
    choose(ours, fix)
    (record,) = home.glob(".mcp-here/hosts/*/*.choice")
    assert os.name == "nt" or record.parent.stat().st_mode & 0o777 == 0o700
    record.rename(record.with_name(f"{ours.process.pid}-1_1.choice"))
    assert where(other) == str(repo.path)


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"directory": 7}', b"\xff"])
def test_a_damaged_record_is_no_choice(damage, connect, repo, fix, home):
    choose(connect(SERVE, cwd=repo.path), fix)
    next(home.glob(".mcp-here/hosts/*/*.choice")).write_bytes(damage)
    assert where(connect(wrapped(), cwd=repo.path)) == str(repo.path)


def test_where_nothing_can_be_written_it_holds_for_one_server_and_says_so(connect, repo, fix, home):
    (home / ".mcp-here").write_text("in the way")
    host = connect(wrapped("--directory-tools"), cwd=repo.path)
    assert "this server only" in choose(host, fix)
    assert where(host) == str(fix)


def test_a_moved_server_gets_the_worktree_as_its_first_root(connect, repo, fix):
    ours, other = (
        connect(c, cwd=repo.path, roots=[repo.path]) for c in (SERVE, wrapped(server=ECHO))
    )
    choose(ours, fix)
    roots = other.json("roots")["answer"]["roots"]
    assert [root["uri"] for root in roots] == [fix.as_uri(), repo.path.as_uri()]


@pytest.mark.parametrize(
    ("parent", "child", "is_launcher"),
    [
        (r"C:\bin\mcp-here.exe serve", r"C:\v\python.exe C:\bin\mcp-here.exe serve", True),
        (r"C:\v\Scripts\python.exe s.py", r"C:\Python312\python.exe s.py", True),
        (r"C:\Windows\cmd.exe /c npx x", "node x", True),
        (r"node C:\npm\bin\npx-cli.js x", "cmd /c x", True),
        ("/opt/homebrew/bin/uvx x", "python x", True),
        ("node /lib/gemini.js", "python mcp-here serve", False),
        ("python host.py mcp-here serve", "python mcp-here serve", False),
        ("/Applications/Claude", "python mcp-here serve", False),
    ],
)
def test_where_pipes_cannot_be_seen_a_launcher_is_known_by_name(parent, child, is_launcher):
    assert processes.launched(parent.split(), child.split()) == is_launcher


@pytest.mark.parametrize("started_in", ["home", "another project"])
def test_under_zed_every_wrapped_server_has_a_way_on(started_in, connect, home, repo, make_repo):
    folder = home if started_in == "home" else make_repo("blog").path
    host = connect(wrapped(), cwd=folder, name="Zed")
    assert "set_working_directory" in host.tools()
    assert "set_working_directory" in host.error("create_issue")
    host.text("set_working_directory", {"working_directory": str(repo.path)})
    assert host.json("create_issue")["arguments"] == {"owner": "acme", "repo": "widgets"}
    assert host.json("edit")["cwd"] == str(repo.path)

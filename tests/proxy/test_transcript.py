"""What is answered for a server that is not running is never about another project."""

import json
import time

import pytest
from support.echo_server import READS, tool
from support.starts import Slow, hasty, own_profile
from support.waiting import eventually, gone
from support.wire import HANDSHAKE, STATELESS, Wire


@pytest.fixture
def slow(tmp_path):
    return Slow(tmp_path / "control")


def with_own_tool(repo, name):
    """As a server that makes a tool of each of a project's scripts would see it."""
    (repo.path / "tools.json").write_text(json.dumps([tool("echo", **READS), tool(name)]))
    return repo.path


def test_a_project_that_was_visited_leaves_no_tools_behind(connect, era, slow, make_repo):
    shop, blog = (with_own_tool(make_repo(name), name) for name in ("shop", "blog"))
    with connect(slow.wrapped(), era, cwd=shop, roots=[shop]) as host:
        host.json("echo")
        host.roots = [blog]
        assert host.json("echo")["cwd"] == str(blog)
    with slow.held_up():
        assert "shop" in connect(slow.wrapped(), era, cwd=shop, roots=[shop]).tools()


def test_nor_under_a_host_that_launches_outside_them_all(connect, era, slow, make_repo):
    shop, blog = (with_own_tool(make_repo(name), name) for name in ("shop", "blog"))
    for project, other in [(shop, "blog"), (blog, "shop")] * 2:
        with connect(slow.wrapped(), era, roots=[project]) as host:
            assert other not in host.tools()
            host.json("echo")
            assert project.name in host.tools()


def test_tools_that_changed_are_kept_though_it_now_starts_elsewhere(connect, slow, repo):
    for name in "old", "new", "new":
        slow.set(tools=[tool("echo", **READS), tool(name)])
        with connect(slow.wrapped(), roots=[repo.path]) as host:
            host.tools()
            host.json("echo")
    with slow.held_up():
        assert "new" in connect(slow.wrapped(), roots=[repo.path]).tools()


def test_stopped_processes_leave_the_tools_of_the_last_call(connect, era, slow, make_repo):
    own_profile("slow_server.py", 'stop = "idle"')
    shop, blog = (with_own_tool(make_repo(name), name) for name in ("shop", "blog"))
    host = connect(hasty(slow.wrapped()), era, cwd=shop, roots=[shop])
    host.json("echo")
    for host.roots in [blog], [shop], [blog]:
        pid = host.json("echo")["pid"]
    assert gone(pid)
    with slow.held_up():
        assert "blog" in host.tools()


def test_two_worktrees_that_agree_speak_only_for_their_own_project(connect, slow, make_repo):
    shop = make_repo("shop")
    trees = [with_own_tool(shop.worktree(name), "shop") for name in ("one", "two", "three")]
    for tree in trees[:2]:
        with connect(slow.wrapped(), cwd=tree) as host:
            host.tools()
    with slow.held_up(), connect(slow.wrapped(), cwd=trees[2]) as host:
        assert "shop" in host.tools()
    blog = with_own_tool(make_repo("blog"), "blog")
    assert "blog" in connect(slow.wrapped(), cwd=blog).tools()


def test_a_session_that_ends_as_the_server_starts_leaves_the_cache(connect, era, slow, repo):
    with connect(slow.wrapped(), era, cwd=repo.path) as host:
        tools = host.tools()
    with slow.held_up():
        host = Wire(slow.wrapped(), era, cwd=repo.path).open()
        host.tools()
        assert eventually(lambda: len(slow.starts) == 2)
        host.process.stdin.close()
        time.sleep(0.2)
    assert host.close() == 0
    with slow.held_up():
        assert connect(slow.wrapped(), era, cwd=repo.path).tools() == tools


def test_a_stopped_process_leaves_no_list_that_it_has_outdated(connect, era, slow, repo):
    own_profile("slow_server.py", 'stop = "idle"')
    with connect(hasty(slow.wrapped()), era, cwd=repo.path) as host:
        host.request("resources/list")
        host.tools()
    slow.set(resources=["new"])
    with slow.held_up():
        host = connect(hasty(slow.wrapped()), era, cwd=repo.path)
        call = host.start("tools/call", {"name": "echo"})
    assert gone(json.loads(host.wait(call)["result"]["content"][0]["text"])["pid"])
    assert host.request("resources/list")["result"]["resources"] == [{"name": "new"}]


def test_a_server_that_has_gone_back_an_era_says_so(connect, slow, repo):
    with connect(slow.wrapped(), STATELESS, cwd=repo.path) as host:
        host.tools()
    slow.set(variables={"ECHO_REFUSES": "server/discover"})
    with connect(slow.wrapped(), STATELESS, cwd=repo.path) as host:
        assert "restart the session" in host.call("echo")["content"][-1]["text"]
    with Wire(slow.wrapped(), STATELESS, cwd=repo.path) as host:
        assert "error" in host.request("server/discover")


def test_one_that_has_gained_an_era_loses_no_call(slow, repo):
    def era_of_a_run():
        with Wire(slow.wrapped(), STATELESS, cwd=repo.path) as host:
            if "error" in host.request("server/discover"):
                host.era = HANDSHAKE
                host.open()
            assert host.json("echo")["calls"] == 1
            return host.era

    slow.set(variables={"ECHO_REFUSES": "server/discover"})
    assert era_of_a_run() == HANDSHAKE
    slow.set(keeps_its_era=True)
    assert [era_of_a_run(), era_of_a_run()] == [HANDSHAKE, STATELESS]

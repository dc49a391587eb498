"""A process that nothing needs is stopped, and one that holds anything is not."""

import time

import pytest
from support.echo_server import READS, TOOLS, tool
from support.starts import Slow, changes, hasty, listen, own_profile, told_of
from support.waiting import gone
from support.wire import STATELESS

HANDLE = "handles = { session = 'Opened session (\\d+)' }"
SWEEPS = 2.5
"""Long enough for a process to be found idle, and then to be found due."""


@pytest.fixture
def slow(tmp_path):
    slow = Slow(tmp_path / "control")
    slow.set(tools=[*TOOLS, tool("open", **READS), tool("read", ["session"], **READS)])
    return slow


@pytest.fixture
def start(connect, era, slow, repo):
    def start(profile):
        own_profile("slow_server.py", profile)
        host = connect(hasty(slow.wrapped()), era, cwd=repo.path, roots=[repo.path])
        listen(host, "tools")
        host.tools()
        return host

    return start


def test_an_unused_one_is_stopped_and_comes_back_unnoticed(start, slow, repo):
    host = start('stop = "unused"')
    tools = host.tools()
    assert gone(slow.starts[0][0])
    assert (host.tools(), host.request("ping")["result"]) == (tools, {})
    host.request("logging/setLevel", {"level": "debug"})
    assert len(slow.starts) == 1

    result = host.call("status")
    report = host.json("status")
    assert (report["cwd"], report["calls"]) == (str(repo.path), 2)
    assert report["handshake"][-1] == "logging/setLevel"
    assert not any("another" in block["text"] for block in result["content"])
    time.sleep(SWEEPS)
    assert (host.json("echo")["pid"], changes(host)) == (report["pid"], [])


def test_one_that_keeps_no_state_is_stopped_between_calls_but_not_during_one(start, slow):
    host = start('stop = "idle"')
    assert gone(host.json("echo", {"sleep": SWEEPS})["pid"])
    slow.set(tools=[tool("echo", **READS)])
    assert host.json("echo")["calls"] == 1
    assert told_of(host, "tools")


def test_a_server_that_we_know_nothing_of_is_not(start, slow):
    host = start("")
    time.sleep(SWEEPS)
    assert host.json("echo")["pid"] == slow.starts[0][0]


def test_a_task_keeps_it_until_it_is_over(start):
    host = start('stop = "idle"')
    task = host.request("tools/call", {"name": "echo", "task": {}})["result"]["task"]
    time.sleep(SWEEPS)
    pid = host.request("tasks/get", {**task, "status": "failed"})["result"]["pid"]
    assert task == {"taskId": f"task-{pid}"}
    assert gone(pid)


def test_a_subscription_to_a_resource_keeps_it(start, era, slow):
    host = start('stop = "idle"')
    if era == STATELESS:
        host.start("subscriptions/listen", {"notifications": {"resourceSubscriptions": ["a:b"]}})
    else:
        host.request("resources/subscribe", {"uri": "a:b"})
    pid = host.json("echo")["pid"]
    time.sleep(SWEEPS)
    assert host.json("echo")["pid"] == pid


def test_a_handle_keeps_its_process_and_leads_back_to_it(start, repo):
    host = start(f'stop = "idle"\n{HANDLE}')
    session = host.text("open").split()[-1].strip(".")
    tree = repo.worktree("fix")
    host.roots = [tree.path]
    moved = host.call("echo")
    assert f"process for {tree.path}" in moved["content"][-1]["text"]
    time.sleep(SWEEPS)
    assert host.json("read", {"session": session})["pid"] == int(session)
    assert host.json("read", {"session": "1"})["cwd"] == str(tree.path)


def test_processes_go_with_their_folders(connect, era, slow, repo):
    host = connect(slow.wrapped(), era, cwd=repo.path, roots=[repo.path])
    home = host.json("echo")["pid"]
    pids = []
    for number in range(5):
        tree = repo.worktree(f"w{number}")
        host.roots = [tree.path]
        pids.append(host.json("echo")["pid"])
        host.roots = [repo.path]
        repo.git("worktree", "remove", tree.path)
    assert all(map(gone, pids))
    assert host.json("echo")["pid"] == home


def test_a_subscription_keeps_the_first_process_when_the_agent_moves(connect, slow, repo):
    host = connect(slow.wrapped(), STATELESS, cwd=repo.path, roots=[repo.path])
    host.start("subscriptions/listen", {"notifications": {"resourceSubscriptions": ["a:b"]}})
    host.roots = [repo.worktree("fix").path]
    host.json("echo")
    host.roots = [repo.path]
    assert host.json("echo")["pid"] == slow.starts[0][0]


def test_a_crash_in_a_worktree_is_not_the_end_and_is_told(connect, era, slow, repo):
    tree = repo.worktree("fix")
    host = connect(slow.wrapped(), era, cwd=repo.path, roots=[tree.path])
    host.json("echo")
    assert gone(slow.starts[0][0])
    assert "error" in host.request("tools/call", {"name": "echo", "arguments": {"exit": 3}})
    assert (
        f"a new process of the server for {tree.path}" in host.call("echo")["content"][-1]["text"]
    )

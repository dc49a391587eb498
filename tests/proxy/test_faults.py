import json
import os
import signal
import sys
import threading
import time

import psutil
import pytest
from support.command import ECHO, mcp_here, wrapped
from support.wire import Wire

from mcp_here.proxy.wire import MESSAGE_LIMIT

STUBBORN = """
import json, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
kin = [subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)]
print(json.dumps({"jsonrpc": "2.0", "method": "started"}), flush=True)
time.sleep(60)
"""


def survivors(processes):
    def is_running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 5
    while (running := list(filter(is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running


def test_a_missing_command_is_explained():
    done = mcp_here("wrap", "--", "no-such-server")
    assert done.returncode == 1
    assert "no-such-server: it is not on PATH" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--"],
        ["--url", "x", "--", "y"],
        ["--fill", "a={repo}", "--", "y"],
        ["--map", "a", "--", "y"],
    ],
)
def test_misuse_is_status_2(words):
    assert mcp_here("wrap", *words).returncode == 2


@pytest.mark.parametrize(
    "noise", ["Listening on stdio", '{"level": "info", "method": "GET"}', "[1]"]
)
def test_noise_goes_to_standard_error(noise, connect):
    host = connect(wrapped())
    assert host.json("echo", {"raw": noise})["calls"] == 1
    assert (host.notifications, host.stderr.strip()) == ([], noise)


def test_when_the_child_dies_pending_calls_fail_and_its_status_is_ours(connect):
    host = connect(wrapped())
    pending = [
        host.start("tools/call", {"name": "echo", "arguments": arguments})
        for arguments in ({"sleep": 30}, {"exit": 7})
    ]
    assert all("status 7" in host.wait(id)["error"]["message"] for id in pending)
    assert host.process.wait(10) == 7


def test_calls_written_just_before_the_end_of_input_are_answered(repo):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_issues"}}
    done = mcp_here("wrap", "--", *ECHO, cwd=repo.path, input=json.dumps(call))
    assert (done.returncode, "owner=acme" in done.stdout) == (0, True)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["EOF", "SIGTERM", "SIGINT", "SIGHUP"])
def test_the_whole_tree_is_stopped(ending):
    with Wire(wrapped(server=[sys.executable, "-c", STUBBORN])) as host:
        host.line()
        tree = psutil.Process(host.process.pid).children(recursive=True)
        if ending != "EOF":
            host.process.send_signal(getattr(signal, ending))
            host.process.wait(10)
        assert host.close() == (0 if ending == "EOF" else 128 + getattr(signal, ending))
    assert (len(tree), survivors(tree)) == (3, [])


def flood(host, message, count):
    """Writes from a thread. Returns how many messages had gone in when the writing stalled."""
    line, sent = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n", []

    def write():
        try:
            for number in range(count):
                os.write(host.process.stdin.fileno(), line.replace(b"424242", b"%d" % number))
                sent.append(number)
        except (OSError, ValueError):
            pass

    threading.Thread(target=write, daemon=True).start()
    before = -1
    while before != len(sent):
        before = len(sent)
        time.sleep(0.7)
    return len(sent)


@pytest.mark.parametrize("method", ["tools/call", "ping"])
def test_a_child_that_does_not_read_causes_back_pressure(method):
    with Wire(wrapped(server=[sys.executable, "-c", "import time; time.sleep(60)"])) as host:
        params = {"name": "echo", "arguments": {"pad": "x" * 100_000}}
        assert flood(host, {"id": 424242, "method": method, "params": params}, 2000) < 100
        host.process.terminate()


def test_a_host_that_does_not_read_causes_back_pressure_and_loses_nothing():
    with Wire(wrapped()) as host:
        host.open().pause()
        params = {"name": "echo", "arguments": {"pad": "x" * 100_000}}
        assert flood(host, {"id": 424242, "method": "tools/call", "params": params}, 400) < 200
        host.resume()
        assert [json.loads(host.line())["id"] for _ in range(400)] == list(range(400))


def test_a_64_mb_message_passes_both_ways_and_is_filled(connect, repo):
    size = 64 << 20
    result = connect(wrapped(), cwd=repo.path).call(
        "list_issues", {"pad": "y" * size, "reply": size}
    )
    assert [len(block["text"]) >= size for block in result["content"]] == [True, False]


def test_a_message_past_the_limit_fails_only_its_own_call(connect):
    host = connect(wrapped())
    huge = host.request("tools/call", {"name": "echo", "arguments": {"reply": MESSAGE_LIMIT}})
    assert "256 MiB" in huge["error"]["message"]
    host.send(
        b'{"method":"ping","params":{"x":"%s"},"jsonrpc":"2.0","id":"big"}' % (b"x" * MESSAGE_LIMIT)
    )
    assert "256 MiB" in host.wait("big")["error"]["message"]
    assert host.json("echo")["calls"] == 2

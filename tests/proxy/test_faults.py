import json
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from support.command import ECHO, MCP_HERE, mcp_here, wrapped
from support.waiting import eventually
from support.wire import Wire

from mcp_here.proxy.wire import MESSAGE_LIMIT
from mcp_here.setup.launcher import own_path

STUBBORN = """
import json, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
kin = [subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)]
print(json.dumps({"jsonrpc": "2.0", "method": "started"}), flush=True)
time.sleep(60)
"""
OWN_LOG = f"print('y' * 4000, file=sys.stderr, flush=True); exec(open({ECHO[1]!r}).read())"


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


@pytest.mark.skipif(os.name != "nt", reason="needs a Job Object")
@pytest.mark.parametrize("ending", ["end of input", "TerminateProcess", "the same, of our .exe"])
def test_on_windows_even_a_process_whose_parent_has_gone_ends_with_us(ending):
    # As Git Bash does, it asks to leave its job.
    leaves = (
        "import subprocess as s, sys;"
        "s.Popen([sys.executable, '-c', sys.argv[1]], creationflags=s.CREATE_BREAKAWAY_FROM_JOB)"
    )
    stays = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"
    server = f"""
import json, subprocess as s, sys, time
with s.Popen([sys.executable, "-c", {leaves!r}, {stays!r}], stdout=s.PIPE) as parent:
    pid = int(parent.stdout.readline())
print(json.dumps(dict(jsonrpc="2.0", method="started", params=dict(pid=pid))), flush=True)
time.sleep(60)
"""
    ours = [own_path()] if ".exe" in ending else MCP_HERE
    with Wire([*ours, "wrap", "--", sys.executable, "-c", server]) as host:
        orphan = psutil.Process(json.loads(host.line())["params"]["pid"])
        tree = psutil.Process(host.process.pid).children(recursive=True)
        if ending != "end of input":
            host.process.kill()
    assert (orphan in tree, survivors([orphan, *tree])) == (False, [])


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
    assert (host.notifications, eventually(lambda: host.stderr.strip())) == ([], noise)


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


@pytest.mark.parametrize("ending", ["EOF", *["SIGTERM", "SIGINT", "SIGHUP"] * (os.name != "nt")])
def test_the_whole_tree_is_stopped(ending):
    with Wire(wrapped(server=[sys.executable, "-c", STUBBORN])) as host:
        host.line()
        tree = psutil.Process(host.process.pid).children(recursive=True)
        if ending != "EOF":
            host.process.send_signal(getattr(signal, ending))
            host.process.wait(10)
        assert host.close() == (0 if ending == "EOF" else 128 + getattr(signal, ending))
    assert (len(tree) >= 3, survivors(tree)) == (True, [])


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


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("kill", [os.kill, getattr(os, "killpg", None)], ids=["process", "group"])
def test_a_server_that_ignores_everything_ends_when_we_are_killed(kill):
    command = wrapped(server=[sys.executable, "-c", STUBBORN.replace("(False, True)", "[False]")])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as proxy:
        proxy.stdout.readline()
        tree = psutil.Process(proxy.pid).children(recursive=True)
        kill(proxy.pid, signal.SIGKILL)
    assert (len(tree), survivors(tree)) == (2, [])


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_standard_error_that_nobody_reads_holds_up_neither_us_nor_the_server():
    noisy = f"import sys; print(('x' * 99 + chr(10)) * 60_000, flush=True); {OWN_LOG}"
    command = wrapped("--verbose", server=[sys.executable, "-c", noisy])
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as proxy:
        watchdog = threading.Timer(60, proxy.kill)
        watchdog.start()
        proxy.stdin.write(
            b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}\n'
        )
        proxy.stdin.flush()
        assert b'"result"' in proxy.stdout.readline()
        proxy.terminate()
        assert proxy.wait() == 128 + signal.SIGTERM
        watchdog.cancel()


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_every_project_is_served_within_a_gigabyte_of_address_space(connect, make_repo):
    host = connect(["sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh", *wrapped()], roots=[])
    for number in range(10):
        host.roots = [folder := make_repo(f"r{number}").path]
        assert host.json("status")["cwd"] == str(folder)
    assert host.stderr == ""


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_nor_do_the_logs_of_several_processes_fill_it(connect, make_repo, tmp_path):
    os.mkfifo(unread := tmp_path / "unread")
    server = [sys.executable, "-c", "import sys; " + OWN_LOG.replace("* 4000", "* 25_000")]
    host = connect(["sh", "-c", f'exec "$@" 2<>{unread}', "sh", *wrapped(server=server)], roots=[])
    for number in range(5):
        host.roots = [folder := make_repo(f"r{number}").path]
        assert host.json("echo")["cwd"] == str(folder)

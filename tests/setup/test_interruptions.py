"""A kill or a full disk at every step of `install` and `uninstall` that touches the disk."""

import errno
import itertools
import os
import signal
import sys

import pytest

from mcp_here.cli import install, uninstall
from mcp_here.errors import HereError
from mcp_here.setup import record

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    # The threads are the test runner's, and the child never needs them.
    pytest.mark.filterwarnings("ignore:This process.*multi-threaded"),
]

ORIGINAL = '{\n  // mine\n  "mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}\n}\n'
WRITES = ("tempfile.mkstemp", "os.mkdir", "os.chmod", "os.rename", "os.remove", "os.rmdir")
NEVER_INTERRUPTED = 3


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupted(command, arguments, step, fault):
    """Runs the command in a child that meets `fault` at that step. False if it has no such step."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL, NEVER_INTERRUPTED), "it ended with a traceback"
        return status != NEVER_INTERRUPTED
    steps, status = itertools.count(), 1
    sys.addaudithook(lambda event, _: event in WRITES and next(steps) == step and fault())
    try:
        command.run(arguments)
        status = 0 if next(steps) > step else NEVER_INTERRUPTED
    except HereError:
        status = 0
    finally:
        os._exit(status)


@pytest.mark.parametrize("fault", [kill, fill_the_disk])
@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("phase", ["install", "install again", "uninstall"])
def test_the_file_is_always_whole_and_can_always_be_restored(home, phase, edited, fault):
    path = home / ".cursor/mcp.json"
    path.parent.mkdir()
    expected = ORIGINAL + "// later\n" * edited
    command, arguments = (uninstall, []) if phase == "uninstall" else (install, ["--wrap", "b"])
    arguments = ["cursor", "--yes", *arguments]

    def prepare():
        path.write_text(ORIGINAL)
        if phase != "install":
            install.run(["cursor", "--yes", "--wrap", "a"])
        path.write_text(path.read_text() + "// later\n" * edited)
        return path.read_text()

    before = prepare()
    command.run(arguments)
    after = path.read_text()
    uninstall.run(["--yes"])

    for step in itertools.count():
        prepare()
        reached = interrupted(command, arguments, step, fault)
        assert path.read_text() in (before, after)
        uninstall.run(["--yes"])
        assert path.read_text() == expected
        assert not record.locations("cursor")
        if not reached:
            break
    assert step > 4

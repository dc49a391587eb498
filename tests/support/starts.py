"""Controls `slow_server.py`, and runs `wrap` with a clock that is in a hurry."""

import json
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_here.proxy.recognition import own_file
from support.command import MCP_HERE, wrapped
from support.wire import STATELESS

HASTY = """
import sys
from mcp_here.cli import main
from mcp_here.proxy.relay import children
children.UNUSED_SECONDS = children.IDLE_SECONDS = 0.01
sys.exit(main())
"""


class Slow:
    def __init__(self, control):
        self.control = control
        control.mkdir()
        self.words = [sys.executable, Path(__file__).with_name("slow_server.py"), control]
        self.set()

    def set(self, **setup):
        (self.control / "setup.json").write_text(json.dumps(setup))

    def wrapped(self, *options):
        return wrapped(*options, server=self.words)

    @contextmanager
    def held_up(self):
        """No process of it answers meanwhile."""
        (self.control / "gate").touch()
        try:
            yield
        finally:
            (self.control / "gate").unlink()

    @property
    def starts(self):
        """Each process's number and folder."""
        with suppress(FileNotFoundError):
            lines = (self.control / "starts").read_text("utf-8").splitlines()
            return [(int(line.split()[0]), Path(line.partition(" ")[2])) for line in lines]
        return []


def hasty(command):
    """The same `wrap`, but a process that may be stopped is so at once."""
    return [sys.executable, "-c", HASTY, *command[len(MCP_HERE) :]]


def own_profile(program, text):
    path = own_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'[mine]\ncommands = ["{program}"]\n{text}\n')


def listen(host, *kinds):
    """In the stateless era, a host hears of changes only if it asks to."""
    if host.era == STATELESS:
        wanted = {f"{kind}ListChanged": True for kind in kinds}
        host.start("subscriptions/listen", {"notifications": wanted})


def changes(host):
    methods = (notice["method"].split("/") for notice in host.notifications)
    return [parts[1] for parts in methods if parts[-1] == "list_changed"]


def told_of(host, kind):
    while kind not in changes(host):
        host.step()
    return True

"""Ends the servers if we are killed outright, as they would have been without us.

Each has a process group of its own, so that we can stop all that it started. A SIGKILL meant for it
therefore reaches only us. A shell that waits for our end of a pipe to close passes it on.
Windows has `job` instead.
"""

import os
import subprocess
import threading
from contextlib import suppress

# It goes into the background at once, so that it is no child of ours for a host to count or kill.
_SCRIPT = """
exec 3<&0
{
    while read -r line; do groups=$line; done
    [ "$groups" ] && kill -s TERM -- $groups
    [ "$groups" ] && { sleep 0.5; kill -s KILL -- $groups; }
} <&3 &
"""


class Guard:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._shell: subprocess.Popen[bytes] | None = None

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._tell()

    def release(self, group: int) -> None:
        """Its number may be given to another program."""
        with self._lock:
            self._groups.discard(group)
            self._tell()

    def _tell(self) -> None:
        # With no shell to be had, the servers still see their input end.
        with suppress(OSError):
            self._shell = self._shell or _start()
            assert self._shell.stdin
            self._shell.stdin.write(b" ".join(b"-%d" % group for group in self._groups) + b"\n")


def _start() -> "subprocess.Popen[bytes]":
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "mcp-here-guard"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        env={"PATH": os.defpath},
        bufsize=0,
        start_new_session=True,
    )
    shell.wait()
    return shell

"""A standard error that never blocks. Some hosts open it and never read it."""

import io
import os
import select
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from mcp_here.proxy.stdio.pipes import ROOM, Outbox, write_all

_DESCRIPTOR = 2
_CHUNK = 4096
_MOST_UNREAD = 4096
"""The servers write to the same pipe, and would block if we filled it."""


class _Log(io.TextIOBase):
    def __init__(self) -> None:
        self.outbox = Outbox(_write_slowly, lambda: None, _write_now)

    def write(self, text: str) -> int:
        if self.outbox.unwritten < ROOM:
            self.outbox.put(text[:ROOM].encode(errors="backslashreplace"))
        return len(text)


@contextmanager
def unblocked_stderr() -> Iterator[None]:
    log = _Log()
    with redirect_stderr(log):
        try:
            yield
        finally:
            log.outbox.wait_until_at_most(0, timeout=0.2)


def _write_now(data: bytes) -> bool:
    fits = sys.platform != "win32" and len(data) <= _CHUNK and _has_room()
    if fits:
        write_all(_DESCRIPTOR, data)
    return fits


def _write_slowly(data: bytes) -> None:
    for start in range(0, len(data), _CHUNK):
        pause = 0.0005
        while not _has_room():
            time.sleep(pause := min(pause * 2, 1))
        write_all(_DESCRIPTOR, data[start : start + _CHUNK])


def _has_room() -> bool:
    if sys.platform == "win32":
        return True
    import fcntl
    import termios

    # A socket stops being writable long before it is full, but a pipe does not.
    if stat.S_ISFIFO(os.fstat(_DESCRIPTOR).st_mode):
        unread = fcntl.ioctl(_DESCRIPTOR, termios.FIONREAD, bytes(4))
        if int.from_bytes(unread, sys.byteorder) > _MOST_UNREAD:
            return False
    return bool(select.select([], [_DESCRIPTOR], [], 0)[1])

"""A standard error that never blocks. Some hosts open it and never read it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from functools import partial

from mcp_here.proxy.stdio.pipes import ROOM, Outbox, write_all

_DESCRIPTOR = 2


class _Log(io.TextIOBase):
    def __init__(self) -> None:
        self.outbox = Outbox(partial(write_all, _DESCRIPTOR), lambda: None)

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

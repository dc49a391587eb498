"""Lines in and out of pipes, with a limit on each line and on what may wait to be written."""

import os
import select
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from mcp_here.proxy.wire import MESSAGE_LIMIT

ROOM = 4 << 20
"""Past this many unwritten bytes, whoever feeds a pipe is no longer read."""
_END = 4096


class Oversized(NamedTuple):
    start: bytes
    end: bytes


def lines(stream: BinaryIO) -> Iterator[bytes | Oversized]:
    """Each line that is not blank, without its newline."""
    while line := stream.readline(MESSAGE_LIMIT + 1):
        if line.endswith(b"\n") or len(line) <= MESSAGE_LIMIT:
            if not line.isspace():
                line = line.removesuffix(b"\n")
                yield line
            continue
        start, line = line[:_END], line[-_END:]
        while not line.endswith(b"\n") and (more := stream.readline(1 << 20)):
            line = (line + more)[-_END:]
        yield Oversized(start, line)


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # Node may leave a pipe that we inherit non-blocking.
            select.select([], [descriptor], [])


class Outbox:
    """Delivers lines in order, and never blocks its caller.

    If the thread that reads one pipe could block on writing another, two full pipes would deadlock.
    """

    def __init__(
        self,
        write: Callable[[bytes], None],
        close: Callable[[], None],
        write_now: Callable[[bytes], bool] = lambda line: False,
    ) -> None:
        self._write, self._close, self._write_now = write, close, write_now
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._queue: deque[bytes] = deque()
        self._is_closed = False
        self.is_broken = False
        self.unwritten = 0
        self.progress = 0
        """Counts the lines written by the thread, to tell a slow reader from a stalled one."""
        threading.Thread(target=self._drain, daemon=True).start()

    @classmethod
    def to_pipe(cls, descriptor: int, close: Callable[[], None]) -> "Outbox":
        def write(line: bytes) -> None:
            for part in (line + b"\n",) if len(line) < 1 << 16 else (line, b"\n"):
                write_all(descriptor, part)

        if sys.platform == "win32":
            return cls(write, close)
        poller = select.poll()
        poller.register(descriptor, select.POLLOUT)

        def write_now(line: bytes) -> bool:
            """Waking the thread costs more than the rest of a small call."""
            fits = len(line) < select.PIPE_BUF and poller.poll(0) == [(descriptor, select.POLLOUT)]
            if fits:
                write_all(descriptor, line + b"\n")
            return fits

        return cls(write, close, write_now)

    def put(self, line: bytes) -> None:
        with self._lock:
            try:
                if self._is_closed or self.is_broken or (not self._queue and self._write_now(line)):
                    return
            except OSError:
                self.is_broken = True
                return
            self._queue.append(line)
            self.unwritten += len(line)
            self._changed.notify_all()

    def close(self) -> None:
        """Once everything has been written."""
        with self._lock:
            self._is_closed = True
            self._changed.notify_all()

    def wait_until_at_most(self, size: int, timeout: float | None = None) -> bool:
        with self._lock:
            return self._changed.wait_for(lambda: self.unwritten <= size, timeout)

    def _drain(self) -> None:
        while True:
            with self._lock:
                self._changed.wait_for(lambda: self._queue or self._is_closed)
                if not self._queue:
                    break
            try:
                if not self.is_broken:
                    self._write(self._queue[0])
            except OSError:
                self.is_broken = True
            with self._lock:
                self.unwritten -= len(self._queue.popleft())
                self.progress += 1
                self._changed.notify_all()
        self._close()


def has_hung_up(descriptor: int) -> bool:
    """Whether the writer of a pipe has gone, even though there is still input to read."""
    if sys.platform == "win32":
        return False
    poller = select.poll()
    poller.register(descriptor, getattr(select, "POLLRDHUP", 0) | select.POLLHUP)
    return bool(poller.poll(0))

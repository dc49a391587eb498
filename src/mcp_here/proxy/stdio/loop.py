"""Runs the relay: one thread reads each peer, and the main one keeps time and ends it all."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import BinaryIO, Protocol

from mcp_here.errors import HereError
from mcp_here.project.candidates import AskGit
from mcp_here.proxy import wire
from mcp_here.proxy.relay.actions import HOST, Action, Log, Send, Start, Stop
from mcp_here.proxy.relay.relay import Relay
from mcp_here.proxy.stdio.child_log import ChildLog
from mcp_here.proxy.stdio.pipes import ROOM, Outbox, Oversized, has_hung_up, lines
from mcp_here.proxy.stdio.process import Process
from mcp_here.text import printable

_TICK = 0.05
_GRACE = 2.0
"""How long a child has to exit by itself once its input has ended."""
_DRAIN = 5.0
"""How long, at the end, we wait on a peer that makes no progress."""
_HASTE = 0.3
"""How long children get after a second signal, since the host's next will be SIGKILL."""

Event = int | Callable[[], None] | None
"""A signal's number, something for the main thread to do, or None just to wake it."""


class Link(Protocol):
    def send(self, message: bytes) -> None: ...
    def close(self) -> None: ...


Connect = Callable[[Callable[[bytes], None]], Link]
"""Takes what is to hear the remote server."""


class Proxy:
    def __init__(
        self,
        relay: Relay,
        events: "SimpleQueue[Event]",
        secrets: Callable[[], dict[str, str]],
        connect: Connect | None = None,
    ) -> None:
        """With `connect`, a child is a link to a remote server."""
        self._relay = relay
        self._secrets = secrets
        self._connect = connect
        self._events = events
        self._lock = threading.RLock()
        self._outboxes = {HOST: Outbox.to_pipe(sys.stdout.fileno(), lambda: None)}
        self._processes: dict[int, Process] = {}
        self._links: dict[int, Link] = {}
        self._last_exit = 1
        self._hearing_host = True
        self._is_ticking = False
        self._ending = False
        self._status: int | None = None

    def add_process(self, number: int, process: Process) -> None:
        self._processes[number] = process
        self._outboxes[number] = Outbox.to_pipe(process.stdin.fileno(), process.stdin.close)
        reader = self._thread(self._read_child, number, process)
        log = ChildLog(process.stderr)
        self._thread(log.pass_on)
        self._thread(self._reap, number, process, reader, log)
        if sys.platform == "win32":
            self._thread(self._make_way, number, process)

    def add_link(self, number: int) -> None:
        assert self._connect
        link = self._links[number] = self._connect(partial(self._hear_child, number))
        self._outboxes[number] = Outbox(link.send, lambda: None)

    def run(self) -> int:
        """Until the host or the last child has gone. Returns the exit status."""
        self._thread(self._read_host)
        try:
            while self._status is None:
                self._step(_TICK if self._is_ticking else 1.0)
        finally:
            self._stop_everything()
        self._flush()
        return self._status

    def _step(self, timeout: float) -> None:
        try:
            event = self._events.get(timeout=timeout)
        except Empty:
            with self._lock:
                self._is_ticking = self._relay.has_deadlines
                hearing = self._hearing_host and not self._outboxes[HOST].unwritten
                self._perform(self._relay.tick(hearing))
            event = 0 if self._outboxes[HOST].is_broken else None
        if callable(event):
            event()
        elif event is not None:
            self._status = event and 128 + event
        if self._status is None and self._relay.is_over:
            self._status = self._last_exit

    def _perform(self, actions: list[Action]) -> None:
        for action in actions:
            match action:
                case Send():
                    if outbox := self._outboxes.get(action.to):
                        outbox.put(action.line)
                case AskGit():
                    self._aside(self._ask_git, action)
                case Start():
                    self._start(action)
                case Stop(number):
                    self._aside(self._dismiss, number)
                case Log(text, is_ours):
                    sys.stderr.write(f"mcp-here: {printable(text)}\n" if is_ours else f"{text}\n")
        if not self._is_ticking and self._relay.has_deadlines:
            self._is_ticking = True
            self._events.put(None)

    def _ask_git(self, question: AskGit) -> None:
        answer = question.run()
        with self._lock:
            self._perform(self._relay.git_answered(question, answer))

    def _start(self, start: Start) -> None:
        try:
            if self._ending:
                raise HereError("mcp-here is stopping.")
            if self._connect:
                return self.add_link(start.child)
            process = Process(start.words, start.directory, {**os.environ, **start.variables})
        except HereError as error:
            self._perform([Log(str(error))])
            self._events.put(partial(self._exited, start.child, 1, f"{error.cause} {error.fix}"))
            return
        try:
            self.add_process(start.child, process)
        except RuntimeError:
            reason = "The system allows no more threads. Check `ulimit -u` and `-v`."
            self._perform([Log(reason)])
            self._events.put(partial(process.stop, _HASTE))
            self._events.put(partial(self._exited, start.child, 1, reason))

    def _read_host(self) -> None:
        with _reader(sys.stdin.fileno()) as stream, suppress(OSError):
            for line in lines(stream):
                self._hear(HOST, line, self._relay.from_host)
                if self._is_congested() and not self._wait_for_room():
                    break
        self._events.put(self._wind_down)

    def _is_congested(self) -> bool:
        with self._lock:
            for outbox in self._outboxes.values():
                if outbox.unwritten > ROOM:
                    return True
            return self._relay.has_waiting_calls and self._relay.backlog() > ROOM

    def _wait_for_room(self) -> bool:
        """Stop reading the host until its messages move on. False if it leaves and they do not."""
        self._hearing_host = False
        progress, deadline = -1, 0.0
        while self._is_congested():
            time.sleep(0.002)
            with self._lock:
                now = sum(outbox.progress for outbox in self._outboxes.values())
            if now != progress or not has_hung_up(sys.stdin.fileno()):
                progress, deadline = now, time.monotonic() + _GRACE
            elif time.monotonic() > deadline:
                return False
        self._hearing_host = True
        return True

    def _read_child(self, number: int, process: Process) -> None:
        with process.stdout, _reader(process.stdout.fileno()) as stream, suppress(OSError):
            for line in lines(stream):
                self._hear_child(number, line)
        # A server that has closed its output is of no more use, even if it lives on.
        if not process.has_exited(within=_GRACE):
            process.stop()

    def _hear_child(self, number: int, line: bytes | Oversized) -> None:
        self._hear(number, line, partial(self._relay.from_child, number))
        if self._outboxes[HOST].unwritten > ROOM:
            self._outboxes[HOST].wait_until_at_most(ROOM)

    def _hear(
        self, peer: int, line: bytes | Oversized, relay: Callable[[bytes], list[Action]]
    ) -> None:
        with self._lock:
            if isinstance(line, bytes):
                return self._perform(relay(line))
            error, was_response = wire.in_place_of_oversized(*line)
            self._perform(relay(error) if was_response else [Send(peer, error)])

    def _reap(self, number: int, process: Process, reader: threading.Thread, log: ChildLog) -> None:
        status = process.wait()
        process.stop()
        # Its last words count, but a daemon that it left behind may keep the pipe open for ever.
        reader.join(1)
        while reader.is_alive() and self._outboxes[HOST].unwritten > ROOM:
            self._outboxes[HOST].wait_until_at_most(ROOM)
            reader.join(1)
        log.wait()
        reason = f"the server exited with status {status}. Its log may say why."
        if status and (said := log.last_words(self._secrets)):
            reason = f"the server exited with status {status}. It last said: {said}"
        self._events.put(partial(self._exited, number, status, reason))

    def _exited(self, number: int, status: int, reason: str) -> None:
        with self._lock:
            self._processes.pop(number, None)
            if outbox := self._outboxes.pop(number, None):
                outbox.close()
            self._last_exit = status
            self._perform(self._relay.child_exited(number, reason))

    if sys.platform == "win32":

        def _make_way(self, number: int, process: Process) -> None:
            """When its worktree is being removed, there is no time to ask it to end."""
            from mcp_here.proxy.stdio import removal

            is_in_the_way = removal.begins(process.directory, process.pid)
            while is_in_the_way:
                with self._lock:
                    actions = self._relay.folder_is_going(number)
                    if any(isinstance(action, Stop) for action in actions):
                        process.kill()
                    self._perform(actions)
                is_in_the_way = not process.has_exited(within=_TICK)

    def _dismiss(self, number: int) -> None:
        with self._lock:
            process, outbox = self._processes.get(number), self._outboxes.get(number)
            if link := self._links.pop(number, None):
                self._outboxes.pop(number).close()
        if link:
            link.close()
        elif process and outbox:
            process.note_descendants()
            outbox.close()
            process.has_exited(within=_GRACE)
            process.stop()

    def _wind_down(self) -> None:
        """The host's input has ended. What it has already asked for is still delivered."""
        with self._lock:
            self._perform(self._relay.host_left())
        self._wait_while(lambda: self._relay.has_waiting_calls, _DRAIN)
        if self._links:
            self._wait_while(lambda: self._relay.awaits_answers, _DRAIN)
        with self._lock:
            self._ending = True
            for number, process in self._processes.items():
                process.note_descendants()
                self._outboxes[number].close()
        self._wait_while(
            lambda: bool(self._processes) and self._relay.awaits_answers, _DRAIN - _GRACE
        )
        self._wait_while(lambda: bool(self._processes), _GRACE)
        if self._status is None:
            self._status = 0

    def _wait_while(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._status is None and condition() and time.monotonic() < deadline:
            self._step(0.01)

    def _stop_everything(self) -> None:
        with self._lock:
            self._ending = True
            processes = list(self._processes.values())
            links = list(self._links.values())
        threads = [self._thread(process.stop) for process in processes]
        threads += [self._thread(link.close) for link in links]
        for thread in threads:
            while thread.is_alive():
                thread.join(0.01)
                if not self._events.empty() and isinstance(self._events.get(), int):
                    for process in processes:
                        self._thread(process.stop, _HASTE)

    def _flush(self) -> None:
        host, progress = self._outboxes[HOST], -1
        while progress != host.progress:
            progress = host.progress
            if host.wait_until_at_most(0, _GRACE):
                break

    def _aside(self, target: Callable[..., None], *arguments: object) -> None:
        """If the system allows no more threads, the main one does it."""
        try:
            self._thread(target, *arguments)
        except RuntimeError:
            self._events.put(partial(target, *arguments))

    def _thread(self, target: Callable[..., None], *arguments: object) -> threading.Thread:
        def run() -> None:
            try:
                target(*arguments)
            except BaseException as error:
                # A dead reader would leave the host waiting for ever.
                self._events.put(partial(_reraise, error))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


def _reader(descriptor: int) -> BinaryIO:
    """Our own buffer: Python aborts at exit if a thread is still reading `sys.stdin`."""
    return open(descriptor, "rb", 1 << 16, closefd=False)


def _reraise(error: BaseException) -> None:
    raise error

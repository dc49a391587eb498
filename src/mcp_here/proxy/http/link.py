"""The relay's way to a remote server: messages in, messages out, and no waiting for either."""

import queue
from collections.abc import Callable
from functools import partial
from threading import Event, Lock, Semaphore, Thread

from mcp_here.nested import dig
from mcp_here.proxy import wire
from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.message import HttpMessage, parse
from mcp_here.proxy.http.pool import Channel
from mcp_here.proxy.http.session import Session, explained, warn

# Each call in flight holds a socket, and macOS gives a process 256 descriptors.
CALLS_AT_ONCE = 200
_BACKLOG = 1000
_CLOSING_SECONDS = 1.5


class HttpLink:
    def __init__(self, endpoint: Endpoint, deliver: Callable[[bytes], None]) -> None:
        self._deliver = deliver
        self._session = Session(endpoint, deliver)
        self._calls = _Workers(CALLS_AT_ONCE)
        # Notifications and responses go in order, and never queue behind the calls that await them.
        self._notices = _Workers(1)
        self._pending: dict[wire.Id, tuple[HttpMessage, Channel]] = {}
        self._lock = Lock()
        self._handshake: Event | None = None

    def send(self, message: bytes) -> None:
        """Send a message, or those of a batch one by one. Blocks only when the backlog is full."""
        try:
            messages = parse(message)
        except ValueError:
            warn("a message that is not JSON-RPC was not sent.")
            return
        for one in messages:
            self._route(one)

    def close(self) -> None:
        with self._lock:
            for _, channel in self._pending.values():
                channel.hang_up()
        ending = Thread(target=self._end, daemon=True)
        ending.start()
        ending.join(_CLOSING_SECONDS)

    def _route(self, message: HttpMessage) -> None:
        if message.method == "notifications/cancelled" and not self._cancel(message):
            return
        with self._lock:
            # Each step of the handshake must be over before what follows it is sent.
            # A response is exempt, as the server may need it to finish that step.
            ready, done = self._handshake if message.method else None, None
            if message.method in ("initialize", "notifications/initialized"):
                self._handshake = done = Event()
            if not message.is_request:
                workers, job = self._notices, partial(self._tell, message)
            else:
                call = self._pending[message.id] = message, Channel(self._session.pool)
                workers, job = self._calls, partial(self._ask, call)
        workers.submit(partial(_in_turn, ready, job, done))

    def _cancel(self, notice: HttpMessage) -> bool:
        """Hang up on the call. True if the server must also be told, as in the handshake era."""
        request_id = dig(notice.params, "requestId")
        with self._lock:
            call = self._pending.pop(request_id, None) if isinstance(request_id, wire.Id) else None
        if not call:
            return False
        request, channel = call
        channel.hang_up()
        return not request.version

    def _ask(self, call: tuple[HttpMessage, Channel]) -> None:
        request, channel = call
        with channel:
            try:
                answer = self._session.ask(request, channel).line
            except Exception as error:  # Whatever went wrong, the host must not wait for ever.
                answer = wire.error(request.id, str(explained(error)))
            with self._lock:
                if self._pending.get(request.id) is not call:
                    return
                del self._pending[request.id]
            self._deliver(answer)

    def _tell(self, message: HttpMessage) -> None:
        try:
            self._session.tell(message)
        except Exception as error:
            cause = explained(error).cause
            warn(f"{message.method or 'a response'} may not have arrived. {cause}")

    def _end(self) -> None:
        self._notices.wait()
        self._session.end()


class _Workers:
    """Threads started as they are needed. An executor's would keep the process from exiting."""

    def __init__(self, most: int) -> None:
        self._jobs: queue.Queue[Callable[[], None]] = queue.Queue(_BACKLOG)
        self._idle = Semaphore(0)
        self._unstarted = Semaphore(most)

    def submit(self, job: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            Thread(target=self._work, daemon=True).start()
        self._jobs.put(job)

    def wait(self) -> None:
        self._jobs.join()

    def _work(self) -> None:
        while True:
            self._jobs.get()()
            self._jobs.task_done()
            self._idle.release()


def _in_turn(ready: Event | None, job: Callable[[], None], done: Event | None) -> None:
    if ready:
        ready.wait()
    try:
        job()
    finally:
        if done:
            done.set()

"""The relay's switchboard: what is to be sent, our own requests, and work that waits for them.

Work that has to wait is a generator that yields a `Wait`. It reads from top to bottom, and yet
holds up nothing else, with no thread and no event loop.
"""

import itertools
import os
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeVar

from mcp_here.proxy import wire
from mcp_here.proxy.wire import Id, Message

HOST = 0
"""The host's number. Children count from 1."""
_NOBODY = -1
CHILD_SECONDS = 120.0
"""How long a child may take to answer a request of ours. `npx` may have to download it first."""


class Send(NamedTuple):
    to: int
    line: bytes


class Start(NamedTuple):
    child: int
    words: Sequence[str]
    directory: str
    variables: dict[str, str]


class Stop(NamedTuple):
    child: int


class Log(NamedTuple):
    text: str
    is_ours: bool = True
    """False for noise from a child's standard output."""


Action = Send | Start | Stop | Log


class Wait:
    """A value that is still to come."""

    __slots__ = ("done", "value", "waiting")

    def __init__(self) -> None:
        self.done = False
        self.value: Any = None
        self.waiting: list[Work[None]] = []


T = TypeVar("T")
Work = Generator[Wait, Any, T]


class _Request(NamedTuple):
    to: int
    wait: Wait
    seconds: float | None
    deadline: float


class Board:
    def __init__(self, clock: Callable[[], float], verbose: bool) -> None:
        self.actions: list[Action] = []
        self.host_has_left = False
        self._clock = clock
        self._verbose = verbose
        # No host or child can pick one of our ids, even if it is another mcp-here.
        self.prefix = f"mcp-here-{os.urandom(6).hex()}-"
        self._counter = itertools.count(1)
        self._requests: dict[Id, _Request] = {}

    def send(self, to: int, line: bytes) -> None:
        self.actions.append(Send(to, line))

    def explain(self, decision: object) -> None:
        if self._verbose:
            self.actions.append(Log(str(decision)))

    def new_id(self) -> str:
        return f"{self.prefix}{next(self._counter)}"

    def is_ours(self, id: Id) -> bool:
        return isinstance(id, str) and id.startswith(self.prefix)

    def ask(self, to: int, method: str, params: object, seconds: float | None) -> Wait:
        """Send a request of our own. The wait ends with the response, or None if there is none."""
        wait = Wait()
        if to == HOST and self.host_has_left:
            wait.done = True
            return wait
        id = self.new_id()
        self._requests[id] = _Request(to, wait, seconds, self._clock() + (seconds or 0))
        self.send(to, wire.request(id, method, params))
        return wait

    def pause(self, seconds: float) -> Wait:
        wait = Wait()
        self._requests[self.new_id()] = _Request(_NOBODY, wait, seconds, self._clock() + seconds)
        return wait

    def take(self, response: Message) -> bool:
        """Whether this answers a request of ours that is still waited for."""
        request = self._requests.pop(response.id, None)
        if request:
            self.settle(request.wait, response)
        return request is not None

    def run(self, work: Work[None], value: object = None) -> None:
        """Carry on with some work, until it is finished or has to wait."""
        try:
            while (wait := work.send(value)).done:
                value = wait.value
        except StopIteration:
            return
        wait.waiting.append(work)

    def settle(self, wait: Wait, value: object) -> None:
        waiting, wait.waiting, wait.done, wait.value = wait.waiting, [], True, value
        for work in waiting:
            self.run(work, value)

    def give_up_on(self, peer: int) -> None:
        self._expire(lambda request: request.to == peer)

    @property
    def has_deadlines(self) -> bool:
        return bool(self._requests)

    def tick(self, hearing_host: bool) -> None:
        """While back-pressure keeps us from reading the host, its silence is not its fault."""
        now = self._clock()
        for id, request in self._requests.items():
            if request.to == HOST and request.seconds and not hearing_host:
                self._requests[id] = request._replace(deadline=now + request.seconds)
        self._expire(lambda request: request.seconds is not None and request.deadline <= now)

    def _expire(self, is_over: Callable[[_Request], bool]) -> None:
        for id in [id for id, request in self._requests.items() if is_over(request)]:
            if request := self._requests.pop(id, None):
                self.settle(request.wait, None)

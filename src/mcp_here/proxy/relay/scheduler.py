"""Collects the relay's actions, and parks work until what it waits for has come.

Work is a generator that yields a `Wait`, or a `Need` of `hosts/asking.py`. It reads from top to
bottom, and yet holds up nothing else, with no thread and no event loop.
"""

import itertools
import os
from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

from mcp_here.hosts.asking import SILENCE, AskRoots, Need
from mcp_here.project.candidates import AskGit
from mcp_here.proxy import wire
from mcp_here.proxy.relay.actions import HOST, Action, Log, Send
from mcp_here.proxy.wire import Id, Message

_NOBODY = -1


class Wait:
    """A value that is still to come."""

    __slots__ = ("done", "value", "waiting")

    def __init__(self) -> None:
        self.done = False
        self.value: Any = None
        self.waiting: list[Work[None]] = []


T = TypeVar("T")
Work = Generator[Wait | Need, Any, T]


class _Request(NamedTuple):
    to: int
    on_reply: Callable[[Message | None], None]
    seconds: float | None
    deadline: float


class Scheduler:
    def __init__(self, clock: Callable[[], float], verbose: bool) -> None:
        self.actions: list[Action] = []
        self.host_has_left = False
        self._clock = clock
        self._verbose = verbose
        # No host or child can pick one of our ids, even if it is another mcp-here.
        self.prefix = f"mcp-here-{os.urandom(6).hex()}-"
        self._counter = itertools.count(1)
        self._requests: dict[Id, _Request] = {}
        self._shared: dict[Need, Wait] = {}
        self._questions: dict[Need, Id] = {}

    def send(self, to: int, line: bytes) -> None:
        self.actions.append(Send(to, line))

    def explain(self, decision: object) -> None:
        if self._verbose:
            self.actions.append(Log(str(decision)))

    def new_id(self) -> str:
        return f"{self.prefix}{next(self._counter)}"

    def is_ours(self, id: Id) -> bool:
        return isinstance(id, str) and id.startswith(self.prefix)

    def run(self, work: Work[None], value: object = None) -> None:
        """Carry on with some work, until it is finished or has to wait."""
        try:
            while (wait := self._wait_for(work.send(value))).done:
                value = wait.value
        except StopIteration:
            return
        wait.waiting.append(work)

    def settle(self, wait: Wait, value: object) -> None:
        waiting, wait.waiting, wait.done, wait.value = wait.waiting, [], True, value
        for work in waiting:
            self.run(work, value)

    def abandon(self, work: Work[None]) -> None:
        """Its call was cancelled. A question that nobody else waits for is taken back."""
        work.close()
        for need, wait in list(self._shared.items()):
            wait.waiting = [other for other in wait.waiting if other is not work]
            if not wait.waiting and (id := self._questions.get(need)):
                self.send(HOST, wire.notification("notifications/cancelled", {"requestId": id}))
                self._requests.pop(id).on_reply(None)

    def meet(self, need: Need, value: object) -> None:
        self._questions.pop(need, None)
        self.settle(self._shared.pop(need), value)

    def ask(self, to: int, method: str, params: object, seconds: float) -> Wait:
        """Send a request of our own. The wait ends with the response, or None if there is none."""
        wait = Wait()
        self._request(to, method, params, seconds, lambda reply: self.settle(wait, reply))
        return wait

    def pause(self, seconds: float) -> Wait:
        return self.ask(_NOBODY, "", None, seconds)

    def take(self, response: Message) -> bool:
        """Whether this answers a request of ours that is still waited for."""
        if request := self._requests.pop(response.id, None):
            request.on_reply(response)
        return request is not None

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

    def _wait_for(self, need: Wait | Need) -> Wait:
        if isinstance(need, Wait):
            return need
        if isinstance(need, AskRoots):
            wait = Wait()
            answered = lambda reply: self.settle(wait, _result(reply))  # noqa: E731
            self._request(HOST, "roots/list", None, need.seconds, answered)
            return wait
        if need in self._shared:
            return self._shared[need]
        wait = self._shared[need] = Wait()
        if isinstance(need, AskGit):
            self.actions.append(need)
        else:
            method, params = need.request["method"], need.request["params"]
            if id := self._request(
                HOST, method, params, None, lambda r: self.meet(need, _result(r))
            ):
                self._questions[need] = id
        return wait

    def _request(
        self,
        to: int,
        method: str,
        params: object,
        seconds: float | None,
        on_reply: Callable[[Message | None], None],
    ) -> Id:
        if to == HOST and self.host_has_left:
            on_reply(None)
            return None
        id = self.new_id()
        self._requests[id] = _Request(to, on_reply, seconds, self._clock() + (seconds or 0))
        if to != _NOBODY:
            self.send(to, wire.request(id, method, params))
        return id

    def _expire(self, is_over: Callable[[_Request], bool]) -> None:
        for id in [id for id, request in self._requests.items() if is_over(request)]:
            if request := self._requests.pop(id, None):
                request.on_reply(None)


def _result(reply: Message | None) -> object:
    return wire.value(reply.fields.get("result")) if reply else SILENCE

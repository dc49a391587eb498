"""The proxy's logic: a line comes in, and actions come out. It touches no pipe and no process.

A call goes through `Calls`, and any other request through `Requests`. Either may have to wait: for
the host's roots, the user's pick, git, or a child that is starting. The `Scheduler` parks it
meanwhile, so nothing else waits with it. What we have no reason to change keeps its bytes.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Connection
from mcp_here.hosts.known import Introduction
from mcp_here.project.candidates import AskGit
from mcp_here.project.resolver import Resolver
from mcp_here.protocol import CALLS, GREETINGS, INITIALIZE
from mcp_here.proxy import wire
from mcp_here.proxy.cache import Cache
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST, Action, Log
from mcp_here.proxy.relay.batches import Gathering, rejoined
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.calls import Calls
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import FIRST_CHILD, Children
from mcp_here.proxy.relay.lists import CAPABILITIES
from mcp_here.proxy.relay.outbound import outbound
from mcp_here.proxy.relay.pending import Pending
from mcp_here.proxy.relay.requests import Requests
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.relay.startup import Startup, introduction_in
from mcp_here.proxy.relay.subscriptions import ACKNOWLEDGED, Subscriptions
from mcp_here.proxy.relay.transcript import Transcript
from mcp_here.proxy.relay.waiting import Waiting
from mcp_here.proxy.routing import Router
from mcp_here.proxy.wire import Id, Message

_CANCELLED = "notifications/cancelled"
_LIST_CHANGED = {f"notifications/{kind}/list_changed": kind for kind in CAPABILITIES}


class Relay:
    def __init__(
        self,
        policy: Policy,
        resolver: Resolver,
        router: Router,
        cache: Cache,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._policy = policy
        self._clock = clock
        self._first = router.first
        self._connection = connection = Connection(resolver)
        self._scheduler = scheduler = Scheduler(clock, policy.options.verbose)
        self._subscriptions = subscriptions = Subscriptions(scheduler)
        transcript = Transcript(policy, cache, router.first)
        self._catalog = catalog = Catalog(policy, subscriptions, transcript, router.first)
        self._children = Children(scheduler, policy, router, catalog, subscriptions)
        self._waiting = Waiting(scheduler)
        self._pending = Pending(scheduler)
        self._callbacks = Callbacks(scheduler, policy, connection)
        parts = scheduler, policy, connection, router, catalog, self._children
        self._startup = Startup(*parts)
        self._calls = Calls(*parts, self._pending, self._callbacks, self._startup)
        self._requests = Requests(
            *parts, self._pending, self._callbacks, self._startup, subscriptions
        )
        self._gathering = Gathering()
        self._has_crashed = False

    def adopt_first(self) -> None:
        """The first child is running already."""
        self._children.adopt_first()

    def from_host(self, line: bytes) -> list[Action]:
        if message := Message.read(line):
            self._host_said(message)
        elif batch := _batch(line):
            for message in batch:
                self._host_said(message)
            return self._rejoin_hosts(line, batch)
        elif self._policy.reach.kind == "remote":
            self._scheduler.send(HOST, wire.error(None, "mcp-here: not JSON-RPC", wire.PARSE_ERROR))
        else:
            self._scheduler.run(self._pass_on(line))
        return self._actions()

    def from_child(self, number: int, line: bytes) -> list[Action]:
        child = self._children.by_number.get(number)
        if child and (message := Message.read(line)):
            self._child_said(child, message)
        elif child and (batch := _batch(line)):
            for message in batch:
                self._child_said(child, message)
            actions = self._actions()
            return rejoined(line, [message.line for message in batch], actions) or actions
        elif child:
            return [Log(line.decode(errors="replace"), is_ours=False)]
        return self._actions()

    def child_exited(self, number: int, reason: str) -> list[Action]:
        self._callbacks.forget(number)
        if not (child := self._children.by_number.get(number)):
            return self._actions()
        unanswered = self._pending.withdraw(child)
        # One that we were still greeting has failed only those who wait for it.
        was_hosts = child.ready.done or not (child.is_greeted or self._catalog.opening)
        self._children.remove(child, reason)
        if was_hosts and self._startup.outlives(child, reason):
            for request in unanswered:
                self._host_requested(request)
            return self._actions()
        for request in unanswered:
            self._scheduler.send(HOST, wire.error(request.id, f"mcp-here: {reason}"))
        # One that we started in another folder says nothing of how the bare server would fare.
        is_extra = child.site != self._first and self._catalog.opening
        if was_hosts and not (is_extra or self._children.by_number):
            self._has_crashed = True
            self._subscriptions.fail_all(f"mcp-here: {reason}")
            self._waiting.fail_all(f"mcp-here: {reason}")
        return self._actions()

    def folder_is_going(self, number: int) -> list[Action]:
        """The child is stopped, unless it is still needed."""
        if child := self._children.by_number.get(number):
            self._children.make_way(child)
        return self._actions()

    def git_answered(self, question: AskGit, answer: object) -> list[Action]:
        self._scheduler.meet(question, answer)
        return self._actions()

    def host_left(self) -> list[Action]:
        """Its input has ended. Calls that wait for its answers go on without them."""
        self._scheduler.host_has_left = True
        self._scheduler.give_up_on(HOST)
        return self._actions()

    def tick(self, hearing_host: bool = True) -> list[Action]:
        """Call this every second or so, and often while `has_deadlines`."""
        self._scheduler.tick(hearing_host)
        self._children.sweep(self._clock())
        self._startup.look_for_project()
        return self._actions()

    @property
    def has_deadlines(self) -> bool:
        return self._scheduler.has_deadlines

    @property
    def is_over(self) -> bool:
        """Whether the host should see the server end, as it would have unwrapped."""
        return self._has_crashed or self._startup.has_failed

    @property
    def has_waiting_calls(self) -> bool:
        return bool(self._waiting.work)

    @property
    def awaits_answers(self) -> bool:
        return bool(self._pending)

    def backlog(self) -> int:
        """The bytes of calls that wait while a child starts or lists its tools."""
        if not any(child.waiters for child in self._children.by_number.values()):
            return 0
        return self._waiting.size

    def _host_said(self, message: Message) -> None:
        if message.method is None:
            self._host_responded(message)
        elif "id" not in message.fields:
            self._host_notified(message)
        else:
            self._host_requested(message)

    def _host_requested(self, request: Message) -> None:
        if request.method in GREETINGS:
            self._greeted_by(introduction_in(request), request.method)
        own_answer = self._startup.take(request)
        if request.method in CALLS:
            self._waiting.begin(request, self._calls.serve(request))
        else:
            self._waiting.begin(request, self._requests.serve(request, own_answer))

    def _greeted_by(self, host: Introduction, method: str) -> None:
        self._connection.resolver.offer_choosing()
        if not host.can_share_choices:
            self._policy.has_directory_tools = True
            self._connection.resolver.allow_choosing()
        if method == INITIALIZE:
            self._connection.host = host

    def _host_responded(self, response: Message) -> None:
        if self._scheduler.take(response) or self._callbacks.respond(response):
            return
        if self._scheduler.is_ours(response.id):
            if "action" not in (late := wire.shallow(response.fields.get("result"))):
                self._scheduler.run(self._connection.hear_late_roots(late))
        elif FIRST_CHILD in self._children.by_number:  # No other's ids ever reach the host.
            self._scheduler.send(FIRST_CHILD, response.line)

    def _host_notified(self, notice: Message) -> None:
        line = outbound(notice, self._policy)
        if notice.method == _CANCELLED:
            id = _cancelled_id(notice)
            self._scheduler.actions += self._gathering.finish(id, None)
            is_known = (
                self._waiting.cancel(id)
                or self._pending.cancel(id, notice, line)
                or self._subscriptions.cancel(id, line)
            )
            if not is_known and self._children.current:
                self._scheduler.send(self._children.current.number, line)
        elif notice.method == "notifications/initialized":
            self._requests.initialized(line)
        elif notice.method == "notifications/roots/list_changed":
            self._catalog.outdate()
            if self._children.awaits_project:
                self._startup.check()
            for child in self._children.by_number.values() if self._shows_roots() else ():
                # One that is still starting may have asked for them already.
                if child.ready.done or child.has_roots is not None:
                    self._scheduler.send(child.number, line)
        elif ready := self._children.ready():
            for child in ready:
                self._scheduler.send(child.number, line)
        else:
            self._scheduler.run(self._pass_on(line))

    def _pass_on(self, line: bytes) -> Work[None]:
        """For what means nothing to us, and may to the server."""
        self._startup.take(None)
        with suppress(HereError):
            child = self._children.current or (yield from self._startup.wake())
            self._scheduler.send(child.number, line)

    def _child_said(self, child: Child, message: Message) -> None:
        if message.method is None:
            if self._pending.take(child, message) or self._scheduler.take(message):
                return None
            if self._scheduler.is_ours(message.id) or self._subscriptions.goes_on(
                message, child.number
            ):
                return None
        elif "id" in message.fields:
            return self._callbacks.request(child, message)
        elif message.method == _CANCELLED:
            id = _cancelled_id(message)
            return self._callbacks.cancel(child, id, message)
        elif kind := _LIST_CHANGED.get(message.method):
            self._catalog.changed(kind, child.site)
            if kind == "tools":
                child.tools.forget()
        elif message.method == ACKNOWLEDGED:
            return self._subscriptions.acknowledged(message)
        self._scheduler.send(HOST, message.line)

    def _shows_roots(self) -> bool:
        return self._policy.reach.kind != "remote" or self._policy.options.roots

    def _rejoin_hosts(self, line: bytes, batch: list[Message]) -> list[Action]:
        actions, self._scheduler.actions = self._scheduler.actions, []
        requests = {message.id for message in batch if message.method and "id" in message.fields}
        is_whole = self._waiting.work.keys().isdisjoint(requests) and self._policy.command
        joined = is_whole and rejoined(line, [message.line for message in batch], actions)
        if joined:
            return joined
        self._gathering.expect(requests)
        return self._gathering.sift(actions)

    def _actions(self) -> list[Action]:
        actions, self._scheduler.actions = self._scheduler.actions, []
        return self._gathering.sift(actions) if self._gathering else actions


def _batch(line: bytes) -> list[Message] | None:
    messages = [Message.read(bytes(item)) for item in wire.items(line) or ()]
    return [message for message in messages if message] if all(messages) else None


def _cancelled_id(notice: Message) -> Id:
    id = wire.value(notice.part("params").get("requestId"))
    return id if isinstance(id, (str, int, float)) else None

"""The proxy's logic: a line comes in, and actions come out. It touches no pipe and no process.

Whatever is not about a project goes to the current child and back, byte for byte. A call goes
through `Calls`, where it may have to wait: for the host's roots, the user's pick, git, or a child
that is starting. The `Scheduler` parks it meanwhile, so nothing else waits with it.
"""

import time
from collections.abc import Callable
from functools import partial

from mcp_here.hosts.asking import Connection
from mcp_here.hosts.known import Introduction
from mcp_here.nested import dig
from mcp_here.project.candidates import AskGit
from mcp_here.project.resolver import Resolver
from mcp_here.protocol import CALLS, CLIENT_KEY, GREETINGS, UNCACHEABLE, VERSION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST, Action, Log
from mcp_here.proxy.relay.batches import Gathering, rejoined
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.calls import Calls
from mcp_here.proxy.relay.catalog import PROJECT_LISTS, Catalog
from mcp_here.proxy.relay.children import FIRST_CHILD, Child, Children
from mcp_here.proxy.relay.handles import Handles, carries_a_handle
from mcp_here.proxy.relay.outbound import outbound
from mcp_here.proxy.relay.pending import Pending, Request
from mcp_here.proxy.relay.scheduler import Scheduler
from mcp_here.proxy.relay.subscriptions import ACKNOWLEDGED, Subscriptions
from mcp_here.proxy.routing import Router
from mcp_here.proxy.wire import Id, Message

_CANCELLED = "notifications/cancelled"
_FOLLOWED = frozenset({*PROJECT_LISTS, "resources/subscribe"})


class Relay:
    def __init__(
        self,
        policy: Policy,
        resolver: Resolver,
        router: Router,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._policy = policy
        self._connection = connection = Connection(resolver)
        self._scheduler = scheduler = Scheduler(clock, policy.options.verbose)
        self._subscriptions = Subscriptions(scheduler)
        self._catalog = Catalog(policy, self._subscriptions)
        self._children = Children(scheduler, policy, router, self._catalog, self._subscriptions)
        self._pending = Pending(scheduler)
        self._handles = Handles()
        self._callbacks = Callbacks(scheduler, policy, connection)
        self._calls = Calls(
            *(scheduler, policy, connection, router, self._catalog, self._children),
            *(self._pending, self._handles, self._callbacks),
        )
        self._gathering = Gathering()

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
            self._scheduler.send(self._children.current.number, line)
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
        if child := self._children.by_number.get(number):
            reason = f"mcp-here: {reason}"
            self._pending.fail_all(child, reason)
            self._children.remove(child)
            if not self.has_children:
                self._subscriptions.fail_all(reason)
                for id in list(self._calls.waiting):
                    self._calls.cancel(id)
                    self._scheduler.send(HOST, wire.error(id, reason))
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
        """Call this often while `has_deadlines`."""
        self._scheduler.tick(hearing_host)
        return self._actions()

    @property
    def has_deadlines(self) -> bool:
        return self._scheduler.has_deadlines

    @property
    def has_children(self) -> bool:
        return bool(self._children.by_number)

    @property
    def has_waiting_calls(self) -> bool:
        return bool(self._calls.waiting)

    @property
    def awaits_answers(self) -> bool:
        return bool(self._pending)

    def backlog(self) -> int:
        """The bytes of calls that wait while a child starts or lists its tools."""
        if not any(child.waiters for child in self._children.by_number.values()):
            return 0
        return self._calls.waiting_bytes

    def _host_said(self, message: Message) -> None:
        if message.method is None:
            self._host_responded(message)
        elif "id" not in message.fields:
            self._host_notified(message)
        elif message.method in CALLS or (message.method in _FOLLOWED and self._policy.follows):
            self._calls.begin(message)
        elif message.method == "subscriptions/listen":
            numbers = [child.number for child in self._children.greeted()]
            self._subscriptions.open(message, outbound(message, self._policy), numbers)
        else:
            self._host_requested(message, message.method)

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
            if not (
                self._calls.cancel(id)
                or self._pending.cancel(id, notice, line)
                or self._subscriptions.cancel(id, line)
            ):
                self._scheduler.send(self._children.current.number, line)
        elif notice.method == "notifications/initialized":
            self._scheduler.send(self._children.current.number, line)
        else:
            is_move = notice.method == "notifications/roots/list_changed"
            if is_move:
                self._catalog.outdate()
            for child in self._children.greeted() if not is_move or self._shows_roots() else ():
                self._scheduler.send(child.number, line)

    def _host_requested(self, request: Message, method: str) -> None:
        child, line = self._children.current, outbound(request, self._policy)
        on_response: Callable[[Message], None] | None = None
        if method in GREETINGS:
            self._connection.resolver.offer_choosing()
            on_response = partial(self._greeted, method, line, self._introduction(request))
        elif method == "tools/list":
            on_response = partial(self._listed, request, child)
        elif method == "logging/setLevel":
            params = self._catalog.opening[method] = _params(line)
            for other in self._children.greeted():
                if other is not child:
                    self._scheduler.send(
                        other.number, wire.request(self._scheduler.new_id(), method, params)
                    )
        elif carries_a_handle(method):
            owner = self._handles.owner(request, child)
            if owner is None or owner.is_gone:
                reason = "mcp-here: the process that this is about has gone, or two claim it"
                return self._scheduler.send(HOST, wire.error(request.id, reason))
            child, on_response = owner, partial(self._released, request, owner)
        if child.is_gone:
            return self._scheduler.send(
                HOST, wire.error(request.id, "mcp-here: the server has exited")
            )
        self._pending.send(Request(request.id, request.id, child, on_response), line)

    def _introduction(self, request: Message) -> Introduction:
        params = wire.shallow(request.fields.get("params"))
        if request.method != "initialize":
            return Introduction.of(dig(params, "_meta", CLIENT_KEY), None)
        self._connection.host = Introduction.of(
            params.get("clientInfo"), params.get("capabilities")
        )
        return self._connection.host

    def _greeted(self, method: str, line: bytes, host: Introduction, response: Message) -> None:
        result = response.part("result")
        amended = result and self._catalog.greeted(method, _params(line), host, result)
        self._scheduler.send(HOST, response.changed(result=amended) if amended else response.line)

    def _listed(self, request: Message, child: Child, response: Message) -> None:
        line = response.line
        if result := response.part("result"):
            if page := child.tools.learn(result):
                line = response.changed(result=page)
        elif self._policy.options.directory_tools and _is_unknown_method(response):
            is_stateless = VERSION_KEY in wire.members(request.part("params").get("_meta"))
            envelope = {"resultType": "complete", **UNCACHEABLE}
            ours = child.tools.learn(envelope if is_stateless else {})
            line = wire.result(request.id, ours)
        self._scheduler.send(HOST, line)

    def _released(self, request: Message, child: Child, response: Message) -> None:
        self._handles.note_end(request, child, response)
        self._scheduler.send(HOST, response.line)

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
        elif message.method == "notifications/tools/list_changed":
            child.tools.forget()
        elif message.method == ACKNOWLEDGED:
            return self._subscriptions.acknowledged(message)
        self._scheduler.send(HOST, message.line)

    def _shows_roots(self) -> bool:
        return self._policy.reach.kind != "remote" or self._policy.options.roots

    def _rejoin_hosts(self, line: bytes, batch: list[Message]) -> list[Action]:
        actions, self._scheduler.actions = self._scheduler.actions, []
        requests = {message.id for message in batch if message.method and "id" in message.fields}
        is_whole = self._calls.waiting.keys().isdisjoint(requests) and self._policy.command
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


def _params(line: bytes) -> wire.Members:
    return wire.members(wire.members(line).get("params"))


def _cancelled_id(notice: Message) -> Id:
    id = wire.value(notice.part("params").get("requestId"))
    return id if isinstance(id, (str, int, float)) else None


def _is_unknown_method(response: Message) -> bool:
    return bool(wire.value(response.part("error").get("code")) == wire.METHOD_NOT_FOUND)

"""The proxy's logic: a line comes in, and actions come out. It touches no pipe and no process.

Whatever is not about a project goes to the current child and back, byte for byte. A call goes
through `Calls`, which may hold it while the host is asked for its roots or a child starts.
"""

import time
from collections.abc import Callable
from functools import partial

from mcp_here.hosts.clues import CLIENT_KEY, VERSION_KEY, Host, obj
from mcp_here.hosts.questions import CALLS
from mcp_here.project.resolver import Resolver
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay import greeting
from mcp_here.proxy.relay.batches import Gathering, rejoined
from mcp_here.proxy.relay.board import HOST, Action, Board, Log
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.calls import Calls
from mcp_here.proxy.relay.children import FIRST_CHILD, Child, Children
from mcp_here.proxy.relay.decide import Decider
from mcp_here.proxy.relay.flights import Flight, Flights
from mcp_here.proxy.relay.holds import Holds, is_about_a_hold
from mcp_here.proxy.relay.inquiry import Desk
from mcp_here.proxy.relay.judge import Judge
from mcp_here.proxy.relay.outbound import outbound
from mcp_here.proxy.relay.sites import Sites
from mcp_here.proxy.relay.subscriptions import ACKNOWLEDGED, TOOLS_CHANGED, Subscriptions
from mcp_here.proxy.wire import Id, Message

_CANCELLED = "notifications/cancelled"
_FOLLOWED = frozenset({"resources/list", "resources/subscribe"})
_METHOD_NOT_FOUND, _PARSE_ERROR = -32601, -32700


class Relay:
    def __init__(
        self,
        policy: Policy,
        resolver: Resolver,
        sites: Sites,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._policy = policy
        self._board = board = Board(clock, policy.options.verbose)
        self._desk = desk = Desk(board, resolver)
        self._subscriptions = Subscriptions(board)
        self._children = children = Children(board, policy, sites, self._subscriptions)
        self._flights = Flights(board)
        self._holds = Holds()
        self._callbacks = Callbacks(policy, desk)
        decider = Decider(policy, desk, children, Judge(policy, resolver, sites))
        self._calls = Calls(
            policy, desk, decider, children, self._flights, self._holds, self._callbacks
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
            self._board.send(HOST, wire.error(None, "mcp-here: not JSON-RPC", _PARSE_ERROR))
        else:
            self._board.send(self._children.current.number, line)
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
            self._flights.fail_all(child, reason)
            self._children.remove(child)
            if not self.has_children:
                self._subscriptions.fail_all(reason)
                for id in list(self._calls.held):
                    self._calls.cancel(id)
                    self._board.send(HOST, wire.error(id, reason))
        return self._actions()

    def host_left(self) -> list[Action]:
        """Its input has ended. Calls that wait for its answers go on without them."""
        self._board.host_has_left = True
        self._board.give_up_on(HOST)
        return self._actions()

    def tick(self, hearing_host: bool = True) -> list[Action]:
        """Call this often while `has_deadlines`."""
        self._board.tick(hearing_host)
        return self._actions()

    @property
    def has_deadlines(self) -> bool:
        return self._board.has_deadlines

    @property
    def has_children(self) -> bool:
        return bool(self._children.by_number)

    @property
    def is_holding_calls(self) -> bool:
        return bool(self._calls.held)

    @property
    def awaits_answers(self) -> bool:
        return bool(self._flights)

    def backlog(self) -> int:
        """The bytes of calls that are held while a child starts or lists its tools."""
        if not any(child.waiters for child in self._children.by_number.values()):
            return 0
        return self._calls.held_bytes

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
        if self._board.take(response) or self._callbacks.respond(response):
            return
        if self._board.is_ours(response.id):
            self._desk.patience.note(answered=True)
        elif FIRST_CHILD in self._children.by_number:  # No other's ids ever reach the host.
            self._board.send(FIRST_CHILD, response.line)

    def _host_notified(self, notice: Message) -> None:
        line = outbound(notice, self._policy)
        if notice.method == _CANCELLED:
            id = _cancelled_id(notice)
            self._board.actions += self._gathering.finish(id, None)
            if not (
                self._calls.cancel(id)
                or self._flights.cancel(id, notice, line)
                or self._subscriptions.cancel(id, line)
            ):
                self._board.send(self._children.current.number, line)
        elif notice.method == "notifications/initialized":
            self._board.send(self._children.current.number, line)
        elif notice.method != "notifications/roots/list_changed" or self._shows_roots():
            for child in self._children.greeted():
                self._board.send(child.number, line)

    def _host_requested(self, request: Message, method: str) -> None:
        child, line = self._children.current, outbound(request, self._policy)
        land: Callable[[Flight, Message], None] | None = None
        if method in ("initialize", "server/discover"):
            land = partial(self._greeted, request, line, self._introduction(request))
        elif method == "tools/list":
            land = partial(self._listed, request)
        elif method == "logging/setLevel":
            params = self._children.opening[method] = wire.members(wire.members(line).get("params"))
            for other in self._children.greeted():
                if other is not child:
                    self._board.send(
                        other.number, wire.request(self._board.new_id(), method, params)
                    )
        elif is_about_a_hold(method):
            owner, land = self._holds.owner(request, child), partial(self._released, request)
            if owner is None or owner.is_gone:
                reason = "mcp-here: the process that this is about has gone, or two claim it"
                return self._board.send(HOST, wire.error(request.id, reason))
            child = owner
        if child.is_gone:
            return self._board.send(HOST, wire.error(request.id, "mcp-here: the server has exited"))
        self._flights.launch(Flight(request.id, request.id, child, land), line)

    def _introduction(self, request: Message) -> Host:
        params = obj(wire.value(request.fields.get("params")))
        if request.method != "initialize":
            return Host.described(obj(params.get("_meta")).get(CLIENT_KEY), None)
        self._desk.host = Host.described(params.get("clientInfo"), params.get("capabilities"))
        return self._desk.host

    def _greeted(
        self, request: Message, line: bytes, host: Host, flight: Flight, response: Message
    ) -> None:
        amended = None
        if result := response.part("result"):
            opening = self._children.opening
            # A host that tires of waiting for `server/discover` goes on to `initialize`.
            if "initialize" not in opening or request.method == "initialize":
                opening.clear()
                opening[request.method or ""] = wire.members(wire.members(line).get("params"))
            self._policy.introduced_as(greeting.server_name(result))
            amended = greeting.amended(result, host, self._policy)
        self._board.send(HOST, response.changed(result=amended) if amended else response.line)

    def _listed(self, request: Message, flight: Flight, response: Message) -> None:
        line = response.line
        if result := response.part("result"):
            if page := flight.child.catalog.learn(result):
                line = response.changed(result=page)
        elif self._policy.options.directory_tools and _is_unknown_method(response):
            is_stateless = VERSION_KEY in wire.members(request.part("params").get("_meta"))
            envelope = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            ours = flight.child.catalog.learn(envelope if is_stateless else {})
            line = wire.result(request.id, ours)
        self._board.send(HOST, line)

    def _released(self, request: Message, flight: Flight, response: Message) -> None:
        self._holds.note_end(request, flight.child, response)
        self._board.send(HOST, response.line)

    def _child_said(self, child: Child, message: Message) -> None:
        if message.method is None:
            if self._flights.land(child, message) or self._board.take(message):
                return None
            if self._board.is_ours(message.id) or self._subscriptions.goes_on(
                message.id, child.number
            ):
                return None
        elif "id" in message.fields:
            return self._callbacks.request(child, message)
        elif message.method == _CANCELLED:
            id = _cancelled_id(message)
            return self._callbacks.cancel(child, id, message)
        elif message.method == TOOLS_CHANGED:
            child.catalog.forget()
        elif message.method == ACKNOWLEDGED and self._subscriptions.is_repeat(message):
            return None
        self._board.send(HOST, message.line)

    def _shows_roots(self) -> bool:
        return self._policy.reach.kind != "remote" or self._policy.options.roots

    def _rejoin_hosts(self, line: bytes, batch: list[Message]) -> list[Action]:
        actions, self._board.actions = self._board.actions, []
        requests = {message.id for message in batch if message.method and "id" in message.fields}
        is_whole = self._calls.held.keys().isdisjoint(requests) and self._policy.command
        joined = is_whole and rejoined(line, [message.line for message in batch], actions)
        if joined:
            return joined
        self._gathering.expect(requests)
        return self._gathering.sift(actions)

    def _actions(self) -> list[Action]:
        actions, self._board.actions = self._board.actions, []
        return self._gathering.sift(actions) if self._gathering else actions


def _batch(line: bytes) -> list[Message] | None:
    messages = [Message.read(bytes(item)) for item in wire.items(line) or ()]
    return [message for message in messages if message] if all(messages) else None


def _cancelled_id(notice: Message) -> Id:
    id = wire.value(notice.part("params").get("requestId"))
    return id if isinstance(id, (str, int, float)) else None


def _is_unknown_method(response: Message) -> bool:
    return bool(wire.value(response.part("error").get("code")) == _METHOD_NOT_FOUND)

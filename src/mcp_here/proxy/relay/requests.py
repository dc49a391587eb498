"""The host's requests that are not calls: greetings, lists and the rest.

Each goes to a process that is ready. While there is none, we answer what we can ourselves, so that
a host which only keeps in touch neither waits for the server nor has it started.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mcp_here.errors import HereError
from mcp_here.hosts.asking import QUESTION_KEY, Connection, Lookup
from mcp_here.nested import Json
from mcp_here.protocol import GREETINGS, INITIALIZE, UNCACHEABLE, VERSION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision, decide
from mcp_here.proxy.filling.plan import ONLY_READS
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay import handles
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import Children, DidNotStart
from mcp_here.proxy.relay.lists import KINDS, TOOLS
from mcp_here.proxy.relay.outbound import outbound, outbound_meta
from mcp_here.proxy.relay.pending import Pending, Request
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.relay.startup import WITHOUT_ASKING, Startup, introduction_in
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.relay.transcript import result_in
from mcp_here.proxy.routing import Route, Router
from mcp_here.proxy.wire import Members, Message

_LEVEL = "logging/setLevel"
_SUBSCRIBE = "resources/subscribe"


class Requests:
    def __init__(
        self,
        scheduler: Scheduler,
        policy: Policy,
        connection: Connection,
        router: Router,
        catalog: Catalog,
        children: Children,
        pending: Pending,
        callbacks: Callbacks,
        startup: Startup,
        subscriptions: Subscriptions,
    ) -> None:
        self._scheduler = scheduler
        self._policy = policy
        self._connection = connection
        self._router = router
        self._catalog = catalog
        self._children = children
        self._pending = pending
        self._callbacks = callbacks
        self._startup = startup
        self._subscriptions = subscriptions
        self._awaits_initialized: Child | None = None

    def serve(self, request: Message, own_answer: bytes | None = None) -> Work[None]:
        method = request.method or ""
        try:
            if method in GREETINGS:
                yield from self._greeting(request, method, own_answer)
            elif method in KINDS:
                yield from self._list(request, method)
            elif method == "subscriptions/listen":
                yield from self._listen(request)
            elif method in ("ping", _LEVEL):
                self._keep_in_touch(request, method)
            else:
                yield from self._other(request, method)
        except HereError as error:
            self._scheduler.send(HOST, wire.error(request.id, f"mcp-here: {error}"))

    def initialized(self, line: bytes) -> None:
        """A child that we greeted has been told so by us."""
        child, self._awaits_initialized = self._awaits_initialized, None
        child = child or (None if self._catalog.opening else self._children.current)
        if child and not child.end:
            self._scheduler.send(child.number, line)

    def _greeting(self, request: Message, method: str, own_answer: bytes | None) -> Work[None]:
        if own_answer:
            return self._greeted(request, own_answer, None)
        child = yield from self._any_child(request)
        if method == INITIALIZE:
            self._awaits_initialized = child

        def on_response(response: Message) -> None:
            self._greeted(request, response.answer(), response)
            self._catalog.heard_greeting(method, child.site, response.answer())

        self._send(request, child, on_response)

    def _greeted(self, request: Message, answer: bytes, response: Message | None) -> None:
        params = wire.members(wire.members(outbound(request, self._policy)).get("params"))
        amended = self._catalog.show_greeting(
            request.method or "", params, introduction_in(request), answer, bool(response)
        )
        self._reply(request, answer, amended, response)

    def _list(self, request: Message, method: str) -> Work[None]:
        children, catalog = self._children, self._catalog
        decision = Decision(ONLY_READS) if method == TOOLS else (yield from self._place(request))
        site, params = children.site_for(decision.route), request.part("params")
        is_plain = all(wire.value(params[key]) is None for key in params.keys() - {"_meta"})
        answer = catalog.last_known(method, site)
        if answer and is_plain and not children.is_ready(site):
            catalog.show(method, site, answer, is_live=False)
            self._reply_with_list(request, answer, ToolList(self._policy))
            if method != TOOLS and result_in(answer):
                self._scheduler.run(self._start_behind(request, decision))
            return None
        try:
            child = yield from self._child_for(request, decision)
        except DidNotStart as error:
            if not children.awaits_project:
                raise
            nothing = wire.encode({"result": {KINDS[method].member: []}})
            catalog.show(method, site, nothing)
            assert children.needs_project
            if error.args != children.needs_project.args:
                raise
            return self._reply_with_list(request, nothing, ToolList(self._policy, True))
        if method != TOOLS:
            child.note_use(may_leave_state=False)
        self._send(request, child, partial(self._listed, request, child))

    def _listed(self, request: Message, child: Child, response: Message) -> None:
        method, cursor = request.method or "", wire.value(request.part("params").get("cursor"))
        answer = self._children.listed(child, method, cursor, response)
        if answer or "result" in response.fields:
            self._catalog.show(method, child.site, answer)
        self._reply_with_list(request, response.answer(), child.tools, response)

    def _reply_with_list(
        self, request: Message, answer: bytes, tools: ToolList, response: Message | None = None
    ) -> None:
        method, result = request.method or "", result_in(answer)
        kind, changed = KINDS[method], None
        # We may have told the host of a list that the server lacks.
        is_ours = self._children.needs_project or (method == TOOLS and tools.has_ours)
        if is_ours and wire.is_unknown_method(answer):
            changed = result = {kind.member: [], **_envelope(request)}
        if method == TOOLS and result:
            habits = self._connection.sender_of(_meta(request)).habits
            changed = tools.learn(result, habits.hides_text) or changed
        elif self._policy.follows and wire.value(result.get("ttlMs")):
            changed = result | UNCACHEABLE
        self._reply(request, answer, changed, response)

    def _reply(
        self, request: Message, answer: bytes, result: Members | None, response: Message | None
    ) -> None:
        """`result` replaces the answer's own. With no `response`, the answer is ours."""
        if response and not result:
            line = response.line
        elif response and "result" in response.fields:
            line = response.changed(result=result)
        elif result := result or result_in(answer):
            line = wire.result(request.id, result | _envelope(request))
        else:
            line = wire.encode({"jsonrpc": "2.0", "id": request.id, **wire.members(answer)})
        self._scheduler.send(HOST, line)

    def _listen(self, request: Message) -> Work[None]:
        subscriptions, offers = self._subscriptions, self._catalog.offers
        if not (offers and subscriptions.is_for_lists(request)):
            yield from self._any_child(request)
        numbers = [child.number for child in self._children.ready()]
        subscriptions.open(request, outbound(request, self._policy), numbers, offers)

    def _keep_in_touch(self, request: Message, method: str) -> None:
        current, line = self._children.current, outbound(request, self._policy)
        if method == _LEVEL:
            params = self._catalog.opening[method] = wire.members(wire.members(line).get("params"))
            for other in self._children.ready():
                if other is not current:
                    ours = wire.request(self._scheduler.new_id(), method, params)
                    self._scheduler.send(other.number, ours)
        if current:
            self._send(request, current)
        else:
            self._scheduler.send(HOST, wire.result(request.id, {}))

    def _other(self, request: Message, method: str) -> Work[None]:
        child = handles.owner(request, self._children.by_number.values())
        if not child:
            is_placed = method == _SUBSCRIBE
            decision = (yield from self._place(request)) if is_placed else Decision(ONLY_READS)
            child = yield from self._child_for(request, decision)
        child.note_use(may_leave_state=True)

        def on_response(response: Message) -> None:
            handles.note_request(request, child, response)
            self._scheduler.send(HOST, response.line)

        self._send(request, child, on_response)

    def _place(self, request: Message) -> Work[Decision]:
        """No hook runs for a list, and in the stateless era the host cannot be asked during one."""
        meta, current = _meta(request), self._children.current
        answers = WITHOUT_ASKING if VERSION_KEY in meta else {QUESTION_KEY: None}
        latest = current and current.latest
        # A host that gets an error for a list shows none, so some list is better.
        with suppress(HereError):
            if self._policy.follows:
                lookup = Lookup(self._connection, meta, answers)
                decision = yield from decide(self._policy, self._router, lookup, ONLY_READS, ())
                is_in_shell = latest and latest.clue and latest.clue.source == "hook"
                now = decision.agent and decision.agent.host_is_in
                if not (latest and is_in_shell and latest.host_is_in == now):
                    return decision
        return Decision(ONLY_READS)

    def _child_for(self, request: Message, decision: Decision) -> Work[Child]:
        if decision.route.site:
            with suppress(HereError):
                meta = outbound_meta(_meta(request), self._policy)
                child = yield from self._children.on(Route(decision.route.site), meta)
                if decision.agent:
                    self._callbacks.turn_to(child, decision.agent)
                return child
        return (yield from self._any_child(request))

    def _start_behind(self, request: Message, decision: Decision) -> Work[None]:
        with suppress(HereError):
            yield from self._child_for(request, decision)

    def _any_child(self, request: Message) -> Work[Child]:
        return self._children.current or (yield from self._startup.wake(_meta(request)))

    def _send(
        self, request: Message, child: Child, on_response: Callable[[Message], None] | None = None
    ) -> None:
        sent = Request(request, request.id, child, on_response)
        self._pending.send(sent, outbound(request, self._policy))


def _meta(request: Message) -> Json:
    return wire.shallow(request.part("params").get("_meta"))


def _envelope(request: Message) -> Json:
    return {"resultType": "complete", **UNCACHEABLE} if VERSION_KEY in _meta(request) else {}

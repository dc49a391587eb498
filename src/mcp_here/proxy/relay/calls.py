"""Takes a call from the host to a child and back, through any `input_required` rounds."""

from collections.abc import Mapping
from functools import partial

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Connection, InputRequired, Lookup
from mcp_here.nested import Json, text
from mcp_here.protocol import UNCACHEABLE
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision, decide
from mcp_here.proxy.filling.plan import NO_PLAN, ONLY_READS, Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay import handles
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import Children
from mcp_here.proxy.relay.notes import Notes, explanation
from mcp_here.proxy.relay.pending import Pending, Request
from mcp_here.proxy.relay.retries import LOST, Delivery, Retries
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.relay.setter import Setter
from mcp_here.proxy.relay.startup import WITHOUT_ASKING, Startup
from mcp_here.proxy.routing import Router
from mcp_here.proxy.wire import Id, Members, Message
from mcp_here.text import printable
from mcp_here.tools import directory

_MOST_OWN_RETRIES = 10


class Calls:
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
    ) -> None:
        self._scheduler = scheduler
        self._policy = policy
        self._connection = connection
        self._decide = partial(decide, policy, router)
        self._catalog = catalog
        self._children = children
        self._pending = pending
        self._startup = startup
        self._callbacks = callbacks
        self._retries = Retries()
        self._setter = Setter(policy, router, children)
        self._notes = Notes(policy, connection, catalog)

    def serve(self, message: Message) -> Work[None]:
        call, id = Call(message, self._policy, self._scheduler.prefix), message.id
        try:
            if call.tool in directory.DESCRIPTIONS and (
                self._policy.has_directory_tools or self._children.awaits_project
            ):
                return self._reply(call, (yield from self._directory_tool(call)))
            delivery = self._retries.resume(call) if call.is_retry else None
            delivery = delivery or (yield from self._prepare(call))
            if self._policy.options.verbose:
                self._scheduler.explain(explanation(call, delivery.decision))
            self._send(call, delivery, id)
        except InputRequired as asking:
            # Our round would lose the child's state and the user's answers.
            result = asking.result(self._scheduler.prefix)
            self._answer(wire.error(id, LOST) if call.is_retry else wire.result(id, result))
        except RecursionError:
            self._refuse(call, HereError("This call is nested too deeply.", "Flatten it."))
        except (HereError, OSError) as fault:
            self._refuse(call, fault if isinstance(fault, HereError) else HereError(f"{fault}."))

    def _prepare(self, call: Call) -> Work[Delivery]:
        """Raises `HereError` to hold the call."""
        lookup, children = Lookup(self._connection, call.meta, call.answers), self._children
        asked = children.current
        plan = ONLY_READS if call.tool is None else self._catalog.tools.plans.get(call.tool)
        if not plan:
            asked = asked or (yield from self._startup.wake(call.meta, call.answers))
            plan = yield from self._plan(asked, call)
        patterns = self._handle_patterns
        issuers = patterns and handles.issuers(call, patterns, children.by_number.values())
        if issuers and len(issuers) == 1 and not plan.groups:
            return Delivery(issuers[0], Decision(plan))
        if self._setter.bears_on(call) and (
            chosen := (yield from self._setter.as_chosen(call, plan, lookup))
        ):
            return chosen

        decision = yield from lookup.settle(self._decide, plan, call.arguments(plan.inputs))
        warning = decision.route.warning
        if warning and self._connection.is_first_time((call.tool, warning)):
            raise HereError(warning, "If this tool does not work on that folder, call it again.")
        if issuers:
            return Delivery(_issuer_among(issuers, decision), decision)
        child = yield from children.on(decision.route, call.outbound_meta)
        # Another process may have other tools.
        if child is not asked and (own := (yield from self._plan(child, call))) is not NO_PLAN:
            decision = yield from lookup.settle(self._decide, own, call.arguments(own.inputs))
        if decision.route.setting:
            decision = yield from self._setter.set_up(child, decision, call.outbound_meta)
        return Delivery(child, decision)

    @property
    def _handle_patterns(self) -> Mapping[str, str]:
        return self._policy.profile.handles if self._policy.profile else {}

    def _plan(self, child: Child, call: Call) -> Work[Plan]:
        if call.tool is None:
            return ONLY_READS
        if call.tool not in child.tools.plans:
            yield from self._children.list_tools(child, call.outbound_meta)
        return child.tools.plans.get(call.tool, NO_PLAN)

    def _directory_tool(self, call: Call) -> Work[str]:
        lookup = Lookup(self._connection, call.meta, call.answers)
        if call.tool == directory.GET:
            reply = yield from directory.get_directory(lookup)
        else:
            given = text(dict(call.arguments([directory.PARAMETER])).get(directory.PARAMETER))
            reply = yield from directory.set_directory(lookup, given or "")
            self._catalog.outdate()
        if self._children.awaits_project:
            self._startup.check(WITHOUT_ASKING | call.answers)
        return reply

    def _send(self, call: Call, delivery: Delivery, id: Id, own_retries: int = 0) -> None:
        child, decision, own_responses = delivery
        if child.end:
            raise HereError("The server exited before it got this call.", "Try again.")
        responses = None
        if call.is_retry:
            given = wire.members(call.params.get("inputResponses"))
            repaired = self._callbacks.repair_responses(child, given) | own_responses
            responses = repaired if repaired != given else None
        line = call.line(id, decision, responses)
        child.note_use(may_leave_state=True)
        if decision.agent:
            self._callbacks.turn_to(child, decision.agent)
        on_response = partial(self._finish, call, delivery, own_retries)
        self._pending.send(Request(call.message, id, child, on_response), line)

    def _finish(self, call: Call, delivery: Delivery, own_retries: int, response: Message) -> None:
        child, decision, _ = delivery
        result = response.part("result")
        handles.note_result(child, result, self._handle_patterns)
        self._setter.note_result(call, result)
        changes: Members = {"id": call.message.id} if own_retries else {}
        if "resultType" in result and wire.value(result["resultType"]) == "input_required":
            requests = wire.members(result.get("inputRequests"))
            own = self._callbacks.own_responses(decision.agent, requests)
            delivery = delivery._replace(own_responses=own)
            if own and len(own) == len(requests) and own_retries < _MOST_OWN_RETRIES:
                call.become_retry(result)
                return self._send(call, delivery, self._scheduler.new_id(), own_retries + 1)
            if own:
                theirs = {key: request for key, request in requests.items() if key not in own}
                changes["result"] = {**result, "inputRequests": theirs}
            self._retries.expect(call, result, delivery)
        elif call.tool is not None:
            changes |= self._notes.add(call, decision, child, response, result)
        elif self._policy.follows and wire.value(result.get("ttlMs")):
            changes["result"] = result | UNCACHEABLE
        self._answer(response.changed(**changes) if changes else response.line)

    def _refuse(self, call: Call, error: HereError) -> None:
        self._scheduler.explain(f"{call.tool or call.message.method}: held: {error.cause}")
        if call.tool is None:
            self._answer(wire.error(call.message.id, f"mcp-here: {error}"))
        else:
            self._reply(call, directory.error_text(error), failed=True)

    def _reply(self, call: Call, message: str, failed: bool = False) -> None:
        result: Json = {"content": [{"type": "text", "text": message}], "isError": failed}
        if call.is_stateless:
            result["resultType"] = "complete"
        self._answer(wire.result(call.message.id, result))

    def _answer(self, line: bytes) -> None:
        self._scheduler.send(HOST, line)


def _issuer_among(issuers: list[Child], decision: Decision) -> Child:
    here = [child for child in issuers if child.site == decision.route.site or len(issuers) == 1]
    if not here:
        folders = " and ".join(printable(child.site.directory) for child in issuers)
        raise HereError(
            f"The server's processes in {folders} have each given out this id.",
            "Go back to the one that you mean, and call again.",
        )
    return here[0]

"""Takes a call from the host to a child and back, through any `input_required` rounds."""

from contextlib import suppress
from functools import partial

from mcp_here.errors import HereError
from mcp_here.hosts.asking import QUESTION_KEY, ROOTS_KEY, Connection, InputRequired, Lookup
from mcp_here.nested import Json, text
from mcp_here.protocol import CALLS, UNCACHEABLE
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision, decide
from mcp_here.proxy.filling.rules import NO_PLAN, Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.catalog import PROJECT_LISTS, Catalog
from mcp_here.proxy.relay.children import Child, Children
from mcp_here.proxy.relay.handles import Handles
from mcp_here.proxy.relay.notes import Notes, explanation
from mcp_here.proxy.relay.pending import Pending, Request
from mcp_here.proxy.relay.retries import LOST, Delivery, Retries
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.routing import Router
from mcp_here.proxy.wire import Id, Members, Message
from mcp_here.tools import directory

_MOST_OWN_RETRIES = 10
_ONLY_READS = Plan(writes=False)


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
        handles: Handles,
        callbacks: Callbacks,
    ) -> None:
        self._scheduler = scheduler
        self._policy = policy
        self._connection = connection
        self._decide = partial(decide, policy, router)
        self._catalog = catalog
        self._children = children
        self._pending = pending
        self._handles = handles
        self._callbacks = callbacks
        self._retries = Retries()
        self._notes = Notes(policy, connection)
        self.waiting: dict[Id, Work[None]] = {}
        """The calls that have not reached a child yet."""
        self.waiting_bytes = 0

    def begin(self, message: Message) -> None:
        call = Call(message, self._policy, self._scheduler.prefix)
        work = self.waiting[message.id] = self._serve(call)
        self._scheduler.run(work)

    def cancel(self, id: Id) -> bool:
        if work := self.waiting.pop(id, None):
            self._scheduler.abandon(work)
        return work is not None

    def _serve(self, call: Call) -> Work[None]:
        id, size = call.message.id, len(call.message.line)
        self.waiting_bytes += size
        try:
            if call.tool in directory.DESCRIPTIONS and self._policy.options.directory_tools:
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
        finally:
            self.waiting.pop(id, None)
            self.waiting_bytes -= size

    def _prepare(self, call: Call) -> Work[Delivery]:
        """Raises `HereError` to hold the call."""
        if call.message.method not in CALLS:
            return (yield from self._prepare_list(call))
        lookup = Lookup(self._connection, call.meta, call.answers)
        child = self._children.current
        plan = self._catalog.tools.plans.get(call.tool or "") or (
            yield from self._plan(child, call)
        )
        decision = yield from lookup.settle(self._decide, plan, call.arguments(plan.inputs))
        warning = decision.route.warning
        if warning and self._connection.is_first_time((call.tool, warning)):
            raise HereError(warning, "If this tool does not work on that folder, call it again.")
        if self._policy.follows:
            asked, child = child, (yield from self._children.on(decision.route, call.outbound_meta))
            # Another project's process may have other tools.
            if child is not asked and (own := (yield from self._plan(child, call))) is not NO_PLAN:
                decision = yield from lookup.settle(self._decide, own, call.arguments(own.inputs))
        return Delivery(child, decision)

    def _prepare_list(self, call: Call) -> Work[Delivery]:
        """No hook runs for a list, and in the stateless era the host cannot be asked during one."""
        answers = {QUESTION_KEY: None} | ({ROOTS_KEY: None} if call.is_stateless else {})
        latest = self._children.current.latest
        # A host that gets an error for a list shows none, so some list is better.
        with suppress(HereError):
            decision = yield from self._decide(
                Lookup(self._connection, call.meta, answers), _ONLY_READS, ()
            )
            is_in_shell = latest and latest.clue and latest.clue.source == "hook"
            now = decision.agent and decision.agent.host_is_in
            if not (latest and is_in_shell and latest.host_is_in == now):
                return Delivery(
                    (yield from self._children.on(decision.route, call.outbound_meta)), decision
                )
        return Delivery(self._children.current, Decision(_ONLY_READS))

    def _plan(self, child: Child, call: Call) -> Work[Plan]:
        if call.tool is None:
            return _ONLY_READS
        if call.tool not in child.tools.plans:
            yield from self._children.list_tools(child, call.outbound_meta)
        return child.tools.plans.get(call.tool, NO_PLAN)

    def _directory_tool(self, call: Call) -> Work[str]:
        lookup = Lookup(self._connection, call.meta, call.answers)
        if call.tool == directory.GET:
            return (yield from directory.get_directory(lookup))
        given = text(dict(call.arguments([directory.PARAMETER])).get(directory.PARAMETER))
        reply = yield from directory.set_directory(lookup, given or "")
        self._catalog.outdate()
        return reply

    def _send(self, call: Call, delivery: Delivery, id: Id, own_retries: int = 0) -> None:
        child, decision, own_responses = delivery
        if child.is_gone:
            raise HereError("The server exited before it got this call.", "Try again.")
        responses = None
        if call.is_retry:
            given = wire.members(call.params.get("inputResponses"))
            repaired = self._callbacks.repair_responses(child, given) | own_responses
            responses = repaired if repaired != given else None
        line = call.line(id, decision.values, decision.carried, responses)
        child.has_served |= call.message.method not in PROJECT_LISTS
        if decision.agent:
            self._callbacks.turn_to(child, decision.agent)
        on_response = partial(self._finish, call, delivery, own_retries)
        self._pending.send(Request(call.message.id, id, child, on_response), line)

    def _finish(self, call: Call, delivery: Delivery, own_retries: int, response: Message) -> None:
        child, decision, _ = delivery
        result = response.part("result")
        self._handles.note_start(call, child, result)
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
            changes |= self._notes.add(call, decision, response, result)
        elif result and self._policy.follows:
            if call.message.method in PROJECT_LISTS:
                self._catalog.listed(call.message.method, child.number)
            # The host would keep it under the same name when the agent has moved.
            if wire.value(result.get("ttlMs")):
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

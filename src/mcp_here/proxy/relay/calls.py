"""Takes a call from the host to a child and back, through any `input_required` rounds."""

from functools import partial

from mcp_here.errors import HereError
from mcp_here.hosts.clues import PROJECT_KEY, Json, text
from mcp_here.project import directory_tools
from mcp_here.project.directory_tools import GET, PARAMETER, SET, error_text
from mcp_here.proxy import wire
from mcp_here.proxy.filling.fill import other_repository
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import HOST, Board, Work
from mcp_here.proxy.relay.call import CALLS, Call, Decision
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.children import Children
from mcp_here.proxy.relay.decide import Decider
from mcp_here.proxy.relay.flights import Flight, Flights
from mcp_here.proxy.relay.holds import Holds
from mcp_here.proxy.relay.inquiry import Desk, InputRequired, Inquiry
from mcp_here.proxy.relay.outbound import outbound_meta
from mcp_here.proxy.wire import Id, Members, Message

_MOST_ROUNDS = 1000
_MOST_OWN_RETRIES = 10


class Calls:
    def __init__(
        self,
        policy: Policy,
        desk: Desk,
        decider: Decider,
        children: Children,
        flights: Flights,
        holds: Holds,
        callbacks: Callbacks,
    ) -> None:
        self._policy = policy
        self._desk = desk
        self._board: Board = desk.board
        self._decider = decider
        self._children = children
        self._flights = flights
        self._holds = holds
        self._callbacks = callbacks
        self.held: dict[Id, Work[None]] = {}
        """The calls that have not reached a child yet."""
        self.held_bytes = 0
        self._rounds: dict[int, Decision | None] = {}
        """What each awaited retry must get. None where two calls cannot be told apart."""

    def begin(self, message: Message) -> None:
        work = self.held[message.id] = self._serve(Call(message))
        self._board.run(work)

    def cancel(self, id: Id) -> bool:
        held = self.held.pop(id, None)
        if held:
            held.close()
        return held is not None

    def _serve(self, call: Call) -> Work[None]:
        id, size = call.message.id, len(call.message.line)
        self.held_bytes += size
        try:
            if call.tool in (SET, GET) and self._policy.options.directory_tools:
                return self._reply(call, (yield from self._directory_tool(call)))
            decision = self._resume(call) if call.is_retry else None
            if decision is None:
                meta = outbound_meta(call.meta, self._policy)
                decision = yield from self._decider.decide(call, meta)
                self._board.explain(_Explanation(call, decision))
            self._send(call, decision, id)
        except InputRequired as asking:
            self._ask_host(call, asking.result)
        except HereError as error:
            self._board.explain(f"{call.tool or call.message.method}: refused: {error.cause}")
            if call.tool is None:
                self._board.send(HOST, wire.error(id, f"mcp-here: {error}"))
            else:
                self._reply(call, error_text(error), failed=True)
        finally:
            self.held.pop(id, None)
            self.held_bytes -= size

    def _directory_tool(self, call: Call) -> Work[str]:
        inquiry, resolver = Inquiry(self._desk, call.meta, call.answers), self._desk.resolver
        if call.tool == GET:
            return (yield from inquiry.with_clues(partial(directory_tools.get_directory, resolver)))
        directory = text(call.arguments().get(PARAMETER)) or ""
        choose = partial(directory_tools.set_directory, resolver, directory=directory)
        return (yield from inquiry.with_clues(choose))

    def _ask_host(self, call: Call, result: Json) -> None:
        if call.message.method not in CALLS:
            # There is no way to ask during this method, so it goes where the last call went.
            self._send(call, Decision(self._children.current), call.message.id)
        elif call.is_retry:
            # Our round would lose the child's state and the user's answers.
            self._board.send(HOST, wire.error(call.message.id, _LOST_RETRY))
        else:
            self._board.send(HOST, wire.result(call.message.id, result))

    def _resume(self, call: Call) -> Decision | None:
        key = call.retry_key(wire.value(call.params.get("requestState")))
        if key not in self._rounds:
            return None
        decision = self._rounds.pop(key)
        if decision is None or decision.child.is_gone:
            raise HereError(_LOST_RETRY)
        return decision

    def _send(self, call: Call, decision: Decision, id: Id, own_retries: int = 0) -> None:
        child = decision.child
        if child.is_gone:
            raise HereError("The server exited before it got this call.", "Try again.")
        params = call.params
        changes: Members = {}
        if decision.filled.values:
            arguments = wire.members(params.get("arguments"))
            changes["arguments"] = {**arguments, **decision.filled.values}
        meta = outbound_meta(call.meta, self._policy)
        if decision.carried and call.message.method in CALLS:
            meta = {**meta, PROJECT_KEY: decision.carried}
        if meta != call.meta:
            # Entries that we did not touch keep their spelling.
            spelled = wire.members(params.get("_meta"))
            changes["_meta"] = {
                key: spelled[key] if entry is call.meta.get(key, self) else entry
                for key, entry in meta.items()
            }
        if call.is_retry:
            given = wire.members(params.get("inputResponses"))
            responses = {**self._callbacks.repair_responses(child, given), **decision.own_responses}
            if responses != given:
                changes["inputResponses"] = responses

        line = call.message.line
        if changes or call.was_edited:
            line = call.message.changed(id=id, params={**params, **changes})
        if call.message.method != "resources/list":
            child.has_served = True
        if decision.finding:
            self._callbacks.turn_to(child, decision.finding)
        land = partial(self._land, call, decision, own_retries)
        self._flights.launch(Flight(call.message.id, id, child, land), line)

    def _land(
        self, call: Call, decision: Decision, own_retries: int, flight: Flight, response: Message
    ) -> None:
        result = response.part("result")
        self._holds.note_start(call, decision.child, result)
        changes: Members = {} if flight.child_id == flight.host_id else {"id": flight.host_id}
        if wire.value(result.get("resultType")) == "input_required":
            requests = wire.members(result.get("inputRequests"))
            own = self._callbacks.own_responses(decision.finding, requests)
            decision = decision._replace(own_responses=own)
            if own and len(own) == len(requests) and own_retries < _MOST_OWN_RETRIES:
                return self._retry(call, decision, result, own_retries + 1)
            if own:
                theirs = {key: request for key, request in requests.items() if key not in own}
                changes["result"] = {**result, "inputRequests": theirs}
            self._expect_retry(call.retry_key(wire.value(result.get("requestState"))), decision)
        elif call.tool is not None:
            changes |= self._notes(call, decision, response, result)
        self._board.send(HOST, response.changed(**changes) if changes else response.line)

    def _retry(self, call: Call, decision: Decision, asked: Members, own_retries: int) -> None:
        call.params.pop("inputResponses", None)
        call.params.pop("requestState", None)
        if "requestState" in asked:
            call.params["requestState"] = asked["requestState"]
        call.is_retry = call.was_edited = True
        self._send(call, decision, self._board.new_id(), own_retries)

    def _expect_retry(self, key: int, decision: Decision) -> None:
        rival = self._rounds.get(key, decision)
        same = rival and (rival.child, rival.filled, rival.carried) == (
            decision.child,
            decision.filled,
            decision.carried,
        )
        self._rounds[key] = decision if same else None
        if len(self._rounds) > _MOST_ROUNDS:
            del self._rounds[next(iter(self._rounds))]

    def _notes(self, call: Call, decision: Decision, response: Message, result: Members) -> Members:
        """The changes that tell the model what was filled, or which repository it is in."""
        notes = [str(decision.filled)] if decision.filled.values else []
        failed = not result or wire.value(result.get("isError"))
        if failed and decision.finding and decision.plan.recognised:
            rules, arguments = self._policy.rules, call.arguments()
            if hint := other_repository(rules, decision.plan, arguments, decision.finding):
                notes.append(hint)
        if not notes:
            return {}
        if (content := wire.items(result.get("content"))) is not None:
            block = {"type": "text", "text": " ".join(notes)}
            return {"result": {**result, "content": [*content, block]}}
        if error := response.part("error"):
            message = " ".join([str(wire.value(error.get("message"))), *notes])
            return {"error": {**error, "message": message}}
        return {}

    def _reply(self, call: Call, message: str, failed: bool = False) -> None:
        result: Json = {"content": [{"type": "text", "text": message}], "isError": failed}
        if call.is_stateless:
            result["resultType"] = "complete"
        self._board.send(HOST, wire.result(call.message.id, result))


_LOST_RETRY = "The call that this retry belongs to is no longer known. Make the call again."


class _Explanation:
    """Put into words only if someone is listening."""

    def __init__(self, call: Call, decision: Decision) -> None:
        self._call, self._decision = call, decision

    def __str__(self) -> str:
        finding, filled = self._decision.finding, self._decision.filled
        lead = finding and finding.lead
        project = f"{lead.label} (from {lead.clue.origin})" if lead else "no project"
        values = filled.values or "nothing"
        return f"{self._call.tool or self._call.message.method}: {project}; filled {values}"

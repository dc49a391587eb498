"""Takes a call from the host to a child and back, through any `input_required` rounds."""

from functools import partial

from mcp_here.errors import HereError
from mcp_here.hosts.clues import Json, text
from mcp_here.hosts.questions import CALLS
from mcp_here.project import directory_tools
from mcp_here.project.directory_tools import GET, PARAMETER, SET, error_text
from mcp_here.proxy import wire
from mcp_here.proxy.filling.rules import NO_PLAN
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import HOST, Board, Work
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.callbacks import Callbacks
from mcp_here.proxy.relay.children import Children
from mcp_here.proxy.relay.decide import Decider, Decision
from mcp_here.proxy.relay.flights import Flight, Flights
from mcp_here.proxy.relay.holds import Holds
from mcp_here.proxy.relay.inquiry import Desk, InputRequired, Inquiry
from mcp_here.proxy.relay.judge import Verdict
from mcp_here.proxy.relay.notes import explanation, noted
from mcp_here.proxy.relay.rounds import LOST, Rounds
from mcp_here.proxy.wire import Id, Members, Message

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
        self._rounds = Rounds()

    def begin(self, message: Message) -> None:
        work = self.held[message.id] = self._serve(Call(message, self._policy, self._board.prefix))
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
            decision = self._rounds.resume(call) if call.is_retry else None
            decision = decision or (yield from self._decider.decide(call))
            if self._policy.options.verbose:
                self._board.explain(explanation(call, decision.verdict))
            self._send(call, decision, id)
        except InputRequired as asking:
            self._ask_host(call, asking.result)
        except (HereError, OSError) as fault:
            error = fault if isinstance(fault, HereError) else HereError(f"{fault}.")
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
            self._send(call, Decision(self._children.current, Verdict(NO_PLAN)), call.message.id)
        elif call.is_retry:
            # Our round would lose the child's state and the user's answers.
            self._board.send(HOST, wire.error(call.message.id, LOST))
        else:
            asked = {self._board.prefix + key: r for key, r in result["inputRequests"].items()}
            self._board.send(HOST, wire.result(call.message.id, {**result, "inputRequests": asked}))

    def _send(self, call: Call, decision: Decision, id: Id, own_retries: int = 0) -> None:
        child, verdict, own_responses = decision
        if child.is_gone:
            raise HereError("The server exited before it got this call.", "Try again.")
        responses = None
        if call.is_retry:
            given = wire.members(call.params.get("inputResponses"))
            repaired = self._callbacks.repair_responses(child, given) | own_responses
            responses = repaired if repaired != given else None
        child.has_served |= call.message.method != "resources/list"
        if verdict.finding:
            self._callbacks.turn_to(child, verdict.finding)
        flight = Flight(
            call.message.id, id, child, partial(self._land, call, decision, own_retries)
        )
        self._flights.launch(flight, call.line(id, verdict.values, verdict.carried, responses))

    def _land(
        self, call: Call, decision: Decision, own_retries: int, flight: Flight, response: Message
    ) -> None:
        result = response.part("result")
        self._holds.note_start(call, decision.child, result)
        changes: Members = {} if flight.child_id == flight.host_id else {"id": flight.host_id}
        if "resultType" in result and wire.value(result["resultType"]) == "input_required":
            requests = wire.members(result.get("inputRequests"))
            own = self._callbacks.own_responses(decision.verdict.finding, requests)
            decision = decision._replace(own_responses=own)
            if own and len(own) == len(requests) and own_retries < _MOST_OWN_RETRIES:
                call.become_retry(result)
                return self._send(call, decision, self._board.new_id(), own_retries + 1)
            if own:
                theirs = {key: request for key, request in requests.items() if key not in own}
                changes["result"] = {**result, "inputRequests": theirs}
            self._rounds.expect(call, result, decision)
        elif call.tool is not None:
            changes |= noted(call, decision.verdict, self._policy.rules, response, result)
        self._board.send(HOST, response.changed(**changes) if changes else response.line)

    def _reply(self, call: Call, message: str, failed: bool = False) -> None:
        result: Json = {"content": [{"type": "text", "text": message}], "isError": failed}
        if call.is_stateless:
            result["resultType"] = "complete"
        self._board.send(HOST, wire.result(call.message.id, result))

"""A child's requests to the host: sampling, elicitation, and roots, which we repair or answer."""

from typing import NamedTuple

from mcp_here.hosts.asking import Connection, Lookup
from mcp_here.nested import Json, obj
from mcp_here.project.clues import Query
from mcp_here.project.resolution import Resolution
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay import roots
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import FIRST_CHILD
from mcp_here.proxy.relay.outbound import answers_for_roots
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.wire import Id, Members, Message


class _Callback(NamedTuple):
    child: Child
    id: Id
    is_roots: bool


class Callbacks:
    def __init__(self, scheduler: Scheduler, policy: Policy, connection: Connection) -> None:
        self._policy = policy
        self._connection = connection
        self._scheduler = scheduler
        self._open: dict[Id, _Callback] = {}
        """By the id that the host knows."""
        self._offered: dict[int, Json] = {}
        """The roots that we last gave each child in the handshake era."""

    def request(self, child: Child, request: Message) -> None:
        is_roots = request.method == "roots/list"
        if is_roots:
            child.has_roots = False
        if is_roots and answers_for_roots(self._policy):
            return self._scheduler.run(self._offer(child, request.id))
        # Every child counts its ids from the same start, so only one can keep its own.
        id = request.id if child.number == FIRST_CHILD else self._scheduler.new_id()
        self._open[id] = _Callback(child, request.id, is_roots)
        if not is_roots:
            child.handles["question", id] = True
        self._scheduler.send(HOST, request.line if id == request.id else request.changed(id=id))

    def respond(self, response: Message) -> bool:
        """Whether this response of the host's is to a child's request."""
        callback = self._open.pop(response.id, None)
        if callback is None:
            return False
        callback.child.handles.pop(("question", response.id), None)
        changes: Members = {} if callback.id == response.id else {"id": callback.id}
        if callback.is_roots:
            callback.child.has_roots = True
            result = wire.value(response.fields.get("result"))
            if repaired := self._repaired(callback.child, result):
                changes["result"] = repaired
        line = response.changed(**changes) if changes else response.line
        self._scheduler.send(callback.child.number, line)
        return True

    def cancel(self, child: Child, id: Id, notice: Message) -> None:
        known = (key for key, open in self._open.items() if (open.child, open.id) == (child, id))
        host_id = next(known, id)
        if host_id != id:
            params = {**notice.part("params"), "requestId": host_id}
            self._scheduler.send(HOST, notice.changed(params=params))
        elif child.number == FIRST_CHILD:
            self._scheduler.send(HOST, notice.line)
        if host_id != id or child.number == FIRST_CHILD:
            self._open.pop(host_id, None)
            child.handles.pop(("question", host_id), None)

    def forget(self, number: int) -> None:
        """The child has gone, so the user should not be left with its questions."""
        self._offered.pop(number, None)
        for id in [id for id, callback in self._open.items() if callback.child.number == number]:
            del self._open[id]
            self._scheduler.send(
                HOST, wire.notification("notifications/cancelled", {"requestId": id})
            )

    def repair_responses(self, child: Child, responses: Members) -> Members:
        """A retry's `inputResponses`, with any list of roots repaired."""
        return {key: self._repaired(child, wire.value(r)) or r for key, r in responses.items()}

    def own_responses(self, agent: Resolution | None, requests: Members) -> Json:
        """Our answers to those `inputRequests` that are for roots, if roots are ours to give."""
        if not answers_for_roots(self._policy):
            return {}
        keys = [k for k, r in requests.items() if obj(wire.value(r)).get("method") == "roots/list"]
        return {key: roots.offered(agent, self._policy) for key in keys}

    def turn_to(self, child: Child, agent: Resolution) -> None:
        """A call about this project is on its way to the child, which may have kept old roots."""
        child.latest = agent
        before = self._offered.get(child.number)
        if before and before != roots.offered(agent, self._policy):
            del self._offered[child.number]
            self._scheduler.send(
                child.number, wire.notification("notifications/roots/list_changed")
            )

    def _offer(self, child: Child, id: Id) -> Work[None]:
        agent = child.latest
        if agent is None and self._policy.options.roots:
            lookup = Lookup(self._connection, {}, {})
            agent = yield from lookup.resolve(Query(forge=self._policy.forge))
            agent = child.latest or agent
        offer = self._offered[child.number] = roots.offered(agent, self._policy)
        child.has_roots = True
        self._scheduler.send(child.number, wire.result(id, offer))

    def _repaired(self, child: Child, result: object) -> Json | None:
        lead = child.site.folder if child.number != FIRST_CHILD else None
        return roots.repaired(result, self._policy.reach, self._connection.resolver.system, lead)

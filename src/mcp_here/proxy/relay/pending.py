"""The host's requests that a child is working on."""

from collections.abc import Callable
from typing import NamedTuple

from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.scheduler import Scheduler
from mcp_here.proxy.wire import Id, Message


class Request(NamedTuple):
    message: Message
    child_id: Id
    """The host's own, unless we are retrying on the host's behalf."""
    child: Child
    on_response: Callable[[Message], None] | None = None
    """With none, the response goes to the host as it is."""


class Pending:
    def __init__(self, scheduler: Scheduler) -> None:
        self._send = scheduler.send
        self._by_host_id: dict[Id, Request] = {}
        self._by_child_id: dict[tuple[int, Id], Request] = {}

    def __bool__(self) -> bool:
        return bool(self._by_host_id)

    def send(self, request: Request, line: bytes) -> None:
        child = request.child
        self._by_child_id[child.number, request.child_id] = request
        self._by_host_id[request.message.id] = request
        child.requests.add(request.child_id)
        self._send(child.number, line)

    def take(self, child: Child, response: Message) -> bool:
        """Whether this response is to one of them."""
        if not (request := self._by_child_id.get((child.number, response.id))):
            return False
        self._forget(request)
        if request.on_response:
            request.on_response(response)
        else:
            self._send(HOST, response.line)
        return True

    def cancel(self, id: Id, notice: Message, line: bytes) -> bool:
        if not (request := self._by_host_id.get(id)):
            return False
        self._forget(request)
        if request.child_id != id:
            line = notice.changed(params={"requestId": request.child_id})
        self._send(request.child.number, line)
        return True

    def withdraw(self, child: Child) -> list[Message]:
        """Those that a child will never answer."""
        requests = [request for request in self._by_child_id.values() if request.child is child]
        for request in requests:
            self._forget(request)
        return [request.message for request in requests]

    def _forget(self, request: Request) -> None:
        self._by_host_id.pop(request.message.id, None)
        del self._by_child_id[request.child.number, request.child_id]
        request.child.requests.discard(request.child_id)

"""The host's requests that have not reached a child yet."""

from mcp_here.proxy import wire
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.wire import Id, Message


class Waiting:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.work: dict[Id, Work[None]] = {}
        self.size = 0
        """In bytes."""

    def begin(self, request: Message, work: Work[None]) -> None:
        counted = self.work[request.id] = self._counted(request, work)
        self._scheduler.run(counted)

    def cancel(self, id: Id) -> bool:
        if work := self.work.pop(id, None):
            self._scheduler.abandon(work)
        return work is not None

    def fail_all(self, reason: str) -> None:
        for id in list(self.work):
            self.cancel(id)
            self._scheduler.send(HOST, wire.error(id, reason))

    def _counted(self, request: Message, work: Work[None]) -> Work[None]:
        self.size += len(request.line)
        try:
            yield from work
        finally:
            self.work.pop(request.id, None)
            self.size -= len(request.line)

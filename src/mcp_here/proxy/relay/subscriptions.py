"""The host's `subscriptions/listen` streams, each of which hears from every child."""

from dataclasses import dataclass

from mcp_here.hosts.clues import obj
from mcp_here.proxy import wire
from mcp_here.proxy.relay.board import HOST, Board
from mcp_here.proxy.wire import Id, Message

ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
TOOLS_CHANGED = "notifications/tools/list_changed"
_ID_KEY = "io.modelcontextprotocol/subscriptionId"


@dataclass
class _Stream:
    line: bytes
    wants_tools: bool
    children: set[int]
    is_acknowledged: bool = False


class Subscriptions:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._streams: dict[Id, _Stream] = {}

    def open(self, request: Message, line: bytes, children: list[int]) -> None:
        wanted = obj(wire.value(request.part("params").get("notifications")))
        self._streams[request.id] = _Stream(line, bool(wanted.get("toolsListChanged")), {*children})
        for child in children:
            self._board.send(child, line)

    def renew(self, child: int) -> None:
        for stream in self._streams.values():
            stream.children.add(child)
            self._board.send(child, stream.line)

    def cancel(self, id: Id, notice: bytes) -> bool:
        stream = self._streams.pop(id, None)
        for child in stream.children if stream else ():
            self._board.send(child, notice)
        return stream is not None

    def is_repeat(self, acknowledgement: Message) -> bool:
        id = obj(wire.value(acknowledgement.part("params").get("_meta"))).get(_ID_KEY)
        if not (stream := self._streams.get(id) if isinstance(id, (str, int)) else None):
            return False
        repeat, stream.is_acknowledged = stream.is_acknowledged, True
        return repeat

    def goes_on(self, id: Id, child: int) -> bool:
        """A child has ended a stream. Whether others still feed it, so the host must not know."""
        if stream := self._streams.get(id):
            stream.children.discard(child)
            if not stream.children:
                del self._streams[id]
        return id in self._streams

    def forget(self, child: int) -> None:
        for stream in self._streams.values():
            stream.children.discard(child)

    def fail_all(self, reason: str) -> None:
        while self._streams:
            self._board.send(HOST, wire.error(self._streams.popitem()[0], reason))

    def announce_new_tools(self, handshake: bool) -> None:
        if handshake:
            self._board.send(HOST, wire.notification(TOOLS_CHANGED))
        for id, stream in self._streams.items():
            if stream.wants_tools and stream.is_acknowledged:
                self._board.send(HOST, wire.notification(TOOLS_CHANGED, {"_meta": {_ID_KEY: id}}))

"""The host's `subscriptions/listen` streams, each of which hears from every child, and from us."""

from dataclasses import dataclass

from mcp_here.nested import Json, dig, obj
from mcp_here.protocol import SUBSCRIPTION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.relay.actions import HOST
from mcp_here.proxy.relay.lists import CAPABILITIES
from mcp_here.proxy.relay.scheduler import Scheduler
from mcp_here.proxy.wire import Id, Message

ACKNOWLEDGED = "notifications/subscriptions/acknowledged"


@dataclass
class _Stream:
    line: bytes
    lists: set[str]
    """Those whose changes the host wants to hear of, and anything else that it asks for."""
    children: set[int]
    is_acknowledged: bool = False


class Subscriptions:
    def __init__(self, scheduler: Scheduler) -> None:
        self._send = scheduler.send
        self._streams: dict[Id, _Stream] = {}
        self.promised: set[str] = set()
        """The lists whose changes we said that we announce, though the server does not."""
        self._unheard: set[str] = set()
        """Those that changed before any stream was open."""

    @staticmethod
    def is_for_lists(request: Message) -> bool:
        return _wanted(request) <= CAPABILITIES

    @property
    def watch_resources(self) -> bool:
        """Or anything else that, unlike a list, we could not compare after a restart."""
        return any(stream.lists - CAPABILITIES for stream in self._streams.values())

    def open(self, request: Message, line: bytes, children: list[int], offers: Json) -> None:
        """With no child to acknowledge it, we agree to what the greeting `offers`."""
        stream = self._streams[request.id] = _Stream(line, _wanted(request), {*children})
        for child in children:
            self._send(child, line)
        if not children:
            offered = {kind for kind in CAPABILITIES if dig(offers, kind, "listChanged")}
            self._acknowledge(stream, {"_meta": {SUBSCRIPTION_KEY: request.id}}, offered)

    def renew(self, child: int) -> None:
        for stream in self._streams.values():
            if child not in stream.children:
                stream.children.add(child)
                self._send(child, stream.line)

    def cancel(self, id: Id, notice: bytes) -> bool:
        stream = self._streams.pop(id, None)
        for child in stream.children if stream else ():
            self._send(child, notice)
        return stream is not None

    def acknowledged(self, notice: Message) -> None:
        """Only the first child's acknowledgement reaches the host."""
        params = notice.part("params")
        id = wire.shallow(params.get("_meta")).get(SUBSCRIPTION_KEY)
        stream = self._streams.get(id) if isinstance(id, (str, int)) else None
        if stream and stream.lists & self.promised:
            self._acknowledge(stream, params, self.promised)
        elif not (stream and stream.is_acknowledged):
            self._send(HOST, notice.line)
        if stream and not stream.is_acknowledged:
            stream.is_acknowledged = True
            self._catch_up()

    def goes_on(self, response: Message, child: int) -> bool:
        """A child has ended a stream. Whether others still feed it, so the host must not know."""
        id = response.id
        if stream := self._streams.get(id):
            stream.children.discard(child)
            if "error" in response.fields and stream.lists & self.promised:
                self._acknowledge(stream, {"_meta": {SUBSCRIPTION_KEY: id}}, self.promised)
            elif not stream.children:
                del self._streams[id]
        return id in self._streams

    def forget(self, child: int) -> None:
        for stream in self._streams.values():
            stream.children.discard(child)

    def fail_all(self, reason: str) -> None:
        while self._streams:
            self._send(HOST, wire.error(self._streams.popitem()[0], reason))

    def announce(self, kind: str, handshake: bool) -> None:
        """Tell the host that a list has changed."""
        method = f"notifications/{kind}/list_changed"
        if handshake:
            return self._send(HOST, wire.notification(method))
        self._unheard.add(kind)
        for id, stream in self._streams.items():
            if kind in stream.lists and stream.is_acknowledged:
                self._send(HOST, wire.notification(method, {"_meta": {SUBSCRIPTION_KEY: id}}))
                self._unheard.discard(kind)

    def relisted(self, kind: str) -> None:
        self._unheard.discard(kind)

    def _acknowledge(self, stream: _Stream, params: wire.Members, kinds: set[str]) -> None:
        if not stream.is_acknowledged:
            stream.is_acknowledged = True
            ours = {f"{kind}ListChanged": True for kind in stream.lists & kinds}
            agreed = wire.members(params.get("notifications")) | ours
            self._send(HOST, wire.notification(ACKNOWLEDGED, {**params, "notifications": agreed}))
            self._catch_up()

    def _catch_up(self) -> None:
        for kind in sorted(self._unheard):
            self.announce(kind, handshake=False)


def _wanted(request: Message) -> set[str]:
    wanted = obj(wire.value(request.part("params").get("notifications")))
    return {key.removesuffix("ListChanged") for key, is_wanted in wanted.items() if is_wanted}

"""JSON-RPC batches. The relay handles their messages one by one; this puts them back together."""

from collections.abc import Sequence

from mcp_here.proxy.relay.actions import HOST, Action, Send
from mcp_here.proxy.wire import Id, Message


def rejoined(batch: bytes, lines: Sequence[bytes], actions: list[Action]) -> list[Action] | None:
    """One batch again, if each of its messages led to one message for the same peer."""
    sends = [action for action in actions if isinstance(action, Send)]
    if len(sends) != len(lines) or len({send.to for send in sends}) != 1:
        return None
    parts = [send.line for send in sends]
    joined = batch if parts == list(lines) else b"[" + b",".join(parts) + b"]"
    return [
        *(action for action in actions if not isinstance(action, Send)),
        Send(sends[0].to, joined),
    ]


class Gathering:
    """Collects the responses to a host's batch that had to be split, to send them as one."""

    def __init__(self) -> None:
        self._awaited: dict[Id, tuple[set[Id], list[bytes]]] = {}

    def __bool__(self) -> bool:
        return bool(self._awaited)

    def expect(self, ids: set[Id]) -> None:
        batch: tuple[set[Id], list[bytes]] = ids, []
        self._awaited.update(dict.fromkeys(ids, batch))

    def sift(self, actions: list[Action]) -> list[Action]:
        kept: list[Action] = []
        for action in actions:
            message = isinstance(action, Send) and action.to == HOST and Message.read(action.line)
            if message and message.method is None and message.id in self._awaited:
                kept += self.finish(message.id, message.line)
            else:
                kept.append(action)
        return kept

    def finish(self, id: Id, response: bytes | None) -> list[Action]:
        """With no response, the request was cancelled."""
        if id not in self._awaited:
            return []
        missing, responses = self._awaited.pop(id)
        missing.discard(id)
        responses += [response] if response else []
        return [Send(HOST, b"[" + b",".join(responses) + b"]")] if responses and not missing else []

"""A JSON-RPC message as HTTP carries it: on any number of lines, and if an error, maybe no id."""

from typing import Any

from mcp_here.nested import dig
from mcp_here.protocol import VERSION_KEY
from mcp_here.proxy import wire

# The requests that leave a server the same whether it gets them once or twice.
_REPEATABLE = {"initialize", "ping", "server/discover", "completion/complete", "logging/setLevel"}
_REPEATABLE |= {"tools/list", "prompts/list", "prompts/get", "tasks/list", "tasks/get"}
_REPEATABLE |= {"resources/list", "resources/templates/list", "resources/read", "tasks/result"}
_REPEATABLE |= {"resources/subscribe", "resources/unsubscribe", "subscriptions/listen"}


class HttpMessage(wire.Message):
    __slots__ = ("error", "params")

    def __init__(self, data: bytes) -> None:
        # In valid JSON, a line break can only be white space.
        super().__init__(data.replace(b"\n", b"").replace(b"\r", b""), wire.members(data))
        self.params = wire.value(self.fields.get("params"))
        self.error = wire.value(self.fields.get("error"))
        has_outcome = isinstance(self.error, dict) or "result" in self.fields
        if not (has_outcome or isinstance(self.method, str)) or not isinstance(self.id, wire.Id):
            raise ValueError("not a JSON-RPC message")

    @property
    def version(self) -> str | None:
        """The protocol version, which only requests of the stateless era carry."""
        version = dig(self.params, "_meta", VERSION_KEY)
        return version if isinstance(version, str) else None

    @property
    def is_request(self) -> bool:
        return self.method is not None and self.id is not None

    @property
    def is_repeatable(self) -> bool:
        """Whether it may be sent again even if the server has acted on it."""
        method = self.method
        return method is None or method in _REPEATABLE or method.startswith("notifications/")

    def result(self) -> Any:
        return wire.value(self.fields.get("result"))

    def answering(self, request: "HttpMessage") -> "HttpMessage":
        return HttpMessage(self.changed(jsonrpc="2.0", id=request.id))


def parse(data: bytes) -> list[HttpMessage]:
    """The message in `data`, or those of a batch. Raises ValueError."""
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    batch = wire.items(data) if data.startswith(b"[") else None
    return [HttpMessage(bytes(item)) for item in batch] if batch else [HttpMessage(data)]

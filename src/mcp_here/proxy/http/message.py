"""A JSON-RPC message: its bytes, and the few fields that the transport acts on."""

import json
from typing import Any, NamedTuple

import msgspec

Id = int | float | str


class _Unread(msgspec.Struct):
    """Results can be large, and few are looked into."""


class _Fields(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    params: Any = None
    error: dict[str, Any] | None = None
    result: _Unread | msgspec.UnsetType | None = msgspec.UNSET


class Message(NamedTuple):
    data: bytes
    id: Id | None
    method: str | None
    params: Any
    error: dict[str, Any] | None

    @property
    def version(self) -> str | None:
        """The protocol version, which only requests of the stateless era carry."""
        version = dig(self.params, "_meta", "io.modelcontextprotocol/protocolVersion")
        return version if isinstance(version, str) else None

    def result(self) -> Any:
        return dig(_decode(self.data, dict), "result")


def parse(data: bytes) -> list[Message]:
    """The message in `data`, or those of a batch, each on one line. Raises ValueError."""
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    try:
        if data.startswith(b"["):
            return [_one(bytes(raw)) for raw in msgspec.json.decode(data, type=list[msgspec.Raw])]
        return [_one(data)]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def compose(**fields: Any) -> Message:
    return _one(json.dumps({"jsonrpc": "2.0", **fields}).encode())


def dig(value: Any, *path: str) -> Any:
    """What is at `path` in nested objects, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _one(data: bytes) -> Message:
    fields = _decode(data, _Fields)
    if fields.method is None and fields.error is None and fields.result is msgspec.UNSET:
        raise ValueError("it has no method, result or error")
    # In valid JSON, a line break can only be white space.
    line = data.replace(b"\n", b"").replace(b"\r", b"")
    return Message(line, fields.id, fields.method, fields.params, fields.error)


def _decode(data: bytes, shape: type) -> Any:
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.DecodeError:
        # msgspec refuses half a surrogate pair, which JavaScript writes when it cuts an emoji.
        return msgspec.convert(json.loads(data.decode()), shape)

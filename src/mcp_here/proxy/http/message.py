"""A JSON-RPC message: its bytes, and the few fields that the transport acts on."""

from typing import Any, NamedTuple

import msgspec

Id = int | float | str


class _Fields(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    params: Any = None
    error: Any = None
    result: msgspec.Raw = msgspec.Raw()


_decode_fields = msgspec.json.Decoder(_Fields).decode


class Message(NamedTuple):
    data: bytes
    id: Id | None
    method: str | None
    params: Any
    error: Any

    @property
    def version(self) -> str | None:
        """The protocol version, which only requests of the stateless era carry."""
        version = dig(self.params, "_meta", "io.modelcontextprotocol/protocolVersion")
        return version if isinstance(version, str) else None

    def result(self) -> Any:
        return msgspec.json.decode(self.data).get("result")


def parse(data: bytes) -> list[Message]:
    """The message in `data`, or those of a batch, each on one line. Raises ValueError."""
    data = data.removeprefix(b"\xef\xbb\xbf").strip()
    if data.startswith(b"["):
        return [_one(bytes(raw)) for raw in msgspec.json.decode(data, type=list[msgspec.Raw])]
    return [_one(data)]


def _one(data: bytes) -> Message:
    fields = _decode_fields(data)
    if fields.method is None and fields.error is None and not fields.result:
        raise ValueError("not a JSON-RPC message")
    # In valid JSON, a line break can only be white space.
    line = data.replace(b"\n", b"").replace(b"\r", b"")
    return Message(line, fields.id, fields.method, fields.params, fields.error)


def compose(**fields: Any) -> Message:
    return _one(msgspec.json.encode({"jsonrpc": "2.0", **fields}))


def dig(value: Any, *path: str) -> Any:
    """What is at `path` in nested objects, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value

"""JSON-RPC messages, opened only as deep as needed, so that the rest keeps its bytes."""

import json
import re
from typing import Any

import msgspec
from msgspec import Raw

MESSAGE_LIMIT = 256 << 20
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INTERNAL_ERROR = -32700, -32600, -32601, -32603

Id = int | float | str | None
Members = dict[str, Any]
"""An object's members. Those that were read are `Raw`; those that we set are plain values."""

_decode = msgspec.json.Decoder().decode
_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode
_encode = msgspec.json.Encoder().encode
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)
_TOKEN = rb'(?s)"(?:[^"\\]++|\\.)*+"?|[][{},:]'
_ARRAY = re.compile(rb"\[\s*(\S)")
_NESTING = {b"{": 1, b"[": 1, b"}": -1, b"]": -1}


def value(raw: Raw | bytes | None, otherwise: object = None) -> Any:
    """None if it is absent, and `otherwise` if it cannot be read."""
    if raw is None:
        return None
    try:
        return _decode(raw)
    except _UNREADABLE:
        # Real servers write what msgspec rejects: NaN, and half of an emoji that was cut in two.
        try:
            return json.loads(bytes(raw).decode("utf-8-sig", "replace"))
        except _UNREADABLE:
            return otherwise


def members(raw: Raw | bytes | None) -> Members:
    """Empty if it is absent or not an object."""
    if raw is None:
        return {}
    try:
        return _decode_members(raw)
    except _UNREADABLE:
        whole = value(raw)
        if isinstance(whole, dict):
            return {key: _respelled(member) for key, member in whole.items()}
        parts = _split(raw, b"{") or []
        pairs = zip(map(value, parts[::2]), parts[1::2], strict=False)
        return {key: member for key, member in pairs if isinstance(key, str)}


def shallow(raw: Raw | bytes | None) -> dict[str, Any]:
    """An object's members as plain values. One that is too deep to read is None."""
    whole = value(raw)
    return whole if isinstance(whole, dict) else {k: value(v) for k, v in members(raw).items()}


def items(raw: Raw | bytes | None) -> list[Raw] | None:
    """None if it is absent or not an array."""
    if raw is None:
        return None
    try:
        return _decode_items(raw)
    except _UNREADABLE:
        whole = value(raw)
        return list(map(_respelled, whole)) if isinstance(whole, list) else _split(raw, b"[")


def appended(array: Raw | None, item: object) -> Raw | None:
    """None if it is absent or not an array. Its items are not read again, as they may be huge."""
    if not (array and (start := _ARRAY.match(array))):
        return None
    comma = b"" if start[1] == b"]" else b","
    return Raw(b"".join([memoryview(array)[:-1], comma, encode(item), b"]"]))


def encode(data: object) -> bytes:
    try:
        return _encode(data)
    except UnicodeEncodeError:
        return json.dumps(data, default=value).encode()


def canonical(raw: Raw | bytes | None) -> bytes:
    """The same for two spellings of one value, unless it is too deep to read."""
    try:
        return json.dumps(value(raw, otherwise=raw), sort_keys=True).encode()
    except (TypeError, RecursionError):
        return bytes(raw or b"")


def _respelled(data: object) -> Raw:
    return Raw(json.dumps(data))


def _split(raw: Raw | bytes, opener: bytes) -> list[Raw] | None:
    """An array's items, or an object's keys and values in turn, at a depth that parsers refuse."""
    data, parts, start, depth = bytes(raw).strip(), [], 1, 0
    for token in re.finditer(_TOKEN, data) if data.startswith(opener) else ():
        depth += _NESTING.get(token[0], 0)
        if depth == 0 or (depth == 1 and token[0] in b",:"):
            parts.append(Raw(data[start : token.start()].strip()))
            start = token.end()
        if depth == 0:
            return parts if start == len(data) else None
    return None


class Message:
    """A request, a notification or a response, with the line that it came in."""

    __slots__ = ("fields", "id", "line", "method")

    def __init__(self, line: bytes, fields: Members) -> None:
        self.line = line
        self.fields = fields
        self.method: str | None = value(fields.get("method"))
        self.id: Id = value(fields.get("id"))

    @classmethod
    def read(cls, line: bytes) -> "Message | None":
        """None if this is not one JSON-RPC message."""
        fields = members(line)
        message = cls(line, fields)
        if isinstance(message.id, (dict, list)):
            return None
        if message.method is None:
            return message if "id" in fields and ("result" in fields or "error" in fields) else None
        # A server's JSON log line may well have a `method`, but hardly the rest of a request.
        is_whole = "jsonrpc" in fields or {"id", "params"} <= fields.keys()
        return message if isinstance(message.method, str) and is_whole else None

    def part(self, name: str) -> Members:
        return members(self.fields.get(name))

    def answer(self) -> bytes:
        """A response without its id, which could be given to another request."""
        return encode({key: self.fields[key] for key in ("result", "error") if key in self.fields})

    def changed(self, **fields: object) -> bytes:
        return encode({**self.fields, **fields})


def request(id: Id, method: str, params: object) -> bytes:
    fields = {"jsonrpc": "2.0", "id": id, "method": method, "params": params or None}
    return encode({name: field for name, field in fields.items() if field is not None})


def notification(method: str, params: object = None) -> bytes:
    return request(None, method, params)


def result(id: Id, data: object) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, "result": data})


def error(id: Id, message: str, code: int = INTERNAL_ERROR) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})


def is_unknown_method(answer: bytes) -> bool:
    return bool(value(members(members(answer).get("error")).get("code")) == METHOD_NOT_FOUND)


_ID = rb'"id"\s*:\s*(-?\d+|"[^"\\]*")'
_PLAIN_MEMBER = rb'"\w+"\s*:\s*"[^"\\]*"'
_ID_AT_START = re.compile(rb"\s*\{\s*(?:%s\s*,\s*)*%s" % (_PLAIN_MEMBER, _ID))
_ID_AT_END = re.compile(rb"%s(?:\s*,\s*%s)*\s*\}\s*$" % (_ID, _PLAIN_MEMBER))
_RESPONSE = re.compile(rb'[^{]*\{[^{]*"(result|error)"\s*:')


def in_place_of_oversized(start: bytes, end: bytes) -> tuple[bytes, bool]:
    """The error for a message past the limit, judged by its two ends, and if it was a response."""
    found = _ID_AT_START.match(start) or _ID_AT_END.search(end)
    reason = f"mcp-here: a message is over the limit of {MESSAGE_LIMIT >> 20} MiB. Ask for less."
    return error(found and value(found[1]), reason, INVALID_REQUEST), bool(_RESPONSE.match(start))


def has_failed(result: Members) -> bool:
    """Of a tool's result, which is empty if the response is an error."""
    return not result or ("isError" in result and bool(value(result["isError"])))

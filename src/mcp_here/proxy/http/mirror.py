"""The headers that repeat parts of a request, so that gateways need not read its body."""

import base64
from collections.abc import Iterator
from typing import Any

from mcp_here.nested import dig
from mcp_here.proxy.http.endpoint import HEADER_NAME
from mcp_here.proxy.http.message import HttpMessage

Path = tuple[str, ...]
Marks = dict[str, Path]
"""For each `Mcp-Param-*` header of a tool, where its value is in the arguments."""

_MARK = "x-mcp-header"
_NAMED_BY = {
    "tools/call": "name",
    "prompts/get": "name",
    "resources/read": "uri",
    "tasks/get": "taskId",
    "tasks/update": "taskId",
    "tasks/cancel": "taskId",
}
_HOLD_SCHEMAS = {"additionalProperties", "allOf", "anyOf", "contains", "contentSchema", "else"}
_HOLD_SCHEMAS |= {"if", "items", "not", "oneOf", "prefixItems", "propertyNames", "then"}
_HOLD_SCHEMAS |= {"unevaluatedItems", "unevaluatedProperties"}
_NAME_SCHEMAS = {"$defs", "definitions", "dependentSchemas", "patternProperties", "properties"}


def mirrored(request: HttpMessage, tools: dict[str, Marks]) -> dict[str, str]:
    name = dig(request.params, _NAMED_BY.get(request.method or "", ""))
    values = {"mcp-method": request.method, "mcp-name": name}
    if request.method == "tools/call" and isinstance(name, str):
        for header, path in tools.get(name, {}).items():
            values[header] = dig(request.params, "arguments", *path)
    return {
        header: encode(value)
        for header, value in values.items()
        if isinstance(value, str | int | float)
    }


def encode(value: str | int | float) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def marks_in(schema: Any) -> Marks:
    """Raises ValueError, with the reason, for marks that the specification forbids."""
    marks: Marks = {}
    for path, marked in _marked(schema, ()):
        name = marked[_MARK]
        if not path:
            raise ValueError(f"{_MARK} is on something other than a plain property")
        if not (isinstance(name, str) and HEADER_NAME.fullmatch(name)):
            raise ValueError(f"the {_MARK} of {path[-1]} is not a header's name")
        if marked.get("type") not in ("string", "integer", "boolean"):
            raise ValueError(f"{path[-1]} has {_MARK} but is no string, integer or boolean")
        if marks.setdefault(f"mcp-param-{name.lower()}", path) != path:
            raise ValueError(f"two properties have the {_MARK} {name}")
    return marks


def _marked(schema: Any, path: Path | None) -> Iterator[tuple[Path | None, dict[str, Any]]]:
    """Each marked schema, with its path if `properties` alone leads there."""
    if isinstance(schema, list):
        for item in schema:
            yield from _marked(item, None)
    elif isinstance(schema, dict):
        for keyword, value in schema.items():
            if keyword == _MARK:
                yield path, schema
            elif keyword in _NAME_SCHEMAS and isinstance(value, dict):
                base = path if keyword == "properties" else None
                for name, inner in value.items():
                    yield from _marked(inner, None if base is None else (*base, name))
            elif keyword in _HOLD_SCHEMAS:
                yield from _marked(value, None)

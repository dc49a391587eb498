"""Reads a tool's schema, and rewrites it for the model."""

import re
from typing import NamedTuple

from mcp_here.nested import Json, array, dig, obj, text
from mcp_here.proxy.filling.plan import Plan

_SELECTORS = ("method", "action", "operation", "mode")
_MOST_OPERATIONS = 100


class ListedTool(NamedTuple):
    name: str
    properties: Json
    required: frozenset[str]
    hints: Json
    definitions: Json
    operation: str = ""
    """Of a tool that does one of several things."""

    @staticmethod
    def of(tool: Json) -> "ListedTool":
        return ListedTool(
            text(tool.get("name")) or "",
            obj(dig(tool, "inputSchema", "properties")),
            frozenset(filter(text, array(dig(tool, "inputSchema", "required")))),
            obj(tool.get("annotations")),
            obj(dig(tool, "inputSchema", "$defs") or dig(tool, "inputSchema", "definitions")),
        )

    @property
    def labels(self) -> tuple[str, str]:
        """What a profile may call it."""
        return self.name, f"{self.name}:{self.operation}" if self.operation else self.name

    def operations(self) -> tuple[str | None, list[str]]:
        """The parameter that says what it is to do, and what that may say."""
        selectors = [name for name in _SELECTORS if name in self.properties]
        selectors.sort(key=lambda name: name not in self.required)
        for name in selectors:
            if choices := self._choices(self.properties[name]):
                return name, choices[:_MOST_OPERATIONS]
        # Where it is free text, only its description lists them.
        for name in selectors:
            words = re.findall(r"\w[\w-]*", text(dig(self.properties, name, "description")) or "")
            if words:
                return name, list(dict.fromkeys(words))[:_MOST_OPERATIONS]
        return None, []

    def _choices(self, schema: object, depth: int = 3) -> list[str]:
        """An optional or named enumeration is wrapped in other schemas."""
        if not (isinstance(schema, dict) and depth):
            return []
        inner = [self.definitions.get(str(schema.get("$ref")).rpartition("/")[2])]
        inner += [form for key in ("anyOf", "oneOf", "allOf") for form in array(schema.get(key))]
        values = *array(schema.get("enum")), schema.get("const")
        own = (value for value in values if isinstance(value, str))
        return [*own, *(choice for form in inner for choice in self._choices(form, depth - 1))]

    def takes_text(self, parameter: str) -> bool:
        return _takes_text(self.properties.get(parameter))


def relaxed(tool: Json, plan: Plan) -> Json:
    """The tool as the model should see it, which is the same for every project.

    It is `tool` itself if nothing is filled.
    """
    defaults = _defaults(plan)
    for operation in plan.operations.values():
        defaults = _defaults(operation) | defaults
    if not defaults:
        return tool
    properties = dict(tool["inputSchema"]["properties"])
    for name, default in defaults.items():
        before = (text(properties[name].get("description")) or "").rstrip()
        stop = "" if before.endswith((".", "!", "?")) else "."
        description = f"{before}{stop} {default}" if before else default
        properties[name] = {**properties[name], "description": description}
    schema = {**tool["inputSchema"], "properties": properties}
    if isinstance(schema.get("required"), list):
        schema["required"] = [name for name in schema["required"] if text(name) not in defaults]
    return {**tool, "inputSchema": schema}


def _defaults(plan: Plan) -> dict[str, str]:
    uses = {}
    for name, form, *_ in (slot for group in plan.groups for slot in group if slot.is_wanted):
        what = "the current repository" if form.names_repo else "the current project"
        uses[name] = f"use {what if form.fields else 'the default'}"
    if plan.request and plan.groups:
        branches = (
            "open it for the current branch, once pushed",
            "open it against its parent branch",
        )
        uses |= zip(plan.request.branches, branches, strict=False)
    return {name: f"Leave out to {use}." for name, use in uses.items()}


def _takes_text(schema: object) -> bool:
    if not isinstance(schema, dict) or "enum" in schema or "const" in schema:
        return False
    if isinstance(forms := schema.get("anyOf") or schema.get("oneOf"), list):
        return any(map(_takes_text, forms))
    kind = schema.get("type", None if "$ref" in schema else "string")
    return kind == "string" or (isinstance(kind, list) and "string" in kind)

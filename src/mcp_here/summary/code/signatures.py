"""A definition's signature, and whether a new one still accepts the old one's calls."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from mcp_here.summary.code.languages import Language

_NOT_SIGNATURE = ("comment", "annotation", "attribute_list", "decorator")
_INITIALISERS = ("field_initializer_list", "constructor_initializer")
_ANY = ("any", "interface{}", "Object", "object")
# Ways to spell a type that do not make it another one.
_SPELLING = r"\b(struct|enum) |^mut |\w+::|'\w+|[\s?]"
_MAX_SIGNATURE = 2000


class Parameter(NamedTuple):
    identity: str  # What must stay the same: its name, its type, or nothing.
    optional: bool


class Calls(NamedTuple):
    """The calls that a function accepts."""

    positional: list[Parameter]
    keywords: dict[str, bool]  # Whether each is optional.
    rest: set[str]  # "*" for any more positional arguments, "**" for any more keywords.
    result: str


def field(node: Node, *names: str) -> Node | None:
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def innermost(node: Node) -> Node:
    """The name at the heart of a C declarator such as `*f(int)`."""
    while inner := field(node, "declarator") or (
        node.type.endswith("_declarator") and node.named_child_count and node.named_children[-1]
    ):
        if inner.type == "parameter_list":
            break
        node = inner
    return node


def signature_of(statement: Node, definition: Node, source: bytes, end: int | None = None) -> str:
    """The text up to the body (or to `end`) on one line, without comments and annotations."""
    start = statement.start_byte
    end = end or min(_header_end(definition, source), start + _MAX_SIGNATURE)
    pieces = []
    for aside in _asides(statement, end):
        pieces.append(source[start : aside.start_byte])
        start = aside.end_byte
    text = " ".join(b" ".join([*pieces, source[start:end]]).decode(errors="replace").split())
    return text.replace("( ", "(").replace(" )", ")").replace(",)", ")").rstrip(":;=, ")


def still_accepts(old: Node, new: Node, language: Language) -> bool:
    """Whether every call to the old function is a valid call to the new one, as far as we see."""
    before, after = _calls(old, language), _calls(new, language)
    if before is None or after is None:
        return True
    if before.result != after.result and "auto" not in (before.result, after.result):
        return False
    return before.rest <= after.rest and _keeps_order(before, after) and _keeps_names(before, after)


def _keeps_order(before: Calls, after: Calls) -> bool:
    if len(before.positional) > len(after.positional) and "*" not in after.rest:
        return False
    added = after.positional[len(before.positional) :]
    return all(new.optional or new.identity in before.keywords for new in added) and all(
        old.optional <= new.optional
        and (old.identity in ("", new.identity) or new.identity in _ANY)
        for old, new in zip(before.positional, after.positional, strict=False)
    )


def _keeps_names(before: Calls, after: Calls) -> bool:
    accepted = {*dict(after.positional), *after.keywords}
    required = [name for name, optional in after.keywords.items() if not optional]
    return ("**" in after.rest or accepted >= before.keywords.keys() - {""}) and all(
        before.keywords.get(name) is False for name in required
    )


def _header_end(definition: Node, source: bytes) -> int:
    calls_first = (child for child in definition.children if child.type in _INITIALISERS)
    if body := next(calls_first, None) or field(definition, "body", "accessors", "value"):
        return body.start_byte
    if definition.type in ("method", "singleton_method", "class"):  # Ruby's, with an empty body.
        return (field(definition, "parameters", "superclass", "name") or definition).end_byte
    brace = source.find(b"{", definition.start_byte, definition.end_byte)
    return definition.end_byte if brace < 0 or field(definition, "parameters") else brace


def _asides(statement: Node, end: int) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type.endswith(_NOT_SIGNATURE) and not node.type.endswith("type_annotation"):
            yield node
        else:
            pending += [child for child in node.named_children if child.start_byte < end][::-1]


def _calls(definition: Node, language: Language) -> Calls | None:
    holder: Node | None = definition
    while holder and not field(holder, "parameters", "parameter"):
        inner = field(holder, "declarator")
        holder = inner or (holder.named_children[-1] if "reference" in holder.type else None)
    listed = holder and field(holder, "parameters", "parameter")
    if listed and listed.has_error:
        return None
    typed = language.callers_use == "types"
    result = _types(field(definition, "result", "return_type", "returns", "type")) if typed else ""
    is_async = not typed and any(child.type == "async" for child in definition.children)
    calls = Calls([], {}, set(), "async" if is_async else result)
    for node in (listed.children or [listed]) if listed else ():
        _add(calls, node, language)
    return calls


def _add(calls: Calls, node: Node, language: Language) -> None:
    text, kind = text_of(node), node.type
    if kind == "positional_separator":
        calls.positional[:] = [Parameter("", each.optional) for each in calls.positional]
    elif text.startswith("**") and language.callers_use != "types":
        calls.rest.add("**")
    elif kind == "keyword_separator":
        calls.keywords[""] = True  # From here on, parameters are keywords.
    elif _is_variadic(node, text, language):
        calls.rest.add("*")
    elif node.is_named and not kind.endswith(("comment", "block_parameter")) and text != "void":
        optional = "optional" in kind or any(child.type == "=" for child in node.children)
        name = re.split(r"[\s:=]", text, maxsplit=1)[0]
        after_star = "*" in calls.rest or "" in calls.keywords
        if kind == "keyword_parameter" or (after_star and language.callers_use == "names"):
            calls.keywords[name] = optional or bool(field(node, "value"))
        elif not after_star:
            identity = {"names": name, "types": _types(node), "count": ""}[language.callers_use]
            shared = len(node.children_by_field_name("name")) or 1  # Go's `a, b int`.
            calls.positional.extend([Parameter(identity, optional)] * shared)


def _is_variadic(node: Node, text: str, language: Language) -> bool:
    if node.type in ("params", "...") or "variadic" in node.type or "spread" in node.type:
        return True
    return language.callers_use != "types" and text.startswith(("*", "..."))


def _types(node: Node | None) -> str:
    """The types in a parameter or a result, without the names."""
    if node is None:
        return ""
    if node.type == "parameter_list":
        return ",".join(map(_types, node.named_children))
    declared = field(node, "type") if "parameter" in node.type else None
    marks = "".join(mark for mark in text_of(field(node, "declarator")) if mark in "*[")
    return re.sub(_SPELLING, "", text_of(declared or node)) + marks

"""Whether a function's new signature still accepts the old one's calls."""

import re
from typing import NamedTuple

from tree_sitter import Node

from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.outline import Symbol
from mcp_here.summary.code.signatures import field, text_of

_NOT_PARAMETERS = ("comment", "block_parameter", "attribute_item")
_GENERICS = ("type_parameters", "type_parameter_list", "template_parameter_list")
_IMPLICIT = ("self", "cls", "this")
# Callers never name the arguments of a special method such as `__eq__`.
_OPERATOR = r"__(?!init|new|call)\w+__"
_AWAITABLE = rb"Promise|Awaitable|Coroutine|Future|Task|\.then\("

# Ways to spell a type that do not make it another one.
_SPELLINGS = (
    (r"\b(struct|enum) |^mut |\w+::|(\w+\.){2,}|'\w+,?|\? (extends|super) ", ""),
    (r"\b(unsigned|long|short) int\b", r"\1"),
    (r"(?<=[(,]) ?\w+ (?=[\w*\[.])", ""),  # The names in Go's `func(name int)`.
    (r"^impl .*|\binterface\{\}", "any"),
    (r"[\s?]|<>", ""),
)
_ANY = ("any", "&any", "object", "void*")
# An old type, and a new one that takes all of its values.
_WIDENINGS = ((r"^&mut", "&"), (r"^&vec<(.*)>$", r"&[\1]"), (r"^&string$", "&str"))


class Parameter(NamedTuple):
    identity: str  # What must stay the same: its name, its type, or nothing.
    optional: bool


class Calls(NamedTuple):
    """The calls that a function accepts."""

    positional: list[Parameter]
    keywords: dict[str, bool]  # Whether each is optional.
    rest: set[str]  # "*" for any more positional arguments, "**" for any more keywords.
    result: str


def still_accepts(old: Symbol, new: Symbol) -> bool:
    """Whether every call to the old function is a valid call to the new one, as far as we see."""
    before, after = _calls(old), _calls(new)
    if before is None or after is None or _decorators(new) - _decorators(old):
        return True  # A decorator may supply any argument.
    if _is_async(old) != _is_async(new) and not re.search(_AWAITABLE, old.text + new.text):
        return False
    if before.result not in (after.result, "void", "auto") and after.result != "auto":
        return False
    return before.rest <= after.rest and _keeps_order(before, after) and _keeps_names(before, after)


def _keeps_order(before: Calls, after: Calls) -> bool:
    if len(before.positional) > len(after.positional) and "*" not in after.rest:
        return False
    added = after.positional[len(before.positional) :]
    return all(new.optional or new.identity in before.keywords for new in added) and all(
        old.optional <= new.optional and _fits(old.identity, new.identity)
        for old, new in zip(before.positional, after.positional, strict=False)
    )


def _keeps_names(before: Calls, after: Calls) -> bool:
    accepted = {*dict(after.positional), *after.keywords}
    required = [name for name, optional in after.keywords.items() if not optional]
    return ("**" in after.rest or accepted >= before.keywords.keys() - {""}) and all(
        before.keywords.get(name) is False for name in required
    )


def _fits(old: str, new: str) -> bool:
    if old in ("", new) or new in _ANY:
        return True
    return any(re.sub(narrow, wide, old) == new for narrow, wide in _WIDENINGS)


def _is_async(function: Symbol) -> bool:
    return "async" in function.signature.partition("(")[0].split()


def _decorators(function: Symbol) -> set[str]:
    nodes = (node for node in function.statement.children if node.type == "decorator")
    return {text_of(node).partition("(")[0] for node in nodes}


def _calls(function: Symbol) -> Calls | None:
    definition, language = function.definition, function.outline.language
    if re.fullmatch(_OPERATOR, function.short_name):
        language = language._replace(callers_use="count")
    holder: Node | None = definition
    while holder and not field(holder, "parameters", "parameter"):
        inner = field(holder, "declarator")
        holder = inner or (holder.named_children[-1] if "reference" in holder.type else None)
    listed = holder and field(holder, "parameters", "parameter")
    if listed and listed.has_error:
        return None
    result = field(definition, "result", "return_type", "returns", "type")
    calls = Calls([], {}, set(), _type(result, function) if language.callers_use == "types" else "")
    for node in (listed.children or [listed]) if listed else ():
        _add(calls, node, function, language)
    return calls


def _add(calls: Calls, node: Node, function: Symbol, language: Language) -> None:
    text, kind = text_of(node), node.type
    if kind == "positional_separator":
        calls.positional[:] = [Parameter("", each.optional) for each in calls.positional]
    elif text.startswith("**") and language.callers_use != "types":
        calls.rest.add("**")
    elif kind == "keyword_separator":
        calls.keywords[""] = True  # From here on, parameters are keywords.
    elif _is_variadic(node, text, language):
        calls.rest.add("*")
    elif node.is_named and not kind.endswith(_NOT_PARAMETERS) and text != "void":
        optional = "optional" in kind or any(child.type == "=" for child in node.children)
        name = re.split(r"[\s:=]", text, maxsplit=1)[0]
        after_star = "*" in calls.rest or "" in calls.keywords
        if kind == "keyword_parameter" or (after_star and language.callers_use == "names"):
            calls.keywords[name] = optional or bool(field(node, "value"))
        elif language.callers_use == "types" and not after_star:
            calls.positional.extend([Parameter(_type(node, function), optional)] * _names(node))
        elif not after_star and (calls.positional or name not in _IMPLICIT):
            is_spelled = language.callers_use == "names" and not name.startswith("_")
            calls.positional.append(Parameter(name if is_spelled else "", optional))


def _is_variadic(node: Node, text: str, language: Language) -> bool:
    if node.type in ("params", "...") or "variadic" in node.type or "spread" in node.type:
        return True
    return language.callers_use != "types" and text.startswith(("*", "..."))


def _names(parameter: Node) -> int:
    return len(parameter.children_by_field_name("name")) or 1  # Go's `a, b int`.


def _type(node: Node | None, function: Symbol) -> str:
    """The type of a parameter or a result, in one spelling. A type parameter counts as `any`."""
    if node is None:
        return ""
    if node.type == "parameter_list":
        parameters = node.named_children
        return ",".join(_type(each, function) for each in parameters for _ in range(_names(each)))
    text = text_of((field(node, "type") if "parameter" in node.type else None) or node)
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    owner = function.owner.rpartition(".")[2]
    aliases = dict.fromkeys(_type_parameters(function), "any") | {"Self": owner}
    text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text)
    if owner:  # `Self` stands for the type's arguments too.
        text = re.sub(rf"\b{re.escape(owner)}<[^<>]*>", lambda _: owner, text)
    depth = sum(map(text_of(field(node, "declarator")).count, "*["))
    return text.lower() + "*" * depth


def _type_parameters(function: Symbol) -> list[str]:
    """In C++ they are on the `template` in front of the definition."""
    lists = (
        child
        for holder in (function.definition, function.statement)
        for child in holder.children
        if child.type in _GENERICS
    )
    return re.findall(r"(?:^[<\[]|,)\s*(?:class |typename )?(\w+)", text_of(next(lists, None)))

"""What a signature asks of its callers, in one form for all languages."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from mcp_here.summary.code.aliases import Aliases, spelled_out
from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.outline import Symbol
from mcp_here.summary.code.syntax import after, child, field, names_in, parameters_of, text_of

_NOT_PARAMETERS = ("comment", "block_parameter", "attribute_item", "modifiers", "modifier")
_GENERICS = ("type_parameters", "type_parameter_list", "template_parameter_list")
TYPED = ("types", "labels")
_IMPLICIT = ("self", "cls", "this", "klass", "mcs", "mcls", "metacls")
# Callers never name the arguments of a special method such as `__eq__`.
_OPERATOR = r"__(?!init|new|call)\w+__"
# Ways to spell a type that do not make it another one.
_SPELLINGS = (
    (r"\b(struct|enum|any|dyn|sending|consuming|borrowing) (?=[\w(])", ""),
    (r"^mut |\w*::|(\w+\.){2,}|'\w+,?|\? (extends|super) ", ""),
    (r"\b[A-Z]\w*(<[^<>]*>)?\.(?=[A-Z])", ""),  # An outer class.
    (r"\b(unsigned|long|short) int\b", r"\1"),
    (r"(?<=[(,]) ?\w+ (?=[\w*\[.])", ""),  # The names in Go's `func(name int)`.
    (r"^impl .*|\binterface\{\}", "any"),
)


class Parameter(NamedTuple):
    identity: str  # What must stay the same: its name, its type, or nothing.
    optional: bool


class CallShape(NamedTuple):
    """The calls that a function accepts."""

    positional: list[Parameter]
    keywords: dict[str, bool]  # Whether each is optional.
    rest: set[str]  # "*" for any more positional arguments, "**" for any more keywords.
    result: str


def calls_of(function: Symbol, language: Language, aliases: Aliases) -> CallShape | None:
    """None if it takes no arguments in a way that we can read."""
    if not (definition := _as_declared(function.definition)):
        return None
    if any(decorator.endswith(".setter") for decorator in function.decorators):
        return None
    listed = parameters_of(definition)
    is_tuple = function.kind == "struct" and "(pub " in function.signature
    takes_values = is_tuple or function.kind == "variant" or definition.type == "record_declaration"
    if not (function.is_callable or (takes_values and listed)):
        return None
    if listed and (listed.has_error or re.search(r"\n\s*#if ", text_of(listed))):
        return None
    if re.fullmatch(_OPERATOR, function.short_name):
        language = language._replace(callers_use="count")
    result = field(definition, "result", "return_type", "returns", "type") or after(definition, ":")
    type_of = partial(_type, function, aliases)
    calls = CallShape([], {}, set(), type_of(result) if language.callers_use in TYPED else "")
    if not result and child(child(definition, "function_body") or definition, "="):
        calls = calls._replace(result="auto")  # Kotlin infers it.
    if (dot := function.name_node.prev_sibling) and dot.type == "." and language.overloads:
        calls.positional.append(Parameter(type_of(dot.prev_sibling), False))  # A receiver.
    nodes = (listed.children or [listed]) if listed else definition.children
    for node in nodes:
        is_default = node.prev_sibling and node.prev_sibling.type == "="
        if (listed or node.type == "parameter") and not is_default:
            _add(calls, node, type_of, language)
    return calls


def value_type(symbol: Symbol, aliases: Aliases) -> str:
    node = symbol.definition
    if node.type == "variable_declarator" and node.parent:
        node = node.parent
    node = child(node, "variable_declaration", "type_annotation") or node
    return _type(symbol, aliases, field(node, "type") or after(node, ":"))


def union_in(node: Node) -> str:
    """The declared type of a property, parameter or alias, unless it has brackets."""
    is_alias = node.type == "type_alias_declaration"
    text = text_of(field(node, "value" if is_alias else "type")).replace('"', "'")
    text = re.sub(r"^\?", "null|", re.sub(r"(?s)/\*.*?\*/|//[^\n]*|^:|\s", "", text))
    return "" if re.search(r"[<({\[`]", text) else text


def type_parameters(function: Symbol) -> list[str]:
    """Its own and its class's or `impl`'s. In C++ they are on the `template` in front."""
    owners = [function.parent.definition] if function.parent else []
    owners += function.outline.scopes_around(function.statement)
    holders = (function.definition, function.statement, *owners)
    lists = "\n".join(text_of(child(holder, *_GENERICS)) for holder in holders)
    return re.findall(r"(?m)(?:^[<\[]|,)\s*(?:class |typename |in |out |reified )?(\w+)", lists)


def _as_declared(definition: Node) -> Node | None:
    """In `const f: T = (a) => {}`, callers see only `T`."""
    holder = definition.parent
    declared = holder and field(holder, "value") == definition and field(holder, "type")
    return child(declared, "function_type") if declared else definition


def _add(calls: CallShape, node: Node, type_of: Callable[[Node], str], language: Language) -> None:
    text, kind, use = text_of(node), node.type, language.callers_use
    if kind == "positional_separator":
        calls.positional[:] = [Parameter("", each.optional) for each in calls.positional]
    elif text.startswith("**") and use not in TYPED:
        calls.rest.add("**")
    elif kind == "keyword_separator":
        calls.keywords[""] = True  # From here on, parameters are keywords.
    elif _is_variadic(node, text, language):
        calls.rest.update(("*", "**") if language.family == "ruby" else "*")
    elif node.is_named and not kind.endswith(_NOT_PARAMETERS) and text != "void":
        has_default = child(node, "=") or (node.next_sibling and node.next_sibling.type == "=")
        optional = "optional" in kind or bool(has_default) or use == "order"
        name = re.split(r"[\s:=]", text, maxsplit=1)[0]
        after_star = "*" in calls.rest or "" in calls.keywords
        if kind == "keyword_parameter" or (after_star and use == "names"):
            calls.keywords[name] = optional or bool(field(node, "value"))
        elif use == "labels" and kind == "parameter" and name != "_":
            calls.keywords[f"{name}: {type_of(node).rstrip('?')}"] = optional
        elif child(node, "function_type") and _is_last_in_kotlin(node):  # It follows the brackets.
            calls.keywords[type_of(node).rstrip("?")] = optional
        elif use in TYPED and not after_star:
            calls.positional.extend([Parameter(type_of(node), optional)] * _names(node))
        elif not after_star and (calls.positional or name not in _IMPLICIT or "$" in text):
            spelled = name if use == "names" and not name.startswith("_") else ""
            calls.positional.append(
                Parameter(union_in(node) if use == "unions" else spelled, optional)
            )


def _is_last_in_kotlin(parameter: Node) -> bool:
    listed = parameter.parent
    if listed is None or listed.type != "function_value_parameters":
        return False
    return parameter == [each for each in listed.children if each.type == "parameter"][-1]


def _is_variadic(node: Node, text: str, language: Language) -> bool:
    if node.type in ("params", "...") or "variadic" in node.type or "spread" in node.type:
        return True
    if language.callers_use in TYPED:
        return text.partition(" ")[0] == "vararg" or text.endswith("...")
    return text.startswith(("*", "..."))


def _names(parameter: Node) -> int:
    """Go's `a, b int` has two."""
    return max(1, len(names_in(parameter))) if parameter.type == "parameter_declaration" else 1


def _type(function: Symbol, aliases: Aliases, node: Node | None) -> str:
    """The type of a parameter or a result, in one spelling. A type parameter counts as `any`."""
    if node is None:
        return ""
    if node.type == "parameter_list":
        results = (each for each in node.named_children for _ in range(_names(each)))
        return ",".join(_type(function, aliases, each) for each in results)
    is_parameter = "parameter" in node.type
    text = text_of((is_parameter and (after(node, ":") or field(node, "type"))) or node)
    text = spelled_out(text, aliases)
    for spelling, plain in (*function.outline.language.spellings, *_SPELLINGS):
        text = re.sub(spelling, plain, text)
    owner = spelled_out(function.owner.rpartition(".")[2], aliases)
    meanings = dict.fromkeys(type_parameters(function), "any") | {"Self": owner}
    if "." in text and function.outline.language.family == "go":
        meanings |= function.outline.packages
    text = re.sub(r"\w+", lambda word: meanings.get(word[0], word[0]), text)
    text = re.sub(r"\s|\?(?!$)|<>", "", text)
    if owner:  # `Self` stands for the type's arguments too.
        text = re.sub(rf"\b{re.escape(owner)}<([^<>]|<[^<>]*>)*>", lambda _: owner, text)
    depth = sum(map(text_of(field(node, "declarator")).count, "*["))
    return text.lower() + "*" * depth

"""Whether a definition's new signature still allows the old one's uses."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.outline import DATA, Symbol
from mcp_here.summary.code.syntax import after, child, field, names_in, parameters_of, text_of

_NOT_PARAMETERS = ("comment", "block_parameter", "attribute_item", "modifiers", "modifier")
_GENERICS = ("type_parameters", "type_parameter_list", "template_parameter_list")
_TYPED = ("types", "labels")
_PLAIN_DECORATORS = (
    "method",
    "property",
    "setter",
    "deleter",
    "overload",
    "override",
    "final",
    "cache",
    "contextmanager",
)
_IMPLICIT = ("self", "cls", "this", "klass", "mcs", "mcls", "metacls")
# Callers never name the arguments of a special method such as `__eq__`.
_OPERATOR = r"__(?!init|new|call)\w+__"
_AWAITABLE = rb"Promise|Awaitable|[Cc]oroutine|Future|Task|\.then\("

# Ways to spell a type that do not make it another one.
_SPELLINGS = (
    (r"\b(struct|enum|any|dyn|sending|consuming|borrowing) (?=[\w(])", ""),
    (r"^mut |\w*::|(\w+\.){2,}|'\w+,?|\? (extends|super) ", ""),
    (r"\b(unsigned|long|short) int\b", r"\1"),
    (r"(?<=[(,]) ?\w+ (?=[\w*\[.])", ""),  # The names in Go's `func(name int)`.
    (r"^impl .*|\binterface\{\}", "any"),
)
_PLAIN_TYPE = r"'.*'|string|number|boolean"
_ANY = ("any", "&any", "object", "void*")
_MAX_PIECES, _LONG_TYPE = 4, 200  # Keep a pattern from backtracking for long.
# An old type, and a new one that takes all of its values.
_WIDENINGS = (
    (r"^int$", "integer"),
    (r"^(?=\w+$)", "i"),  # A class's interface, in C#.
    (r"^(list|set)<", "collection<"),
    (r"^(list|set|collection)<", "iterable<"),
    (r"^i?(list|collection)<", "ienumerable<"),
    (r"^i?(?=list<|collection<|dictionary<)", "ireadonly"),
    (r"^i?dictionary(<.*>)$", r"ienumerable<keyvaluepair\1>"),
    (r"^array<", "array<out"),
    (r"^&mut", "&"),
    (r"^self$", "&self"),
    (r"^&vec<(.*)>$", r"&[\1]"),
    (r"^&string$", "&str"),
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


def still_serve(old: Symbol, successors: Sequence[Symbol]) -> bool:
    """Whether each use of the old definition is a valid use of some new one, as far as we see."""
    successors = [
        new for new in successors if not (_is_restricted(old, new) or _is_bound_anew(old, new))
    ]
    if old.is_callable and any(new.signature == old.signature for new in successors):
        return True
    language = old.outline.language
    if language.family == "java" and any(new.outline.language != language for new in successors):
        return True  # Java and Kotlin spell one signature in ways that we cannot compare.
    before = _calls(old, language)
    if before is None:
        return any(_keeps_type(old, new) for new in successors)
    is_untyped = language.callers_use == "order"  # Its callers stay so if it becomes TypeScript.
    offers = [
        (new, _calls(new, language if is_untyped else new.outline.language)) for new in successors
    ]
    for new, now in offers:
        if now and (_is_adapted(old, before, new, now) or _names_the_rest(before, now)):
            return True

    def is_taken(call: CallShape) -> bool:
        return any(_accepts(old, call, *new) for new in offers)

    def is_shared_out(call: CallShape) -> bool:
        return len(offers) > 1 and any(all(map(is_taken, each)) for each in _each_member(call))

    return all(is_taken(call) or is_shared_out(call) for call in _each_length(before))


def _is_restricted(old: Symbol, new: Symbol) -> bool:
    return old.kind == new.kind and any(
        re.search(mark, new.signature) and not re.search(mark, old.signature)
        for mark in old.outline.language.restrictions
    )


def _is_bound_anew(old: Symbol, new: Symbol) -> bool:
    """Whether a Python method lost a use. A decorator that we do not know may make up for that."""
    if not (old.is_callable and new.is_callable) or _decorators(old) != _decorators(new):
        return False
    return not old.short_name.endswith("__") and not _uses(old) <= _uses(new, is_offer=True)


def _uses(method: Symbol, *, is_offer: bool = False) -> set[str]:
    marks = " ".join(method.binding)
    if "property" in marks:
        is_settable = ".setter" in marks or (is_offer and "cached" in marks)
        return {"read", "assign"} if is_settable else {"read"}
    return {"call", "call on the class"} if marks else {"call"}


def _each_length(calls: CallShape) -> Iterator[CallShape]:
    """Overloads may share out the calls by how many of the optional arguments they give."""
    given = [parameter._replace(optional=False) for parameter in calls.positional]
    required = sum(not parameter.optional for parameter in calls.positional)
    keywords = {name: False for name, optional in calls.keywords.items() if not optional}
    for length in range(required, len(given) + 1):
        yield calls._replace(positional=given[:length], keywords=keywords)
    yield calls._replace(positional=given, keywords=dict.fromkeys(calls.keywords, False))


def _each_member(call: CallShape) -> Iterator[list[CallShape]]:
    """They may also share them out by the members of one parameter's union."""
    for index, parameter in enumerate(call.positional):
        if "|" in parameter.identity:
            head, tail = call.positional[:index], call.positional[index + 1 :]
            members = (Parameter(each, False) for each in parameter.identity.split("|"))
            yield [call._replace(positional=[*head, member, *tail]) for member in members]


def _keeps_type(old: Symbol, new: Symbol) -> bool:
    use = old.outline.language.callers_use
    if use == "unions":
        return _keeps_members(_union(old.definition), _union(new.definition))
    if use not in _TYPED or old.kind not in DATA or new.kind not in DATA:
        return True
    before, now = _value_type(old), _value_type(new)
    return before == now or not (before and now) or "auto" in (before, now)


def _union(node: Node) -> str:
    """The declared type of a property, parameter or alias, unless it has brackets."""
    is_alias = node.type == "type_alias_declaration"
    text = text_of(field(node, "value" if is_alias else "type")).replace('"', "'")
    text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*|^:|\s", "", text)
    return "" if re.search(r"[<({\[`]", text) else text


def _keeps_members(old: str, new: str) -> bool:
    """Only literals and primitives count. Any other new member may stand for those that went."""
    before, now = set(old.split("|")), set(new.split("|"))
    lost = {each for each in before - now if re.fullmatch(_PLAIN_TYPE, each)}
    if "string" in now:
        lost = {each for each in lost if each[0] != "'"}
    return not (
        lost and new and all(re.fullmatch(_PLAIN_TYPE, each) for each in now - before - {""})
    )


def _value_type(symbol: Symbol) -> str:
    node = symbol.definition
    if node.type == "variable_declarator" and node.parent:
        node = node.parent
    node = child(node, "variable_declaration", "type_annotation") or node
    return _type(field(node, "type") or after(node, ":"), symbol)


def _accepts(old: Symbol, call: CallShape, new: Symbol, now: CallShape | None) -> bool:
    if now is None:
        return True  # A variable may hold any function.
    generalises = partial(_is_made_generic, old, new)
    if _is_async(old) != _is_async(new):
        if not re.search(_AWAITABLE, old.text + new.text):
            return False
    elif not (_keeps_result(old, call.result, now.result) or generalises(call.result, now.result)):
        return False

    def fits(before: str, after: str) -> bool:
        if old.outline.language.callers_use == "unions":
            return _keeps_members(before, after)
        return _fits(before, after) or generalises(before, after)

    return call.rest <= now.rest and _keeps_order(call, now, fits) and _keeps_names(call, now)


def _keeps_result(old: Symbol, before: str, now: str) -> bool:
    if not before:  # Callers can ignore a new one, but what implements an interface cannot.
        is_bound = old.parent and old.parent.kind == "interface"
        return now in ("", "auto") or not (is_bound or old.outline.language.family == "go")
    return before in (now, "void", "auto") or now == "auto"


def _keeps_order(before: CallShape, after: CallShape, fits: Callable[[str, str], bool]) -> bool:
    if len(before.positional) > len(after.positional) and "*" not in after.rest:
        return False
    added = after.positional[len(before.positional) :]
    return all(new.optional or new.identity in before.keywords for new in added) and all(
        fits(old.identity, new.identity) or (new.optional and old.identity in after.keywords)
        for old, new in zip(before.positional, after.positional, strict=False)
    )


def _keeps_names(before: CallShape, after: CallShape) -> bool:
    accepted = {*dict(after.positional), *after.keywords}
    required = [name for name, optional in after.keywords.items() if not optional]
    return ("**" in after.rest or accepted >= before.keywords.keys() - {""}) and all(
        before.keywords.get(name) is False for name in required
    )


def _is_made_generic(old: Symbol, new: Symbol, before: str, now: str) -> bool:
    """Whether a type parameter that the function has gained stands for what the old type had."""
    pieces = re.split(r"\bany\b", now)
    return (
        1 < len(pieces) <= _MAX_PIECES
        and len(_type_parameters(new)) > len(_type_parameters(old))
        and bool(re.fullmatch(".+".join(map(re.escape, pieces)), before[:_LONG_TYPE]))
    )


def _fits(old: str, new: str) -> bool:
    if old in ("", new) or new in _ANY:
        return True
    return any(re.sub(narrow, wide, old) == new for narrow, wide in _WIDENINGS)


def _is_async(function: Symbol) -> bool:
    start, end = function.signature.partition("(")[0], function.signature.rpartition(")")[2]
    is_hidden = function.outline.language.family == "c#"  # There the result's type says it.
    return not is_hidden and bool({"async", "suspend"} & {*start.split(), *end.split()})


def _is_adapted(old: Symbol, before: CallShape, new: Symbol, now: CallShape) -> bool:
    """Whether a new decorator may supply the added arguments, or names those that went."""
    gained = " ".join(_decorators(new) - _decorators(old))
    had, has = (dict(calls.positional) | calls.keywords for calls in (before, now))
    needs_more = [*has.values()].count(False) > [*had.values()].count(False)
    return bool(
        gained and (needs_more or (had.keys() - has.keys()) & {*re.findall(r"\w+", gained)})
    )


def _names_the_rest(before: CallShape, now: CallShape) -> bool:
    """Whether `**kwargs` is now spelled out. What it really took, we cannot see."""
    had, has = (dict(calls.positional) | calls.keywords for calls in (before, now))
    keeps_order = now.positional[: len(before.positional)] == before.positional
    is_spelled = "**" in before.rest and now.rest < before.rest
    return is_spelled and keeps_order and had.items() < has.items()


def _decorators(function: Symbol) -> set[str]:
    return {
        text
        for text in function.decorators
        if not text.partition("(")[0].endswith(_PLAIN_DECORATORS)
    }


def _calls(function: Symbol, language: Language) -> CallShape | None:
    """None if it takes no arguments in a way that we can read."""
    if not (definition := _as_declared(function.definition)):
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
    calls = CallShape(
        [], {}, set(), _type(result, function) if language.callers_use in _TYPED else ""
    )
    if not result and child(child(definition, "function_body") or definition, "="):
        calls = calls._replace(result="auto")  # Kotlin infers it.
    if (dot := function.name_node.prev_sibling) and dot.type == "." and language.overloads:
        calls.positional.append(Parameter(_type(dot.prev_sibling, function), False))  # A receiver.
    nodes = (listed.children or [listed]) if listed else definition.children
    for node in nodes:
        is_default = node.prev_sibling and node.prev_sibling.type == "="
        if (listed or node.type == "parameter") and not is_default:
            _add(calls, node, function, language)
    return calls


def _as_declared(definition: Node) -> Node | None:
    """In `const f: T = (a) => {}`, callers see only `T`."""
    holder = definition.parent
    declared = holder and field(holder, "value") == definition and field(holder, "type")
    return child(declared, "function_type") if declared else definition


def _add(calls: CallShape, node: Node, function: Symbol, language: Language) -> None:
    text, kind, use = text_of(node), node.type, language.callers_use
    if kind == "positional_separator":
        calls.positional[:] = [Parameter("", each.optional) for each in calls.positional]
    elif text.startswith("**") and use not in _TYPED:
        calls.rest.add("**")
    elif kind == "keyword_separator":
        calls.keywords[""] = True  # From here on, parameters are keywords.
    elif _is_variadic(node, text, language):
        calls.rest.add("*")
    elif node.is_named and not kind.endswith(_NOT_PARAMETERS) and text != "void":
        has_default = child(node, "=") or (node.next_sibling and node.next_sibling.type == "=")
        optional = "optional" in kind or bool(has_default) or use == "order"
        name = re.split(r"[\s:=]", text, maxsplit=1)[0]
        after_star = "*" in calls.rest or "" in calls.keywords
        if kind == "keyword_parameter" or (after_star and use == "names"):
            calls.keywords[name] = optional or bool(field(node, "value"))
        elif use == "labels" and kind == "parameter" and name != "_":
            calls.keywords[f"{name}: {_type(node, function)}"] = optional
        elif child(node, "function_type") and _is_last_in_kotlin(node):  # It follows the brackets.
            calls.keywords[_type(node, function)] = optional
        elif use in _TYPED and not after_star:
            calls.positional.extend([Parameter(_type(node, function), optional)] * _names(node))
        elif not after_star and (calls.positional or name not in _IMPLICIT or "$" in text):
            spelled = name if use == "names" and not name.startswith("_") else ""
            calls.positional.append(
                Parameter(_union(node) if use == "unions" else spelled, optional)
            )


def _is_last_in_kotlin(parameter: Node) -> bool:
    listed = parameter.parent
    if listed is None or listed.type != "function_value_parameters":
        return False
    return parameter == [each for each in listed.children if each.type == "parameter"][-1]


def _is_variadic(node: Node, text: str, language: Language) -> bool:
    if node.type in ("params", "...") or "variadic" in node.type or "spread" in node.type:
        return True
    if language.callers_use in _TYPED:
        return text.partition(" ")[0] == "vararg" or text.endswith("...")
    return text.startswith(("*", "..."))


def _names(parameter: Node) -> int:
    """Go's `a, b int` has two."""
    return max(1, len(names_in(parameter))) if parameter.type == "parameter_declaration" else 1


def _type(node: Node | None, function: Symbol) -> str:
    """The type of a parameter or a result, in one spelling. A type parameter counts as `any`."""
    if node is None:
        return ""
    if node.type == "parameter_list":
        parameters = node.named_children
        return ",".join(_type(each, function) for each in parameters for _ in range(_names(each)))
    is_parameter = "parameter" in node.type
    text = text_of((is_parameter and (after(node, ":") or field(node, "type"))) or node)
    for spelling, plain in (*function.outline.language.spellings, *_SPELLINGS):
        text = re.sub(spelling, plain, text)
    owner = function.owner.rpartition(".")[2]
    aliases = dict.fromkeys(_type_parameters(function), "any") | {"Self": owner}
    if "." in text and function.outline.language.family == "go":
        aliases |= function.outline.packages
    text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text)
    text = re.sub(r"[\s?]|<>", "", text)
    if owner:  # `Self` stands for the type's arguments too.
        text = re.sub(rf"\b{re.escape(owner)}<([^<>]|<[^<>]*>)*>", lambda _: owner, text)
    depth = sum(map(text_of(field(node, "declarator")).count, "*["))
    return text.lower() + "*" * depth


def _type_parameters(function: Symbol) -> list[str]:
    """Its own and its class's or `impl`'s. In C++ they are on the `template` in front."""
    owners = [function.parent.definition] if function.parent else []
    owners += function.outline.scopes_around(function.statement)
    holders = (function.definition, function.statement, *owners)
    lists = "\n".join(text_of(child(holder, *_GENERICS)) for holder in holders)
    return re.findall(r"(?m)(?:^[<\[]|,)\s*(?:class |typename |in |out |reified )?(\w+)", lists)

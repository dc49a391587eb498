"""Whether a definition's new signature still allows the old one's uses."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mcp_here.summary.code.aliases import Aliases
from mcp_here.summary.code.calls import (
    TYPED,
    CallShape,
    Parameter,
    calls_of,
    type_parameters,
    union_in,
    value_type,
)
from mcp_here.summary.code.outline import DATA, Symbol
from mcp_here.summary.code.syntax import parameters_of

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
_AWAITABLE = rb"Promise|Awaitable|[Cc]oroutine|Future|Task|\.then\("

_PLAIN_TYPE = r"'.*'|string|number|boolean|null"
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


def still_serve(old: Symbol, successors: Sequence[Symbol], was: Aliases, now: Aliases) -> bool:
    """Whether each use of the old definition is a valid use of some new one, as far as we see.

    `was` and `now` are the aliases to see through on each side.
    """
    successors = [
        new for new in successors if not (_is_restricted(old, new) or _is_bound_anew(old, new))
    ]
    if old.is_callable and any(new.signature == old.signature for new in successors):
        return True
    language = old.outline.language
    if language.family == "java" and any(new.outline.language != language for new in successors):
        return True  # Java and Kotlin spell one signature in ways that we cannot compare.
    before = calls_of(old, language, was)
    if before is None:
        return any(_keeps_type(old, new, was, now) for new in successors)
    is_untyped = language.callers_use == "order"  # Its callers stay so if it becomes TypeScript.
    offers = [
        (new, calls_of(new, language if is_untyped else new.outline.language, now))
        for new in successors
    ]
    for new, after in offers:
        if after and (_is_adapted(old, before, new, after) or _names_the_rest(before, after)):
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
    if "property" in marks or ".setter" in marks:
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


def _keeps_type(old: Symbol, new: Symbol, was: Aliases, now: Aliases) -> bool:
    use = old.outline.language.callers_use
    if use == "unions":
        return _keeps_members(union_in(old.definition), union_in(new.definition))
    if old.kind == new.kind == "variant" and parameters_of(new.definition):
        return bool(parameters_of(old.definition))
    if use not in TYPED or old.kind not in DATA or new.kind not in DATA:
        return True
    before, after = value_type(old, was), value_type(new, now)
    return before in (after, f"{after}?") or not (before and after) or "auto" in (before, after)


def _keeps_members(old: str, new: str) -> bool:
    """Only literals and primitives count. Any other new member may stand for those that went."""
    before, now = set(old.split("|")), set(new.split("|"))
    lost = {each for each in before - now if re.fullmatch(_PLAIN_TYPE, each)}
    if "string" in now:
        lost = {each for each in lost if each[0] != "'"}
    return not (
        lost and new and all(re.fullmatch(_PLAIN_TYPE, each) for each in now - before - {""})
    )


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
    is_aliased = now.startswith("result<") and _has_more_arguments(before, now)  # As `io::Result`.
    is_same = before in (now, f"{now}?", "void", "auto") or now == "auto"
    return is_same or is_aliased or _has_more_arguments(now, before)


def _has_more_arguments(longer: str, shorter: str) -> bool:
    """A type's last arguments may have defaults, and a raw type leaves all of them out."""
    return longer.startswith(f"{shorter[:-1]}," if shorter.endswith(">") else f"{shorter}<")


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
        and len(type_parameters(new)) > len(type_parameters(old))
        and bool(re.fullmatch(".+".join(map(re.escape, pieces)), before[:_LONG_TYPE]))
    )


def _fits(old: str, new: str) -> bool:
    if new.endswith("?"):  # It may be null.
        old, new = old.removesuffix("?"), new.removesuffix("?")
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

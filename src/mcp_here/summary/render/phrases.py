"""Each kind of fact as a piece of Markdown. Every borrowed word passes through `escape`."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from mcp_here.summary.budget import clip
from mcp_here.summary.messages.commits import still_true
from mcp_here.summary.messages.prose import prose_of, without_full_stop
from mcp_here.summary.model import Commit, Dependency, File, Flag, Package, Span, SymbolChange
from mcp_here.summary.render.escape import code, inline

Item = TypeVar("Item")
Key = TypeVar("Key")

LINE = 200  # The longest subject, path or signature shown.
FEW = 4  # How many names are listed within a line.

_LONG_SIGNATURE = 100
_MOST_SIGNATURES = 3  # Spelled out for one file. More are mostly one edit, made throughout.
_ADDRESS = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}@[A-Za-z0-9]+([.-][A-Za-z0-9]+){1,9}>"
_NOT_PROSE = r"(?m)^( |\t|[-*|] |```)"
_VALUES = ("constant", "variable")
_VERBS = {
    "added": "adds",
    "removed": "removes",
    "removed or moved": "removes or moves",
    "renamed": "renames",
    "moved": "moves here",
    "modified": "changes",
}


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def bullets(items: Sequence[Item], phrase: Callable[[Item], str], limit: int, noun: str) -> str:
    rest = [f"…and {count(len(items) - limit, f'more {noun}')}"] if len(items) > limit else []
    return "\n".join(f"- {line}" for line in (*map(phrase, items[:limit]), *rest))


def few(items: Sequence[Item], phrase: Callable[[Item], str], limit: int = FEW) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(phrase, items[:limit])) + rest


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(minutes: int) -> str:
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")


def said(text: str) -> str:
    return inline(clip(text, LINE))


def literal(text: str | None) -> str:
    return code(clip(text or "", LINE))


def compared(span: Span) -> str:
    reason = f" ({said(span.base_reason)})" if span.base_reason else ""
    return f"{literal(span.current)} against {literal(span.base)}{reason}"


def commit(change: Commit, *, prefixed: bool) -> str:
    words = f"{change.scope}: {change.headline}" if change.scope else change.headline
    words = (still_true(change) if prefixed else words).removeprefix("- ").removeprefix("* ")
    return f"{said(without_full_stop(words))} ({change.hash[:7]})"


def reason(change: Commit) -> str:
    """The opening paragraph of a commit's body, if that is prose which can stand alone."""
    opening, _, rest = prose_of(change).partition("\n\n")
    leads_on = opening.endswith((":", ",")) or (
        opening[-1:].isalpha() and re.match(_NOT_PROSE, rest)
    )
    if leads_on or re.search(_NOT_PROSE, opening):
        return ""
    opening = " ".join(opening.split())
    if len(opening) > 2 * LINE:
        opening = opening[: opening.rfind(". ", 0, 2 * LINE) + 1]
    return inline(opening)


def co_author(person: str) -> str:
    """As a trailer, which gives credit if the description becomes a squashed commit's message."""
    name, _, address = person.rpartition("<")
    credit = f"{said(name)} <{address}" if re.fullmatch(_ADDRESS, address) else said(person)
    return f"Co-authored-by: {credit}"


def declared_break(change: Commit) -> str:
    return f"{inline(clip(change.breaking or '', 4 * LINE))} ({change.hash[:7]})"


def detected_break(symbol: SymbolChange) -> str:
    if symbol.change == "signature":
        what = signatures(symbol)
    elif _has_another_name(symbol):
        what = f"Renamed {_symbol(symbol)}"
    elif symbol.change == "moved":
        name, origin = _symbol(symbol), literal(symbol.origin)
        if symbol.origin == symbol.path:
            return f"Moved {name} to another namespace in {origin}"
        return f"Moved {name} from {origin} to {literal(symbol.path)}"
    elif symbol.kind == "export":
        what = f"Removed the export {literal(symbol.name)}"
    else:
        owner = _unnamed_owner(symbol, symbol.old_signature or "")
        what = f"Removed {literal(symbol.old_signature)}{owner and f' from {literal(owner)}'}"
    return f"{what} in {literal(symbol.path)}"


def purpose(symbol: SymbolChange) -> str:
    sentence = symbol.purpose or ""
    subject, _, rest = sentence.partition(" ")
    if subject == _parts(symbol.name)[-1] and symbol.path.endswith(".go"):  # As Go's custom is.
        return f"{_symbol(symbol)} {said(rest)}"
    return f"{_symbol(symbol)}: {said(sentence)}"


def signatures(symbol: SymbolChange) -> str:
    old, new = symbol.old_signature or "", symbol.new_signature or ""
    if old == new:
        return f"{_owned(symbol, old)} is no longer public"
    if max(len(old), len(new)) > _LONG_SIGNATURE:
        old, new = _without_shared(old, new), _without_shared(new, old)
    return f"{_owned(symbol, old)} → {literal(new)}"


def flag(raised: Flag) -> str:
    return f"{raised.message}: {few(raised.evidence, literal)}"


def dependency(change: Dependency) -> str:
    if change.old is not None and change.new is not None:
        return literal(f"{change.name} {change.old or '*'} → {change.new or '*'}")
    version = change.old or change.new or ""
    verb = "added" if change.old is None else "removed"
    return f"{literal(f'{change.name} {version}'.strip())} ({verb})"


def package(changed: Package) -> str:
    return "the top level" if changed.name == "." else literal(changed.name)


def file_name(file: File) -> str:
    return (
        f"{literal(file.old_path)} → {literal(file.path)}" if file.old_path else literal(file.path)
    )


def file_with_size(file: File) -> str:
    status = {"added": "new", "deleted": "deleted"}.get(file.status)
    size = "binary" if file.binary else line_counts(file.insertions, file.deletions)
    if file.role == "submodule":
        size = " → ".join(commit[:7] for commit in (file.old_id, file.new_id) if commit)
    return f"{file_name(file)} ({', '.join(filter(None, (status, size))) or 'mode only'})"


def file_with_symbols(file: File, symbols: Sequence[SymbolChange]) -> str:
    changes = grouped(symbols, _told_as)
    if len(changes.get("signature", ())) > _MOST_SIGNATURES:
        changes["modified"] = changes.pop("signature") + changes.get("modified", [])
    names = {change: list(dict.fromkeys(map(_symbol, changes[change]))) for change in changes}
    clauses = [f"{verb} {few(names[key], str)}" for key, verb in _VERBS.items() if names.get(key)]
    line = file_with_size(file) + (f": {'; '.join(clauses)}" if clauses else "")
    return "\n  - ".join((line, *map(signatures, changes.get("signature", ()))))


def line_counts(insertions: int, deletions: int) -> str:
    counts = (("+", insertions), ("-", deletions))
    return " ".join(f"{sign}{number:,}" for sign, number in counts if number)


def _told_as(symbol: SymbolChange) -> str:
    if _is_inner_signature(symbol):
        return "modified"
    return "renamed" if _has_another_name(symbol) else symbol.change


def _has_another_name(symbol: SymbolChange) -> bool:
    """So has one that went to another class in its file, or whose class was renamed."""
    is_rehoused = _parts(symbol.origin or "")[-1] == _parts(symbol.name)[-1]
    return symbol.change == "renamed" or (symbol.change == "moved" and is_rehoused)


def _is_inner_signature(symbol: SymbolChange) -> bool:
    """Whether it is of a value, or of what is private. Spelled out, those would bury the rest."""
    is_private = re.search(r"^[^(]*(\bprivate |\b_[^\W_])", symbol.new_signature or "")
    return symbol.change == "signature" and bool(is_private or symbol.kind in _VALUES)


def _without_shared(signature: str, other: str) -> str:
    """Elides the parameters that both have, so that the difference shows."""
    name, opening, rest = signature.partition(_opening(signature))
    parts, tail = _parameters(rest)
    theirs, _ = _parameters(other.partition(_opening(other))[2])
    if sorted(parts) == sorted(theirs) and parts != theirs:  # Only the order differs.
        return signature
    kept = ("…" if part and part in theirs else part for part in parts)
    return name + opening + ", ".join(part for part, _ in groupby(kept)) + tail


def _parameters(text: str) -> tuple[list[str], str]:
    """`a: T[U, V], b) -> W` as its two parameters, and the rest from the closing bracket on."""
    parts, depth, start = list[str](), 0, 0
    for mark in re.finditer(r"[(\[{}\])]|(?<=\w)<|(?<![-= ])>|, ", text):
        if mark[0] == ")" and depth <= 0:
            return [*parts, text[start : mark.start()]], text[mark.start() :]
        if mark[0] != ", ":
            depth += 1 if mark[0] in "([{<" else -1
        elif depth <= 0:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return parts, ", " * bool(parts) + text[start:]


def _opening(signature: str) -> str:
    """What leads into the parameters, past a Go receiver, `pub(crate)` or a C pointer's name."""
    inner = re.match(r"(?:func |pub)\([^)]*(\) [^(]+\()|typedef [^(]*\([^()]*(\) ?\()", signature)
    return inner[1] or inner[2] if inner else "("


def _symbol(symbol: SymbolChange) -> str:
    if _has_another_name(symbol):
        return f"{_short(symbol.origin or '', symbol.path)} → {_short(symbol.name, symbol.path)}"
    if symbol.is_nameless:
        member = symbol.name.partition(".")[2]
        return literal(member) if member else "its default export"
    return _short(symbol.name, symbol.path)


def _short(name: str, path: str) -> str:
    """A member with its class alone, and without it where the file is named after the class."""
    parts = _parts(name)[-2:]
    return literal(
        parts[-1] if f"/{parts[0]}." in path and parts[0][:1].isupper() else ".".join(parts)
    )


def _parts(name: str) -> list[str]:
    """Ruby's `self.` only tells a class's own method from its instances'."""
    return name.replace(".self.", ".").split(".")


def _owned(symbol: SymbolChange, signature: str) -> str:
    owner = _unnamed_owner(symbol, signature)
    return f"{literal(owner)}: {literal(signature)}" if owner else literal(signature)


def _unnamed_owner(symbol: SymbolChange, signature: str) -> str:
    """A member's class, unless the signature names that itself."""
    owner = "".join(_parts(symbol.name)[symbol.is_nameless :][-2:-1])
    return "" if f"{owner}::" in signature or f"{owner}) " in signature[:60] else owner

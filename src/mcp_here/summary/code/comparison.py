"""Compares outlines: which definitions were added, removed, renamed, moved or changed."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from mcp_here.summary.code.breaks import Breaks
from mcp_here.summary.code.outline import DATA, Outline, Symbol
from mcp_here.summary.code.purpose import purpose_of
from mcp_here.summary.code.syntax import field
from mcp_here.summary.model import SymbolChange

_STRING_OR_WORD = rb'"[^"\n]*"|[^\s"]+'
_MAX_RIVALS = 50  # How many additions a removal is compared with, in search of its new self.


class Comparison:
    """Collects what differs in each file, then pairs it up across all of them."""

    def __init__(self, breaks: Breaks) -> None:
        self.gone: list[Symbol] = []
        self.come: list[Symbol] = []
        self._breaks = breaks
        self._carried: list[Symbol] = []  # Unchanged, in a file that has another address.
        self._other: dict[Outline, Outline] = {}  # The same file on the other side.

    def add(self, before: Outline, after: Outline) -> None:
        self._other |= {before: after, after: before}
        was, now = _distinct(before), _distinct(after)
        self.gone += [symbol for key, symbol in was.items() if key not in now]
        self.come += [symbol for key, symbol in now.items() if key not in was]
        if self._breaks.has_moved(before.path, after.path):
            self._carried += [symbol for key, symbol in was.items() if key in now]

    def changes(self) -> list[SymbolChange]:
        # From the surest pairing to the least: in place, then moved, then renamed.
        pairs = [
            *self._pair(lambda s: (self._file(s), s.name, _squeezed(s.signature))),
            *self._pair(lambda s: (self._file(s), s.name, s.is_overloadable and s.visible)),
            *self._pair(lambda s: (self._file(s), s.name)),
            *self._pair(lambda s: (s.name, _squeezed(s.signature))),
            *self._pair(lambda s: s.name if s.kind in DATA else s.short_name, _is_moved),
            *self._pair(lambda s: (self._file(s), s.kind, s.owner), _is_renamed),
        ]
        found = [(old, self._change(old, new)) for old, new in pairs]
        found += [(old, self._removal(old)) for old in self.gone]
        found += [(new, self._addition(new)) for new in self.come]
        twins = ((old, self._other[old.outline].named[old.name][-1]) for old in self._carried)
        found += [(old, c) for old, new in twins if (c := self._change(old, new)) and c.breaks]
        changes = list(_without_echoes({symbol: change for symbol, change in found if change}))
        for old, new in pairs:
            if old.kind in ("class", "interface"):
                changes += self._breaks.lost_members(old, new)
                changes += self._breaks.lost_calls(old, new)
        return changes

    def _file(self, symbol: Symbol) -> frozenset[Outline]:
        return frozenset((symbol.outline, self._other[symbol.outline]))

    def _pair(
        self,
        key: Callable[[Symbol], Hashable],
        alike: Callable[[Symbol, Symbol], bool] = lambda old, new: True,
    ) -> list[tuple[Symbol, Symbol]]:
        """Takes each pair with equal keys out of `gone` and `come`."""
        if not (self.gone and self.come):
            return []
        rivals: dict[Hashable, list[Symbol]] = {}
        for new in self.come:
            rivals.setdefault((new.outline.language.family, key(new)), []).append(new)
        pairs = {}
        for old in self.gone:
            candidates = rivals.get((old.outline.language.family, key(old)), [])
            if fitting := [new for new in candidates[:_MAX_RIVALS] if alike(old, new)]:
                best = max(fitting, key=partial(_likeness, old)) if fitting[1:] else fitting[0]
                pairs[old] = best
                candidates.remove(best)
        taken = set(pairs.values())
        self.gone = [old for old in self.gone if old not in pairs]
        self.come = [new for new in self.come if new not in taken]
        return list(pairs.items())

    def _change(self, old: Symbol, new: Symbol) -> SymbolChange | None:
        after = self._other[old.outline]
        public = bool(self._breaks.before.routes(old) or self._breaks.after.routes(new))
        change = SymbolChange(
            new.outline.path,
            new.kind,
            new.name,
            "modified",
            old.signature,
            new.signature,
            None,
            public,
        )
        same_file, same_name = new.outline is after, old.name == new.name
        if _is_garbled(old) or _is_garbled(new):
            return change if same_file and same_name else None
        if old.short_name != new.short_name:
            change = change._replace(change="renamed", origin=old.name)
        elif same_file and not same_name and (old.outline.has_errors or after.has_errors):
            return None  # A parse error can spill a method out of its class.
        elif not (same_file and same_name):
            change = change._replace(
                change="moved", origin=old.name if same_file else old.outline.path
            )
        elif _squeezed(old.signature) != _squeezed(new.signature):
            change = change._replace(change="signature")
        elif self._breaks.has_moved(old.outline.path, after.path):
            moved = change._replace(change="moved", origin=old.outline.path)
            if (moved := self._breaks.judge(old, moved, after.path)).breaks:
                return moved
        is_marked_anew = public and (old.visible, old.binding) != (new.visible, new.binding)
        if change.change != "modified" or is_marked_anew:
            change = self._breaks.judge(old, change, after.path)
        is_same = change.change == "modified" and _unformatted(old) == _unformatted(new)
        return None if is_same else change

    def _removal(self, old: Symbol) -> SymbolChange | None:
        after, public = self._other[old.outline], bool(self._breaks.before.routes(old))
        change = SymbolChange(
            after.path, old.kind, old.name, "removed", old.signature, public=public
        )
        if old.name not in after.named and after.may_define(old.name):
            if after.has_errors:
                return None
            change = change._replace(change="removed or moved")
        is_maybe_unread = after.has_errors and old.is_overloadable and old.name in after.named
        if is_maybe_unread or (old.outline.has_errors and _is_garbled(old)):
            return None
        return self._breaks.judge(old, change, after.path)

    def _addition(self, new: Symbol) -> SymbolChange | None:
        before = self._other[new.outline]
        if (before.has_errors and before.may_define(new.name)) or _is_garbled(new):
            return None
        public = bool(self._breaks.after.routes(new))
        added = SymbolChange(new.outline.path, new.kind, new.name, "added", None, new.signature)
        if new.name in before.named and new.is_callable:  # One more overload.
            return added._replace(public=public, change="modified")
        is_notable = public and new.kind not in DATA
        return added._replace(public=public, purpose=purpose_of(new) if is_notable else None)


def _distinct(outline: Outline) -> dict[Hashable, Symbol]:
    """Without overloads, a property's getter or else the last definition stands for its name."""
    distinct: dict[Hashable, Symbol] = {}
    for name, group in outline.named.items():
        if group[0].is_overloadable:
            distinct |= {(name, each.text, each.access): each for each in group}
        else:
            main = group[0] if group[1:] and "@property" in group[0].decorators else group[-1]
            main.text = b"".join(each.text for each in group)
            distinct[name, main.text, main.access] = main
    return distinct


def _without_echoes(found: dict[Symbol, SymbolChange]) -> Iterator[SymbolChange]:
    """A new class says it for its members, and a changed member says it for its class."""
    found = {
        symbol: change for symbol, change in found.items() if _is_worth_telling(symbol, change)
    }
    busy = {(symbol.outline.path, symbol.owner) for symbol in found}
    for symbol, change in sorted(found.items(), key=lambda item: not item[1].public):
        outer = found.get(symbol.parent) if symbol.parent else None
        if change.change == "modified" and (symbol.outline.path, symbol.name) in busy:
            continue
        is_told = outer and outer.change not in ("modified", "signature")
        if not is_told or change.breaks or change.change == "signature":
            yield change


def _is_worth_telling(symbol: Symbol, change: SymbolChange) -> bool:
    """Of the values, only constants and those that users can reach are."""
    is_set_up = symbol.kind == "field" and change.change == "modified"
    is_reached = change.public or change.breaks
    return symbol.kind not in ("variable", "field") or (is_reached and not is_set_up)


def _is_moved(old: Symbol, new: Symbol) -> bool:
    return _likeness(old, new) >= 0.5


def _is_renamed(old: Symbol, new: Symbol) -> bool:
    if len(old.words) < 3 or old.name in new.outline.named or old.kind in ("field", "property"):
        return False
    is_long = len(old.words) >= 12
    return _likeness(old, new) >= 0.8 if is_long else old.nameless_text == new.nameless_text


def _likeness(old: Symbol, new: Symbol) -> float:
    shared = len(old.words & new.words)
    return shared / (len(old.words) + len(new.words) - shared or 1)


def _is_garbled(symbol: Symbol) -> bool:
    """Whether a parse error falls in the signature, so that it cannot be trusted."""
    parts = (field(symbol.definition, "body"), field(symbol.definition, "declarator"))
    return symbol.definition.has_error and any(
        child.has_error for child in symbol.definition.children if child not in parts
    )


def _unformatted(symbol: Symbol) -> bytes:
    """Its text, without what a formatter changes: spaces, the kind of quotes and last commas."""
    text = b"".join(re.findall(_STRING_OR_WORD, symbol.text.replace(b"'", b'"')))
    return text.replace(b",)", b")").replace(b",]", b"]").replace(b",}", b"}")


def _squeezed(signature: str) -> str:
    return signature.replace(" ", "").replace("'", '"')

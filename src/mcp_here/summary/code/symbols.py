"""Compares outlines: which definitions were added, removed, renamed, moved or changed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from mcp_here.summary.code.calls import still_accepts
from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.outline import Outline, Symbol
from mcp_here.summary.code.signatures import field
from mcp_here.summary.model import File, SymbolChange

_MAX_RIVALS = 50  # How many additions a removal is compared with, in search of its new self.


class Comparison:
    """Collects what differs in each file, then pairs it up across all of them."""

    def __init__(self) -> None:
        self.gone: list[Symbol] = []
        self.come: list[Symbol] = []
        self._before: dict[str, Outline] = {}
        self._after: dict[str, Outline] = {}

    def add(self, file: File, language: Language, old: bytes, new: bytes) -> None:
        before = self._before[file.path] = Outline(file.path, language, old)
        after = self._after[file.path] = Outline(file.path, language, new)
        was, now = _distinct(before), _distinct(after)
        self.gone += [symbol for key, symbol in was.items() if key not in now]
        self.come += [symbol for key, symbol in now.items() if key not in was]

    def changes(self, may_be_elsewhere: Callable[[str], bool]) -> list[SymbolChange]:
        """`may_be_elsewhere` says whether a name could be in a changed file that was not added."""
        # From the surest pairing to the least: in place, then moved, then renamed.
        pairs = [
            *self._pair(lambda s: (s.outline.path, s.name, _squeezed(s.signature))),
            *self._pair(lambda s: (s.outline.path, s.name)),
            *self._pair(lambda s: (s.name, _squeezed(s.signature))),
            *self._pair(lambda s: s.short_name, lambda old, new: _likeness(old, new) >= 0.5),
            *self._pair(lambda s: (s.outline.path, s.kind, s.owner), _is_renamed),
        ]
        found = [(new, _change(old, new)) for old, new in pairs]
        found += [(old, self._removal(old, may_be_elsewhere)) for old in self.gone]
        found += [(new, self._addition(new)) for new in self.come]
        return list(_without_echoes({symbol: change for symbol, change in found if change}))

    def unparsable(self) -> list[str]:
        """The files whose parse errors may hide what changed."""
        sides = (*self._before.values(), *self._after.values())
        return [outline.path for outline in sides if outline.has_errors]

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

    def _removal(self, old: Symbol, may_be_elsewhere: Callable[[str], bool]) -> SymbolChange | None:
        after, name = self._after[old.outline.path], old.short_name
        change = SymbolChange(after.path, old.kind, old.name, "removed", old.signature)
        if after.may_define(name):
            return None if after.has_errors else change._replace(change="removed or moved")
        if old.outline.has_errors and _is_garbled(old):
            return None
        unparsed = (each for each in self._after.values() if each.has_errors)
        if (
            _may_be_inherited(old, after)
            or any(each.may_define(name) for each in unparsed)
            or may_be_elsewhere(name)
        ):
            return change._replace(change="removed or moved", public=old.public)
        is_served = old.has_stand_in or _is_still_default(old, after) or _is_served(old, after)
        return change._replace(public=old.public, breaks=old.public and not is_served)

    def _addition(self, new: Symbol) -> SymbolChange | None:
        before = self._before[new.outline.path]
        if (before.has_errors and before.may_define(new.short_name)) or _is_garbled(new):
            return None
        return SymbolChange(
            before.path, new.kind, new.name, "added", None, new.signature, public=new.public
        )


def _distinct(outline: Outline) -> dict[Hashable, Symbol]:
    """Where names cannot be overloaded, the last definition stands for all of that name."""
    if outline.language.overloads:
        return {(symbol.name, symbol.text, symbol.hidden): symbol for symbol in outline.symbols}
    for group in outline.named.values():
        group[-1].text = b"".join(symbol.text for symbol in group)
    return {(last.name, last.text, last.hidden): last for *_, last in outline.named.values()}


def _change(old: Symbol, new: Symbol) -> SymbolChange | None:
    path, public = new.outline.path, old.public or new.public
    change = SymbolChange(
        path, new.kind, new.name, "modified", old.signature, new.signature, public=public
    )
    same_file, same_name = old.outline.path == path, old.name == new.name
    in_place = same_file and same_name
    if _is_garbled(old) or _is_garbled(new):
        return change if in_place else None
    if old.short_name != new.short_name:
        aliased = new.outline.may_define(old.short_name) or _is_still_default(old, new.outline)
        return change._replace(change="renamed", origin=old.name, breaks=old.public and not aliased)
    if same_file and not same_name and (old.outline.has_errors or new.outline.has_errors):
        return None  # A parse error can spill a method out of its class.
    if in_place and old.public and not new.public and not _is_served(old, new.outline):
        return change._replace(change="signature", breaks=True)
    if same_name and _squeezed(old.signature) != _squeezed(new.signature):
        rejects = _rejects_old_calls(old, new)
        if same_file or rejects:
            return change._replace(change="signature", breaks=old.public and rejects)
    if not in_place:
        return change._replace(change="moved", origin=old.name if same_file else old.outline.path)
    return change if old.text.split() != new.text.split() else None


def _rejects_old_calls(old: Symbol, new: Symbol) -> bool:
    comparable = old.is_callable and new.is_callable
    return comparable and not still_accepts(old, new) and not _is_served(old, new.outline)


def _is_served(old: Symbol, after: Outline) -> bool:
    """Whether a public function of the same name, an overload perhaps, takes the old calls."""
    rivals = after.named.get(old.name, [])[:_MAX_RIVALS] if old.is_callable else []
    return any(new.is_callable and new.public and still_accepts(old, new) for new in rivals)


def _is_still_default(old: Symbol, after: Outline) -> bool:
    return old.outline.default_export == old.name and after.default_export is not None


def _may_be_inherited(old: Symbol, after: Outline) -> bool:
    """Whether the file gained a mixin or a wildcard export, or the class a base."""
    heirs = after.named.get(old.owner, [])
    rebased = old.parent and any(len(heir.signature) > len(old.parent.signature) for heir in heirs)
    return bool(rebased or after.mixins - old.outline.mixins)


def _without_echoes(found: dict[Symbol, SymbolChange]) -> Iterator[SymbolChange]:
    """A new class says it for its methods, and a changed method says it for its class."""
    busy = Counter((symbol.outline.path, symbol.owner) for symbol in found)
    for symbol, change in sorted(found.items(), key=lambda item: not item[1].public):
        outer = found.get(symbol.parent) if symbol.parent else None
        if change.change == "modified" and busy[change.path, symbol.name]:
            continue
        if outer and outer.change not in ("modified", "signature") and change.change != "signature":
            continue
        yield change


def _is_renamed(old: Symbol, new: Symbol) -> bool:
    if len(old.words) < 3 or old.name in new.outline.named:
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


def _squeezed(signature: str) -> str:
    return signature.replace(" ", "").replace("'", '"')

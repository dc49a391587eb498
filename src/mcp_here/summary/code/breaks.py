"""Whether a change takes from the package's users something that they could use."""

from collections.abc import Iterator
from functools import cache

from mcp_here.summary.code.aliases import aliases_in
from mcp_here.summary.code.api import Apis
from mcp_here.summary.code.api.base import ApiRoute, Definitions
from mcp_here.summary.code.compatibility import still_serve
from mcp_here.summary.code.outline import DATA, Symbol
from mcp_here.summary.code.sources import Sources
from mcp_here.summary.model import SymbolChange

_MAX_OVERLOADS = 50


class Breaks:
    def __init__(self, before: Sources, after: Sources) -> None:
        self.before, self.after = Apis(before), Apis(after)
        self._told: set[ApiRoute] = set()  # So that each break is told once.
        self._aliases = cache(
            lambda: [aliases_in(side.outlines.values()) for side in (before, after)]
        )

    def has_moved(self, old_path: str, path: str) -> bool:
        """Whether a file's definitions are now in another module or namespace."""
        return self.before[old_path].address(old_path) != self.after[path].address(path)

    def judge(self, old: Symbol, change: SymbolChange, near: str) -> SymbolChange:
        """The change, with whether it breaks. `near` is the old file's path afterwards."""
        routes = [] if old.is_declared_elsewhere else self.before.routes(old)
        for intact, route in enumerate(routes):
            found = self._successors(old, route, near)
            if found is not None and not self._serve(old, found):
                if self._was_overridden(old, route):
                    continue
                if change.change in ("signature", "modified") and not found:
                    if self.has_moved(old.outline.path, near):
                        change = change._replace(change="moved", origin=old.outline.path)
                    elif not self.after[near].follow(route, near):
                        continue  # The edit is not to blame. `lost_exports` tells what is.
                self._told.update(routes)
                change = self._ranked(_as_break(old, found, change, near), routes[intact:], old)
                return change._replace(public=change.public and not self._is_kept(old, near))
            lives_on = found is None or found[0].name != old.name or found[0].outline.path != near
            if lives_on and change.change == "removed" and not old.has_stand_in:
                change = change._replace(change="removed or moved")
        return change

    def lost_members(self, old: Symbol, new: Symbol) -> Iterator[SymbolChange]:
        """What a class inherited, and now lacks or has in a form that does not serve."""
        path, routes = new.outline.path, self.before.routes(old)
        if not routes or old.is_overloadable:  # There extensions and other overloads may serve.
            return
        kept = self.after[path].members(new)
        for member in self.before[old.outline.path].members(old).values():
            now = kept.get(member.short_name)
            if member.parent is old or (now and now.name == member.name):
                continue  # It answers for itself.
            route, name = routes[0].to(member.short_name), f"{old.name}.{member.short_name}"
            is_offered = member.visible and member.is_supported
            if is_offered and self._told.isdisjoint([route, *self.before.routes(member)]):
                found = self._successors(member, route, path, heir=old)
                if found is not None and not self._serve(member, found):
                    self._told.add(route)
                    change = SymbolChange(path, member.kind, name, "removed", member.signature)
                    yield self._ranked(_as_break(member, found, change, path), routes, old, member)

    def lost_calls(self, old: Symbol, new: Symbol) -> Iterator[SymbolChange]:
        """A class's call can change with its fields, or as it gains or loses a constructor."""
        path, routes = new.outline.path, self.before.routes(old)
        was = self.before[old.outline.path].constructor(old) if routes else None
        now = was and self.after[path].constructor(new)
        if was and now and not self._serve(was, [now]):
            told = [routes[0].to(was.short_name), *self.before.routes(was)]
            if self._told.isdisjoint(told):
                name = f"{old.name}.{was.short_name}"
                change = SymbolChange(path, was.kind, name, "removed")
                yield self._ranked(_as_break(was, [now], change, path), routes, old)

    def lost_exports(self, old_path: str, path: str) -> Iterator[SymbolChange]:
        """What a file passed on from elsewhere, and no longer does. Ask this last."""
        before, after = self.before[old_path], self.after[path]
        if not (lost := list(before.lost_exports(old_path, after))):
            return
        emptied = {route._replace(name=route.name.rpartition(".")[0]) for route in self._told}
        for name, routes in lost:
            if not (self._told.isdisjoint(routes) and emptied.isdisjoint(routes)):
                continue
            for intact, route in enumerate(routes):
                found = after.follow(route, path)
                olds = before.follow(route, old_path)
                if olds == []:
                    continue  # It only looked like an export, as in a string.
                olds = olds or []
                if found is None or (found and (not olds or self._serve(olds[-1], found))):
                    continue
                if all(old.is_supported for old in olds):
                    self._told.update(routes)
                    change = SymbolChange(path, "export", name, "removed", name, breaks=True)
                    change = _as_break(olds[-1], found, change, path) if found else change
                    yield change._replace(public=before.advertises(routes[intact:], old_path, None))
                break

    def _serve(self, old: Symbol, found: list[Symbol]) -> bool:
        """Aliases come second: they are costly to find, and one that changed is its own break."""
        if not found or still_serve(old, found, {}, {}):
            return bool(found)
        was, now = self._aliases()  # A renamed type may have left an alias.
        return bool(was or now) and still_serve(old, found, now | was, now)

    def _is_kept(self, old: Symbol, near: str) -> bool:
        """Whether it still serves those who import it from where its package passes it on."""
        routes = self.before[old.outline.path].passed_on(old)
        found = (self.after[near].follow(route, near) for route in routes)
        return bool(routes) and all(each and self._serve(old, each) for each in found)

    def _was_overridden(self, old: Symbol, route: ApiRoute) -> bool:
        """Whether a route through an heir led to the heir's own member all along."""
        path = old.outline.path
        met = self.before[path].follow(route, path) if old.parent else None
        return bool(met) and all(each.name != old.name for each in met or ())

    def _ranked(
        self,
        change: SymbolChange,
        routes: list[ApiRoute],
        old: Symbol,
        member: Symbol | None = None,
    ) -> SymbolChange:
        path, symbol = old.outline.path, member or old
        is_public = not symbol.is_disowned and self.before[path].advertises(routes, path, symbol)
        return change._replace(public=is_public)

    def _successors(
        self, old: Symbol, route: ApiRoute, near: str, heir: Symbol | None = None
    ) -> Definitions:
        """What users get by an old route. None if we cannot tell, or its class is to answer."""
        after = self.after[near]
        if found := after.follow(route, near):
            return _usable(old, found)
        if found is None or not old.owner:
            return found
        owners = after.follow(route._replace(name=route.name.rpartition(".")[0]), near)
        if owners == [] and (old.parent or old.owner in old.outline.named):
            return None
        if owners and owners[0].is_callable and old.short_name == "__init__":
            return owners  # A function is called in the class's place.
        before = self.before[old.outline.path]
        had = before.foreign_bases([heir] if heir else before.find(old.owner, old.outline) or ())
        if after.foreign_bases(owners or ()) - had:
            return None  # It may come from a base class in another package.
        outline = after.sources.outlines.get(near)
        return None if old.has_stand_in or (outline and outline.mixins - old.outline.mixins) else []


def _usable(old: Symbol, found: list[Symbol]) -> list[Symbol]:
    """Without those that were made private. Typings are compared with typings."""
    is_special = old.short_name.endswith("__")  # Python calls it however it is defined.
    found = [
        new
        for new in found
        if not new.is_overload_body
        and (new.visible or not old.visible or new.short_name != old.short_name or is_special)
    ]
    if old.is_callable and any(new.is_callable for new in found):
        found = [new for new in found if new.kind not in DATA]  # Those are names for it.
    alike = [new for new in found if new.outline.language is old.outline.language]
    return (alike or found)[-_MAX_OVERLOADS:]


def _as_break(old: Symbol, found: list[Symbol], change: SymbolChange, near: str) -> SymbolChange:
    """The change as users meet it: under the name that they know, whatever became of the code."""
    change = change._replace(breaks=True)
    if change.change == "moved" and change.name != old.name:
        change = change._replace(path=near, name=old.name, change="removed", origin=None)
    if found and old.binding != found[0].binding:
        was, now = (" ".join([*each.binding, each.signature]) for each in (old, found[0]))
        return change._replace(change="signature", old_signature=was, new_signature=now)
    # An overload that is left beside it is no new form of the old one.
    is_successor = found and (not old.is_overloadable or found[-1].outline.path != near)
    if is_successor and change.change != "signature":
        name = old.name if change.change == "renamed" else change.name
        return change._replace(
            name=name,
            change="signature",
            old_signature=old.signature,
            new_signature=found[-1].signature,
            origin=None,
        )
    if change.change in ("removed", "removed or moved"):
        return change._replace(change="removed", new_signature=None)
    return change._replace(change="signature") if change.change == "modified" else change

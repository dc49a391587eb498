"""Routes in a language whose files are modules that import and export names.

Imports are read with patterns, since parsing every file on the way would take ten times as long.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from mcp_here.summary.code.api.base import Api, ApiRoute, Definitions, dotted, merged
from mcp_here.summary.code.outline import DATA, Outline, Symbol
from mcp_here.summary.code.sources import Sources

_MAX_HEIRS = 20  # That are searched for their own heirs.
_MAX_PARTS = 12  # Of a dotted name. Circular links would add to it for ever.


class Location(NamedTuple):
    """A dotted name in a file. With no name, the module itself."""

    path: str
    name: str = ""

    def to(self, name: str) -> "Location":
        return Location(self.path, dotted(self.name, name))


class Module:
    """What a file imports and exports. None stands for a place outside the package."""

    def __init__(self, *, closed: bool = False) -> None:
        self.links: dict[str, Location | None] = {}  # The names that stand for something elsewhere.
        self.stars: list[Location | None] = []  # Modules whose names it takes, all at once.
        self.offered: set[str] = set()  # The names that it lists for its users.
        self.offered_stars: list[Location] = []
        self.withheld: set[str] = set()  # Links that others cannot use.
        self.closed = closed  # Whether it offers only what it lists.


class ModuleApi(Api):
    # Whether a user is stopped from importing a name that an entry does not offer.
    enforced = True

    def __init__(self, sources: Sources, family: str) -> None:
        super().__init__(sources, family)
        self.heirs = cache(self._find_heirs)
        self._modules: dict[str, Module] = {}
        self._surfaces: dict[tuple[str, str], dict[Location, list[ApiRoute]]] = {}
        self._entries: dict[str, list[tuple[str, str]]] = {}

    @abstractmethod
    def entries(self, path: str) -> Iterable[tuple[str, str]]:
        """The name and file of each entry through which users might reach a file."""

    @abstractmethod
    def entry_files(self, entry: str, near: str) -> list[str]: ...

    @abstractmethod
    def read(self, path: str, text: str) -> Module: ...

    def module(self, path: str) -> Module:
        if path not in self._modules:
            text = self.sources.text(path)
            self._modules[path] = module = self.read(path, text or "")
            if text is None and self.sources.exists(path):
                module.stars.append(None)
        return self._modules[path]

    def offers(self, path: str) -> bool:
        return bool(self._entries_for(path))

    def own_routes(self, symbol: Symbol, *, is_member: bool) -> Iterable[ApiRoute]:
        path = symbol.outline.path
        yield from self._routes_to(Location(path, symbol.name))
        if symbol.owner and not is_member:  # Such as JavaScript's `app.use = function`.
            holder = Location(path, symbol.owner)
        elif is_member or self.module(path).closed:
            return
        else:
            holder = Location(path)
        routes = self._routes_to(holder)
        yield from (route.to(symbol.short_name) for route in routes if symbol.visible)

    def users(self, owner: Symbol) -> Iterator[Outline]:
        return self._users_within(owner, self._entries_for(owner.outline.path))

    def _find_heirs(self, owner: Symbol, entry: str, file: str) -> list[Symbol]:
        """Of any generation, in a class's own file and in those that an entry leads to."""
        family = [owner]
        for base in islice(family, _MAX_HEIRS):
            for outline in self._users_within(base, [(entry, file)]):
                named = outline.heirs.get(base.short_name, ())
                family += [one for one in named if one not in family and base in self.bases(one)]
        return family[1:]

    def _users_within(self, owner: Symbol, entries: list[tuple[str, str]]) -> Iterator[Outline]:
        yield owner.outline
        surfaces = (self.surface(*entry) for entry in entries)
        inherits = rf"(class|extends) .*\b{re.escape(owner.short_name)}\b"
        for path in dict.fromkeys(place.path for surface in surfaces for place in surface):
            text = self.sources.text(path) or ""
            is_heir = owner.short_name in text and re.search(inherits, text)
            if is_heir and (outline := self.sources.outline(path)):
                yield outline

    def follow(self, route: ApiRoute, near: str) -> Definitions:
        files = self.entry_files(route.entry, near)
        return merged(
            self._definitions(Location(file, route.name), self.enforced) for file in files
        )

    def find(self, name: str, outline: Outline) -> Definitions:
        return outline.named.get(name) or self._definitions(Location(outline.path, name), False)

    def lost_exports(self, path: str, after: Api) -> Iterator[tuple[str, list[ApiRoute]]]:
        assert isinstance(after, ModuleApi)
        if not (self.sources.exists(path) and self._entries_for(path)):
            return
        old, new = self.module(path), after.module(path)
        kept = {name for name in new.offered if old.links.get(name) == new.links.get(name)}
        names = old.offered - kept
        for star in {*old.offered_stars} - {*new.offered_stars}:
            names |= self._names_in(star)
        for name in sorted(names):
            # To one who requires a module, its default export is the module itself.
            outer = self._routes_to(Location(path))
            opened = [route.to(name) for route in outer if name != "default" or not route.name]
            yield name, list(dict.fromkeys([*self._routes_to(Location(path, name)), *opened]))

    def _names_in(self, star: Location) -> set[str]:
        stars, names = [star], set[str]()
        for path, scope in (home for each in stars for home in self._homes(each, False) if home):
            module = self.module(path)
            if not module.closed and (outline := self.sources.outline(path)):
                symbols = (each for each in outline.symbols if each.owner == scope)
                names |= {each.short_name for each in symbols if each.visible and each.is_supported}
            if not scope:
                names |= module.offered - {"default"}
                stars += [inner for inner in module.offered_stars if inner not in stars]
        return names

    def _entries_for(self, path: str) -> list[tuple[str, str]]:
        if path not in self._entries:
            self._entries[path] = list(self.entries(path))
        return self._entries[path]

    def _routes_to(self, place: Location) -> list[ApiRoute]:
        surfaces = (self.surface(*entry) for entry in self._entries_for(place.path))
        return [route for surface in surfaces for route in surface.get(place, ())]

    def surface(self, entry: str, file: str) -> dict[Location, list[ApiRoute]]:
        """Every place that an entry leads to by name. A module is opened by its shortest route."""
        if (entry, file) not in self._surfaces:
            surface = self._surfaces[entry, file] = {}
            pending = [(ApiRoute(entry), Location(file))]
            for route, place in pending:
                for home in filter(None, self._homes(place, False)):
                    surface.setdefault(home, []).append(route)
                    if not home.name and len(surface[home]) == 1:
                        module = self.module(home.path)
                        names = sorted(module.offered - ({"default"} if home != place else set()))
                        pending += [(route, star) for star in module.offered_stars]
                        pending += [(route.to(name), home.to(name)) for name in names]
        return self._surfaces[entry, file]

    def _homes(self, start: Location, outside: bool) -> Iterator[Location | None]:
        """Every place that a name passes through on the way to its definition.

        Each has a count of the last parts of its name that a user spells, and so must be offered.
        """
        pending: list[tuple[Location | None, int]] = [(start, outside * _parts(start.name))]
        seen = set()
        for place, spelled in pending:
            if place is None or _parts(place.name) > _MAX_PARTS:
                yield None
            elif not place.name:
                yield place
            elif place not in seen:
                seen.add(place)
                module, parts = self.module(place.path), _parts(place.name)
                head = _longest_prefix(place.name, module.links)
                is_shut = head not in module.offered and (module.closed or head in module.withheld)
                if not (is_shut and spelled >= parts):
                    yield place
                    if head in module.links:
                        link, rest = module.links[head], place.name[len(head) + 1 :]
                        still = 0 if link and link.name else min(spelled, _parts(rest))
                        pending.append((link and link.to(rest), still))
                        continue
                if spelled in (0, parts):
                    pending += [(star and star.to(place.name), parts) for star in module.stars]

    def _definitions(self, place: Location, outside: bool) -> Definitions:
        homes = self._homes(place, outside)
        return merged(None if home is None else self._defined_at(home) for home in homes)

    def _defined_at(self, place: Location) -> Definitions:
        text, links = self.sources.text(place.path), self.module(place.path).links
        head = _longest_prefix(place.name, links)
        if text is not None and head.partition(".")[0] not in f"{text} default":
            return []
        outline = self.sources.outline(place.path) if head else None
        if outline is None:
            return None
        if head in links and all(each.kind in DATA for each in outline.named.get(head, ())):
            return outline.named.get(place.name, [])  # The link leads to the rest.
        return self.look_up(place.name, outline)


def _parts(name: str) -> int:
    return len(name.split(".")) if name else 0


def _longest_prefix(name: str, links: dict[str, Location | None]) -> str:
    """The link that a dotted name starts with, or else its first part."""
    while "." in name and name not in links:
        name = name.rpartition(".")[0]
    return name

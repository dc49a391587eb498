"""What all languages share: a member is reached through its class, or through an heir of that."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from mcp_here.summary.code.outline import Outline, Symbol
from mcp_here.summary.code.sources import Sources

_MAX_BASES = 100  # Of one class.
_INHERIT_OVERLOADS = ("java", "c#", "swift")
_CONDITIONAL = rb"\A[^{]*= *\w+ extends [^?{]*\?"  # A TypeScript type that picks another.
EMPTY_BASES = {"object", "ABC", "ABCMeta", "Generic"}
_INTERNAL = {"internal", "internals", "private", "detail", "details", "impl", "unsafe"}
_BESIDE_THE_PACKAGE = {
    *("cmd", "bin", "script", "scripts", "tools", "hack", "buildsrc", "build-logic", "fuzz"),
    *("example", "examples", "sample", "samples", "demo", "demos"),
    *("bench", "benches", "benchmark", "benchmarks"),
}
_BESIDE_ANYWHERE = (
    r"(^|/)\.\w[^/]*/|(\wExample|\.Example|\.Sample|\.Benchmark)s/|/generators/.*/templates/"
)
# How the names of each family's manifests end.
MANIFESTS = {
    "python": ("/pyproject.toml", "/setup.py", "/setup.cfg"),
    "javascript": ("/package.json",),
    "rust": ("/Cargo.toml",),
    "go": ("/go.mod",),
    "java": ("/pom.xml", "/build.gradle", "/build.gradle.kts"),
    "c#": (".csproj",),
    "php": ("/composer.json",),
    "ruby": (".gemspec", "/Gemfile"),
    "swift": ("/Package.swift", ".podspec"),
    "c": ("/CMakeLists.txt", "/meson.build", "/Makefile", "/Makefile.am", "/Makefile.in"),
}
_OF_PROGRAMS = ("/manage.py", "/requirements.txt", "/Pipfile", "/Dockerfile", ".xcodeproj")
_OF_ANY = (*_OF_PROGRAMS, *(each for name in MANIFESTS if name != "c" for each in MANIFESTS[name]))


class ApiRoute(NamedTuple):
    entry: str
    name: str = ""

    def to(self, name: str) -> "ApiRoute":
        return ApiRoute(self.entry, dotted(self.name, name))


# The definitions that a name leads to, or None if it may lead to one that we cannot see.
Definitions = list[Symbol] | None


class Api(ABC):
    def __init__(self, sources: Sources, family: str) -> None:
        self.sources = sources
        self.family = family
        self._routes: dict[Symbol, list[ApiRoute]] = {}
        self._bases: dict[Symbol, list[Symbol]] = {}
        self._through_heirs: dict[Symbol, list[ApiRoute]] = {}

    @abstractmethod
    def follow(self, route: ApiRoute, near: str) -> Definitions:
        """Where a route leads, in the package that has, or had, the file `near`."""

    @abstractmethod
    def find(self, name: str, outline: Outline) -> Definitions:
        """What a name means inside a file."""

    @abstractmethod
    def own_routes(self, symbol: Symbol, *, is_member: bool) -> Iterable[ApiRoute]:
        """Those that do not pass through its class."""

    @abstractmethod
    def offers(self, path: str) -> bool:
        """Whether anything in a file may be public."""

    def manifests(self, path: str) -> list[str]:
        """Those of its own language around a file, the nearest first."""
        return list(self.sources.above(path, *MANIFESTS[self.family]))

    def is_in_a_project(self, path: str, besides: Container[str] = ()) -> bool:
        """Without a manifest of its own, such a file only serves that project."""
        return any(each not in besides for each in self.sources.above(path, *_OF_ANY))

    def address(self, path: str) -> str:
        """The part of a file's routes that its place decides."""
        return path

    def advertises(self, routes: Iterable[ApiRoute], near: str, symbol: Symbol | None) -> bool:
        """Whether users are meant to take one of the routes. Most languages close the others."""
        return True

    def passed_on(self, symbol: Symbol) -> list[ApiRoute]:
        """The routes that packages offer to a definition whose own module can be imported too."""
        return []

    def constructor(self, owner: Symbol) -> Symbol | None:
        """What a call of the class must fit, if the language can make that without being told."""
        return None

    def users(self, owner: Symbol) -> Iterable[Outline]:
        """The files in which to look for a private class's public heirs."""
        return [owner.outline]

    def lost_exports(self, path: str, after: "Api") -> Iterator[tuple[str, list[ApiRoute]]]:
        """The names that a file passed on and may no longer, each with its routes."""
        yield from ()

    def routes(self, symbol: Symbol) -> list[ApiRoute]:
        if symbol not in self._routes:
            self._routes[symbol] = []  # Heirs can form a circle.
            owners = self._owners(symbol)
            routes = list(self.own_routes(symbol, is_member=bool(owners)))
            through = [route for owner in owners for route in self._class_routes(owner)]
            if through and symbol.visible:
                routes += [route.to(symbol.short_name) for route in through]
            if routes and symbol.is_supported:
                self._routes[symbol] = list(dict.fromkeys(routes))
        return self._routes[symbol]

    def look_up(self, name: str, outline: Outline) -> Definitions:
        """A dotted name among a file's definitions, or among what those inherit."""
        if found := outline.named.get(name):
            return [*self._inherited_namesakes(found), *found]
        owner, _, member = name.rpartition(".")
        if outline.may_define(name):
            return None
        owners = self.look_up(owner, outline) if owner else None
        return merged(self._member(each, member) for each in owners or ())

    def lineage(self, heir: Symbol) -> list[Symbol]:
        """A class and its bases in the package, the nearest first."""
        lineage = [heir]
        for each in islice(lineage, _MAX_BASES):
            lineage += [base for base in self.bases(each) if base not in lineage]
        return lineage

    def members(self, heir: Symbol) -> dict[str, Symbol]:
        """A class's own and inherited members."""
        return {one.short_name: one for each in self.lineage(heir)[::-1] for one in each.members}

    def bases(self, heir: Symbol) -> list[Symbol]:
        """Those that are in the package."""
        if heir not in self._bases:
            self._bases[heir] = []  # A base may be named through its heir.
            found = (base for name in heir.bases for base in self.find(name, heir.outline) or ())
            self._bases[heir] = [
                base for base in found if base is not heir and not base.is_callable
            ]
        return self._bases[heir]

    def foreign_bases(self, heirs: Iterable[Symbol]) -> set[str]:
        """The ancestors that are outside the package, and so may have any member."""
        family = (each for heir in heirs for each in self.lineage(heir))
        named = {
            name for each in family for name in each.bases if not self.find(name, each.outline)
        }
        return {name for name in named if name.rpartition(".")[2] not in EMPTY_BASES}

    def _inherited_namesakes(self, own: list[Symbol]) -> Iterator[Symbol]:
        """Neither an overload nor a field hides a base's method. An interface's it may fulfil."""
        heir, name = own[0].parent, own[0].short_name
        if heir and name != "constructor" and self.family in _INHERIT_OVERLOADS:
            has_method = any(each.is_callable for each in own)
            for base in self.lineage(heir)[1:]:
                if base.kind == heir.kind or not has_method:
                    yield from base.outline.named.get(f"{base.name}.{name}", ())

    def _member(self, owner: Symbol, name: str) -> Definitions:
        lineage = self.lineage(owner)
        places = [(each.outline, f"{each.name}.{name}") for each in lineage]
        if found := next(filter(None, (outline.named.get(n) for outline, n in places)), None):
            return found
        if any(outline.may_define(whole) for outline, whole in places[1:]):
            return None
        is_opaque = (
            each.kind in ("constant", "variable", "field")  # Which may have any member.
            and not (self.bases(each) or b"ABCMeta(" in each.text)
            and all(one.owner != each.name for one in each.outline.symbols)
            for each in lineage
        )
        is_computed = (
            each.kind == "type" and re.search(_CONDITIONAL, each.text) for each in lineage
        )
        return None if any(is_opaque) or any(is_computed) else []

    def _owners(self, symbol: Symbol) -> list[Symbol]:
        if symbol.parent and symbol.parent.name == symbol.owner:
            return [symbol.parent]
        return (symbol.owner and self.find(symbol.owner, symbol.outline)) or []

    def _class_routes(self, owner: Symbol, depth: int = 0) -> list[ApiRoute]:
        """Its own, or else those of a few heirs or instances."""
        if (routes := self.routes(owner)) or owner.kind not in ("class", "interface", "type"):
            return routes
        if owner not in self._through_heirs and depth < _MAX_BASES:
            self._through_heirs[owner] = []
            name = owner.short_name
            named = (each for outline in self.users(owner) for each in outline.heirs.get(name, ()))
            heirs = (each for each in named if owner in self.bases(each))
            found = (self._class_routes(heir, depth + 1) for heir in heirs)
            # One heir may hide a member that another still has.
            self._through_heirs[owner] = [routes[0] for routes in islice(filter(None, found), 5)]
        return self._through_heirs.get(owner, [])


def merged(answers: Iterable[Definitions]) -> Definitions:
    """All that was found. If that is nothing, any doubt stands."""
    answers = list(answers)
    return [each for found in answers for each in found or ()] or (None if None in answers else [])


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))


def is_internal(name: str) -> bool:
    """Whether a path or a module's name warns users off."""
    parts = name.lower().replace("/", ".").split(".")
    return any(part in _INTERNAL or (part[:1] == "_" and part[1:2].isalpha()) for part in parts)


def is_beside_the_package(path: str) -> bool:
    """Whether it is among the examples or tools. Under `src`, such words name parts of the API."""
    folders = takewhile(
        lambda name: name not in ("src", "lib", "include"), path.lower().split("/")[:-1]
    )
    return bool(re.search(_BESIDE_ANYWHERE, path)) or any(
        {name, name.replace(".", "-").rpartition("-")[2]} & _BESIDE_THE_PACKAGE
        or name.endswith(("samples", "examples"))
        for name in folders
    )

"""The languages in which a definition's marks say who may use it, if the project is a library."""

import re
from collections.abc import Iterable, Iterator
from posixpath import join

from mcp_here.summary.code.api.base import (
    Api,
    ApiRoute,
    Definitions,
    is_beside_the_package,
    is_internal,
    merged,
)
from mcp_here.summary.code.languages import language_of
from mcp_here.summary.code.outline import DATA, Outline, Symbol
from mcp_here.summary.code.sources import Sources
from mcp_here.summary.read.tree import folder_of

_NAMESPACE = r"(?m)^(?:<\?php )?(?:package|namespace) +([\w.\\]+)"
# What in the nearest manifest shows that it builds no library.
_PROGRAMS = {
    "java": r"<packaging>[we]ar|spring-boot-maven-plugin|<maven.deploy.skip>true"
    r"|(?m:^\s*application\b)|android.?[aA]pplication"
    r"|(id|plugin:)[ (]*[\"'](application|war|org.springframework.boot)[\"'](?!.*apply.false)",
    "c#": r"(?i)<OutputType>(win)?exe|\.Sdk\.(Web|Worker)|<IsPackable>false",
    "php": r'"type"\s*:\s*"project"|^(?![\s\S]*"name")',
    "ruby": r"^(?![\s\S]*(gemspec|Gem::Spec))",
    "swift": r"^(?![\s\S]*(\.library\(|Pod::Spec))",
}
_SWIFT_TARGET = r'\.(?:target|executableTarget|macro|plugin)\(\s*name: "(.*?)"'
_SWIFT_LIBRARY = r"\.library\([^\]]*"
_GEM_COMMAND = r"\.executables *(=|<<) *[\[%\"']"
_FOR_TESTS = r"(?i:test(ing)?[-_]?(support|utils?|helpers?|fixtures))/|[a-z]Test/"
_INSTALLS_HEADERS = (
    r"PUBLIC_HEADER|FILE_SET|INSTALL_INCLUDEDIR|INSTALL_INTERFACE|DESTINATION +\"?include"
    r"|install_headers|include_HEADERS|\$[({](?i:\w*inc(lude)?_?dir|\w*prefix[)}]/include)"
)


class NamespaceApi(Api):
    def __init__(self, sources: Sources, family: str) -> None:
        super().__init__(sources, family)
        self._addresses: dict[str, str] = {}
        self._libraries: dict[str, bool] = {}

    def address(self, path: str) -> str:
        if self.family == "go":
            return folder_of(path)
        if self.family not in ("java", "c#", "php"):
            return ""
        if path not in self._addresses:
            declared = re.search(_NAMESPACE, self.sources.text(path) or "")
            self._addresses[path] = declared[1] if declared else ""
        return self._addresses[path]

    def offers(self, path: str) -> bool:
        if path not in self._libraries:
            self._libraries[path] = self._is_in_library(path)
        return self._libraries[path]

    def routes(self, symbol: Symbol) -> list[ApiRoute]:
        """Ruby cannot hide a class. Deep in a gem, only what has a comment is meant for users."""
        is_deep = self.family == "ruby" and symbol.name.replace(".self.", ".").count(".") > 2
        if is_deep and not symbol.documentation:
            return []
        return super().routes(symbol)

    def advertises(self, routes: Iterable[ApiRoute], near: str, symbol: Symbol | None) -> bool:
        """A class's protected fields are mostly for its own use."""
        if symbol and self.family == "ruby":
            return self._is_meant_in_ruby(symbol, near)
        return not (symbol and symbol.kind in DATA and "protected " in symbol.signature)

    def own_routes(self, symbol: Symbol, *, is_member: bool) -> Iterator[ApiRoute]:
        path = symbol.outline.path
        if self.offers(path) and not is_member and symbol.visible:
            yield ApiRoute(self.address(path), symbol.name)

    def follow(self, route: ApiRoute, near: str) -> Definitions:
        """A definition can have gone only to a file that changed."""
        here = self._look_in([near], route)
        if here and any(each.visible and not self._may_be_scattered(each) for each in here):
            return here
        others = [path for path in self.sources.changed() if path != near]
        if self.family == "ruby":  # Or the file held only part of a class, which has its own.
            stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", route.name.rpartition(".")[2]).lower()
            others += self.sources.above(near, f"/{stem}.rb")
        elif self.family == "c#":
            others += self.sources.above(near, f"/{route.name.partition('.')[0]}.cs")
        return merged([here, self._look_in(others, route)])

    def find(self, name: str, outline: Outline) -> Definitions:
        """Here, or in a file beside this one that is named after it."""
        stem, suffix = name.rpartition(".")[2], outline.path.rpartition(".")[2]
        path = join(folder_of(outline.path), f"{stem}.{suffix}")
        if name not in outline.named and self.sources.exists(path):
            outline = self.sources.outline(path) or outline
        return outline.named.get(name, [])

    def _may_be_scattered(self, symbol: Symbol) -> bool:
        """Whether other files can hold overloads of it."""
        is_whole = symbol.parent and "partial " not in symbol.parent.signature
        return symbol.is_overloadable and (self.family == "swift" or not is_whole)

    def _is_meant_in_ruby(self, symbol: Symbol, near: str) -> bool:
        """Everything can be called, so a name counts if a comment or the manual tells of it."""
        name = symbol.short_name.rstrip("=?!")
        if symbol.documentation or name in ("initialize", "VERSION") or not name.isidentifier():
            return True
        manual = self.sources.manual(near)
        if manual and name in manual.names:
            return True
        if symbol.kind == "constant":
            return not (symbol.parent or name.isupper())
        return not (manual and manual.names)

    def _look_in(self, paths: list[str], route: ApiRoute) -> Definitions:
        return merged(
            self._look_at(path, route)
            for path in paths
            if (language := language_of(path)) and language.family == self.family
        )

    def _look_at(self, path: str, route: ApiRoute) -> Definitions:
        if not self.sources.exists(path) or self.address(path) != route.entry:
            return []
        text = self.sources.text(path)
        if text is not None and route.name.split(".")[-2:][0] not in text:  # Its class, or itself.
            return []
        if (outline := self.sources.outline(path)) is None:
            return None
        # Without macros, a type that a file merely mentions is not defined there.
        is_plain = self.family not in ("c", "ruby") and not outline.has_errors
        if is_plain and "." not in route.name:
            return outline.named.get(route.name, [])
        return self.look_up(route.name, outline)

    def _is_in_library(self, path: str) -> bool:
        if is_internal(path) or is_beside_the_package(path) or re.search(_FOR_TESTS, path):
            return False
        if self.family == "c":
            return self._is_installed_header(path)
        if self.family == "go" and self._go_package(path) in ("main", None):
            return False
        manifests = self.manifests(path)
        if not manifests:
            return not self.is_in_a_project(path) and self._is_exported(path, "")
        if self.family == "go":
            return self._is_go_library(folder_of(manifests[0]))
        text = "\n".join(self.sources.text(each) or "" for each in manifests)
        is_program = self.sources.has(manifests[0], _PROGRAMS[self.family])
        return not is_program and self._is_exported(path, text)

    def _is_exported(self, path: str, manifests: str) -> bool:
        """Whether the file is in a part of the library that is meant for others."""
        if self.family == "swift":
            products = " ".join(re.findall(_SWIFT_LIBRARY, manifests))
            targets = [name for name in re.findall(_SWIFT_TARGET, manifests) if f"/{name}/" in path]
            return not targets or any(f'"{name}"' in products for name in targets)
        if self.family == "ruby" and re.search(_GEM_COMMAND, manifests):
            return f"/{folder_of(path)}".endswith("/lib")
        if declaration := next(self.sources.above(path, "/module-info.java"), None):
            exported = re.findall(r"exports ([\w.]+);", self.sources.text(declaration) or "")
            return self.address(path) in exported
        return True

    def _is_go_library(self, home: str) -> bool:
        """A module is a program if its top package is one, or it has none but has a command."""
        top = self.sources.listing(home)
        code = (file for file in top if file.endswith(".go") and not file.endswith("_test.go"))
        if package := next(filter(None, map(self._go_package, code)), None):
            return package != "main"
        folders = [each for each in top if "." not in each.rpartition("/")[2]]
        return not any(
            f"/{each}".endswith("/cmd")
            or (not is_beside_the_package(f"{each}/") and self.sources.exists(f"{each}/main.go"))
            for each in folders
        )

    def _go_package(self, path: str) -> str | None:
        """None if the file is left out of an ordinary build."""
        text = self.sources.text(path) or ""
        declared = re.search(_NAMESPACE, text)
        is_built = not re.search(r"(go:|\+)build (ignore|tools|mage|generate|gofuzz)", text)
        return declared[1] if declared and is_built else None

    def _is_installed_header(self, path: str) -> bool:
        if not path.rpartition(".")[2].startswith("h"):
            return False
        if "/include/" in f"/{path}":
            return True
        if next(self.sources.above(path, "/include"), None):
            return False
        builds, name = self.manifests(path), path.rpartition("/")[2]
        installs = any(self.sources.has(each, _INSTALLS_HEADERS) for each in builds)
        if not installs and (builds or self.is_in_a_project(path)):
            return False
        return "/src/" not in f"/{path}" or any(
            name in (self.sources.text(b) or "") for b in builds
        )

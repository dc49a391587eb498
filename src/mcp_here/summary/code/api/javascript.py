"""JavaScript and TypeScript: the entries are in `package.json`, and often name built files."""

import json
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from posixpath import join, normpath
from typing import Any

from mcp_here.summary.code.api.base import Api, ApiRoute, is_beside_the_package, is_internal
from mcp_here.summary.code.api.modules import Location, Module, ModuleApi
from mcp_here.summary.code.outline import Symbol
from mcp_here.summary.code.sources import Sources
from mcp_here.summary.read.tree import folder_of

_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_SUFFIX = r"(\.d)?\.[cm]?[jt]sx?$"
_SOURCE_FOLDERS = ("src", "source", "lib", "")
_NAME = r"[\w$]+"
_REQUIRE = rf"""require\(["'](.*?)["']\)(?:\.({_NAME}))?"""
_COMMENT = r"\n[ \t]*(?://.*|/\*[\s\S]*?(?:\*/|\Z))"
_STATEMENT_START = r"(?:\n[ \t]|([;}]))[ \t]*(?=(?:import|export|module\.exports|exports)\b)"
# `import a, { b } from "c"`, `export * as a from "b"` and `export { a }`.
_LISTED = (
    rf"\n(import|export)\b\s*+(?:type\s++)?(?:({_NAME})\s*+,?\s*+)?"
    rf"(\{{[^{{}}]*+\}}|\*(?: as {_NAME})?)?"
    r"""(?:\s*from\s*["'](.*?)["']|(?<=\}))"""
)
# `export default a`, `export = a` and `export function a`.
_DECLARED = (
    r"\nexport\s+(?!as\s)(default\s+|=\s*)?(?:(?:declare|abstract|async|const(?= enum))\s+)*"
    r"(?:(?:function|class|const|let|var|interface|type|enum|namespace)\b[\s*]*)?([\w$]*)"
)
_VALUE = r"\b(function|class|const|let|var) %s\b"
_REQUIRED = rf"\n(?:const|let|var) +({_NAME}|\{{[^{{}}]*+\}}) *= *{_REQUIRE}"
# `module.exports =` or `exports.a =`, and then a module, an object or a name.
_ASSIGNED = (
    rf"\n(?:(?:const|let|var) ({_NAME}) = )?(?:(?:module\.)?exports = )*"
    rf"(?:module\.)?exports(?:\.({_NAME}))? *= *"
    rf"(?:{_REQUIRE}|(\{{.*\}}|\{{(?:.*\n(?!\}}))*+.*\s?\}}?)|(?:async |function |class )*([\w$]*))"
)
_PAIR = (
    rf"(?:^|,)\s*(?:(?:type|async|get|set) +(?!as ))?({_NAME}|\*(?= as))"
    rf"(?:(?:\s+as\s|:)\s*({_NAME})(?=\s*(?:[,}}]|$)))?"
)
_LEFT_OPEN = r"\((?:[^()]|\([^()]*\))*+$"  # A call whose arguments go on below.
_MAX_NESTING = 12
_MAIN_KEYS = ("source", "main", "module", "types", "typings")


class JavaScriptApi(ModuleApi):
    def __init__(self, sources: Sources, family: str) -> None:
        super().__init__(sources, family)
        self._file = cache(self._find_file)
        self._manifest = cache(self._read_manifest)

    def entries(self, path: str) -> Iterator[tuple[str, str]]:
        _, package = self._package(path)
        is_extension = "activationEvents" in package or "vscode" in str(package.get("engines"))
        if package.get("private") or is_extension or is_beside_the_package(path):
            return
        if not package and (is_internal(path) or self.is_in_a_project(path, self.manifests(path))):
            return
        listed, exports = list(self._listed(path)), _exports(package)
        nulls = [name for name, targets in exports.items() if "*" in name and not targets]
        barred = {file for name, file in listed if any(fnmatchcase(name, null) for null in nulls)}
        for name, file in listed:
            is_barred = file in barred and name not in exports
            if not (is_barred or is_internal(name)):
                yield name, file

    def advertises(self, routes: Iterable[ApiRoute], near: str, symbol: Symbol | None) -> bool:
        """Beside real entries, `"./*": "./*"` only keeps the inner files from being locked away."""
        exports = _exports(self._package(near)[1])
        meant = [name for name, files in exports.items() if not _opens_all(name, files)]
        if len(meant) in (0, len(exports)):
            return True
        return any(fnmatchcase(route.entry, name) for route in routes for name in meant)

    def entry_files(self, entry: str, near: str) -> list[str]:
        if not self._package(near)[1]:
            return list(filter(None, [self._file(entry)]))
        return [file for name, file in self._listed(near, entry) if name == entry]

    def lost_exports(self, path: str, after: Api) -> Iterator[tuple[str, list[ApiRoute]]]:
        if not path.endswith("package.json"):
            yield from super().lost_exports(path, after)
            return
        assert isinstance(after, JavaScriptApi)
        package = after._package(path)[1]
        if isinstance(kept := package.get("exports"), dict) and "*" not in "".join(kept):
            lost = {name for name, _ in self.entries(path) if name not in (".", *kept)}
            yield from ((name, [ApiRoute(name)]) for name in sorted(lost))

    def _package(self, path: str) -> tuple[str, dict[str, Any]]:
        """Its folder and manifest. One with no name may only say what kind of modules these are."""
        for manifest in self.manifests(path):
            if (package := self._manifest(manifest)).keys() - {"type", "sideEffects"}:
                return folder_of(manifest), package
        return "", {}

    def _read_manifest(self, path: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.sources.text(path) or ""))
        except (ValueError, TypeError, RecursionError):
            return {}

    def _listed(self, near: str, wanted: str = "") -> Iterator[tuple[str, str]]:
        """Each entry's name and source. A pattern stands for `wanted`, or else the file `near`."""
        home, package = self._package(near)
        if not package:  # Then each file is an entry.
            yield re.sub(rf"(/index)?{_SUFFIX}", "", near), near
            return
        parts = re.sub(_SUFFIX, "", near[len(home) :]).strip("/").split("/")
        guesses = [*("/".join(parts[n:]) for n in range(len(parts))), *parts[:-1]]
        for name, targets in _exports(package).items():
            start, star, end = name.partition("*")
            if wanted and not (wanted.startswith(start) and wanted.endswith(end)):
                continue
            asked = [wanted.removeprefix(start).removesuffix(end)] if wanted else guesses
            for guess in asked if star else [""]:
                files = [self._source(home, target.replace("*", guess)) for target in targets]
                if not (star or any(files)) and re.search(_SUFFIX, "".join(targets[-1:])):
                    files = [self._source(home, join("dist", name, "index"))]  # It is bundled.
                yield from ((start + guess + end, file) for file in dict.fromkeys(files) if file)

    def _source(self, home: str, target: str) -> str | None:
        """The file that `dist/esm/a.js` is built from, such as `src/a.ts`."""
        parts = normpath(target).split("/")
        if parts[0] not in ("dist", "build", "out") and (file := self._file(join(home, *parts))):
            return file
        # After `dist/` comes either a format, such as `esm`, or a folder of the source.
        inner = "".join(parts[1:-1][:1])
        is_own = inner not in ("", "types") and self.sources.exists(join(home, "src", inner))
        stems = (
            join(home, folder, *parts[skipped:])
            for skipped in range(min(len(parts), 2 if is_own else 3))
            for folder in _SOURCE_FOLDERS
            if folder or skipped
        )
        return next(filter(None, map(self._file, stems)), None)

    def _find_file(self, name: str) -> str | None:
        name = normpath(name)
        stem = re.sub(_SUFFIX, "", name)
        stems = (stem, f"{stem}/index") if self.sources.exists(stem) else (stem,)
        files = (each + suffix for each in stems for suffix in _SUFFIXES)
        exact = [name] if stem != name else ["index.js", "index.ts"] * (name == ".")
        return next(filter(self.sources.exists, (*exact, *files)), None)

    def _locate(self, specifier: str, near: str, name: str = "") -> Location | None:
        if specifier.startswith(("@/", "~/")):  # The usual aliases.
            file = self._file(join(self._package(near)[0], "src", specifier[2:]))
        else:
            file = self._file(join(folder_of(near), specifier)) if specifier[:1] == "." else None
        return Location(file, name) if file else None

    def read(self, path: str, text: str) -> Module:
        module = Module(closed=True)
        text = re.sub(_STATEMENT_START, r"\1\n", re.sub(_COMMENT, "\n", f"\n{text}"))

        def export(name: str, local: str) -> None:
            module.offered.add(name)
            if local and local != name:
                module.links[name] = Location(path, local)

        def export_all(star: Location | None) -> None:
            module.stars.append(star)
            module.offered_stars += [star] if star else []

        for verb, default, listed, source in re.findall(_LISTED, text):
            pairs = [*_pairs(listed), *([("default", default)] if default else [])]
            if listed == "*":
                export_all(self._locate(source, path))
            for name, alias in pairs:
                if source:
                    module.links[alias] = self._locate(source, path, name.strip("*"))
                if verb == "export":
                    export(alias, "" if source else name)
        for default, name in re.findall(_DECLARED, text):
            # Typings give a CommonJS module's names as a namespace, which may be a function too.
            if default[:1] == "=" and re.search(rf"\bnamespace {re.escape(name)}\b", text):
                export_all(Location(path, name))
                if re.search(_VALUE % re.escape(name), text):
                    export("default", name)
            elif default:
                export("default", name)
            elif name:
                export(name, "")
        for declared in re.findall(r"\nexport (?:const|let|var) (\{[^{}]*+\}|.*,.*)", text):
            bound = _pairs(declared if declared[0] == "{" else re.sub(_LEFT_OPEN, "", declared))
            module.offered |= {name for pair in bound for name in pair}
        if "exports" not in text:
            return module
        for names, source, member in re.findall(_REQUIRED, text):
            for name, alias in _pairs(names) if names[0] == "{" else [(member, names)]:
                module.links[alias] = self._locate(source, path, name)
        for variable, name, source, member, listed, local in re.findall(_ASSIGNED, text):
            if source and not name:
                export_all(self._locate(source, path))
            elif source:
                export(name, "")
                module.links[name] = self._locate(source, path, member)
            elif listed and not (name or variable):
                for key, value in _pairs(listed):
                    export(key, value)
                for key, source, member in re.findall(
                    rf"(?:({_NAME}): *|\.\.\.){_REQUIRE}", listed
                ):
                    if key:
                        module.links[key] = self._locate(source, path, member)
                    else:
                        export_all(self._locate(source, path))
                for spread in re.findall(rf"\.\.\.({_NAME})\s*[,}}]", listed):
                    export_all(module.links.get(spread))
            else:
                export(name or "default", variable or local)
        return module


def _pairs(listed: str) -> list[tuple[str, str]]:
    """`{ a, b as c, d: e, f() {} }` as each first name with its second, or with itself."""
    text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", listed).strip().removeprefix("{")
    for _ in range(_MAX_NESTING):
        text = re.sub(r"\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]", "!", text)
    return [(first, second or first) for first, second in re.findall(_PAIR, text)]


def _exports(package: dict[str, Any]) -> dict[str, list[str]]:
    """Each entry's name, and the files that it is under any condition."""
    exports = package.get("exports") or [package[key] for key in _MAIN_KEYS if key in package]
    if not (isinstance(exports, dict) and all(key.startswith(".") for key in exports)):
        exports = {".": exports or ([] if "bin" in package else "index.js")}
    return {name: list(dict.fromkeys(_strings(files))) for name, files in exports.items()}


def _opens_all(entry: str, targets: list[str]) -> bool:
    """Whether it is `./*` or the build's whole folder, and leads to the file of the same path."""
    opened = re.fullmatch(r"(\./(?:lib/|dist/|build/|src/)?\*)(\.js)?", entry)
    return bool(opened and targets and all(each.startswith(opened[1]) for each in targets))


def _strings(conditions: object) -> Iterator[str]:
    if isinstance(conditions, str):
        yield conditions
    elif isinstance(conditions, dict | list):
        for each in conditions.values() if isinstance(conditions, dict) else conditions:
            yield from _strings(each)

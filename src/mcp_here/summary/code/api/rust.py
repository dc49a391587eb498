"""Rust: a crate's library is its one entry, and `pub mod` and `pub use` lead on from there."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from posixpath import join, normpath

from mcp_here.summary.code.api.base import ApiRoute, Definitions, dotted, is_beside_the_package
from mcp_here.summary.code.api.modules import Location, Module, ModuleApi
from mcp_here.summary.code.outline import Symbol
from mcp_here.summary.read.tree import folder_of, folders_of

_STATEMENT = (
    r"(?:\n|[;{\]] )([ \t]*+)(pub(?:\([^)\n]*\))? )?(?:mod (?:r#)?(\w+) *(?=([;{]))|use ([^;]*))"
)
_RAW_STRING = r'(?s)r(#+)".*?(?:"\1|\Z)'  # It may hold an example's `use`.
_INNER_MODULE = r"(\w+\.)*(internals?|private)\."
_INNER_STAR = r"\n[ \t]+pub use (self::)?\w+::\*"  # In an inline module, which we do not follow.
# One that stands where a definition would, and so may make some.
_MACRO_CALL = r"\n(?:impl\b.*\{\n    )?\w+! ?[(\[{].*(?:\n[ \t].*|\n(?=\n))*+"
_UNPUBLISHED = r"(?m)^\s*publish *= *(false|\[\])"
_MAX_ATTRIBUTES = 1000  # Characters.
_DOCUMENTED = r"//!|/\*!|#!\[doc"
_HIDDEN = r"doc\(hidden\)|cfg\((all\()?test"


class RustApi(ModuleApi):
    def entries(self, path: str) -> Iterator[tuple[str, str]]:
        texts = [self.sources.text(each) or "" for each in self.manifests(path)] or [""]
        is_inherited = re.search(r"(?m)^\s*publish\b.*workspace", texts[0])
        if is_beside_the_package(path) or re.search(_UNPUBLISHED, texts[-1 if is_inherited else 0]):
            return
        for file in self.entry_files("crate", path):
            if self.sources.has(file, _DOCUMENTED) or not self._serves_a_command(file, texts[0]):
                yield "crate", file

    def advertises(self, routes: Iterable[ApiRoute], near: str, symbol: Symbol | None) -> bool:
        """Crates that work together share what they need through a `pub mod internal`."""
        return not all(re.match(_INNER_MODULE, route.name) for route in routes)

    def _serves_a_command(self, root: str, manifest: str) -> bool:
        """Whether the crate is a command, or is named after one beside it, as `shop-core` is."""
        outer, _, name = folder_of(folder_of(root)).rpartition("/")
        product = re.match(r"[^-_]+(?=[-_])", name)
        is_part = product and self.sources.exists(join(outer, product[0], "src/main.rs"))
        return bool(is_part) or "command-line-utilities" in manifest

    def entry_files(self, entry: str, near: str) -> list[str]:
        manifest = next(iter(self.manifests(near)), None)
        if manifest is None:  # Then a file that belongs to no crate is one.
            root = next(self.sources.above(near, "/lib.rs", "/main.rs"), near)
            is_program = f"/{root}".endswith("/main.rs")
            return [root] if self.sources.exists(root) and not is_program else []
        table = r"""\[lib\](?:\n(?!\[).*)*?\npath *= *["'](.*?)["']"""
        named = re.search(table, self.sources.text(manifest) or "")
        root = normpath(join(folder_of(manifest), named[1] if named else "src/lib.rs"))
        return [root] if self.sources.exists(root) else []

    def own_routes(self, symbol: Symbol, *, is_member: bool) -> Iterable[ApiRoute]:
        if symbol.kind != "macro":
            return super().own_routes(symbol, is_member=is_member)
        is_exported = b"macro_export" in symbol.notes and self.offers(symbol.outline.path)
        return [ApiRoute("macro", symbol.short_name)] if is_exported else []

    def follow(self, route: ApiRoute, near: str) -> Definitions:
        if route.entry == "macro":
            return self._anywhere(route.name, near)
        found = super().follow(route, near)
        owner, _, member = route.name.rpartition(".")
        if found != [] or not owner:
            return found
        if self.sources.has(near, _INNER_STAR) and self._anywhere(member, near) != []:
            return None
        types = super().follow(ApiRoute(route.entry, owner), near) or []
        if not types or types[0].kind == "module":
            return []
        name = f"{types[0].short_name}.{member}"
        return None if types[0].kind == "type" else self._anywhere(name, near)

    def _anywhere(self, name: str, near: str) -> Definitions:
        """An `impl` or an exported macro can have gone to any file that changed."""
        found, is_made = list[Symbol](), False
        for path in dict.fromkeys([near, *self.sources.changed()]):
            text = self.sources.text(path) if path.endswith(".rs") else None
            if text and all(word in text for word in name.split(".")):
                if (outline := self.sources.outline(path)) is None:
                    return None
                found += [each for each in outline.symbols if f".{each.name}".endswith(f".{name}")]
                calls = " ".join(re.findall(_MACRO_CALL, text))
                is_made |= bool(re.search(rf"(?<![.\w]){re.escape(name.split('.')[-1])}\b", calls))
        return found or (None if is_made else [])

    def read(self, path: str, text: str) -> Module:
        module, text = Module(), re.sub(_RAW_STRING, '""', f"\n{text}")
        blocks = [("", len(text), True)]  # Each one's name and end, and whether it is open.
        uses = []
        for match in re.finditer(_STATEMENT, text):
            indent, mark, name, ending, tree = match.groups("")
            attributes, is_comment = _in_front(text, match.end(1))
            if is_comment or not (name or tree):
                continue
            blocks = [block for block in blocks if block[1] > match.start()]
            scope, _, is_open = blocks[-1]
            is_public = mark == "pub "
            is_offered = is_open and is_public and not re.search(_HIDDEN, attributes)
            if tree:
                uses += [(scope, is_public, is_offered, *use) for use in _flattened(tree)]
            elif ending == "{":
                line_end = text.find("\n", match.end())
                is_short = text[match.end() : line_end if line_end > 0 else None].endswith("}")
                end = line_end if is_short else text.find(f"\n{indent}}}", match.end())
                blocks.append((dotted(scope, name), end if end > 0 else len(text), is_offered))
            else:
                inner = self._module_file(path, dotted(scope, name), attributes)
                _link(module, dotted(scope, name), inner, is_public, is_offered)
        for scope, is_public, is_offered, parts, alias in uses:
            target = self._place(parts, Location(path, scope), text)
            if alias != "*":
                _link(module, dotted(scope, alias), target, is_public, is_offered)
            elif not scope and (is_public or target):
                module.stars.append(target)
                module.offered_stars += [target] if target and is_offered else []
        return module

    def _module_file(self, parent: str, name: str, attributes: str) -> Location | None:
        folder, stem = folder_of(parent), parent.removesuffix(".rs")
        if named := re.search(r'path *= *"(.*?)"', attributes):
            files = [normpath(join(folder, named[1]))]
        else:
            stems = (join(base, *name.split(".")) for base in (stem, folder))
            files = [stem + ending for stem in stems for ending in (".rs", "/mod.rs")]
        found = (Location(file) for file in files if file != parent and self.sources.exists(file))
        return next(found, None)

    def _place(self, parts: list[str], here: Location, text: str) -> Location | None:
        """What a path in a `use` means."""
        first, *rest = parts
        if first == "crate":
            roots = self.entry_files("crate", here.path)
            return Location(roots[0], dotted(*rest)) if roots else None
        if first == "super":
            outer = (
                Location(here.path, here.name.rpartition(".")[0])
                if here.name
                else self._up(here.path)
            )
            return outer and self._place(
                rest if rest[:1] == ["super"] else ["self", *rest], outer, ""
            )
        if first == "self":
            return here.to(dotted(*rest))
        is_own = first[0].isupper() or f"mod {first};" in text or f"mod {first} " in text
        return here.to(dotted(*parts)) if is_own else None

    def _up(self, path: str) -> Location | None:
        for folder in folders_of(path.removesuffix("/mod.rs")):
            for file in (join(folder, "mod.rs"), f"{folder}.rs", join(folder, "lib.rs")):
                if file != path and self.sources.exists(file):
                    return Location(file)
        return None


def _in_front(text: str, start: int) -> tuple[str, bool]:
    """The attributes before a statement, and whether it is itself in a comment."""
    *above, own = text[max(0, start - _MAX_ATTRIBUTES) : start].split("\n")
    notes = takewhile(lambda line: line.lstrip().startswith(("#[", "//")), reversed(above))
    attributes = [line for line in notes if line.rstrip().endswith("]") or "] //" in line]
    return " ".join([*attributes, own]), "//" in own


def _link(
    module: Module, name: str, to: Location | None, is_public: bool, is_offered: bool
) -> None:
    """A module and a function may share a name, and `cfg` may give one name several meanings."""
    if is_offered and not name.startswith("_"):
        module.offered.add(name)
    if name not in module.links:
        module.links[name] = to
        module.withheld.add(name)
    if is_public:
        module.withheld.discard(name)


def _flattened(tree: str) -> Iterator[tuple[list[str], str]]:
    """Each path in `a::{b, c as d, e::*}`, with the name that it gets."""
    prefixes: list[list[str]] = [[]]
    plain = re.sub(r"//.*|r#", "", tree)
    for path, alias, brace in re.findall(r"([\w:*]*)(?:\s+as\s+(\w+))?\s*([{},]|$)", plain):
        parts = prefixes[-1] + re.findall(r"\w+|\*", path)
        if brace == "{":
            prefixes.append(parts)
            continue
        if path and parts[1:] and parts[-1] in ("self", "*"):
            yield parts[:-1], alias or ("*" if parts[-1] == "*" else parts[-2])
        elif path and parts:
            yield parts, alias or parts[-1]
        if brace == "}" and prefixes[1:]:
            prefixes.pop()

"""Python: every module without an underscore is an entry, and offers what `__all__` lists."""

import re
from collections.abc import Iterable, Iterator
from posixpath import join

from mcp_here.summary.code.api.advertising import fronts_above, is_advertised, serves_on_demand
from mcp_here.summary.code.api.base import (
    EMPTY_BASES,
    ApiRoute,
    Definitions,
    is_beside_the_package,
    is_internal,
)
from mcp_here.summary.code.api.modules import Location, Module, ModuleApi
from mcp_here.summary.code.outline import Outline, Symbol
from mcp_here.summary.code.parsing import parse
from mcp_here.summary.code.syntax import field, text_of
from mcp_here.summary.read.tree import folder_of, folders_of

_BUILT = r"\[(project|build-system|metadata|tool\.(poetry|flit))|setup\("
_UNPUBLISHED = r"Private ::|\npackage(-mode)? *= *false"
_COMMAND = r"\[(project|tool\.poetry)\.(gui-)?scripts\]|console_scripts"
_OF_THE_COMMAND = r"^\w+\._?(cli|cmd|cmdline|commands?)\b"
_ALSO_LIBRARY = r":: Libraries|Framework ::"
_SHIPPED = r"(?:name|modules|packages) *= *(\[[^\]]*|.*(?:\n[ \t].*)*)"
_BUNDLED = r"\w+/(packages|extern(als?)?|benchmarks|examples)/"
_FEW = 5  # Names at the top of a package.
# A string of several lines, or the inside of a class, or of a function that imports for itself.
_NOT_MODULE_LEVEL = (
    r'"""[^"]*(?:"(?!"")[^"]*)*"""'
    r"|'''[^']*(?:'(?!'')[^']*)*'''"
    r"|\n(?:async def|def|class) (?!__getattr__).*(?:\n[ \t)].*|\n(?=\n))*"
)
_ONLY_FOR_TYPES = r"\nif [\w.]*TYPE_CHECKING: *(?:\n[ \t].*|\n(?=\n))*+(?!\nelse)"
_IMPORT = r"[\n;][ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|(?:.*\\\n)*[^\n;]*)"
_ALIAS = r"\n(\w+) *= *((\w+)[\w.]*) *(?=\n|$)"
_RECORD = r"@(\w+\.)?(dataclass|define|frozen)\b|\bNamedTuple\):"
_NO_ARGUMENTS = {*EMPTY_BASES, "NamedTuple"}
_ALL = r"\n[ \t]*__all__\b[^=(\n]*[=(] *([\[(][^\])]*.*|.*)"


class PythonApi(ModuleApi):
    enforced = False

    def entries(self, path: str) -> Iterator[tuple[str, str]]:
        root = self._root(path)
        if not self._is_library(path, root):
            return
        if self._is_command(path, root):
            front = self._front(path, root)
            if self.module(front).offered - {"__version__", "main"}:
                yield _module_name(front, root), front
            return
        if self._is_entry(path, root):
            yield _module_name(path, root), path
            return
        for folder in folders_of(path):
            if len(folder) > len(root):
                for each in self.sources.listing(folder):
                    file = each if "." in each[len(folder) :] else f"{each}/__init__.py"
                    if self._is_entry(file, root):
                        yield _module_name(file, root), file

    def advertises(self, routes: Iterable[ApiRoute], near: str, symbol: Symbol | None) -> bool:
        return is_advertised(self, self._front(near, self._root(near)), routes, symbol)

    def passed_on(self, symbol: Symbol) -> list[ApiRoute]:
        path, (head, _, member) = symbol.outline.path, symbol.name.partition(".")
        surfaces = (self.surface(self.address(each), each) for each in fronts_above(self, path))
        routes = (route for surface in surfaces for route in surface.get(Location(path, head), ()))
        return [route.to(member) for route in routes if "." not in route.name]

    def address(self, path: str) -> str:
        return _module_name(path, self._root(path))

    def entry_files(self, entry: str, near: str) -> list[str]:
        place = self._locate(entry, near)
        return [place.path] if place else []

    def follow(self, route: ApiRoute, near: str) -> Definitions:
        """A module's `__getattr__` may still serve an old name, with a warning."""
        found = super().follow(route, near)
        if found == [] and route.name.isidentifier():
            texts = (self.sources.text(file) or "" for file in self.entry_files(route.entry, near))
            if any(serves_on_demand(text, route.name) for text in texts):
                return None
        return found

    def find(self, name: str, outline: Outline) -> Definitions:
        """`import shop` is enough for `shop.web.Handler`, once anything has imported `shop.web`."""
        found, (module, _, last) = super().find(name, outline), name.rpartition(".")
        if not found and "." in module and (place := self._locate(module, outline.path)):
            return self._definitions(place.to(last), False)
        return found

    def constructor(self, owner: Symbol) -> Symbol | None:
        lineage = self.lineage(owner)
        ours = {each.short_name for each in lineage} | _NO_ARGUMENTS
        fields: dict[str, str] = {}
        for each in lineage:
            named = {member.short_name: member for member in each.members}
            if "__new__" in named or ("__init__" in named and fields):
                return None
            if "__init__" in named:
                return named["__init__"]
            header = each.outline.source[each.statement.start_byte : each.name_node.start_byte]
            opening = f"{header.decode(errors='replace')}{each.signature}:"
            if "metaclass" in opening or {base.rpartition(".")[2] for base in each.bases} - ours:
                return None
            if re.search(_RECORD, opening) and "init=False" not in opening:
                own = _parameters(each, by_keyword="kw_only=True" in opening)
                fields = own | fields
            elif "@" in opening:
                return None
        keywords = [each[1:] for each in fields.values() if each[0] == "*"]
        ordered = [each for each in fields.values() if each[0] != "*"]
        listed = ", ".join(["self", *ordered, *["*"] * bool(keywords), *keywords])
        source = f"class {owner.short_name}:\n def __init__({listed}): pass\n"
        return parse(owner.outline.path, owner.outline.language, source.encode()).symbols[-1]

    def read(self, path: str, text: str) -> Module:
        code = re.sub(r"#.*", "", re.sub(_NOT_MODULE_LEVEL, "", f"\n{text}"))
        if "__getattr__" not in code:  # Which may import on demand what they name.
            code = re.sub(_ONLY_FOR_TYPES, "", code)
        listed = "".join(re.findall(_ALL, code))
        # A list that is computed tells us only some of its names.
        module = Module(closed=bool(listed) and not re.search(r"__all__|\bfor\b|dir\(", listed))
        module.offered = set(" ".join(re.findall(r"""["']([\w ]+)["']""", listed)).split())
        is_package = "/__init__." in f"/{path}"
        for source, names in re.findall(_IMPORT, code):
            origin = self._locate(source, path) if source else None
            for name, alias in re.findall(r"([\w.]+|\*)(?: +as +(\w+))?", names):
                if name == "*":
                    module.stars.append(origin)
                    module.offered_stars += [origin] if origin and not module.closed else []
                    continue
                own = alias or name.partition(".")[0]
                if source:
                    inner = self._locate(f"{source.removesuffix('.')}.{name}", path)
                    link = inner or (origin and origin.to(name))
                else:
                    link = self._locate(name if alias else own, path)
                    module.links |= {} if alias else {name: self._locate(name, path)}
                module.links[own] = module.links.get(own) or link
                is_meant = alias == name
                # Unless it is a shim, or comes from outside, to be used.
                if is_package and link and link.name and "compat" not in source:
                    is_meant |= link.path.startswith(folder_of(path)) or text.count(own) == 1
                if is_meant and not module.closed and not own.startswith("_"):
                    module.offered.add(own)
        aliases = re.findall(_ALIAS, code)
        defined = set(re.findall(r"(?:def|class) (\w+)", text) if aliases else ())
        for alias, name, head in aliases:
            if (head in defined or module.links.get(head)) and alias not in module.links:
                module.links[alias] = Location(path, name)
                module.offered |= set() if module.closed or alias[0] == "_" else {alias}
        return module

    def _locate(self, name: str, near: str) -> Location | None:
        """The module that a name means in an import."""
        plain = name.lstrip(".")
        if dots := len(name) - len(plain):
            roots = list(folders_of(near))[dots - 1 : dots]
        else:
            outer = [folder for folder in folders_of(near) if len(folder) <= len(self._root(near))]
            roots = [join(folder, inner).rstrip("/") for folder in outer for inner in ("", "src")]
        for root in roots:
            first = join(root, plain.partition(".")[0])
            if plain and not (self.sources.exists(first) or self._file(first)):
                continue
            if file := self._file(join(root, *plain.split(".")).rstrip("/")):
                return Location(file)
        return None

    def _file(self, stem: str) -> str | None:
        packages = ("/__init__.py", "/__init__.pyi") if self.sources.exists(stem) else ()
        files = (stem + ending for ending in (*packages, ".py", ".pyi"))
        return next(filter(self.sources.exists, files), None)

    def _root(self, path: str) -> str:
        """The folder that a file's module is named from."""
        root = None
        for folder in folders_of(path):
            if folder and self.sources.exists(f"{folder}/__init__.py"):
                root = folder_of(folder)
            elif folder.rpartition("/")[2] == "src" or not folder:
                return folder if root is None else root
        return ""

    def _is_entry(self, path: str, root: str) -> bool:
        stem, _, suffix = path.rpartition(".")
        name = _module_name(path, root)
        is_script = "-" in name.rpartition(".")[2]  # No import can spell it.
        if suffix not in ("py", "pyi") or is_script or is_internal(name) or name.endswith("__"):
            return False
        return not re.match(_BUNDLED, path[len(root) :].lstrip("/")) and self._file(stem) == path

    def _is_library(self, path: str, root: str) -> bool:
        top = _module_name(path, root).partition(".")[0]
        if is_beside_the_package(f"{join(root, top)}/") or top == "testing":
            return False
        text = self._manifest(path)
        if not re.search(_BUILT, text):  # It may hold only the settings of tools.
            return not self.is_in_a_project(path, besides=self.manifests(path))
        if re.search(_UNPUBLISHED, text):
            return False
        shipped = re.findall(r"\w+", " ".join(re.findall(_SHIPPED, text)).replace("-", "_").lower())
        if root.endswith("src") or top.lower() in shipped:
            return True
        # What the manifest does not name is a script or a helper, unless it is the only candidate.
        rivals = ("src", *(f"{name}/__init__.py" for name in shipped))
        has_rival = any(self.sources.exists(join(root, each)) for each in rivals)
        return self.sources.exists(self._front(path, root)) and not has_rival

    def _is_command(self, path: str, root: str) -> bool:
        """Whether the package is mainly a program. Then only what its top offers is public."""
        text, front = self._manifest(path), self._front(path, root)
        if not re.search(_COMMAND, text):
            return False
        if re.search(_OF_THE_COMMAND, _module_name(path, root)):
            return True
        module = self.module(front)
        is_rich = len(module.offered) >= _FEW or module.offered_stars
        has_class = "\nclass " in (self.sources.text(front) or "")
        return not (is_rich or has_class or re.search(_ALSO_LIBRARY, text))

    def _front(self, path: str, root: str) -> str:
        return join(root, _module_name(path, root).partition(".")[0], "__init__.py")

    def _manifest(self, path: str) -> str:
        """The text of the nearest folder's manifests, together."""
        found = self.manifests(path)
        nearest = (each for each in found if folder_of(each) == folder_of(found[0]))
        return "\n".join(self.sources.text(each) or "" for each in nearest)


def _parameters(record: Symbol, *, by_keyword: bool) -> dict[str, str]:
    """Each field of a dataclass as a parameter, with `*` in front if it must be named."""
    parameters = {}
    for each in record.members:
        hint, value = (text_of(field(each.definition, part)) for part in ("type", "right"))
        by_keyword |= "KW_ONLY" in hint
        if hint and not re.search("ClassVar|KW_ONLY|init=False", hint + value):
            is_required = not value or re.match(r"(?s)[\w.]*field\((?!.*(default|factory))", value)
            star = "*" * (by_keyword or "kw_only=True" in value)
            parameters[each.short_name] = star + each.short_name + ("" if is_required else "=...")
    return parameters


def _module_name(path: str, root: str) -> str:
    stem = path[len(root) :].lstrip("/").rpartition(".")[0]
    return stem.removesuffix("/__init__").replace("/", ".")

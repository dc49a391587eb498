"""Python: every module without an underscore is an entry, and offers what `__all__` lists."""

import re
from collections.abc import Iterator
from posixpath import join

from mcp_here.summary.code.api.base import Found, Route, is_beside_the_package, is_internal
from mcp_here.summary.code.api.modules import Module, ModuleApi, Place
from mcp_here.summary.code.sources import folder_of, folders_of

_MANIFESTS = ("/pyproject.toml", "/setup.py", "/setup.cfg")
_SITES = ("/manage.py", "/requirements.txt", "/Pipfile")
_BUILT = r"\[(project|build-system|metadata|tool\.(poetry|flit))|setup\("
_UNPUBLISHED = r"Private ::|\npackage(-mode)? *= *false"
_COMMAND = r"\[(project|tool\.poetry)\.(gui-)?scripts\]|console_scripts"
_ALSO_LIBRARY = r":: Libraries|Framework ::|Typing :: Typed"
# A string of several lines, or the inside of a function or a class.
_NOT_MODULE_LEVEL = (
    r'"""[^"]*(?:"(?!"")[^"]*)*"""|\n(?:async def|def|class) .*(?:\n[ \t)].*|\n(?=\n))*'
)
_IMPORT = r"\n *(?:from +([\w.]+) +)?import +(\([^)]*|(?:.*\\\n)*.*)"
_ALL = r"\n *__all__\b[^=(\n]*[=(] *([\[(][^\])]*.*|.*)"


class Rules(ModuleApi):
    enforced = False

    def entries(self, path: str) -> Iterator[tuple[str, str]]:
        root = self._root(path)
        if not self._is_library(path, root):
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

    def address(self, path: str) -> str:
        return _module_name(path, self._root(path))

    def entry_files(self, entry: str, near: str) -> list[str]:
        place = self._locate(entry, near)
        return [place.path] if place else []

    def follow(self, route: Route, near: str) -> Found:
        """A module's `__getattr__` may still serve an old name, with a warning."""
        found = super().follow(route, near)
        if found == [] and route.name.isidentifier():
            for file in self.entry_files(route.entry, near):
                text = self.sources.text(file) or ""
                is_quoted = f'"{route.name}"' in text or f"'{route.name}'" in text
                if is_quoted and re.search(r"(?m)^(def )?__getattr__\b", text):
                    return None
        return found

    def read(self, path: str, text: str) -> Module:
        code = re.sub(r"#.*", "", re.sub(_NOT_MODULE_LEVEL, "", f"\n{text}"))
        listed = "".join(re.findall(_ALL, code))
        # A list that is computed tells us only some of its names.
        module = Module(closed=bool(listed) and not re.search(r"__all__|\bfor\b|dir\(", listed))
        module.offered = set(re.findall(r"""["'](\w+)["']""", listed))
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
                module.links[own] = module.links.get(own) or link
                is_meant = alias == name or (is_package and link and link.name)
                if is_meant and not module.closed and not own.startswith("_"):
                    module.offered.add(own)
        return module

    def _locate(self, name: str, near: str) -> Place | None:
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
                return Place(file)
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
        if suffix not in ("py", "pyi") or is_internal(name) or name.endswith("__"):
            return False
        return self._file(stem) == path

    def _is_library(self, path: str, root: str) -> bool:
        top = _module_name(path, root).partition(".")[0]
        if is_beside_the_package(f"{join(root, top)}/"):
            return False
        found = list(self.sources.above(path, *_MANIFESTS, *_SITES))
        manifests = [each for each in found if f"/{each}".endswith(_MANIFESTS)]
        if not manifests:
            return not found
        home = folder_of(manifests[0])
        text = "\n".join(self.sources.text(m) or "" for m in manifests if folder_of(m) == home)
        if not re.search(_BUILT, text):
            return found == manifests
        if re.search(_UNPUBLISHED, text):
            return False
        front = join(root, top, "__init__.py")
        if not self.sources.exists(front):  # A script, unless the manifest ships it.
            return root.endswith("src") or top.lower() in re.findall(
                r"\w+", text.replace("-", "_").lower()
            )
        if not re.search(_COMMAND, text) or re.search(_ALSO_LIBRARY, text):
            return True
        # A command's package is a library too if it is typed, or offers something at its top.
        outline = self.sources.outline(front)
        return (
            self.sources.exists(join(root, top, "py.typed"))
            or bool(self.module(front).offered - {"__version__", "main"})
            or bool(self.module(front).offered_stars)
            or any(each.kind == "class" for each in (outline.symbols if outline else ()))
        )


def _module_name(path: str, root: str) -> str:
    stem = path[len(root) :].lstrip("/").rpartition(".")[0]
    return stem.removesuffix("/__init__").replace("/", ".")

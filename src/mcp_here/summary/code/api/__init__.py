"""What a user of the package can reach, at one commit.

A route is how a user names a definition: an entry, such as a module to import, and a dotted name
in it. A definition is public if it has a route. A change breaks it if, afterwards, one of those
routes leads nowhere, or to something that cannot be used in the same way. Where a package has
routes to nearly everything, as in Python, a break counts as public only if it advertises the name.

Python, JavaScript and Rust get their routes from modules that import and export names. In the other
languages a route is a namespace and a name. Each file is read only when a question needs it.
"""

from importlib import import_module

from mcp_here.summary.code.api.base import Api, ApiRoute
from mcp_here.summary.code.languages import language_of
from mcp_here.summary.code.outline import Symbol
from mcp_here.summary.code.sources import Sources

_RULES = {
    "python": ("python", "PythonApi"),
    "javascript": ("javascript", "JavaScriptApi"),
    "rust": ("rust", "RustApi"),
}


class Apis:
    """The rules for each file's language, imported when they are first needed."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._by_family: dict[str, Api] = {}

    def __getitem__(self, path: str) -> Api:
        language = language_of(path)
        family = language.family if language else "javascript"  # Its `package.json`.
        if family not in self._by_family:
            module, name = _RULES.get(family, ("namespaces", "NamespaceApi"))
            rules = getattr(import_module(f"{__name__}.{module}"), name)
            self._by_family[family] = rules(self._sources, family)
        return self._by_family[family]

    def routes(self, symbol: Symbol) -> list[ApiRoute]:
        return self[symbol.outline.path].routes(symbol)

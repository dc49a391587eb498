"""Which of a Python package's names are meant for its users: those that it exports or documents."""

import re
from collections.abc import Iterable

from mcp_here.summary.code.api.base import ApiRoute
from mcp_here.summary.code.api.modules import Location, ModuleApi
from mcp_here.summary.code.manual import Manual
from mcp_here.summary.code.outline import DATA, Symbol
from mcp_here.summary.code.syntax import field
from mcp_here.summary.read.tree import folders_of

# Such a module lists its names for the rest of the package.
_HELPERS = r"\.(utils?|helpers|compat(ibility)?|typing)$"
_ENUM = r"(Enum|Flag|Choices)\b"
_DECLARED = rb"(property|[Ff]ield|attr\.?ib|Column)\("


def is_advertised(
    api: ModuleApi, front: str, routes: Iterable[ApiRoute], symbol: Symbol | None
) -> bool:
    """`front` is the top package's `__init__.py`. With no symbol, the routes end in an import."""
    top = api.address(front)
    named = [(route.entry, route.name.partition(".")[0]) for route in routes]
    if symbol and symbol.parent:  # A base's members are known through its heirs too.
        heirs = api.heirs(symbol.parent, top, front)
        named += [(api.address(heir.outline.path), heir.name) for heir in heirs]
    if not symbol and all(re.search(_HELPERS, entry) for entry, _ in named):
        return False
    is_value = symbol is None or (symbol.kind in DATA and not symbol.owner)
    is_exported = any(
        _is_exported(api, Location(file, name), is_value)
        for entry, name in named
        for file in api.entry_files(entry, front)
    )
    member = symbol if symbol and symbol.parent and not symbol.name.endswith("__") else None
    if (is_exported and not member) or not (manual := api.sources.manual(front)):
        return True
    offer = api.module(front)
    has_manual = top in manual.packages
    if not (has_manual or offer.offered - {"__version__"} or offer.offered_stars):
        # A package that points at nothing offers all that it has, but for its working values.
        return not (symbol and symbol.kind == "variable") or symbol.name in manual.names
    has_docstring = symbol and (symbol.parent or symbol).documentation
    is_documented = any(
        name in manual.names
        or (has_docstring and (manual.modules is None or entry in manual.modules))
        for entry, name in named
    )
    return (is_exported or is_documented) and (not member or _is_meant(member, manual, has_manual))


def _is_meant(member: Symbol, manual: Manual, has_manual: bool) -> bool:
    """An advertised class has members for its own use too."""
    if not member.is_callable:
        return not _is_state(member) or member.short_name in manual.members
    is_quoted = manual.quotes_docstrings and bool(member.documentation)
    return not has_manual or is_quoted or member.short_name in manual.names


def fronts_above(api: ModuleApi, file: str) -> list[str]:
    """The `__init__` of each package around a file."""
    fronts = (f"{folder}/__init__.{end}" for folder in folders_of(file) for end in ("py", "pyi"))
    return [front for front in fronts if front != file and api.sources.exists(front)]


def serves_on_demand(module: str, name: str) -> bool:
    """Whether a module's text has or makes a `__getattr__`, and quotes the name."""
    is_quoted = f'"{name}"' in module or f"'{name}'" in module
    return is_quoted and bool(
        re.search(r"(?m)^( *def )?__getattr__\b(?!\(self)|\bglobals\(\),", module)
    )


def _is_exported(api: ModuleApi, place: Location, is_value: bool) -> bool:
    """Whether `__all__` has it, or a package defines it, or passes it or its module on."""
    file, name = place
    address, own = api.address(file), api.module(file)
    is_package = "/__init__." in file or "." not in address
    is_listed = name in own.offered and (is_package or api.sources.has(file, "__all__"))
    is_defined = is_package and (name == "__version__" or own.offered_stars or not is_value)
    if (is_listed or is_defined) and not re.search(_HELPERS, address):
        return True
    for front in fronts_above(api, file):
        package = api.module(front)
        passed = api.surface(api.address(front), front).keys(), package.links.values()
        is_passed = any(place in each or Location(file) in each for each in passed)
        stem = address.rpartition(".")[2]  # `from .tax import tax` offers only the function.
        if is_passed or (stem in package.offered and stem not in package.links):
            return True
        if serves_on_demand(api.sources.text(front) or "", name):
            return True
    return False


def _is_state(symbol: Symbol) -> bool:
    """Whether it is an attribute that its class merely sets, without declaring or describing it."""
    owner = symbol.parent
    if not owner or symbol.kind not in DATA or b"#:" in symbol.notes:
        return False
    described = rf"(?ms)(Attributes\b.*^ *|var |attribute:: ){symbol.short_name}( ?[:(]|$)"
    if re.search(described, owner.documentation):
        return False
    is_declared = field(symbol.definition, "type") or re.search(_DECLARED, symbol.text)
    return symbol.text.startswith(b"self.") or not (
        is_declared or re.search(_ENUM, owner.signature)
    )

"""Dependency changes, from the manifests that declare them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mcp_here.summary.model import Dependency

Declared = Iterator[tuple[str, str]]  # Names and versions.

_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_REQUIREMENT = r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?\s*($|[;@(<>=!~].*)"


def reader_for(path: str) -> Callable[[str], Declared] | None:
    name = path.rpartition("/")[2]
    if "requirements" in "/".join(path.lower().split("/")[-2:]) and name.endswith((".txt", ".in")):
        return _requirements_file
    return _READERS.get(name)


def compare_manifests(path: str, old: str, new: str) -> list[Dependency]:
    """Raises `ValueError` if either text is not a valid manifest."""
    before, after = _versions(path, old), _versions(path, new)
    return [
        Dependency(path, name, before.get(name), after.get(name))
        for name in after | before
        if before.get(name) != after.get(name)
    ]


def _versions(path: str, text: str) -> dict[str, str]:
    read = reader_for(path)
    versions: dict[str, set[str]] = {}
    try:
        for name, version in read(text) if read and text else ():
            # A URL in place of a version may hold a token.
            public = re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", version) if "://" in version else version
            versions.setdefault(name, set()).add(public.strip())
    except (AttributeError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} does not have the shape of a manifest") from error
    return {name: " | ".join(sorted(filter(None, found))) for name, found in versions.items()}


def _requirements(lines: Iterable[object]) -> Declared:
    for line in lines:
        if isinstance(line, str) and (match := re.fullmatch(_REQUIREMENT, line.strip())):
            version = "".join(match[2].partition(";")[0].split()).strip("@()")
            yield re.sub(r"[-_.]+", "-", match[1]).lower(), version.removeprefix("==")


def _requirements_file(text: str) -> Declared:
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    return _requirements(re.split(r"(?:^|\s)(?:#|--)", line, maxsplit=1)[0] for line in lines)


def _table(table: dict[str, Any]) -> Declared:
    """Cargo's and Poetry's form: a version, or a table that says where the package comes from."""
    for name, value in table.items():
        for option in value if isinstance(value, list) else [value]:
            if isinstance(option, dict):
                keys = (
                    ("version",) if "version" in option else ("git", "tag", "rev", "branch", "path")
                )
                origin = " ".join(option[key] for key in keys if key in option)
                yield name, origin or ("workspace" if option.get("workspace") else "")
            else:
                yield name, option


def _pyproject(text: str) -> Declared:
    import tomllib

    document = tomllib.loads(text)
    project, tools = document.get("project", {}), document.get("tool", {})
    for requirements in (
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        document.get("build-system", {}).get("requires", ()),
        tools.get("uv", {}).get("dev-dependencies", ()),
    ):
        yield from _requirements(requirements)
    if "requires-python" in project:
        yield "python", project["requires-python"]
    poetry = tools.get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _table(group.get("dependencies", {}) | group.get("dev-dependencies", {}))


def _cargo(text: str) -> Declared:
    import tomllib

    document = tomllib.loads(text)
    for scope in (document, document.get("workspace", {}), *document.get("target", {}).values()):
        for name in _CARGO_TABLES:
            yield from _table(scope.get(name, {}))


def _package_json(text: str) -> Declared:
    import json

    document = json.loads(text)
    for name in _NPM_TABLES:
        yield from document.get(name, {}).items()


def _go_mod(text: str) -> Declared:
    block: list[str] = []
    for line in text.splitlines():
        match block + line.partition("//")[0].replace("(", " (").split():
            case [directive, "("]:
                block = [directive]
            case [_, ")"]:
                block = []
            case ["require", module, version]:
                yield module.strip('"'), version
            case ["replace", module, *rest] if "=>" in rest:
                yield f"{module} (replacement)", " ".join(rest[rest.index("=>") + 1 :])
            case ["go", version]:
                yield "go", version


_READERS = {
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "package.json": _package_json,
    "go.mod": _go_mod,
}

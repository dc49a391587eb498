"""Reads the user's own profiles, and says exactly what is wrong with them."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from mcp_here.errors import HereError
from mcp_here.nested import Json
from mcp_here.project.settings import checked_markers
from mcp_here.project.urls import checked_forge
from mcp_here.proxy.filling.templates import template
from mcp_here.proxy.options import ROOT
from mcp_here.proxy.profiles import Profile

_LARGEST = 1 << 20
_FIX = "Correct it, or move the file away."


def laid_over(ours: Mapping[str, Json], path: Path) -> dict[str, Json]:
    """The file's tables, and then ours. One with the name of ours changes just the keys given."""
    tables = {}
    for name, table in _read(path).items():
        try:
            _check_types(table)
            tables[name] = {"title": name, **ours.get(name, {}), **table}
            for fault in _faults(tables[name]):
                raise fault
            if name not in ours and not any(map(table.get, ("commands", "urls", "names"))):
                raise HereError(
                    "no server would be known by it.",
                    f"Give it commands, urls or names{_or_did_you_mean(name, ours)}.",
                )
        except HereError as error:
            raise HereError(f"{path}, in [{name}]: {error.cause}", error.fix or _FIX) from None
    return tables | {name: table for name, table in ours.items() if name not in tables}


def _read(path: Path) -> Json:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST:
            raise HereError(f"{path} is not a file of at most 1 MiB.", _FIX)
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise HereError(f"{path} is not UTF-8.", "Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise HereError(f"Cannot read {path}: {error}.", _FIX) from None


def _check_types(table: object) -> None:
    types = Profile.__annotations__
    if not isinstance(table, dict):
        raise HereError("this is not a table.", "Start each profile with a line like [my-server].")
    for key, value in table.items():
        if key not in types:
            fix = f"Use one of {', '.join(types)}{_or_did_you_mean(key, types)}."
            raise HereError(f"a profile has no key {key!r}.", fix)
        try:
            msgspec.convert(value, types[key])
        except msgspec.ValidationError as error:
            fix = f"{key} takes {_choices(types[key])}." if "enum" in str(error) else ""
            raise HereError(f"{str(error).replace('`$', f'`{key}')} (in {key}).", fix) from None
        if isinstance(value, list) and "" in value:
            raise HereError(f"{key} holds an empty text.")


def _faults(table: Json) -> Iterator[HereError]:
    """What is of the right type, and still makes no sense."""
    checked_markers(table.get("markers", ()))
    if table.get("forge"):
        checked_forge(table["forge"], "forge")
    for group in table.get("fill", ()):
        for parameter, form in group.items():
            if (parameter == "for") == isinstance(form, str):
                yield HereError("in fill, `for` takes a list of tools, and a parameter a template.")
            if isinstance(form, str):
                template(form)
    for parameter, pattern in table.get("handles", {}).items():
        try:
            if re.compile(pattern).groups != 1:
                yield HereError(f"the pattern for {parameter} needs exactly one group.")
        except re.error as error:
            yield HereError(f"the pattern for {parameter} is not valid: {error}.")
    if table.get("set_at_start") and not table.get("setter"):
        yield HereError("set_at_start has no tool to call.", "Name one with setter.")
    for text in (*table.get("start_arguments", ()), *table.get("set_at_start", {}).values()):
        if field := re.search(r"\$?\{\w+\}", ROOT.sub("", text)):
            fix = "Use {root}, or ${workspaceFolder} for the folder that the host has open."
            yield HereError(f"{field[0]} is not known as a server starts.", fix)


def _choices(kind: Any) -> str:
    return " or ".join(f'"{choice}"' for choice in getattr(kind, "__args__", ()))


def _or_did_you_mean(word: str, known: Mapping[str, object]) -> str:
    from difflib import get_close_matches

    return "".join(f"; perhaps you meant {name}" for name in get_close_matches(word, known, 1))

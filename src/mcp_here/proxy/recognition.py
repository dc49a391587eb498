"""Finds a server's profile from how it is started, or from what it calls itself."""

import os
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mcp_here.folders import config_folder
from mcp_here.proxy.profiles import Profile, tokens_of


def own_file() -> Path:
    """Where the user may add profiles, and change ours."""
    return config_folder() / "profiles.toml"


def profiles() -> tuple[Profile, ...]:
    """The user's come first. Raises `HereError` if their file is faulty."""
    return _profiles(path if os.path.lexists(path := own_file()) else None)


@cache
def _profiles(own: Path | None) -> tuple[Profile, ...]:
    tables: dict[str, dict[str, Any]] = {}
    for name in "forges.toml", "servers.toml":
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            tables |= tomllib.load(file)
    if own:
        from mcp_here.proxy.own_profiles import laid_over

        tables = laid_over(tables, own)
    return tuple(Profile(**table) for table in tables.values())


def recognise(identifiers: Iterable[str], words: Sequence[str] = ()) -> Profile | None:
    """The profile for any of a server's programs, packages, images and URLs, among its `words`."""
    tokens, known = tokens_of(words), profiles()
    return next((p for word in identifiers for p in known if p.program_among([word], tokens)), None)


def recognise_name(name: str) -> Profile | None:
    return next((profile for profile in profiles() if name in profile.names), None)

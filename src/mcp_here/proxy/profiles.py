"""Recognises a server from how it is started, or from what it calls itself."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal, NamedTuple

from mcp_here.project.identity import unread_forge
from mcp_here.project.urls import forge_at, forge_host


class Profile(NamedTuple):
    """One table of forges.toml or servers.toml."""

    title: str
    commands: Sequence[str] = ()
    """The names of its packages, programs and images."""
    urls: Sequence[str] = ()
    """Patterns for the hosts that serve it."""
    names: Sequence[str] = ()
    """What it gives as `serverInfo.name`."""
    forge: str | None = None
    forge_settings: Sequence[str] = ()
    """The flags and variables that point it at another host, strongest first."""
    account_follows_command: bool = False
    """Whether it serves only the organisation that is its first argument."""
    fill: Sequence[Mapping[str, str | Sequence[str]]] = ()
    """Parameters that go together, and their templates. These replace the usual names.

    One that ends in `?` is filled even if it is optional: along with the others, or, if all are so
    marked, whenever a call lacks it. A list under the key `for` limits them to those tools.
    """
    markers: Sequence[str] = ()
    """Files or folders of its own that mark a project's root."""
    reads: Sequence[str] = ()
    """Patterns for the tools that only read, where the server's own hints do not say so."""
    writes: Sequence[str] = ()
    """Patterns for the tools that change things, but are not hard to undo, whatever their hints."""
    leave: Sequence[str] = ()
    """Patterns for the tools that are never filled."""
    unless: Sequence[str] = ()
    """Variables that turn filling off."""
    single: bool = False
    """Whether one process must serve every project. True of any forge's server as well."""
    stop: Literal["never", "unused", "idle"] = "never"
    """When a process may be stopped: if it has served no call, or, keeping no state, when idle."""
    handles: Mapping[str, str] = {}
    """Parameters whose value only one process knows, and a pattern that finds it in a result."""

    @property
    def is_forge(self) -> bool:
        return bool(self.forge or self.forge_settings)

    def forge_for(self, words: Sequence[str], environ: Mapping[str, str]) -> str | None:
        """The forge that the server will talk to, when it is started with these words."""
        for word in words:
            if self._serves(word) and "githubcopilot" not in word:
                return forge_host(word).removeprefix("copilot-api.")
        for name in self.forge_settings:
            if urls := setting_in(name, words, environ):
                forge = forge_at(urls.split(",")[0])
                return re.sub(r"^(copilot-)?api\.", "", forge) if forge else unread_forge(name)
        return self.forge

    def account_for(self, words: Sequence[str]) -> str | None:
        if not self.account_follows_command:
            return None
        after = next((words[i + 1 :] for i, word in enumerate(words) if self.is_run_by(word)), ())
        return after[0] if after and not after[0].startswith("-") else None

    def is_run_by(self, word: str) -> bool:
        plain = re.sub(r"(?<=[^/])(@|==|:)[^/]*$|\.(exe|cmd)$", "", word.replace("\\", "/").lower())
        return self._serves(word) or any(
            f"/{plain}".endswith(f"/{name}") or f"/node_modules/{name}/" in plain
            for name in self.commands
        )

    def _serves(self, word: str) -> bool:
        is_url = word.startswith(("https://", "http://"))
        return is_url and any(fnmatchcase(forge_host(word), pattern) for pattern in self.urls)


@cache
def profiles() -> tuple[Profile, ...]:
    tables: dict[str, dict[str, Any]] = {}
    for name in "forges.toml", "servers.toml":
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            tables |= tomllib.load(file)
    return tuple(Profile(**table) for table in tables.values())


def recognise(identifiers: Iterable[str]) -> Profile | None:
    """The profile for any of a server's programs, packages, images and URLs."""
    return next((p for word in identifiers for p in profiles() if p.is_run_by(word)), None)


def recognise_name(name: str) -> Profile | None:
    return next((profile for profile in profiles() if name in profile.names), None)


def setting_in(name: str, words: Sequence[str], environ: Mapping[str, str]) -> str | None:
    """A flag's value, or a variable's: as `env` or `docker -e` sets it, or else inherited."""
    tokens = [token.strip("'\"") for word in words for token in word.split()]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token.removeprefix("--env=").startswith(f"{name}="):
            return token.partition(f"{name}=")[2].strip("'\"")
        if token == name and name.startswith("-"):
            return following
    return environ.get(name)

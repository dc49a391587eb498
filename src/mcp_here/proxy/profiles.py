"""What can be known of a particular server, and how that is read from its command line."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from mcp_here.hosts.config.dotenv import assignments
from mcp_here.project.identity import unread_forge
from mcp_here.project.urls import forge_at, forge_host
from mcp_here.tools.parameters import RequestForm

_LARGEST_ENV_FILE = 1 << 20


class Profile(NamedTuple):
    """One table of forges.toml, servers.toml or the user's own file."""

    title: str
    commands: Sequence[str] = ()
    """The names of its packages, programs and images, each with its subcommand if that matters."""
    urls: Sequence[str] = ()
    """Patterns for the hosts that serve it."""
    names: Sequence[str] = ()
    """What it gives as `serverInfo.name`."""
    forge: str | None = None
    forge_settings: Sequence[str] = ()
    """The flags and variables that point it at another host, strongest first."""
    account_follows_command: bool = False
    """Whether it serves only the organisation that its arguments name, or its URL ends in."""
    fill: Sequence[Mapping[str, str | Sequence[str]]] = ()
    """Parameters that go together, and their templates. These replace the usual names.

    One that ends in `?` is filled even if it is optional: along with the others, or, if all are so
    marked, whenever a call lacks it. A list under the key `for` limits them to those tools.
    """
    paths: Sequence[str] = ()
    """Parameters that are never filled, but in which a relative path is made absolute."""
    markers: Sequence[str] = ()
    """Files or folders of its own that mark a project's root."""
    walks_up: bool = False
    """Whether it looks for those above a checkout too, and so finds the one around a worktree."""
    reads: Sequence[str] = ()
    """Patterns for the tools that only read, where the server's own hints do not say so."""
    writes: Sequence[str] = ()
    """Patterns for the tools that change things, but are not hard to undo, whatever their hints."""
    leave: Sequence[str] = ()
    """Patterns for the tools that are never filled."""
    refs: Mapping[str, Sequence[str]] = {}
    """Parameters for a branch or commit, and the tools that mean the repository which has it."""
    requests: Sequence[RequestForm] = ()
    unlimited: Sequence[str] = ()
    """Patterns for the tools that are about every repository, with no parameter to name one."""
    unless: Sequence[str] = ()
    """Flags and variables that turn off `fill`, `paths` and `set_at_start`."""
    pins: Sequence[str] = ()
    """Flags and variables that tell it its folder. `*` stands for its plain arguments."""
    prefers_roots: bool = False
    """Whether a host's roots replace those folders."""
    setter: str | None = None
    """Its own tool for choosing the folder of later calls."""
    set_at_start: Mapping[str, str] = {}
    """The arguments with which we call that, before a process's first call."""
    start_arguments: Sequence[str] = ()
    """Added to the command of a process that we start for a project, unless the first is there."""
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
        if url := next(filter(self._serves, words), None):
            return self._forge_behind(url)
        for name in self.forge_settings:
            if urls := setting_in(name, words, environ):
                if self._serves(url := urls.split(",")[0]):
                    return self._forge_behind(url)
                return (forge_at(url) or unread_forge(name)).removeprefix("api.")
        return self.forge

    def _forge_behind(self, url: str) -> str | None:
        """A host that only a wildcard covers is one customer's, under their own forge's name."""
        host = forge_host(url)
        return self.forge if host in self.urls else host.partition(".")[2]

    def accounts_for(self, words: Sequence[str]) -> list[str]:
        """The words that may be its organisation: a flag may take one value, or a list."""
        if not self.account_follows_command:
            return []
        if url := next(filter(self._serves, words), None):
            return re.findall(r"^\w+://[^/]+/([^/?#]+)", url)
        tokens = tokens_of(words)
        ours = [index for index, token in enumerate(tokens) if self.is_run_by(token)]
        pairs = pairwise(tokens[ours[-1] :]) if ours else ()
        return [word for before, word in pairs if not (word[:1] == "-" or _awaits_value(before))]

    def is_turned_off(self, words: Sequence[str], environ: Mapping[str, str]) -> bool:
        """A flag counts even with no value, and a variable only with one."""
        values = {name: setting_in(name, words, environ) for name in self.unless}
        return any(value or (value == "" and name[0] == "-") for name, value in values.items())

    def program_among(self, identifiers: Iterable[str], tokens: Sequence[str]) -> str | None:
        """The last that names this server, so that what follows it is the server's own."""
        following = dict(pairwise(tokens))
        found = [word for word in identifiers if self.is_run_by(word, following.get(word, ""))]
        return found[-1] if found else None

    def is_run_by(self, word: str, following: str = "") -> bool:
        path = _plain(word)
        return self._serves(word) or any(
            (path.endswith(f"/{name}") or f"/node_modules/{name}/" in path)
            and subcommand in ("", following)
            for name, _, subcommand in (command.lower().partition(" ") for command in self.commands)
        )

    def _serves(self, word: str) -> bool:
        is_url = word.startswith(("https://", "http://"))
        return is_url and any(fnmatchcase(forge_host(word), pattern) for pattern in self.urls)


def setting_in(name: str, words: Sequence[str], environ: Mapping[str, str]) -> str | None:
    """A flag's value, or a variable's: as `env` or `docker -e` sets it, inherited, or in a file."""
    tokens = tokens_of(words)
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token.startswith((f"{name}=", f"-e{name}=", f"--env={name}=")):
            return token.partition(f"{name}=")[2].strip("'\";")
        if token == name and name.startswith("-"):
            return following
    if name in environ or name.startswith("-"):
        return environ.get(name)
    file = setting_in("--env-file", words, {})
    return _variable_in(os.path.expanduser(file), name) if file else None


def _variable_in(path: str, name: str) -> str | None:
    """A secrets manager may serve the file through a pipe, which only the server may read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return assignments(file.read(_LARGEST_ENV_FILE)).get(name)
    return None


def tokens_of(words: Sequence[str]) -> list[str]:
    """A word with spaces is taken for a shell's script, unless it names a folder."""
    tokens = []
    for word in words:
        is_folder = " " in word and os.path.isdir(os.path.expanduser(word.rpartition("=")[2]))
        tokens += [word] if is_folder else [token.strip("'\"") for token in word.split()]
    return tokens


@lru_cache(64)
def _plain(word: str) -> str:
    """As a path from `/`, with no registry, version, tag, extras or extension."""
    path = word.replace("\\", "/").lower().removeprefix("npm:")
    return "/" + re.sub(r"(?<=[^/])(/v\d+@|@|[=>~]=|[:[#])[^/]*$|\.(exe|cmd|git)$", "", path)


def _awaits_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word and word != "--"

"""The variables that a host has, and those that it gives to a server."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.file import in_dotenv
from mcp_here.hosts.config.host import HostSession, Server, Variables
from mcp_here.project.launch import launch_directory
from mcp_here.project.resolver import project_at


@dataclass(frozen=True)
class Environment:
    """An entry's, if its host were started from this terminal, in `folder`.

    With no folder, nothing in it comes from a project's files.
    """

    entry: Entry
    folder: Path | None

    @classmethod
    def here(cls, entry: Entry) -> "Environment":
        return cls(entry, Path(folder) if (folder := launch_directory()) else None)

    @cached_property
    def of_host(self) -> Variables:
        host = self.entry.host
        return _as_the_system_has(host.own_variables(host, self.folder))

    @cached_property
    def of_server(self) -> Variables:
        entry, host = self.entry, self.entry.host
        own = {
            name: self.expanded(str(value))
            for name, value in entry.env.items()
            if not re.fullmatch(host.ignored_variables, name)
        }
        asked_for = {k: v for k, v in self.of_host.items() if k in entry.passed_names}
        inherited = host.passed_on(self._session) | asked_for
        return _as_the_system_has({**inherited, **self._in_env_file(), **own})

    @property
    def command(self) -> list[str]:
        words = self.entry.command
        return [*map(self.expanded, words[:1]), *self.arguments(words[1:])]

    def arguments(self, words: Sequence[str]) -> list[str]:
        """As the server would get them."""
        return list(map(self.expanded, words) if self.entry.host.expands_arguments else words)

    def refusal(self) -> str | None:
        """Why the host would not start it. Raises `HereError` if a policy cannot be read."""
        entry = self.entry
        return entry.host.refusal(self._session, Server(entry.name, self.command, entry.url))

    def expanded(self, text: str) -> str:
        """`text` as the host would expand it, but for what only the host can know."""
        return re.sub(self.entry.host.variables, self._value, text)

    @contextmanager
    def adopted(self) -> Iterator[None]:
        """Makes it this process's own, so that we find the files and folders that `wrap` would."""
        before, variables = dict(os.environ), self.of_server
        try:
            os.environ.clear()
            for name, value in variables.items():
                with suppress(ValueError, OSError):  # No process could have it.
                    os.environ[name] = value
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)

    @property
    def _session(self) -> HostSession:
        return HostSession(self.entry.host, self.folder, self.of_host, self.expanded)

    def _in_env_file(self) -> Variables:
        name = self.entry.table.get(self.entry.host.env_file_key or "")
        if not (isinstance(name, str) and self.folder):
            return {}
        return in_dotenv(self.folder / self.expanded(name))

    def _value(self, match: re.Match[str]) -> str:
        parts = match.groupdict()
        if (name := parts.get("name")) is not None:
            value = self.of_host.get(name, parts.get("if_unset"))
            choices = value or None, parts.get("if_empty"), value, match[0]
            return next(choice for choice in choices if choice is not None)
        if match[0] == "${userHome}":
            return str(Path.home())
        if match[0] == "${workspaceFolder}":
            with suppress(HereError):
                return str(project_at(None).root)
        return match[0]


class _InAnyCase(dict[str, str]):
    """To Windows, `Path` and `PATH` are one variable."""

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.upper(), default)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).upper())


def _as_the_system_has(variables: Variables) -> Variables:
    if os.name != "nt":
        return variables
    return _InAnyCase({name.upper(): value for name, value in variables.items()})

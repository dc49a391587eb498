"""A server's entry in a host's configuration, read the same way whichever host wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mcp_here.hosts.config.changes import Keys, Table
from mcp_here.hosts.config.host import Host
from mcp_here.nested import array, dig, obj, text

URL_KEYS = ("httpUrl", "serverUrl", "url")
HEADER_PLACES = (("headers",), ("http_headers",), ("requestOptions", "headers"))
TOKEN_KEY = "apiKey"
"""Where Continue takes a bearer token."""


@dataclass(frozen=True)
class Entry:
    host: Host
    keys: Keys
    """The way to `table`, which holds the command or the URL."""
    table: Table
    name: str = ""
    project: str | None = None
    """The one project that it is for, where the host keeps such entries in the user's file."""

    @classmethod
    def at(cls, host: Host, data: Table, keys: Keys) -> "Entry":
        return cls(host, keys, obj(dig(data, *keys)))

    @property
    def title(self) -> str:
        return f"{self.host.name}: {self.name}" + (f" (in {self.project})" if self.project else "")

    @property
    def applies_here(self) -> bool:
        return not self.project or Path.cwd().is_relative_to(self.project)

    @property
    def command(self) -> list[str]:
        """The program and its arguments. Empty for a remote server, or a form we do not know."""
        command, arguments = self.table.get("command"), self.table.get("args", [])
        if not self.host.command_is_list:
            command = [command, *arguments] if isinstance(arguments, list) else None
        if not (isinstance(command, list) and all(isinstance(word, str) for word in command)):
            return []
        return command if command and command[0] else []

    @property
    def has_malformed_command(self) -> bool:
        return "command" in self.table and not self.command

    @property
    def url(self) -> str | None:
        urls = (self.table.get(key) for key in URL_KEYS)
        return next((url for url in urls if url and isinstance(url, str)), None)

    @property
    def env(self) -> Table:
        return {str(name): value for name, value in obj(self.table.get(self.host.env_key)).items()}

    @property
    def headers(self) -> Table:
        tables = (obj(dig(self.table, *keys)) for keys in HEADER_PLACES)
        headers = {str(name): value for table in tables for name, value in table.items()}
        if key := text(self.table.get(TOKEN_KEY)):
            headers["Authorization"] = f"Bearer {key}"
        return headers

    @property
    def header_variables(self) -> Table:
        """Codex names the variables that hold headers, where other hosts expand them in place."""
        return obj(self.table.get("env_http_headers"))

    @property
    def bearer_variable(self) -> str | None:
        name = self.table.get("bearer_token_env_var")
        return name if isinstance(name, str) else None

    @property
    def passed_names(self) -> list[str]:
        """The variables that it asks its host to pass on."""
        items = array(self.table.get(self.host.passed_key or ""))
        return [name for item in items if isinstance(name := dig(item, "name") or item, str)]

    def holding(self, table: Table) -> "Entry":
        return replace(self, table=table)

    def running(self, command: Sequence[str]) -> Table:
        """The entry with another command, and every other setting as it is."""
        if self.host.command_is_list:
            return {**self.table, "command": list(command)}
        return {**self.table, "command": command[0], "args": list(command[1:])}


def is_bare(data: Table) -> bool:
    """Whether a file is nothing but servers, with no key above them."""
    servers = (text(dig(value, "command") or dig(value, "url")) for value in data.values())
    return bool(data) and all(servers)


def servers_place(host: Host, data: Table) -> Keys:
    return () if host.may_omit_key and is_bare(data) else (host.key,)


def entries(host: Host, data: Table) -> Iterator[Entry]:
    places: dict[str | None, Keys] = {None: servers_place(host, data)}
    if key := host.per_project_key:
        places |= {project: (key, project, host.key) for project in obj(data.get(key))}
    for project, place in places.items():
        for name, table in obj(dig(data, *place)).items():
            keys = (*place, name)
            # Cline's own command line puts the command or the URL one level down.
            if isinstance(dig(table, "transport"), dict):
                keys, table = (*keys, "transport"), table["transport"]
            yield Entry(host, keys, obj(table), name, project)

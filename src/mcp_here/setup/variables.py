"""The variables in a server's entry: what a host would make of them, and which it would not."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.host import Host
from mcp_here.project.resolver import project_at
from mcp_here.setup.launcher import Invocation

_PLACEHOLDER = re.compile(r"(?:\$\{|\{(?=env:|workspace))(?:env:)?(?P<name>[^}:]*)[^}]*\}")


def expanded(text: str, host: Host) -> str:
    """`text` as the host would expand it here, but for what only the host can know."""
    return re.sub(host.variables, lambda m: m[0] if (v := _value(m)) is None else v, text)


def environment(entry: Entry) -> dict[str, str]:
    """The variables that the server would have, if its host were started from here."""
    own = {name: expanded(str(value), entry.host) for name, value in entry.env.items()}
    return {**os.environ, **own}


def unexpanded(entry: Entry) -> Iterator[tuple[str, str]]:
    """A cause and a fix for each variable that would not reach the server as a value."""
    host, command = entry.host, entry.command
    settings = [entry.url, entry.table.get("cwd"), *entry.env.values()]
    for text in (text for text in (*command, *settings) if isinstance(text, str)):
        for match in re.finditer(host.variables, text):
            if (name := match.groupdict().get("name")) and _value(match) is None:
                yield f"{name} is not set", f"Set it wherever you start {host.name}."
        for match in _PLACEHOLDER.finditer(re.sub(host.variables, "", text)):
            # A shell, or a bridge such as mcp-remote, expands its own arguments.
            if text in settings or not ("-c" in command or match["name"] in entry.env):
                shown = match[0] if ":-" not in match[0] else f"${{{match['name']}}}"
                yield f"{host.name} does not expand {shown}", "Remove it, or write out its value."
    yield from _missing_secrets(entry)


def _missing_secrets(entry: Entry) -> Iterator[tuple[str, str]]:
    ours, host = Invocation.of(entry.command), entry.host
    words = ours.arguments if ours and not ours.child else []
    for option, value in pairwise(words):
        name = value.rpartition("=")[2]
        if option not in ("--bearer-env", "--header-env") or name in entry.env:
            continue
        if not re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)*", name) and name not in os.environ:
            yield f"what follows {option} is not a variable's name", "Give the name, with no `$`."
        elif not host.passes_environment and name not in (entry.table.get("env_vars") or []):
            yield f"{host.name} does not pass on {name}", "Add it to the entry's env_vars."
        elif name not in os.environ and "envFile" not in entry.table:
            yield f"{name} is not set", f"Set it wherever you start {host.name}."


def _value(match: re.Match[str]) -> str | None:
    if match[0] == "${userHome}":
        return str(Path.home())
    if match[0] == "${workspaceFolder}":
        with suppress(HereError):
            return str(project_at(None).root)
    parts = match.groupdict()
    return os.environ.get(parts.get("name") or "") or parts.get("default")

"""Allow and deny lists of `serverName`, `serverCommand` and `serverUrl`, as two hosts have them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.host import HostSession, Server

Sources = Sequence[tuple[Path, Table]]
"""Files of settings, and what each holds."""

_URL = re.compile(r"(?s)(?:([^/]*)://)?(?:[^/?#]*@)?([^/?#]*?)\.?(:[\d*]+)?([/?][^#]*)?(?:#.*)?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def not_understood(path: Path, key: str) -> HereError:
    return HereError(
        f"{path}: cannot tell which servers {key} lets run.",
        "Correct it, or ask your administrator to.",
    )


def denial(session: HostSession, server: Server, sources: Sources, key: str) -> str | None:
    for path, rules in _rules(sources, key).items():
        if any(_matches(rule, session, server) for rule in rules):
            return f"{key} in {path} lists it"
    return None


def omission(session: HostSession, server: Server, sources: Sources, key: str) -> str | None:
    """The allow lists count as one. A name is enough only if none lists a command, or a URL."""
    found = _rules(sources, key)
    rules = [rule for listed in found.values() for rule in listed]
    kind = "serverCommand" if server.command else "serverUrl"
    deciding = [rule for rule in rules if kind in rule] or rules
    if not found or any(_matches(rule, session, server) for rule in deciding):
        return None
    return f"{key} in {' and '.join(map(str, found))} does not list it"


def _rules(sources: Sources, key: str) -> dict[Path, list[Table]]:
    found = {path: data[key] for path, data in sources if data.get(key) is not None}
    for path, rules in found.items():
        if not (isinstance(rules, list) and all(map(_is_rule, rules))):
            raise not_understood(path, key)
    return found


def _is_rule(rule: Any) -> bool:
    match rule:
        case {"serverCommand": list(words)}:
            return all(isinstance(word, str) for word in words)
        case {"serverName": str()} | {"serverUrl": str()}:
            return True
    return False


def _matches(rule: Table, session: HostSession, server: Server) -> bool:
    expanded = session.expanded
    match rule:
        case {"serverCommand": list(words)}:
            return bool(words) and list(map(expanded, words)) == server.command
        case {"serverUrl": str(pattern)}:
            return bool(server.url and _covers(expanded(pattern), expanded(server.url)))
    return bool(rule["serverName"] == server.name)


def _covers(pattern: str, url: str) -> bool:
    """`*` stays within the scheme, the host, the port or the path. No path means any."""
    scheme, host, port, path = _parts(pattern)
    is_any_port = not port and host.endswith("*")
    wanted = scheme or "*", host, "*" if is_any_port else port.removeprefix(":"), path or "*"
    scheme, host, port, path = _parts(url)
    actual = scheme, host, port.removeprefix(":"), path or "/"
    return all(
        re.fullmatch(".*".join(map(re.escape, part.split("*"))), text)
        for part, text in zip(wanted, actual, strict=True)
    )


def _parts(url: str) -> tuple[str, str, str, str]:
    match = _URL.fullmatch(url)
    scheme, host, port, path = match.groups("") if match else ("", url, "", "")
    scheme = scheme.lower()
    return scheme, host.lower(), "" if port == _USUAL_PORTS.get(scheme) else port, path

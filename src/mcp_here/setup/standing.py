"""Whether a host's policy lets an entry run, and whether a change to the entry would alter that.

Allow and deny lists match on a command or a URL, and wrapping replaces both.
"""

import os
from contextlib import suppress
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.nested import obj
from mcp_here.project.resolver import project_at
from mcp_here.setup.wrapping import wrapped


def refusal(entry: Entry, file: ConfigFile) -> str | None:
    """Why its host would start it nowhere. Raises `HereError` if a policy cannot be read."""
    reasons = [Environment(entry, folder).refusal() for folder in _folders(entry, file)]
    return reasons[0] if all(reasons) else None


def difference(old: Entry, new: Entry, file: ConfigFile) -> tuple[str | None, str | None] | None:
    """Why each is refused, if at all, in the first folder where a policy tells them apart."""
    for folder in _folders(old, file):
        before, after = Environment(old, folder).refusal(), Environment(new, folder).refusal()
        if before != after:
            return before, after
    return None


def obstacle(old: Entry, new: Entry, file: ConfigFile) -> str | None:
    """Why `old` must not become `new`."""
    match difference(old, new, file):
        case str(before), _:
            return f"{before}, and a new command must not get it past that"
        case _, str(after):
            return f"{old.host.name} would no longer start it: with its new command, {after}"
    return None


def of_wrapping(entry: Entry, program: str, file: ConfigFile) -> str | None:
    if entry.url and (other := remote_namesake(entry, file)):
        return f"{entry.host.name} merges it with the one in {other}, which needs its headers"
    return obstacle(entry, entry.holding(wrapped(entry, program)), file)


def remote_namesake(entry: Entry, file: ConfigFile) -> Path | None:
    """Another of the user's or this project's files, whose remote entry would be merged with it."""
    host, scopes = entry.host, [None, *_folders(entry, file)]
    paths = (
        [path for scope in scopes for path in host.server_files(scope)]
        if host.merges_entries
        else []
    )
    for path in dict.fromkeys(paths):
        with suppress(HereError):  # The host cannot read it either.
            is_other = os.path.realpath(path) != os.path.realpath(file.path)
            if is_other and Entry.at(host, ConfigFile.read(path).data, entry.keys).url:
                return path
    return None


def _folders(entry: Entry, file: ConfigFile) -> list[Path | None]:
    """Those in which the entry may be used, as far as we know. None is any other folder."""
    here = [Environment.here(entry).folder]
    with suppress(HereError):
        here.append(project_at(None).root)
    known = list(dict.fromkeys([*here, *_opened(entry.host, file)]))
    if not entry.project and entry.host.is_users(file.path):
        return list(dict.fromkeys([None, *known]))
    # A project's entry is used in its subfolders too, each of which may have lists of its own.
    root = Path(entry.project) if entry.project else here[-1]
    if not (root and os.path.isdir(root)):
        return [None]
    return list(dict.fromkeys([root, *(f for f in known if f and f.is_relative_to(root))]))


def _opened(host: Host, file: ConfigFile) -> list[Path]:
    """The folders that the user's own file names as projects."""
    if not (key := host.per_project_key):
        return []
    files = [file] if host.is_users(file.path) else map(ConfigFile.read, host.server_files())
    return [Path(name) for own in files for name in obj(own.data.get(key)) if os.path.isdir(name)]

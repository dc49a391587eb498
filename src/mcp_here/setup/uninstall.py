"""Takes our edits back out of a file, and keeps everyone else's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp_here.hosts.config.changes import Keys, Table, with_value
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.nested import dig
from mcp_here.setup import hooks
from mcp_here.setup.change import Change, remove
from mcp_here.setup.launcher import Invocation
from mcp_here.setup.record import Record, digest
from mcp_here.setup.wrapping import unwrapped


def plan(host: Host, record: Record, before: Sequence[Change] = ()) -> Change:
    """`before` are the changes to be made first, of which some may be to the same file."""
    path = Path(record.path)
    planned = [one.after for one in before if os.path.realpath(one.path) == os.path.realpath(path)]
    current = ConfigFile(path, planned[-1].content) if planned else ConfigFile.read(path)
    return Change(host, current, without_our_edits(host, record, current), record.touched)


def apply(change: Change, record: Record) -> Path | None:
    """Write the change and forget the install. Returns the backup, if one is worth keeping."""
    merged = change.after not in (change.before, record.file)
    if merged:
        record.save(change.before)
    if change.after != change.before:
        change.write()
    if not merged:
        remove(record.backup)
    remove(record.location)
    for folder in record.created_folders:
        with suppress(OSError):
            Path(folder).rmdir()
    return record.backup if merged else None


def without_our_edits(host: Host, record: Record, current: ConfigFile) -> ConfigFile:
    if current.content is None:
        return current
    original = record.file
    if digest(current) in record.digests:
        return original
    data = current.data
    for keys in record.touched:
        value = _restored(host, keys, data, original.data)
        if value != dig(data, *keys):
            data = _pruned(with_value(data, keys, value), keys, original.data)
    result = current.holding(data)
    is_spent = result.text.strip() in ("{}", original.holding(dict(host.new_file)).text.strip())
    return original if original.content is None and is_spent else result


def _restored(host: Host, keys: Keys, data: Table, original: Table) -> Any:
    if keys == hooks.KEYS and hooks.installed_hook(data):
        return hooks.with_hook(data, hooks.installed_hook(original))
    now, then = Entry.at(host, data, keys), Entry.at(host, original, keys)
    ours = Invocation.of(now.command)
    if not ours:
        return dig(data, *keys)
    if earlier := Invocation.of(then.command):
        return now.running(ours.launched_by(earlier.launcher))
    return unwrapped(now, ours, then) if ours.verb == "wrap" else None


def _pruned(data: Table, keys: Keys, original: Table) -> Table:
    """Without the containers on the way to `keys` that we made and that are empty again."""
    while keys and not dig(data, *keys) and dig(original, *keys) is None:
        data, keys = with_value(data, keys, None), keys[:-1]
    return data

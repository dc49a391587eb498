"""Decides what `install` changes in each file, and writes it down before changing it."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp_here.hosts.config.changes import Keys, with_value
from mcp_here.hosts.config.entries import Entry, entries, is_bare, servers_place
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.nested import dig, obj
from mcp_here.setup import hooks, offers, record, standing
from mcp_here.setup.change import Change
from mcp_here.setup.gains import pin_of_wrapped
from mcp_here.setup.launcher import Invocation, spelled_for
from mcp_here.setup.uninstall import without_our_edits
from mcp_here.setup.wrapping import completed, own_entry, wrapped

Edits = Iterator[tuple[Keys, Any]]


@dataclass(frozen=True)
class Planner:
    program: str
    """How hosts are to name us."""
    should_wrap: Callable[[Entry, Callable[[], str | None]], bool]
    """It is given a way to learn why the server must be left alone, if it must."""
    tell: Callable[[str], None]

    def servers(self, host: Host, file: ConfigFile) -> Change:
        _expect(file, (host.key,), dict)
        if is_bare(file.data) and not host.may_omit_key and _is_main(host, file):
            raise file.fault(f"line 1: expected its servers under {host.key}")
        return _change(host, file, self._server_edits(host, file))

    def hook(self, host: Host, file: ConfigFile) -> Change:
        _expect(file, hooks.KEYS[:1], dict)
        _expect(file, hooks.KEYS, list)
        return _change(host, file, self._hook_edits(file))

    def _server_edits(self, host: Host, file: ConfigFile) -> Edits:
        is_served = False
        for entry in entries(host, file.data):
            if ours := Invocation.of(entry.command):
                is_served |= ours.verb == "serve" and not entry.project
                if pin := pin_of_wrapped(entry, ours):
                    self.tell(pin.said_of(entry))
                yield from self._upgraded(entry, ours, file)
            elif self.should_wrap(entry, partial(self._obstacle, entry, file)):
                yield entry.keys, wrapped(entry, self.program)
        if not is_served and _is_main(host, file):
            entry = own_entry(host, self.program)
            keys = (*servers_place(host, file.data), entry.name)
            yield from self._registered(replace(entry, keys=keys), file)

    def _obstacle(self, entry: Entry, file: ConfigFile) -> str | None:
        return offers.obstacle(entry) or standing.of_wrapping(entry, self.program, file)

    def _upgraded(self, entry: Entry, ours: Invocation, file: ConfigFile) -> Edits:
        """Any entry gets our new path. Only one that we wrote gets what we would now write."""
        earlier, new = record.find(entry.host.name, file.path), entry
        if earlier and _is_from(earlier, entry):
            new = entry.holding(completed(entry))
        if ours.is_superseded_by(self.program):
            command = ours.launched_by([spelled_for(entry.host, self.program)])
            moved = new.holding(new.running(command))
            if obstacle := standing.obstacle(entry, moved, file):
                self.tell(f"{entry.title} keeps its path to mcp-here: {obstacle}.")
            else:
                new = moved
        if new.table != entry.table:
            yield new.keys, new.table

    def _registered(self, entry: Entry, file: ConfigFile) -> Edits:
        if (taken := dig(file.data, *entry.keys)) is not None:
            if entry.host.merges_entries and not {"command", "url"} & obj(taken).keys():
                return  # It only turns ours on or off.
            raise file.fault(f"{' > '.join(entry.keys)}: another server has our name")
        if refusal := standing.refusal(entry, file):
            command = json.dumps(entry.command, ensure_ascii=False)
            self.tell(f"{entry.title} is not registered: {refusal}. Its command is {command}.")
        else:
            yield entry.keys, entry.table

    def _hook_edits(self, file: ConfigFile) -> Edits:
        ours = hooks.invocation_in(hooks.installed_hook(file.data))
        if not ours or ours.is_superseded_by(self.program):
            yield hooks.KEYS, hooks.with_hook(file.data, hooks.hook_command(self.program))


def apply(change: Change) -> record.Record:
    """The record goes first, and fits the file both before and after: a kill loses nothing."""
    change.check()
    host, path = change.host, change.path
    earlier = record.find(host.name, path)
    original = without_our_edits(host, earlier, change.before) if earlier else change.before
    new_folders = [str(folder) for folder in path.parents if not os.path.lexists(folder)]
    latest = record.Record(
        version=record.VERSION,
        host=host.name,
        path=str(path),
        touched=tuple(dict.fromkeys((earlier.touched if earlier else ()) + change.touched)),
        original=None if original.content is None else original.text,
        digests=tuple(record.digest(f) for f in (change.before, change.after) if f.content),
        created_folders=(*new_folders, *(earlier.created_folders if earlier else ())),
    )
    latest.save(change.before)
    change.write()
    return latest


def _is_from(earlier: record.Record, entry: Entry) -> bool:
    original = Entry.at(entry.host, earlier.file.data, entry.keys)
    return entry.keys in earlier.touched and not Invocation.of(original.command)


def _is_main(host: Host, file: ConfigFile) -> bool:
    return file.path in host.files or any(map(file.path.match, host.project_files))


def _change(host: Host, file: ConfigFile, edits: Edits) -> Change:
    data, touched = file.data, []
    for keys, value in edits:
        data = with_value(data or dict(host.new_file), keys, value)
        touched.append(keys)
    return Change(host, file, file.holding(data), tuple(touched))


def _expect(file: ConfigFile, keys: Keys, kind: type) -> None:
    if not isinstance(dig(file.data, *keys) or kind(), kind):
        raise file.fault(
            f"{' > '.join(keys)}: expected {'a list' if kind is list else 'an object'}"
        )

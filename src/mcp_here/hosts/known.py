"""The hosts that we know, and the clues that any of them may have left."""

import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from mcp_here.hosts import (
    carried,
    claude_code,
    cline,
    codex,
    continue_dev,
    crush,
    cursor,
    goose,
    zed,
)
from mcp_here.hosts.command import host_command
from mcp_here.hosts.config.host import Folders, Host
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, dig, obj, text
from mcp_here.project.clues import Clue, Clues

_HABITS = [
    host.HABITS for host in (claude_code, codex, goose, cursor, zed, cline, crush, continue_dev)
]
PLACE_VARIABLES = {name: split for host in _HABITS for name, split in host.variables.items()}
HARMLESS_KEYS = frozenset(key for host in _HABITS for key in host.harmless_keys)


def known_hosts(system: str = sys.platform) -> dict[str, Host]:
    """Those that we can set up, by name, with the paths that each uses on this machine."""
    from mcp_here.hosts import (
        claude_desktop,
        copilot,
        gemini,
        kilo,
        opencode,
        qwen,
        vscode,
        windsurf,
    )

    modules = (
        *(claude_code, codex, gemini, opencode, copilot, qwen, kilo, crush, continue_dev),
        *(vscode, cursor, zed, windsurf, cline, claude_desktop),
    )
    folders = Folders.of(system)
    hosts: list[Host] = [module.configuration(folders) for module in modules]
    hosts.append(vscode.insiders(folders))
    return {host.name: host for host in hosts}


class Introduction(NamedTuple):
    """What a host says about itself, in the handshake or with each request."""

    name: str = ""
    has_roots: bool = False
    can_ask_user: bool = False

    @classmethod
    def of(cls, info: object, capabilities: object) -> "Introduction":
        modes = dig(capabilities, "elicitation")
        has_forms = isinstance(modes, dict) and ("form" in modes or "url" not in modes)
        return cls(text(dig(info, "name")) or "", dig(capabilities, "roots") is not None, has_forms)

    @property
    def habits(self) -> Habits:
        return _habits_of(self.name)

    @property
    def can_share_choices(self) -> bool:
        """Whether `set_working_directory` on one of its servers can move the others."""
        return _habits_of(self.name, is_local=True).is_one_window

    def wanted_in(self, capabilities: Json) -> Json:
        """What a server has to add to its capabilities, to be told where this host is."""
        wanted: Json = {name: {} for name in self.habits.wanted_capabilities}
        return {"experimental": obj(capabilities.get("experimental")) | wanted} if wanted else {}


def clues_in(meta: Json, environ: Mapping[str, str], host: Introduction, is_local: bool) -> Clues:
    """All but the roots. A key or variable counts whoever sets it: hosts have forks and heirs."""
    told, thread, agent = [], None, ""
    if meta:
        told += (final := carried.in_meta(meta, is_local))
        for habits in _HABITS:
            thread = thread or (habits.read_thread and habits.read_thread(meta))
            if habits.read_meta and not (final and final[0].path):
                told += habits.read_meta(meta)
            if habits.read_hook and is_local and not final and (shell := habits.read_hook(meta)):
                directory, agent = shell
                told.append(Clue("hook", "hook", directory))
    habits = _habits_of(host.name, is_local)
    told += habits.commanded
    for name, split in PLACE_VARIABLES.items():
        if value := environ.get(name):
            told += [Clue("environment", name, path) for path in split(value)]
    roots = "not asked for" if host.has_roots else "the host offers none"
    traits = habits.first_root_is_current, habits.launches_in_project, habits.is_one_window
    return Clues(tuple(told), roots, thread, agent, *traits)


@lru_cache(64)
def _habits_of(name: str, is_local: bool = False) -> Habits:
    known = (host for host in _HABITS if name.lower().startswith(host.client_names))
    habits = next(known, Habits())
    if habits.started_as and is_local and (command := host_command()):
        return habits.started_as(command)
    return habits

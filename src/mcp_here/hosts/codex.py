"""Codex. It has no roots, but says where it is with each call. Its keys may change."""

from collections.abc import Iterator

from mcp_here.hosts.config.host import Folders, Host, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, dig, obj, text
from mcp_here.project.clues import Clue
from mcp_here.project.remotes import Remote
from mcp_here.project.urls import repo_at

_TURN_KEY = "x-codex-turn-metadata"
_SANDBOX_KEY = "codex/sandbox-state-meta"


def _folders(meta: Json) -> Iterator[Clue]:
    if directory := text(dig(meta, _SANDBOX_KEY, "sandboxCwd")):
        yield Clue("meta", "Codex's sandboxCwd", directory)
    for root, workspace in obj(dig(meta, _TURN_KEY, "workspaces")).items():
        urls = obj(dig(workspace, "associated_remote_urls")).items()
        remotes = (Remote(name, repo) for name, url in urls if (repo := repo_at(text(url) or "")))
        yield Clue("meta", "Codex's workspaces", root, remotes=tuple(remotes))


HABITS = Habits(
    client_names=("codex",),
    read_meta=_folders,
    read_thread=lambda meta: text(dig(meta, _TURN_KEY, "thread_id")),
    wanted_capabilities=(_SANDBOX_KEY,),
)


def configuration(folders: Folders) -> Host:
    return Host(
        "codex",
        (moved_by("CODEX_HOME", folders.home / ".codex") / "config.toml",),
        (".codex/config.toml",),
        key="mcp_servers",
        program="codex",
        passes_environment=False,
    )

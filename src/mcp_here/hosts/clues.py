"""Reads clues out of what hosts send, and writes the two forms that carry a project.

All of it is other programs' JSON: anything of an unexpected shape is passed over.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcp_here.hosts import hook
from mcp_here.project.clues import Clue, Clues
from mcp_here.project.model import Repo
from mcp_here.project.remotes import Remote
from mcp_here.project.urls import repo_at, repo_named

Json = dict[str, Any]

PROJECT_KEY = "mcp-here/project"
ROOT_NAME_PREFIX = "faf:repo="
TOOL_USE_KEY = "claudecode/toolUseId"
CODEX_TURN_KEY = "x-codex-turn-metadata"
CODEX_SANDBOX_KEY = "codex/sandbox-state-meta"
"""Codex sends its directory under this key to a server that lists it as a capability."""

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"

MOST_ROOTS = 1000


class Host(NamedTuple):
    """What a host says about itself, in the handshake or on each request."""

    name: str = ""
    has_roots: bool = False
    can_ask_user: bool = False

    @classmethod
    def described(cls, info: object, capabilities: object) -> "Host":
        declared = obj(capabilities)
        modes = declared.get("elicitation")
        has_forms = isinstance(modes, dict) and ("form" in modes or "url" not in modes)
        return cls(text(obj(info).get("name")) or "", declared.get("roots") is not None, has_forms)

    @property
    def is_claude_code(self) -> bool:
        return self.name == "claude-code"

    @property
    def is_codex(self) -> bool:
        return self.name.startswith("codex")


def obj(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def clues_in(meta: Mapping[str, Any], host: Host, *, local: bool = True) -> Clues:
    """The clues in a call's `_meta`, with the roots still to be asked for if the host has any."""
    told = []
    thread = None
    if ours := obj(meta.get(PROJECT_KEY)):
        told.append(_our_clue(ours))
    if directory := text(obj(meta.get(CODEX_SANDBOX_KEY)).get("sandboxCwd")):
        told.append(Clue("meta", "Codex's sandboxCwd", directory))
    if turn := obj(meta.get(CODEX_TURN_KEY)):
        thread = text(turn.get("thread_id"))
        for root, workspace in obj(turn.get("workspaces")).items():
            told.append(Clue("meta", "Codex's workspaces", root, remotes=_remotes(workspace)))
    # A proxy of ours that carried the project has already taken the hook into account.
    call = text(meta.get(TOOL_USE_KEY)) if local and not ours else None
    if call and (directory := hook.recorded_directory(call)):
        told.append(Clue("hook", "hook", directory))
    roots = None if host.has_roots else "the host offers none"
    return Clues(tuple(told), roots, host.is_claude_code, thread)


def asking_for_codex_directory(capabilities: Json) -> Json:
    """The change to a server's capabilities that has Codex send its directory."""
    return {"experimental": {**obj(capabilities.get("experimental")), CODEX_SANDBOX_KEY: {}}}


def roots_in(result: object) -> tuple[Clue, ...] | str:
    """The clues in a `roots/list` result, or why there are none."""
    roots = obj(result).get("roots")
    if not isinstance(roots, list):
        return "the host did not list them"
    clues = []
    for root in roots[:MOST_ROOTS]:
        uri, name = text(root) or text(obj(root).get("uri")), text(obj(root).get("name")) or ""
        named = name.startswith(ROOT_NAME_PREFIX)
        repo = repo_named(name.removeprefix(ROOT_NAME_PREFIX)) if named else None
        if uri or repo:
            alternatives = _alternatives(obj(obj(root).get("_meta")).get(PROJECT_KEY))
            clues.append(Clue("roots", "roots", uri, repo, alternatives))
    return tuple(clues) or "the host's list is empty"


def as_meta(directory: object, repo: Repo | None, alternatives: tuple[object, ...] = ()) -> Json:
    """The value of `mcp-here/project`."""
    values = {
        "directory": directory and str(directory),
        "repo": repo and str(repo),
        "alternatives": [str(alternative) for alternative in alternatives],
    }
    return {key: value for key, value in values.items() if value}


def as_root(uri: str | None, repo: Repo | None, alternatives: tuple[object, ...] = ()) -> Json:
    """A root that carries a project. With no folder to show, it gets one that exists nowhere."""
    root: Json = {"uri": uri or "file:///.mcp-here/no-folder"}
    if repo:
        root["name"] = f"{ROOT_NAME_PREFIX}{repo}"
    if alternatives:
        root["_meta"] = {PROJECT_KEY: as_meta(None, None, alternatives)}
    return root


def _our_clue(carried: Json) -> Clue:
    directory, repo = text(carried.get("directory")), repo_named(text(carried.get("repo")) or "")
    return Clue("meta", PROJECT_KEY, directory, repo, _alternatives(carried))


def _alternatives(carried: object) -> tuple[Repo | Path, ...]:
    listed = obj(carried).get("alternatives")
    if not isinstance(listed, list):
        return ()
    names = filter(None, map(text, listed[:MOST_ROOTS]))
    return tuple(filter(None, (Path(n) if os.path.isabs(n) else repo_named(n) for n in names)))


def _remotes(workspace: object) -> tuple[Remote, ...]:
    urls = obj(obj(workspace).get("associated_remote_urls")).items()
    return tuple(Remote(name, repo) for name, url in urls if (repo := repo_at(text(url) or "")))

"""Codex. It has no roots, but says where it is with each call. Its keys may change."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_here.hosts.config.host import Folders, Host, Variables, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, dig, obj, text
from mcp_here.project.clues import Clue
from mcp_here.project.remotes import Remote
from mcp_here.project.urls import repo_at

if TYPE_CHECKING:
    from mcp_here.hosts.config.environment import Environment

_TURN_KEY = "x-codex-turn-metadata"
_SANDBOX_KEY = "codex/sandbox-state-meta"

_PASSED_ON = """
    HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ __CF_USER_TEXT_ENCODING
    CODEX_CA_CERTIFICATE SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS
    GIT_SSL_CAINFO PIP_CERT
"""
_PASSED_ON_WINDOWS = """
    PATHEXT COMSPEC SYSTEMROOT WINDIR SYSTEMDRIVE USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH
    PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROGRAMDATA LOCALAPPDATA APPDATA TEMP TMP
    POWERSHELL PWSH
"""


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


def _own_variables(host: Host, folder: Path | None) -> Variables:
    from mcp_here.hosts.config.environment import in_dotenv

    return {**os.environ, **in_dotenv(host.files[0].with_name(".env"))}


def _passed_on(environment: "Environment") -> Variables:
    usual = _PASSED_ON + (_PASSED_ON_WINDOWS if os.name == "nt" else "")
    names = *usual.split(), *environment.entry.passed_names
    return {name: value for name, value in environment.of_host.items() if name in names}


def configuration(folders: Folders) -> Host:
    return Host(
        "codex",
        (moved_by("CODEX_HOME", folders.home / ".codex") / "config.toml",),
        (".codex/config.toml",),
        key="mcp_servers",
        program="codex",
        own_variables=_own_variables,
        passed_on=_passed_on,
        passed_key="env_vars",
    )

"""Codex. It has no roots, but says where it is with each call. Its keys may change."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp_here.hosts.config.host import Folders, Host, HostSession, Server, Variables, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, dig, obj, text
from mcp_here.project.clues import Clue
from mcp_here.project.remotes import remotes_at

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
        remotes = remotes_at((name, text(url) or "") for name, url in urls)
        yield Clue("meta", "Codex's workspaces", root, remotes=remotes)


HABITS = Habits(
    client_names=("codex",),
    hides_text=True,
    read_meta=_folders,
    read_thread=lambda meta: text(dig(meta, _TURN_KEY, "thread_id")),
    wanted_capabilities=(_SANDBOX_KEY,),
)


def _own_variables(host: Host, folder: Path | None) -> Variables:
    from mcp_here.hosts.config.file import in_dotenv

    return {**os.environ, **in_dotenv(host.files[0].with_name(".env"))}


def _passed_on(session: HostSession) -> Variables:
    names = (_PASSED_ON + (_PASSED_ON_WINDOWS if os.name == "nt" else "")).split()
    return {name: value for name, value in session.variables.items() if name in names}


def _requirements(host: Host) -> Iterator[tuple[Path, Json]]:
    """The strongest first. Those from a workspace's console are not ours to read."""
    import base64

    from mcp_here.hosts.config import lists, managed
    from mcp_here.hosts.config.file import ConfigFile

    key, name = "requirements_toml_base64", "requirements.toml"
    for path, settings in managed.preferences("com.openai.codex"):
        try:
            content = base64.b64decode(settings.get(key, ""))
        except (ValueError, TypeError):
            raise lists.not_understood(path, key) from None
        yield path, ConfigFile(path / name, content).data
    yield host.managed / name, ConfigFile.read(host.managed / name).data


def _refusal(session: HostSession, server: Server) -> str | None:
    from mcp_here.hosts.config.lists import not_understood

    for path, requirements in _requirements(session.host):
        if (servers := requirements.get("mcp_servers")) is None:
            continue
        try:
            rule = servers.get(server.name)
            is_listed = rule is not None and _identifies(rule["identity"], server)
        except (AttributeError, LookupError, TypeError, re.error):
            raise not_understood(path, "mcp_servers") from None
        return None if is_listed else f"mcp_servers in {path} does not list it"
    return None


def _identifies(identity: Json, server: Server) -> bool:
    _, command, url = server
    if "command" not in identity:
        return _matches(identity["url"], url or "") and bool(url)
    if isinstance(wanted := identity["command"], str):
        return command[:1] == [wanted]
    rules = [wanted["executable"], *wanted["args"]]
    return len(rules) == len(command) and all(map(_matches, rules, command))


def _matches(rule: Any, word: str) -> bool:
    match rule:
        case str(value) | {"match": "exact", "value": str(value)}:
            return word == value
        case {"match": "prefix", "value": str(start)}:
            return word.startswith(start)
        case {"match": "regex", "expression": str(pattern)}:
            return bool(re.fullmatch(pattern, word))
    raise TypeError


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
        refusal=_refusal,
        managed=folders.for_everyone(
            "/etc/codex",
            "/etc/codex",
            moved_by("PROGRAMDATA", Path("C:/ProgramData")) / "OpenAI/Codex",
        ),
    )

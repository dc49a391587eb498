"""VS Code. It starts the user's servers at home, and its roots are the workspace's folders."""

import os
from contextlib import suppress
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts import copilot
from mcp_here.hosts.config import lists
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import (
    EDITOR_VARIABLES,
    Folders,
    Host,
    HostSession,
    Server,
    moved_by,
)
from mcp_here.nested import array, dig, text


def _refusal(session: HostSession, server: Server) -> str | None:
    """By the user's settings, and by the lists of an administrator that arrive as a file."""
    path = session.host.files[0].with_name("settings.json")
    settings = [(path, ConfigFile.read(path).data)]
    return (
        copilot.refusal(session, server)
        or lists.denial(session, server, settings, "chat.mcp.deniedServers")
        or lists.omission(session, server, settings, "chat.mcp.allowedServers")
    )


def _profiles(user: Path) -> list[Path]:
    """The files of the profiles that have servers of their own, or could have."""
    stored = []
    with suppress(HereError):  # VS Code starts afresh from a damaged one too.
        storage = ConfigFile.read(user / "globalStorage/storage.json").data
        stored = array(storage.get("userDataProfiles"))
    shares = {text(dig(one, "location")): dig(one, "useDefaultFlags", "mcp") for one in stored}
    files = (folder / "mcp.json" for folder in sorted(user.glob("profiles/*/")))
    return [file for file in files if not shares.get(file.parent.name, not os.path.exists(file))]


def _build(name: str, data: Path, folders: Folders) -> Host:
    return Host(
        name,
        (data / "User/mcp.json", *_profiles(data / "User")),
        (".vscode/mcp.json",),
        files_are_profiles=True,
        also_reads="copilot",
        key="servers",
        local_type="stdio",
        variables=EDITOR_VARIABLES,
        env_file_key="envFile",
        refusal=_refusal,
        managed=copilot.managed_folder(folders),
        sends_roots=True,
    )


def configuration(folders: Folders) -> Host:
    usual = moved_by("VSCODE_APPDATA", folders.apps) / "Code"
    return _build("vscode", moved_by("VSCODE_PORTABLE", usual, "user-data"), folders)


def insiders(folders: Folders) -> Host:
    data = moved_by("VSCODE_APPDATA", folders.apps) / "Code - Insiders"
    return _build("vscode-insiders", data, folders)

"""Cursor. Its roots are unreliable, but a variable names its folders."""

import os

from mcp_here.hosts.config.host import EDITOR_VARIABLES, Folders, Host
from mcp_here.hosts.habits import Habits


def _split(folders: str) -> list[str]:
    """They are joined with commas, which a folder's name may hold too."""
    return [folders] if "," in folders and os.path.isdir(folders) else folders.split(",")


HABITS = Habits(client_names=("cursor",), variables={"WORKSPACE_FOLDER_PATHS": _split})


def configuration(folders: Folders) -> Host:
    return Host(
        "cursor",
        (folders.home / ".cursor/mcp.json",),
        (".cursor/mcp.json",),
        local_type="stdio",
        variables=EDITOR_VARIABLES,
        env_file_key="envFile",
        sends_roots=True,
    )

"""Which hosts gh and glab are set up for, according to their own files."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from mcp_here.project.disk import Disk
from mcp_here.project.urls import forge_at


def ghs_host(environ: Mapping[str, str], disk: Disk) -> str | None:
    """The one that it is signed in to, if there is only one."""
    folders = "$GH_CONFIG_DIR", "$XDG_CONFIG_HOME/gh", "$APPDATA/GitHub CLI", "~/.config/gh"
    hosts = re.findall(r"(?m)^(\w\S*):", _first_file(folders, "hosts.yml", environ, disk))
    return forge_at(hosts[0]) if len(hosts) == 1 else None


def glabs_host(environ: Mapping[str, str], disk: Disk) -> str | None:
    host = re.search(r"(?m)^host: *[\"']?([^\s\"']+)", _glabs_config(environ, disk))
    return forge_at(host[1]) if host else None


def is_known_to_glab(host: str, environ: Mapping[str, str], disk: Disk) -> bool:
    section = rf"(?im)^ +[\"']?{re.escape(host)}[\"']?:"
    return "." in host and bool(re.search(section, _glabs_config(environ, disk)))


def _glabs_config(environ: Mapping[str, str], disk: Disk) -> str:
    shared = "~/.config", "$XDG_CONFIG_HOME", "$LOCALAPPDATA", "~/Library/Application Support"
    folders = "$GLAB_CONFIG_DIR", *(f"{folder}/glab-cli" for folder in shared)
    return _first_file(folders, "config.yml", environ, disk)


def _first_file(folders: Iterable[str], name: str, environ: Mapping[str, str], disk: Disk) -> str:
    """It may hold a token, so nothing but the name of a host is ever taken from it."""
    for folder in folders:
        first, _, rest = folder.partition("/")
        base = os.path.expanduser(first) if first == "~" else environ.get(first[1:])
        with suppress(OSError):
            if base and disk.is_file(path := os.path.join(base, rest, name)):
                return disk.read(path, 1 << 20).decode(errors="replace")
    return ""

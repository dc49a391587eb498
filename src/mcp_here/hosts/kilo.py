"""Kilo, a fork of opencode that still reads files of that name. Its one root is its folder."""

from mcp_here.hosts import opencode
from mcp_here.hosts.config.host import Folders, Host, moved_by

_NAMES = "opencode.jsonc", "opencode.json", "kilo.jsonc", "kilo.json"
_FOLDERS = ".kilocode", ".kilo"


def configuration(folders: Folders) -> Host:
    usual = folders.xdg / "kilo"
    own = moved_by("KILO_CONFIG_DIR", usual)
    places = *(folders.home / folder for folder in _FOLDERS), usual, own
    return opencode.configuration(folders)._replace(
        name="kilo",
        files=(
            usual / "config.json",
            *(place / name for place in places for name in _NAMES),
            moved_by("KILO_CONFIG", own / "kilo.json"),
        ),
        project_files=(*(f"{folder}/{name}" for folder in _FOLDERS for name in _NAMES), *_NAMES),
        program="kilo",
    )

"""Zed. It has no roots, and may start servers in its own folder, whatever project is open."""

from mcp_here.hosts.config.host import Folders, Host
from mcp_here.hosts.habits import Habits

HABITS = Habits(client_names=("zed",), launches_in_project=False, is_one_window=False)


def configuration(folders: Folders) -> Host:
    own = folders.dotfiles / ("Zed" if folders.system == "win32" else "zed")
    return Host(
        "zed",
        (own / "settings.json",),
        (".zed/settings.json",),
        key="context_servers",
        gives_project=False,
    )

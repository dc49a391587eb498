"""Claude Desktop. It has no project."""

from mcp_here.hosts.config.host import Folders, Host, moved_by, sdk_defaults


def configuration(folders: Folders) -> Host:
    store = moved_by("LOCALAPPDATA", folders.home / "AppData/Local") / "Packages"
    copies = folders.apps / "Claude", *store.glob("Claude_*/LocalCache/Roaming/Claude")
    files = tuple(folder / "claude_desktop_config.json" for folder in copies)
    return Host("claude-desktop", files, passed_on=sdk_defaults, gives_project=False)

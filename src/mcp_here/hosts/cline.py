"""Cline. It has no roots, and its `--cwd` and `--worktree` do not move a server's launch folder."""

from typing import TYPE_CHECKING

from mcp_here.hosts.config.host import ENV_VARIABLE, Folders, Host, moved_by, sdk_defaults
from mcp_here.hosts.habits import Habits
from mcp_here.nested import dig

if TYPE_CHECKING:
    from mcp_here.hosts.config.environment import Environment

HABITS = Habits(client_names=("cline", "@cline/"), launches_in_project=False)


def _refusal(environment: "Environment") -> str | None:
    """By its copy of each organization's settings."""
    from mcp_here.hosts.config.file import ConfigFile, listed
    from mcp_here.hosts.config.lists import not_understood

    entry = environment.entry
    for path in listed(entry.host.managed, "remote_config_*.json"):
        settings = ConfigFile.read(path).data
        urls, names = (settings.get(k) or [] for k in ("remoteMCPServers", "allowedMCPServers"))
        if not (isinstance(urls, list) and isinstance(names, list)):
            raise not_understood(path, "this file")
        if not entry.command:
            is_listed = any(dig(server, "url") == entry.url for server in urls)
            if settings.get("blockPersonalRemoteMCPServers") and not is_listed:
                return f"remoteMCPServers in {path} does not list it"
        elif settings.get("mcpMarketplaceEnabled") is False:
            return f"{path} allows no local server"
        elif names and all(dig(server, "id") != entry.name for server in names):
            return f"allowedMCPServers in {path} does not list it"
    return None


def configuration(folders: Folders) -> Host:
    data = moved_by("CLINE_DATA_DIR", moved_by("CLINE_DIR", folders.home / ".cline") / "data")
    return Host(
        "cline",
        (moved_by("CLINE_MCP_SETTINGS_PATH", data / "settings/cline_mcp_settings.json"),),
        program="cline",
        local_type="stdio",
        # It is the default for calls. Unless it is given, some versions wait 3 seconds for a start.
        own_settings=(("timeout", 60),),
        default_transport="sse",
        variables=ENV_VARIABLE,
        passed_on=sdk_defaults,
        refusal=_refusal,
        managed=data / "cache",
        starts_in_cmd=folders.system == "win32",
        allows_comments=False,
        gives_project=False,
    )

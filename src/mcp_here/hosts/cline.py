"""Cline. It has no roots, and its `--cwd` and `--worktree` do not move a server's launch folder."""

from mcp_here.hosts.config.host import ENV_VARIABLE, Folders, Host, moved_by, sdk_defaults
from mcp_here.hosts.habits import Habits

HABITS = Habits(client_names=("cline", "@cline/"), launches_in_project=False)


def configuration(folders: Folders) -> Host:
    data = moved_by("CLINE_DATA_DIR", moved_by("CLINE_DIR", folders.home / ".cline") / "data")
    return Host(
        "cline",
        (moved_by("CLINE_MCP_SETTINGS_PATH", data / "settings/cline_mcp_settings.json"),),
        program="cline",
        local_type="stdio",
        default_transport="sse",
        variables=ENV_VARIABLE,
        passed_on=sdk_defaults,
        allows_comments=False,
        gives_project=False,
    )

"""Cline. It has no roots, and its `--cwd` and `--worktree` show only in its own command line."""

import os

from mcp_here.hosts.command import HostCommand
from mcp_here.hosts.config.host import ENV_VARIABLE, Folders, Host, HostSession, Server, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import dig
from mcp_here.project.clues import Carried, Clue

# With any other option or with a subcommand, its tasks may be anywhere.
_SHORT_OPTIONS = "pyivc:P:k:m:s:t:"
_LONG_OPTIONS = """
    act plan yolo json tui thinking verbose worktree cwd= auto-approve= compaction= provider= key=
    model= system= retries= timeout= config= data-dir= hooks-dir=
"""
_SUBCOMMANDS = ("connect", "dashboard", "h", "history", "hub", "kanban", "schedule")


def _started_as(command: HostCommand) -> Habits:
    import getopt

    program, *arguments = command.words
    if "--cline-hub-daemon" in arguments:  # It runs the tasks of every terminal.
        return HABITS._replace(is_one_window=False)
    try:
        pairs, words = getopt.gnu_getopt(arguments, _SHORT_OPTIONS, _LONG_OPTIONS.split())
    except getopt.GetoptError:
        return HABITS
    is_cline = os.path.basename(program).lower().lstrip(".").removesuffix(".exe") == "cline"
    if not is_cline or (words and words[0] in _SUBCOMMANDS):
        return HABITS
    named = [value for option, value in pairs if option in ("-c", "--cwd")]
    folder = os.path.abspath(os.path.join(command.directory, *named[-1:]))
    doubt = "Your task runs in a new worktree of this repository, and Cline does not say where."
    carried = Carried(doubt=doubt if ("--worktree", "") in pairs else "")
    clue = Clue("environment", "Cline's command line", folder, carried=carried)
    return HABITS._replace(commanded=(clue,))


HABITS: Habits = Habits(
    client_names=("cline", "@cline/"),
    launches_in_project=False,
    needs_live_lists=True,
    started_as=_started_as,
)


def _refusal(session: HostSession, server: Server) -> str | None:
    """By its copy of each organization's settings."""
    from mcp_here.hosts.config.file import ConfigFile, listed
    from mcp_here.hosts.config.lists import not_understood

    for path in listed(session.host.managed, "remote_config_*.json"):
        settings = ConfigFile.read(path).data
        urls, names = (settings.get(k) or [] for k in ("remoteMCPServers", "allowedMCPServers"))
        if not (isinstance(urls, list) and isinstance(names, list)):
            raise not_understood(path, "this file")
        if not server.command:
            is_listed = any(dig(one, "url") == server.url for one in urls)
            if settings.get("blockPersonalRemoteMCPServers") and not is_listed:
                return f"remoteMCPServers in {path} does not list it"
        elif settings.get("mcpMarketplaceEnabled") is False:
            return f"{path} allows no local server"
        elif names and all(dig(one, "id") != server.name for one in names):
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
        refusal=_refusal,
        managed=data / "cache",
        starts_in_cmd=folders.system == "win32",
        allows_comments=False,
        gives_project=False,
    )

"""Crush. Its roots are empty, and it starts servers in its folder, after `--cwd`."""

from mcp_here.hosts.command import HostCommand
from mcp_here.hosts.config.host import Folders, Host, moved_by
from mcp_here.hosts.habits import Habits


def _started_as(command: HostCommand) -> Habits:
    """One `crush server` serves every project, from wherever it was started."""
    is_alone = "server" not in command.words[1:2]
    return HABITS._replace(launches_in_project=is_alone, is_one_window=is_alone)


HABITS: Habits = Habits(client_names=("crush",), needs_live_lists=True, started_as=_started_as)


def configuration(folders: Folders) -> Host:
    return Host(
        "crush",
        (moved_by("CRUSH_GLOBAL_CONFIG", folders.xdg / "crush") / "crush.json",),
        (".crush.json", "crush.json"),
        key="mcp",
        program="crush",
        local_type="stdio",
        variables=r"\$(\{)?(?P<name>(?(1)[^}]+|\w+))(?(1)\})(?P<if_unset>)|\$\(.*\)",
        expands_arguments=False,
        allows_comments=False,
    )

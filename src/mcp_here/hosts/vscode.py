"""VS Code. It starts the user's servers at home, and its roots are the workspace's folders."""

from mcp_here.hosts.config import lists
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import EDITOR_VARIABLES, Folders, Host, moved_by


def _refusal(environment: Environment) -> str | None:
    """By the user's settings. An organization's lists replace them, and do not arrive as a file."""
    path = environment.entry.host.files[0].with_name("settings.json")
    settings = [(path, ConfigFile.read(path).data)]
    denial = lists.denial(environment, settings, "chat.mcp.deniedServers")
    return denial or lists.omission(environment, settings, "chat.mcp.allowedServers")


def configuration(folders: Folders) -> Host:
    usual = moved_by("VSCODE_APPDATA", folders.apps) / "Code"
    return Host(
        "vscode",
        (moved_by("VSCODE_PORTABLE", usual, "user-data") / "User/mcp.json",),
        (".vscode/mcp.json",),
        key="servers",
        local_type="stdio",
        variables=EDITOR_VARIABLES,
        env_file_key="envFile",
        refusal=_refusal,
    )

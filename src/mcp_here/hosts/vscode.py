"""VS Code. It starts the user's servers at home, and its roots are the workspace's folders."""

from mcp_here.hosts.config.host import EDITOR_VARIABLES, Folders, Host, moved_by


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
    )

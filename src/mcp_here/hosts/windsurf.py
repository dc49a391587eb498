"""Windsurf. It starts servers in `/`."""

from mcp_here.hosts.config.host import ENV_VARIABLE, Folders, Host


def configuration(folders: Folders) -> Host:
    return Host(
        "windsurf",
        (
            folders.home / ".codeium/windsurf/mcp_config.json",
            folders.dotfiles / "devin/mcp_config.json",
        ),
        variables=ENV_VARIABLE + r"|\$\{file:[^}]+\}",
        gives_project=False,
    )

"""Gemini CLI. Its roots are the launch folder, then the added ones."""

from mcp_here.hosts.config.host import Folders, Host, moved_by


def configuration(folders: Folders) -> Host:
    return Host(
        "gemini",
        (moved_by("GEMINI_CLI_HOME", folders.home) / ".gemini/settings.json",),
        (".gemini/settings.json",),
        program="gemini",
        variables=r"\$(\{)?(?P<name>[A-Z_][A-Z0-9_]*)(?(1)(?::-(?P<default>[^}]*))?\})",
    )

"""GitHub Copilot CLI. It has no roots, and starts servers where it is after `-C` and `--worktree`.

VS Code reads its files of servers, and the same lists of an administrator.
"""

from pathlib import Path

from mcp_here.hosts.config import lists
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import (
    SHELL_VARIABLES,
    Folders,
    Host,
    HostSession,
    Server,
    Variables,
    moved_by,
)

_OWN_TOKENS = "GITHUB_TOKEN", "COPILOT_GITHUB_TOKEN"


def _passed_on(session: HostSession) -> Variables:
    return {name: value for name, value in session.variables.items() if name not in _OWN_TOKENS}


def managed_folder(folders: Folders) -> Path:
    return folders.for_everyone(
        "/etc/github-copilot",
        "/Library/Application Support/GitHubCopilot",
        moved_by("PROGRAMFILES", Path("C:/Program Files")) / "GitHubCopilot",
    )


def refusal(session: HostSession, server: Server) -> str | None:
    path = session.host.managed / "managed-settings.json"
    settings = [(path, ConfigFile.read(path).data)]
    denial = lists.denial(session, server, settings, "deniedMcpServers")
    return denial or lists.omission(session, server, settings, "allowedMcpServers")


def configuration(folders: Folders) -> Host:
    return Host(
        "copilot",
        (moved_by("COPILOT_HOME", folders.home / ".copilot") / "mcp-config.json",),
        (".github/mcp.json", ".mcp.json"),
        may_omit_key=True,
        program="copilot",
        local_type="stdio",
        own_settings=(("tools", ["*"]),),
        variables=SHELL_VARIABLES.replace("if_empty", "if_unset"),
        passed_on=_passed_on,
        refusal=refusal,
        managed=managed_folder(folders),
    )

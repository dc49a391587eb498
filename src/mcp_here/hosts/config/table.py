"""The hosts that we can set up, one row each."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

# How hosts spell "this environment variable". `name` is the variable's; `default` may stand in.
_BRACES = r"\$\{(?P<name>[A-Z_][A-Z0-9_]*|[a-z0-9_]+)(?::-(?P<default>[^}]*))?\}"
_ENV = r"\$\{env:(?P<name>[^}]+)\}"
_EDITOR = (
    rf"{_ENV}|\$\{{(?:(?:input|config|command|workspaceFolder):[^}}]+|[a-z]+[A-Z]\w*|cwd|/)\}}"
)


@dataclass(frozen=True)
class Host:
    name: str
    files: tuple[Path, ...]
    """Where the user's servers may be. The last is the one to create on a bare machine."""
    project_files: tuple[str, ...] = ()
    key: str = "mcpServers"
    per_project_key: str | None = None
    """Where the user's file holds further servers, by project."""
    program: str | None = None
    """A command that shows the host to be installed before it has made its folder."""
    local_type: str | None = None
    """The `type` of an entry that starts a command, where the host wants one."""
    default_transport: str = "http"
    command_is_list: bool = False
    env_key: str = "env"
    variables: str = r"(?!)"
    """A pattern for what the host expands in an entry."""
    passes_environment: bool = True
    allows_comments: bool = True
    gives_project: bool = True
    hook_file: Path | None = None
    project_hook_file: str | None = None

    @property
    def installed(self) -> bool:
        folders = {file.parent for file in self.files} - {Path.home()}
        found = any(os.path.exists(path) for path in (*self.files, *folders))
        return found or bool(self.program and shutil.which(self.program))

    def server_files(self, project: Path | None = None) -> list[Path]:
        """The files that exist, or else the one to create: the user's, or this project's."""
        files = [project / name for name in self.project_files] if project else list(self.files)
        existing = [file for file in dict.fromkeys(files) if os.path.lexists(file)]
        return existing or [file for file in files if os.path.isdir(file.parent)][-1:] or files[-1:]

    def hooks_file(self, project: Path | None = None) -> Path | None:
        if project and self.project_hook_file:
            return project / self.project_hook_file
        return self.hook_file


def known_hosts(system: str = sys.platform) -> dict[str, Host]:
    """Every host by name, with the paths that it uses on this machine."""
    home = Path.home()
    xdg = _path("XDG_CONFIG_HOME", home / ".config")
    roaming = _path("APPDATA", home / "AppData/Roaming")
    apps = {"win32": roaming, "darwin": home / "Library/Application Support"}.get(system, xdg)
    dotfiles = {"win32": roaming, "darwin": home / ".config"}.get(system, xdg)
    claude = _path("CLAUDE_CONFIG_DIR", home / ".claude")
    opencode = _path("OPENCODE_CONFIG_DIR", xdg / "opencode")
    vscode = _path("VSCODE_PORTABLE", _path("VSCODE_APPDATA", apps) / "Code", "user-data")
    cline = _path("CLINE_DATA_DIR", _path("CLINE_DIR", home / ".cline") / "data")
    store = _path("LOCALAPPDATA", home / "AppData/Local") / "Packages"
    desktop = (apps / "Claude", *store.glob("Claude_*/LocalCache/Roaming/Claude"))
    hosts = (
        Host(
            "claude-code",
            (*claude.glob(".config.json"), _path("CLAUDE_CONFIG_DIR", home) / ".claude.json"),
            (".mcp.json",),
            per_project_key="projects",
            program="claude",
            local_type="stdio",
            variables=_BRACES,
            allows_comments=False,
            hook_file=claude / "settings.json",
            project_hook_file=".claude/settings.json",
        ),
        Host(
            "codex",
            (_path("CODEX_HOME", home / ".codex") / "config.toml",),
            (".codex/config.toml",),
            key="mcp_servers",
            program="codex",
            passes_environment=False,
        ),
        Host(
            "gemini",
            (_path("GEMINI_CLI_HOME", home) / ".gemini/settings.json",),
            (".gemini/settings.json",),
            program="gemini",
            variables=r"\$(\{)?(?P<name>[A-Z_][A-Z0-9_]*)(?(1)(?::-(?P<default>[^}]*))?\})",
        ),
        Host(
            "opencode",
            (
                *(xdg / "opencode" / name for name in ("opencode.jsonc", "opencode.json")),
                opencode / "opencode.jsonc",
                _path("OPENCODE_CONFIG", opencode / "opencode.json"),
            ),
            (
                ".opencode/opencode.jsonc",
                ".opencode/opencode.json",
                "opencode.jsonc",
                "opencode.json",
            ),
            key="mcp",
            program="opencode",
            local_type="local",
            command_is_list=True,
            env_key="environment",
            variables=r"\{env:(?P<name>[^}]+)\}|\{file:[^}]+\}",
        ),
        Host(
            "vscode",
            (vscode / "User/mcp.json",),
            (".vscode/mcp.json",),
            key="servers",
            local_type="stdio",
            variables=_EDITOR,
        ),
        Host(
            "cursor",
            (home / ".cursor/mcp.json",),
            (".cursor/mcp.json",),
            local_type="stdio",
            variables=_EDITOR,
        ),
        Host(
            "zed",
            (dotfiles / ("Zed" if system == "win32" else "zed") / "settings.json",),
            (".zed/settings.json",),
            key="context_servers",
        ),
        Host(
            "windsurf",
            (home / ".codeium/windsurf/mcp_config.json", dotfiles / "devin/mcp_config.json"),
            variables=rf"{_ENV}|\$\{{file:[^}}]+\}}",
            gives_project=False,
        ),
        Host(
            "cline",
            (_path("CLINE_MCP_SETTINGS_PATH", cline / "settings/cline_mcp_settings.json"),),
            program="cline",
            local_type="stdio",
            default_transport="sse",
            variables=_ENV,
            allows_comments=False,
            gives_project=False,
        ),
        Host(
            "claude-desktop",
            tuple(folder / "claude_desktop_config.json" for folder in desktop),
            gives_project=False,
        ),
    )
    return {host.name: host for host in hosts}


def _path(variable: str, default: Path, below: str = "") -> Path:
    value = os.environ.get(variable)
    return Path(value, below).absolute() if value else default

"""Where a host keeps its servers, and how it writes them."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

# How hosts spell "this environment variable". `name` is the variable's; `default` may stand in.
ENV_VARIABLE = r"\$\{env:(?P<name>[^}]+)\}"
EDITOR_VARIABLES = (
    ENV_VARIABLE + r"|\$\{(?:(?:input|config|command|workspaceFolder):[^}]+|[a-z]+[A-Z]\w*|cwd|/)\}"
)


class Host(NamedTuple):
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
        import shutil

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


class Folders(NamedTuple):
    """Where programs keep their settings on one kind of system."""

    system: str
    home: Path
    xdg: Path
    apps: Path
    """That of desktop apps."""
    dotfiles: Path
    """That of programs which use `~/.config` on macOS too."""

    @classmethod
    def of(cls, system: str = sys.platform) -> "Folders":
        home = Path.home()
        xdg = moved_by("XDG_CONFIG_HOME", home / ".config")
        roaming = moved_by("APPDATA", home / "AppData/Roaming")
        apps = {"win32": roaming, "darwin": home / "Library/Application Support"}.get(system, xdg)
        dotfiles = {"win32": roaming, "darwin": home / ".config"}.get(system, xdg)
        return cls(system, home, xdg, apps, dotfiles)


def moved_by(variable: str, default: Path, below: str = "") -> Path:
    value = os.environ.get(variable)
    return Path(value, below).absolute() if value else default

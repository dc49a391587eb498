"""Where a host keeps its servers, and how it writes them."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from mcp_here.programs import find_program

Variables = dict[str, str]

# How hosts spell "this environment variable". `name` is the variable's. `if_unset` stands in for
# one that is not set, and `if_empty` for one that is empty too.
ENV_VARIABLE = r"\$\{env:(?P<name>[^}]+)\}"
SHELL_VARIABLES = r"\$(\{)?(?P<name>(?(1)[^}]+?|\w+))(?(1)(?::-(?P<if_empty>[^}]*))?\})"
EDITOR_VARIABLES = (
    ENV_VARIABLE + r"|\$\{(?:(?:input|config|command|workspaceFolder):[^}]+|[a-z]+[A-Z]\w*|cwd|/)\}"
)


class HostSession(NamedTuple):
    """A host that has started, and read its settings."""

    host: "Host"
    folder: Path | None
    """With none, nothing comes from a project's files."""
    variables: Variables
    expanded: Callable[[str], str]
    """A text of its configuration, with those variables put in."""


class Server(NamedTuple):
    """What a policy goes by."""

    name: str
    command: list[str]
    """As it would run. Empty for a remote server."""
    url: str | None


def sdk_defaults(session: HostSession) -> Variables:
    """What the official SDKs give a server, unless the host says otherwise."""
    from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

    return {k: v for k, v in session.variables.items() if k in DEFAULT_INHERITED_ENV_VARS}


class Host(NamedTuple):
    name: str
    files: tuple[Path, ...]
    """Where the user's servers may be. The last is the one to create on a bare machine."""
    project_files: tuple[str, ...] = ()
    files_are_profiles: bool = False
    """Whether each of `files` is used by itself, so that each needs our server."""
    more_files: Callable[[Path | None], list[Path]] = lambda project: []
    """Those that add to a project's file, or else to the user's. Our server is not put in them."""
    also_reads: str | None = None
    """Another host, whose files it reads too."""
    new_file: Mapping[str, str] = {}
    """What a file must hold besides servers."""
    key: str = "mcpServers"
    may_omit_key: bool = False
    """Whether a file may be nothing but servers."""
    merges_entries: bool = False
    """Whether entries of one name in several files are merged, setting by setting."""
    per_project_key: str | None = None
    """Where the user's file holds further servers, by project."""
    program: str | None = None
    """A command that shows the host to be installed before it has made its folder."""
    local_type: str | None = None
    """The `type` of an entry that starts a command, where the host wants one."""
    own_settings: tuple[tuple[str, object], ...] = ()
    """What else the entry of our own server needs."""
    default_transport: str = "http"
    command_is_list: bool = False
    env_key: str = "env"
    variables: str = r"(?!)"
    """A pattern for what the host expands in an entry."""
    expands_arguments: bool = True
    own_variables: Callable[["Host", Path | None], Variables] = lambda host, _: dict(os.environ)
    """Those that it has once it is started in a folder, and has read its settings."""
    passed_on: Callable[[HostSession], Variables] = lambda session: session.variables
    """Those of its own that a server gets."""
    passed_key: str | None = None
    """Where an entry lists further ones to pass on."""
    env_file_key: str | None = None
    ignored_variables: str = r"(?!)"
    """A pattern for those that an entry may not set."""
    refusal: Callable[[HostSession, Server], str | None] = lambda session, server: None
    """Why its policy forbids a server. Raises `HereError` if a policy cannot be read."""
    managed: Path = Path()
    """Where an administrator puts its settings, if it has such a folder."""
    starts_in_cmd: bool = False
    """Whether it joins an entry's words with spaces, unquoted, for Windows' cmd to run."""
    allows_comments: bool = True
    gives_project: bool = True
    sends_roots: bool = False
    hook_file: Path | None = None
    project_hook_file: str | None = None

    @property
    def installed(self) -> bool:
        folders = {file.parent for file in self.files} - {Path.home()}
        found = any(os.path.exists(path) for path in (*self.files, *folders))
        return found or bool(self.program and find_program(self.program))

    def main_files(self, project: Path | None = None) -> list[Path]:
        """The files that exist, or else the one to create: the user's, or this project's."""
        files = [project / name for name in self.project_files] if project else list(self.files)
        if self.files_are_profiles:
            return files
        existing = [file for file in dict.fromkeys(files) if os.path.lexists(file)]
        return existing or [file for file in files if os.path.isdir(file.parent)][-1:] or files[-1:]

    def server_files(self, project: Path | None = None) -> list[Path]:
        return list(dict.fromkeys([*self.main_files(project), *self.more_files(project)]))

    def is_users(self, path: Path) -> bool:
        """As opposed to a project's."""
        return path in self.files or path in self.more_files(None)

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

    def for_everyone(self, linux: str, darwin: str, win32: Path) -> Path:
        return {"win32": win32, "darwin": Path(darwin)}.get(self.system, Path(linux))


def moved_by(variable: str, default: Path, below: str = "") -> Path:
    value = os.environ.get(variable)
    return Path(value, below).absolute() if value else default

"""The folder that a server was started in, and whether it says anything about the user."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from mcp_here.project.disk import Disk
from mcp_here.project.folders import is_installed
from mcp_here.project.places import Place
from mcp_here.project.spelling import System


def launch_directory() -> str | None:
    """None if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None


def running_code() -> list[str]:
    """The source files of this process."""
    modules = list(sys.modules.values())
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    return [file for file in files if isinstance(file, str) and os.path.isabs(file)]


class Launch:
    """`code` lists the server's source files. It is None for a command typed in a terminal."""

    def __init__(
        self, directory: str, system: System, code: Callable[[], Iterable[str]] | None
    ) -> None:
        self._directory = directory
        self._identity = Disk().identity(directory)
        self._system = system
        self._code = code
        self.is_a_servers = code is not None
        self._objections: dict[Path, str | None] = {}

    def directory(self, disk: Disk) -> str:
        """A process stays in its folder through a rename, and another clone may take the name."""
        names = self._directory, launch_directory() or self._directory
        return next((name for name in names if disk.identity(name) == self._identity), names[0])

    def objection(self, place: Place) -> str | None:
        """Why the launch folder, which is at `place`, is none of the user's projects."""
        if place.shared or not place.marked:
            return place.shared or "no project marker is at or above it"
        if place.root not in self._objections:
            self._objections[place.root] = self._code and self._is_ours(place, self._code())
        return self._objections[place.root]

    def _is_ours(self, place: Place, code: Iterable[str]) -> str | None:
        if is_installed(str(place.directory), self._system):
            return "it is in a package cache or a program's install folder"
        python, root = Path(sys.base_prefix), place.root
        folders = {os.path.dirname(file) for file in code}
        for folder in map(Path, map(os.path.realpath, folders)):
            # A server that is installed into the project, as a dependency, is a tool of it.
            if (
                folder.is_relative_to(root)
                and not is_installed(str(folder), self._system)
                and not (python.is_relative_to(root) and folder.is_relative_to(python))
                and not os.path.exists(folder.parent / "pyvenv.cfg")
            ):
                return "it is the server's own checkout"
        return None

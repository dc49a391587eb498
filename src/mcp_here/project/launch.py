"""Whether the directory that a server was started in says anything about the user."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from mcp_here.project.clues import Clue
from mcp_here.project.folders import is_installed
from mcp_here.project.locator import Locator
from mcp_here.project.places import Place
from mcp_here.project.spelling import Useless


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
        self, directory: str, locator: Locator, code: Callable[[], Iterable[str]] | None
    ) -> None:
        self.clue = Clue("cwd", "launch directory" if code else "current directory", directory)
        self.in_terminal = code is None
        self._directory = directory
        self._locator = locator
        self._code = code
        self._objections: dict[Path, str | None] = {}

    def place(self) -> Place:
        """Raises `Useless` unless this is one of the user's projects."""
        place = self._locator.walker.place(self._directory)
        if place.shared:
            raise Useless(place.shared)
        if not place.marked:
            raise Useless("no project marker is at or above it")
        if place.root not in self._objections:
            self._objections[place.root] = self._code and self._objection(place.root, self._code())
        if objection := self._objections[place.root]:
            raise Useless(objection)
        return place

    def _objection(self, root: Path, code: Iterable[str]) -> str | None:
        system = self._locator.system
        if is_installed(self._directory, system):
            return "it is in a package cache or a program's install folder"
        python = Path(sys.base_prefix)
        folders = {os.path.dirname(file) for file in code}
        for folder in map(Path, map(os.path.realpath, folders)):
            # A server that is installed into the project, as a dependency, is a tool of it.
            if (
                folder.is_relative_to(root)
                and not is_installed(str(folder), system)
                and not (python.is_relative_to(root) and folder.is_relative_to(python))
                and not os.path.exists(folder.parent / "pyvenv.cfg")
            ):
                return "it is the server's own checkout"
        return None

"""The walk up from a directory to the root of its project."""

import os
import stat
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.checkout import checkout_at
from mcp_here.project.folders import why_shared
from mcp_here.project.spelling import System, Useless

REPOSITORY_MARKERS = (".git", ".jj", ".hg")
MARKERS = (*REPOSITORY_MARKERS, ".blue", "project.faf")


class Missing(Useless):
    def __init__(self, path: str, *, is_file: bool) -> None:
        super().__init__("it is not a directory" if is_file else "it does not exist here")
        self.path = path
        self.is_file = is_file


class Place(NamedTuple):
    directory: Path
    root: Path
    git_root: Path | None
    marked: bool
    """Whether `root` has a marker, rather than being just the folder that was named."""
    shared: str | None
    """Why `directory` is no project, if it is home or a system folder."""

    def same_repository(self, other: "Place") -> bool:
        """Whether both are in one project, or in any two worktrees of one repository."""
        if self.root == other.root:
            return True
        if not (self.git_root and other.git_root):
            return False
        return checkout_at(self.git_root).common_dir == checkout_at(other.git_root).common_dir


class Requirement(NamedTuple):
    """A marker that a tool cannot do without, and the author's words on how to get one."""

    marker: str
    guidance: str


class _Level(NamedTuple):
    """One folder on the way up, and the paths to test in it."""

    folder: Path
    git: str
    head: str
    markers: tuple[str, ...]


class Walker:
    """Finds places. It looks at the disk every time, and remembers only which paths to test."""

    def __init__(self, system: System, markers: Iterable[str], fences: Iterable[str] = ()) -> None:
        self._system = system
        self._markers = [marker for marker in markers if marker != ".git"]
        self._fences = tuple(fences)
        self._route = lru_cache(256)(self._plan_route)

    def place(self, path: str) -> Place:
        """The place of an absolute path. Raises `Missing` if it is no directory."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            raise Missing(path, is_file=False) from None
        if not stat.S_ISDIR(status.st_mode):
            raise Missing(path, is_file=True)
        directory, shared, levels = self._route(path, status.st_ino, status.st_ctime_ns)
        root = None
        for folder, git, head, markers in levels:
            if os.access(git, os.F_OK) or (os.access(head, os.F_OK) and _is_bare(folder)):
                return Place(directory, root or folder, folder, True, shared)
            if not root:
                for marker in markers:
                    if os.access(marker, os.F_OK):
                        if marker.endswith(REPOSITORY_MARKERS):
                            return Place(directory, folder, None, True, shared)
                        root = folder
                        break
        return Place(directory, root or directory, None, root is not None, shared)

    def meeting(self, needs: Requirement, place: Place) -> Path:
        """The nearest folder with the marker, not above the repository: that is another tree."""
        for level in self._plan_route(str(place.directory))[2]:
            if os.access(level.folder / needs.marker, os.F_OK):
                return level.folder
            if any(os.access(level.folder / marker, os.F_OK) for marker in REPOSITORY_MARKERS):
                break
        raise HereError(f"{place.root} has no {needs.marker}.", needs.guidance)

    def project_around(self, missing: str) -> Path | None:
        """The root of the project that a missing directory used to be in."""
        parent = next((folder for folder in Path(missing).parents if os.path.isdir(folder)), None)
        place = parent and self.place(str(parent))
        return place.root if place and place.marked and not place.shared else None

    def _plan_route(self, path: str, *_version: int) -> tuple[Path, str | None, list[_Level]]:
        directory = Path(os.path.realpath(path))
        levels: list[_Level] = []
        for folder in (directory, *directory.parents):
            # A stray marker in home, such as a dotfiles repository, must not claim all below it.
            if levels and why_shared(str(folder), self._system):
                break
            git, head, *markers = (str(folder / name) for name in (".git", "HEAD", *self._markers))
            levels.append(_Level(folder, git, head, tuple(markers)))
            if str(folder) in self._fences:
                break
        return directory, why_shared(str(directory), self._system), levels


def clones_in(folder: Path) -> list[Path]:
    """Some of the repositories directly inside a folder, to suggest."""
    try:
        with os.scandir(folder) as entries:
            paths = sorted(entry.path for entry in islice(entries, 500))
    except OSError:
        return []
    return [Path(path) for path in paths if os.path.exists(os.path.join(path, ".git"))][:10]


def _is_bare(folder: Path) -> bool:
    return folder.name != ".git" and (folder / "objects").is_dir() and (folder / "refs").is_dir()

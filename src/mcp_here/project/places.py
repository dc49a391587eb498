"""The walk up from a directory to the root of its project."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.cache import cached_on_files, watch
from mcp_here.project.checkout import checkout_at, is_same_folder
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
        if is_same_folder(self.root, other.root):
            return True
        if not (self.git_root and other.git_root):
            return False
        ours, theirs = checkout_at(self.git_root), checkout_at(other.git_root)
        return is_same_folder(ours.common_dir, theirs.common_dir)


class Requirement(NamedTuple):
    """A marker that a tool cannot do without, and the author's words on how to get one."""

    marker: str
    guidance: str


class Walker:
    """`fences` are folders that a walk does not go above."""

    def __init__(self, system: System, markers: Iterable[str], fences: Iterable[str] = ()) -> None:
        self._system = system
        self._markers = tuple(markers)
        self._fences = tuple(fences)
        self._worktrees: set[str] = set()
        self.place = cached_on_files(self._walk)
        """The place of an absolute path. Raises `Missing` if it is no directory."""

    def meeting(self, needs: Requirement, place: Place) -> Path:
        """The nearest folder with the marker, not above the repository: that is another tree."""
        for folder in self._upwards(place.directory):
            watch(folder / needs.marker)
            if _has(folder, [needs.marker]):
                return folder
            if _has(folder, REPOSITORY_MARKERS):
                break
        raise HereError(f"{place.root} has no {needs.marker}.", needs.guidance)

    def is_in_project(self, missing: str) -> bool:
        """Whether a missing directory is inside a project, or was in a worktree that we saw."""
        if missing in self._worktrees:
            return True
        parent = next((folder for folder in Path(missing).parents if os.path.isdir(folder)), None)
        place = parent and self.place(str(parent))
        return bool(place and place.marked and not place.shared)

    def _walk(self, path: str) -> Place:
        watch(path)
        if not os.path.isdir(path):
            raise Missing(path, is_file=os.path.exists(path))
        directory = Path(os.path.realpath(path))
        shared = why_shared(str(directory), self._system)
        root = None
        for folder in self._upwards(directory):
            watch(folder)  # A folder's time changes when a marker comes or goes.
            if _has(folder, [".git"]) or _is_bare(folder):
                if os.path.isfile(folder / ".git") and len(self._worktrees) < 10_000:
                    self._worktrees.add(path)
                return Place(directory, root or folder, folder, True, shared)
            for nested in filter(os.path.dirname, self._markers):
                watch(os.path.join(folder, nested))
            root = root or (folder if _has(folder, self._markers) else None)
            if _has(folder, REPOSITORY_MARKERS):
                break
        return Place(directory, root or directory, None, root is not None, shared)

    def _upwards(self, directory: Path) -> Iterator[Path]:
        yield directory
        for below, folder in pairwise((directory, *directory.parents)):
            # A stray marker in home, such as a dotfiles repository, must not claim all below it.
            if str(below) in self._fences or why_shared(str(folder), self._system):
                return
            yield folder


def clones_in(folder: Path) -> list[Path]:
    """Some of the repositories directly inside a folder, to suggest."""
    try:
        with os.scandir(folder) as entries:
            paths = sorted(entry.path for entry in islice(entries, 500))
    except OSError:
        return []
    return [Path(path) for path in paths if os.path.exists(os.path.join(path, ".git"))][:10]


def _has(folder: Path, markers: Iterable[str]) -> bool:
    return any(os.access(os.path.join(folder, marker), os.F_OK) for marker in markers)


def _is_bare(folder: Path) -> bool:
    parts = "HEAD", "objects", "refs"
    return folder.name != ".git" and all(_has(folder, [part]) for part in parts)

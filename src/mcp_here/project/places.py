"""The walk up from a directory to the root of its project."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from mcp_here.project import workspaces
from mcp_here.project.checkout import Checkout, checkout_at, linked_worktrees
from mcp_here.project.disk import Disk
from mcp_here.project.folders import why_shared
from mcp_here.project.spelling import Elsewhere, System
from mcp_here.project.workspaces import Workspace

REPOSITORY_MARKERS = (".git", *workspaces.MARKERS)
MARKERS = (*REPOSITORY_MARKERS, ".blue", "project.faf")


class Missing(Elsewhere):
    def __init__(self, path: str, *, is_file: bool) -> None:
        super().__init__("it is not a directory" if is_file else "it does not exist here")
        self.path = path
        self.is_file = is_file


class Place(NamedTuple):
    directory: Path
    root: Path
    checkout: Checkout | None
    repository: object
    """The same for all folders of one project, and all worktrees of one repository."""
    marked: bool
    """Whether `root` has a marker, rather than being just the folder that was named."""
    shared: str | None
    """Why `directory` is no project, if it is home or a system folder."""
    workspace: Workspace | None = None
    """In place of `checkout`, under jj or Sapling."""

    @property
    def store(self) -> Checkout | None:
        """The git repository that has its remotes."""
        return self.checkout or (self.workspace and self.workspace.store)

    @property
    def is_linked(self) -> bool:
        """Whether it is in a worktree or workspace other than its repository's first."""
        return bool((copy := self.checkout or self.workspace) and copy.is_linked)

    @property
    def git_root(self) -> Path | None:
        return self.checkout and self.checkout.top

    @property
    def top(self) -> Path:
        """Tells one worktree from another, but not one package of a monorepo from the next."""
        return copy.top if (copy := self.checkout or self.workspace) else self.root

    def same_repository(self, other: "Place | None") -> bool:
        return other is not None and self.repository == other.repository


class Walker:
    """`fences` are folders that a walk does not go above."""

    def __init__(
        self, disk: Disk, system: System, markers: Iterable[str], fences: Iterable[str] = ()
    ) -> None:
        self._disk = disk
        self._system = system
        self._markers = (*MARKERS, *markers)
        self._fences = tuple(fences)

    def place(self, path: str) -> Place:
        """The place of an absolute path. Raises `Missing` if it is no directory."""
        disk = self._disk
        if not disk.is_folder(path):
            raise Missing(path, is_file=disk.exists(path))
        directory = Path(os.path.realpath(path))
        shared = why_shared(str(directory), self._system)
        marked = None
        for folder in self._upwards(directory):
            if disk.has(folder, ".git") or self._is_bare(folder):
                checkout = checkout_at(disk, folder)
                repository = disk.identity(checkout.common_dir)
                return Place(directory, marked or folder, checkout, repository, True, shared)
            marked = marked or (folder if self._has(folder, self._markers) else None)
            if marker := next(
                (name for name in workspaces.MARKERS if disk.has(folder, name)), None
            ):
                is_inside = any(os.path.lexists(outer / ".git") for outer in self._upwards(folder))
                space = workspaces.workspace_at(disk, folder, marker, is_inside)
                repository = disk.identity(
                    space.store.common_dir if space.store else space.repo_dir
                )
                return Place(directory, marked or folder, None, repository, True, shared, space)
        root = marked or directory
        return Place(directory, root, None, disk.identity(root), marked is not None, shared)

    def twin(self, place: Place, other: Place) -> Place:
        """The same subfolder in another's worktree, as far as that has it."""
        if place.top == other.top:
            return place

        def moved(folder: Path) -> Path:
            twin = other.top / folder.relative_to(place.top)
            return twin if folder != place.top and self._disk.is_folder(twin) else other.top

        root = moved(place.root)
        return other._replace(directory=max(moved(place.directory), root), root=root)

    def linked_twins(self, place: Place, most: int) -> list[Place]:
        """In the linked worktrees and workspaces, if `place` is in the main one."""
        if place.is_linked:
            return []
        trees = linked_worktrees(self._disk, place.checkout, most) if place.checkout else []
        others = [place._replace(checkout=tree) for tree in trees]
        spaces = workspaces.linked_workspaces(self._disk, place.top) if place.store else []
        others += [place._replace(checkout=None, workspace=space) for space in spaces]
        return [self.twin(place, other) for other in others[:most]]

    def nearest_with(self, marker: str, place: Place) -> Path | None:
        """Not above the repository: that is another tree."""
        for folder in self._upwards(place.directory):
            if self._disk.has(folder, marker):
                return folder
            if self._has(folder, REPOSITORY_MARKERS):
                break
        return None

    def is_in_a_project(self, missing: str) -> bool:
        parent = next(filter(self._disk.is_folder, Path(missing).parents), None)
        place = parent and self.place(str(parent))
        return bool(place and place.marked and not place.shared)

    def clones_in(self, folder: str | Path) -> list[str]:
        """Some of the repositories directly inside a folder, to suggest."""
        folders = self._disk.folders_in(folder)[:500]
        return sorted(islice((path for path in folders if os.path.exists(f"{path}/.git")), 10))

    def _upwards(self, directory: Path) -> Iterator[Path]:
        yield directory
        for below, folder in pairwise((directory, *directory.parents)):
            # A stray marker in home, such as a dotfiles repository, must not claim all below it.
            if str(below) in self._fences or why_shared(str(folder), self._system):
                return
            yield folder

    def _has(self, folder: Path, markers: Iterable[str]) -> bool:
        return any(self._disk.has(folder, marker) for marker in markers)

    def _is_bare(self, folder: Path) -> bool:
        parts = "HEAD", "objects", "refs"
        return folder.name != ".git" and all(self._disk.has(folder, part) for part in parts)

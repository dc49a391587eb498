"""Where a program may be started for a project. Starting one can run its folder's code."""

import os
from pathlib import Path
from typing import get_args

from mcp_here.project.model import Source
from mcp_here.project.places import Place
from mcp_here.project.resolution import Opening
from mcp_here.project.search import Found, Hit, Search

# Git writes these as it makes a clone, and seldom all of them again. There is no time of birth.
_AS_OLD_AS_THE_CLONE = ("description", "hooks", "info", "objects/info", "refs/tags", "HEAD")


def is_opened(search: Search, found: Found, place: Place) -> bool:
    """Whether the host or the user opened it, a worktree of it, or its folder of clones."""
    opened = [hit.place for hit in found.opened if hit.place]
    return any(map(place.same_repository, opened)) or _is_one_of_the_clones(search, opened, place)


def opening_of(search: Search, found: Found) -> Opening | None:
    """Of what was found, or else of the nearest opened project around that."""
    place, walker = found.place, search.locator.walker
    if place is None or search.locator.is_remote:
        return None
    while not is_opened(search, found, place):
        if place.shared or place.top.parent == place.top:
            return None
        place = walker.place(str(place.top.parent))

    def nearness(hit: Hit, folder: Path) -> tuple[object, ...]:
        strength = -get_args(Source).index(hit.clue.source)
        return strength, place.directory.is_relative_to(folder), len(folder.parts)

    twins = [
        (hit, walker.twin(hit.place, place).directory)
        for hit in found.opened
        if hit.place and place.same_repository(hit.place)
    ]
    folder = max(twins, key=lambda twin: nearness(*twin))[1] if twins else place.root
    launch, twin = search.launch_place, None
    if launch and launch.same_repository(place):
        twin = walker.twin(launch, place).directory
    elif launch and not (launch.marked or place.shared) and place.root in launch.directory.parents:
        twin = launch.directory
    return Opening(place, folder if folder.is_relative_to(place.root) else place.root, twin)


def _is_one_of_the_clones(search: Search, opened: list[Place], place: Place) -> bool:
    """One that was there when we started, so that the agent did not fetch it."""
    folders = [other.directory for other in opened if not (other.checkout or other.workspace)]
    if not (folders and (store := place.store)):
        return False
    holder = Path(store.common_dir).parent
    holder = holder.parent if os.path.exists(holder / ".git") else holder
    if not (any(map(holder.is_relative_to, folders)) and search.disk.is_folder(holder)):
        return False
    paths = (os.path.join(store.common_dir, name) for name in _AS_OLD_AS_THE_CLONE)
    is_old = any(search.disk.was_there_at(path, search.started) for path in paths)
    return is_old and not search.locator.walker.place(str(holder)).checkout

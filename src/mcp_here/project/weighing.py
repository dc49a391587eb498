"""Weighs what one origin said, such as the roots: which of its folders counts, and how surely."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from mcp_here.project.clues import Clue
from mcp_here.project.places import Place
from mcp_here.project.resolution import Doubt
from mcp_here.project.search import UNKNOWN, Found, Hit, Search
from mcp_here.project.spelling import Useless, quoted

MOST_CANDIDATES = 20
NO_TOOL_ADVICE = "To settle it for good, the user can set MCP_HERE_PROJECT in this server's entry."
ANYWHERE = (Hit(Clue("meta", "anywhere"), problem=UNKNOWN),)
"""The other candidates, when we only know that there may be some."""


def weigh(search: Search, found: Found, rivals: Sequence[Clue]) -> Found:
    first = rivals[0]
    is_current = len(rivals) == 1 or (
        first.source == "roots" and search.clues.first_root_is_current
    )
    followed = (search.follow(clue, found.memory, is_current and clue is first) for clue in rivals)
    hits = [hit for hit in followed if hit]
    # A proxy that doubts its own answer may have it from a mere `cd`.
    opened = [hit for hit in hits if hit.place and not _carried_folders(hit.clue)]
    found = found._replace(opened=(*found.opened, *opened))
    if is_current and hits and hits[0].clue is first:
        del hits[1:]
    projects: dict[str, Hit] = {}
    for hit in hits:
        if hit.names_a_project:
            projects.setdefault(hit.label, hit)
    if len(projects) > 1 and not all(hit.problem for hit in hits):
        return _among_rivals(search, found, tuple(projects.values()))
    if not projects:
        return _standing_in(search, found, hits[0].clue) if hits else found
    hit = next(iter(projects.values()))
    if hit.place or hit.problem:
        found = found.moved_to(hit)._replace(given=(hit,), elsewhere=None)
    else:
        found = found._replace(elsewhere=hit, hit=found.hit if found.place else None)
    return _with_carried_doubts(search, found, hit.clue)


def _among_rivals(search: Search, found: Found, rivals: tuple[Hit, ...]) -> Found:
    """The launch folder picks. That is certain only among the worktrees of one repository."""
    here = search.launch_place
    if here and here.marked and not search.launched:
        here = None

    def nearness(place: Place) -> tuple[object, ...]:
        assert here
        return place.top == here.top, here.directory.is_relative_to(place.root), place.root.parts

    near = {hit.place: hit for hit in rivals if hit.place and hit.place.same_repository(here)}
    best = max(near, key=nearness, default=None)
    found = found.moved_to(best and near[best])
    others = [hit for hit in rivals if hit is not found.hit]
    found = found._replace(given=(*filter(None, [found.hit]), *others), elsewhere=None)
    if best and best.marked:  # A folder of notes beside a project is no second project.
        others = [hit for hit in others if not hit.place or hit.place.marked]
    if best and here and best.top == here.top:
        others = [hit for hit in others if hit.place not in near or _top(hit) == best.top]
    if not others:
        return found
    found = found._replace(options=tuple(hit.label for hit in rivals if not hit.problem))
    others = others[:MOST_CANDIDATES]
    reason = f"Your editor also has open: {', '.join(hit.label for hit in others)}."
    return doubting(search, found, reason, tuple(others)) if best else found


def _standing_in(search: Search, found: Found, clue: Clue) -> Found:
    """The host's folder is not on this machine. In a container, ours may be the same one."""
    if not (place := found.place):
        return found
    parts = re.split(r"[/\\]", unquote(clue.path or ""))
    for index in (index for index, part in enumerate(parts) if part == place.top.name):
        with suppress(Useless):
            if search.locator.locate(str(place.top.joinpath(*parts[index + 1 :]))).top == place.top:
                return found
    reason = f"Your editor has {quoted(clue.path or '')} open, which is not on this machine."
    return doubting(search, found, reason, ANYWHERE)


def _with_carried_doubts(search: Search, found: Found, clue: Clue) -> Found:
    if clue.carried.doubt:
        found = doubting(search, found, clue.carried.doubt, ANYWHERE)
    hits = []
    for folder in _carried_folders(clue)[:MOST_CANDIDATES]:
        try:
            hits.append(Hit(Clue("meta", clue.origin), search.locator.locate(str(folder))))
        except Useless:
            hits += ANYWHERE
    twins = tuple(hit for hit in hits if hit.place and hit.place.same_repository(found.place))
    if others := tuple(hit for hit in hits if hit not in twins):
        found = doubting(search, found, "There are other folders that you could mean.", others)
        located = (hit.label for hit in (found.hit, *others) if hit and hit.place)
        found = found._replace(options=tuple(located))
    return among_worktrees(search, found, twins)


def among_worktrees(search: Search, found: Found, twins: tuple[Hit, ...]) -> Found:
    if not twins:
        return found
    reason = "This repository has other worktrees, and nothing says which one you are working in."
    if len(twins) == MOST_CANDIDATES:
        reason += " `git worktree list` shows them all."
    return doubting(search, found, reason, twins, is_slight=True)


def doubting(
    search: Search, found: Found, reason: str, others: tuple[Hit, ...], is_slight: bool = False
) -> Found:
    if search.can_choose:
        advice = "To settle it for later calls, call set_working_directory."
    else:
        advice = "" if is_slight else NO_TOOL_ADVICE
    return found._replace(doubts={**found.doubts, Doubt(reason, advice, is_slight): others})


def _carried_folders(clue: Clue) -> list[Path]:
    return [other for other in clue.carried.alternatives if isinstance(other, Path)]


def _top(hit: Hit) -> Path | None:
    return hit.place and hit.place.top

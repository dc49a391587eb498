"""Weighs what one origin said, such as the roots: which of its folders counts, and how surely."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcp_here.project.clues import Clue
from mcp_here.project.places import Place
from mcp_here.project.resolution import Doubt
from mcp_here.project.search import UNKNOWN, Found, Lead, Search
from mcp_here.project.spelling import Useless, quoted

MOST_CANDIDATES = 20
ANYWHERE = (Lead(Clue("meta", "anywhere"), problem=UNKNOWN),)
"""The other candidates, when we only know that there may be some."""


def heed(search: Search, found: Found, rivals: Sequence[Clue]) -> Found:
    first = rivals[0]
    is_current = len(rivals) == 1 or (
        first.source == "roots" and search.clues.first_root_is_current
    )
    followed = (search.follow(clue, found.memory, is_current and clue is first) for clue in rivals)
    leads = [lead for lead in followed if lead]
    # A proxy that doubts its own answer may have it from a mere `cd`.
    opened = [lead for lead in leads if lead.place and not _carried_folders(lead.clue)]
    found = found._replace(opened=(*found.opened, *opened))
    if is_current and leads and leads[0].clue is first:
        del leads[1:]
    projects: dict[str, Lead] = {}
    for lead in leads:
        if lead.names_a_project:
            projects.setdefault(lead.label, lead)
    if len(projects) > 1 and not all(lead.problem for lead in leads):
        return _among_rivals(search, found, tuple(projects.values()))
    if not projects:
        return _standing_in(search, found, leads[0].clue) if leads else found
    lead = next(iter(projects.values()))
    if lead.place or lead.problem:
        found = found.moved_to(lead)._replace(named=(lead,), afar=None)
    else:
        found = found._replace(afar=lead, lead=found.lead if found.place else None)
    return _with_carried_doubts(search, found, lead.clue)


def _among_rivals(search: Search, found: Found, rivals: tuple[Lead, ...]) -> Found:
    """The launch folder picks. That is certain only among the worktrees of one repository."""
    here = search.launch_place
    if here and here.marked and not search.launched:
        here = None

    def nearness(place: Place) -> tuple[object, ...]:
        assert here
        return place.top == here.top, here.directory.is_relative_to(place.root), place.root.parts

    near = {lead.place: lead for lead in rivals if lead.place and lead.place.same_repository(here)}
    best = max(near, key=nearness, default=None)
    found = found.moved_to(best and near[best])._replace(named=rivals, afar=None)
    others = [lead for lead in rivals if lead is not found.lead]
    if best and here and best.top == here.top:
        others = [lead for lead in others if lead.place not in near or _top(lead) == best.top]
    if not others:
        return found
    found = found._replace(options=tuple(lead.label for lead in rivals if not lead.problem))
    others = others[:MOST_CANDIDATES]
    reason = f"Your editor also has open: {', '.join(lead.label for lead in others)}."
    return doubting(search, found, reason, tuple(others)) if best else found


def _standing_in(search: Search, found: Found, clue: Clue) -> Found:
    """The host's folder is not on this machine. In a container, ours may be the same one."""
    if not found.place or found.place.top.name in re.split(r"[/\\]", clue.path or ""):
        return found
    reason = f"Your editor has {quoted(clue.path or '')} open, which is not on this machine."
    return doubting(search, found, reason, ANYWHERE)


def _with_carried_doubts(search: Search, found: Found, clue: Clue) -> Found:
    if clue.carried.doubt:
        found = doubting(search, found, clue.carried.doubt, ANYWHERE)
    leads = []
    for folder in _carried_folders(clue)[:MOST_CANDIDATES]:
        try:
            leads.append(Lead(Clue("meta", clue.origin), search.locator.locate(str(folder))))
        except Useless:
            leads += ANYWHERE
    twins = tuple(lead for lead in leads if lead.place and lead.place.same_repository(found.place))
    if others := tuple(lead for lead in leads if lead not in twins):
        found = doubting(search, found, "There are other folders that you could mean.", others)
        located = (lead.label for lead in (found.lead, *others) if lead and lead.place)
        found = found._replace(options=tuple(located))
    return among_worktrees(search, found, twins)


def among_worktrees(search: Search, found: Found, twins: tuple[Lead, ...]) -> Found:
    if not twins:
        return found
    reason = "This repository has other worktrees, and nothing says which one you are working in."
    if len(twins) == MOST_CANDIDATES:
        reason += " `git worktree list` shows them all."
    return doubting(search, found, reason, twins, is_faint=True)


def doubting(
    search: Search, found: Found, reason: str, others: tuple[Lead, ...], is_faint: bool = False
) -> Found:
    if search.settings.can_choose:
        advice = "To settle it for later calls, call set_working_directory."
    else:
        advice = "" if is_faint else "To settle it for good, the user can set MCP_HERE_PROJECT."
    return found._replace(doubts={**found.doubts, Doubt(reason, advice, is_faint): others})


def _carried_folders(clue: Clue) -> list[Path]:
    return [other for other in clue.carried.alternatives if isinstance(other, Path)]


def _top(lead: Lead) -> Path | None:
    return lead.place and lead.place.top

"""The steps of a search, from the weakest clue to the strongest. Each overrules those before it."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.choosing import earlier_choice, new_choice
from mcp_here.project.clues import SAVED, UNANSWERED, Clue
from mcp_here.project.locator import Relative
from mcp_here.project.model import NoProject
from mcp_here.project.opening import is_opened
from mcp_here.project.resolution import Doubt
from mcp_here.project.search import WISHES, Found, Hit, Search, Whereabouts, gone
from mcp_here.project.spelling import Useless, is_dot, is_unset, quoted, readings
from mcp_here.project.weighing import ANYWHERE, MOST_CANDIDATES, among_worktrees, doubting, weigh

_MOST_REMEMBERED = 1000


def launch_folder(search: Search, found: Found) -> Found:
    if not (hit := search.launched):
        return found
    found = found._replace(hit=hit, given=(hit,), opened=(hit,))
    if search.clues.launches_in_project:
        return found
    reason = "Your editor does not say what it has open. This is only the folder it started in."
    return doubting(search, found, reason, ANYWHERE)


def variables_roots_and_metadata(search: Search, found: Found) -> Found:
    for source in "environment", "roots", "meta":
        for rivals in search.groups(source):
            found = weigh(search, found, rivals)
    return found


def last_named(search: Search, found: Found) -> Found:
    """Once the host has named a project, its silence does not send us back to the launch folder."""
    memory = found.memory
    started_in = _projects(hit for hit in found.opened if hit.clue.source in ("environment", "cwd"))
    before = Whereabouts(memory.projects, bool(memory.projects), started_in, memory.folders)
    hits = (found.elsewhere,) if found.elsewhere else found.given
    if hits := tuple(hit for hit in hits if hit.clue.source in ("roots", "meta")):
        memory = memory._replace(named=tuple(hit.clue for hit in hits), projects=_projects(hits))
        folders = frozenset(str(hit.place.directory) for hit in hits if hit.place)
        memory = memory._replace(folders=folders)
    elif memory.named:
        reason = (
            "Your editor did not say this time what it has open. This is the last that it named."
        )
        found = doubting(search, weigh(search, found, memory.named), reason, ANYWHERE)
    elif search.clues.roots == UNANSWERED and found.place:
        reason = "Your editor has not yet said what it has open. This is the folder it started in."
        found = doubting(search, found, reason, ANYWHERE)
    opened = _with(memory.opened, [hit.place.root for hit in found.opened if hit.place])
    host = Whereabouts(memory.projects, bool(hits), started_in, memory.folders)
    return found._replace(memory=memory._replace(opened=opened), host=host, host_before=before)


def agents_shell(search: Search, found: Found) -> Found:
    """The hook sees a `cd`, and a sub-agent's worktree. But a `cd` opens nothing."""
    is_outranked = found.hit and found.hit.clue.source == "meta"
    clue = next(iter(search.told("hook")), None)
    hit = clue and not is_outranked and search.follow(clue, found.memory)
    if not (hit and hit.names_a_project):
        return found
    if not (place := hit.place):
        return found.moved_to(hit)
    opened = [other.place for other in found.opened if other.place]
    around = [other for other in opened if place.directory.is_relative_to(other.root)]
    if around and not place.marked:
        place = around[-1]._replace(directory=place.directory)
    is_apart = place.is_linked and str(place.top) not in found.host.projects
    hit = Hit(hit.clue, place)
    moved = found.moved_to(hit)._replace(shell=str(place.top) if is_apart else None)
    if is_opened(search, found, place):
        return moved._replace(given=(hit,))
    if not (others := tuple(other for other in found.given if other.place)):
        return moved
    reason = (
        f"There are two folders that you could mean: {place.root}, where your shell is, "
        f"and {others[0].label}, which the user opened."
    )
    return moved._replace(doubts={Doubt(reason, "Or cd back into the opened project."): others})


def other_worktrees(search: Search, found: Found) -> Found:
    """No host tells us when the agent makes a worktree, and works there command by command."""
    if not (found.hit and found.place):
        return found
    twins = search.locator.walker.linked_twins(found.place, MOST_CANDIDATES)
    return among_worktrees(search, found, tuple(Hit(found.hit.clue, twin) for twin in twins))


def configuration(search: Search, found: Found) -> Found:
    for clue in search.told("config"):
        if clue.carried.is_final or clue.path is None:
            continue
        if not is_unset(clue.path):
            hit = _configured(search, clue)
            opened = (*found.opened, hit)
            return found.moved_to(hit)._replace(given=(hit,), opened=opened, elsewhere=None)
        search.verdicts[clue] = "it holds a variable that was not expanded"
    return found


def proxys_choice(search: Search, found: Found) -> Found:
    """A proxy in front of us may have been given a project of its own, or been told to move."""
    for clue in search.clues.told:
        if clue.carried.is_final and clue.source in WISHES:
            found = weigh(search, found, [clue])
    return found


def saved_projects(search: Search, found: Found) -> Found:
    """They are offered when the user has to be asked anyway, and never assumed."""
    if found.options or not (found.hit or found.elsewhere):
        return found._replace(options=(*found.options, *search.locator.saved_names()))
    return found


def removed_worktree(search: Search, found: Found) -> Found:
    """If its folder is left behind, a walk up from there would end in the main checkout."""
    if not (found.hit and (place := found.place)):
        return found
    for folder in (place.directory, *place.directory.parents):
        if folder == place.top:
            break
        if folder in found.memory.worktrees:
            return found.moved_to(Hit(found.hit.clue, problem=gone(f"the worktree {folder}")))
    if not place.is_linked:
        return found
    worktrees = _with(found.memory.worktrees, [place.top])
    return found._replace(memory=found.memory._replace(worktrees=worktrees))


def argument(search: Search, found: Found) -> Found:
    text = search.query.folder
    if not text or is_unset(text):
        return found
    clue = Clue("argument", SAVED if search.locator.is_saved_name(text) else "argument", text)
    search.verdicts[clue] = None
    if is_dot(text):
        return found._replace(hit=Hit(clue, found.place)) if found.place else found
    try:
        hit = Hit(clue, search.locator.insist(text, found.place and found.place.directory))
    except Relative:
        if found.hit:
            return found
        cause = f"{quoted(text)} is a relative path, and no project is known to start from."
        return found._replace(hit=Hit(clue, problem=NoProject(cause, "Give an absolute path.")))
    except HereError as error:
        return found.moved_to(Hit(clue, problem=error))
    if clue.origin == SAVED or os.path.isabs(readings(text, search.locator.system)[0]):
        return found.moved_to(hit)
    doubts = {
        doubt: tuple(filter(None, (_beside(search, other, text) for other in others)))
        for doubt, others in found.doubts.items()
    }
    return found._replace(hit=hit, doubts=doubts)


def terminals_directory(search: Search, found: Found) -> Found:
    """As git does, a typed command goes by its argument or its own directory, project or not."""
    for clue in *search.told("config"), *search.told("environment"):
        search.verdicts[clue] = "a command typed in a terminal goes by its own directory"
    found, text, here = launch_folder(search, found), search.query.folder, search.launch_place
    if not text or is_unset(text):
        return found
    clue = Clue("argument", "argument", text)
    search.verdicts[clue] = None
    try:
        return found.moved_to(Hit(clue, search.locator.insist(text, here and here.directory)))
    except Relative:
        return found
    except HereError as error:
        return found.moved_to(Hit(clue, problem=error))


Steps = Sequence[Callable[[Search, Found], Found]]

IN_A_SERVER: Steps = (
    launch_folder,
    variables_roots_and_metadata,
    last_named,
    agents_shell,
    other_worktrees,
    configuration,
    proxys_choice,
    saved_projects,
    earlier_choice,
    removed_worktree,
    argument,
    new_choice,
)
IN_A_TERMINAL: Steps = (terminals_directory,)


def _configured(search: Search, clue: Clue) -> Hit:
    search.verdicts[clue] = None
    here, text = search.launch_place, clue.path or ""
    try:
        try:
            return Hit(clue, search.locator.insist(text, None))
        except Relative:
            place = search.locator.insist(text, here and here.directory)
    except Relative:
        problem = HereError(f"{clue.origin} is a relative path.", "Make it absolute.")
    except HereError as error:
        problem = HereError(f"{error.cause} (from {clue.origin})", error.fix or "Correct it there.")
    else:
        if not place.shared:
            return Hit(clue, place)
        cause = f"{clue.origin} is relative, and the server was started in {place.directory}."
        problem = HereError(cause, "Make it absolute.")
    return Hit(clue, problem=problem)


def _projects(hits: Iterable[Hit]) -> frozenset[str]:
    return frozenset(str(hit.place.top) if hit.place else hit.label for hit in hits)


def _beside(search: Search, other: Hit, relative: str) -> Hit | None:
    """A path that is relative to a doubtful project is just as doubtful."""
    if not other.place:
        return other
    try:
        return other._replace(place=search.locator.locate(relative, other.place.directory))
    except Useless:
        return None


def _with(known: frozenset[Path], new: list[Path]) -> frozenset[Path]:
    return frozenset(new) if len(known) > _MOST_REMEMBERED else known.union(new)

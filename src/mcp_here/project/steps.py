"""The steps of a search, from the weakest clue to the strongest. Each overrules those before it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.checkout import linked_worktrees
from mcp_here.project.clues import SAVED, Clue
from mcp_here.project.locator import Relative
from mcp_here.project.model import NoProject
from mcp_here.project.resolution import Doubt
from mcp_here.project.search import WISHES, Found, Lead, Search, gone
from mcp_here.project.spelling import Useless, is_dot, is_unset, quoted, readings
from mcp_here.project.weighing import ANYWHERE, MOST_CANDIDATES, among_worktrees, doubting, heed

_MOST_REMEMBERED = 1000


def launch_folder(search: Search, found: Found) -> Found:
    if not (lead := search.launched):
        return found
    found = found._replace(lead=lead, named=(lead,), opened=(lead,))
    if search.clues.launches_in_project:
        return found
    reason = "Your editor does not say what it has open. This is only the folder it started in."
    return doubting(search, found, reason, ANYWHERE)


def variables_roots_and_metadata(search: Search, found: Found) -> Found:
    for source in "environment", "roots", "meta":
        for rivals in search.groups(source):
            found = heed(search, found, rivals)
    return found


def last_named(search: Search, found: Found) -> Found:
    """Once the host has named a project, its silence does not send us back to the launch folder."""
    leads = (found.afar,) if found.afar else found.named
    if clues := tuple(lead.clue for lead in leads if lead.clue.source in ("roots", "meta")):
        return found._replace(memory=found.memory._replace(named=clues))
    if not found.memory.named:
        return found
    reason = "Your editor did not say this time what it has open. This is the last that it named."
    return doubting(search, heed(search, found, found.memory.named), reason, ANYWHERE)


def hosts_move(search: Search, found: Found) -> Found:
    """What was chosen ends for good when the host goes to another project."""
    memory = found.memory
    places = [lead.place for lead in found.opened if lead.place]
    memory = memory._replace(opened=_with(memory.opened, [place.root for place in places]))
    leads = [*found.named, *filter(None, [found.afar])]
    now = frozenset(str(lead.place.top) if lead.place else lead.label for lead in leads)
    if now != memory.host_is_in and not any(lead.problem for lead in leads):
        memory = memory._replace(host_is_in=now, choices=())
    return found._replace(memory=memory)


def agents_shell(search: Search, found: Found) -> Found:
    """The hook sees a `cd`, and a sub-agent's worktree. But a `cd` opens nothing."""
    is_outranked = found.lead and found.lead.clue.source == "meta"
    clue = next(iter(search.told("hook")), None)
    lead = clue and not is_outranked and search.follow(clue, found.memory)
    if not (lead and lead.names_a_project):
        return found
    if not (place := lead.place):
        return found.moved_to(lead)
    opened = [other.place for other in found.opened if other.place]
    around = [other for other in opened if place.directory.is_relative_to(other.root)]
    if around and not place.marked:
        place = around[-1]._replace(directory=place.directory)
    shell = None if str(place.top) in found.memory.host_is_in else place.top
    moved = found.moved_to(lead := Lead(lead.clue, place))._replace(shell=shell)
    if any(map(place.same_repository, opened)):
        return moved._replace(named=(lead,))
    if not (others := tuple(other for other in found.named if other.place)):
        return moved
    reason = (
        f"There are two folders that you could mean: {place.root}, where your shell is, "
        f"and {others[0].label}, which the user opened."
    )
    return moved._replace(doubts={Doubt(reason, "Or cd back into the opened project."): others})


def other_worktrees(search: Search, found: Found) -> Found:
    """No host tells us when the agent makes a worktree, and works there command by command."""
    lead, place = found.lead, found.place
    if not (lead and place and place.checkout) or place.checkout.is_linked:
        return found
    trees = linked_worktrees(search.disk, place.checkout, MOST_CANDIDATES)
    twins = [search.locator.walker.twin(place, tree) for tree in trees]
    return among_worktrees(search, found, tuple(Lead(lead.clue, twin) for twin in twins))


def configuration(search: Search, found: Found) -> Found:
    for clue in search.told("config"):
        if clue.carried.is_final or clue.path is None:
            continue
        if not is_unset(clue.path):
            lead = _configured(search, clue)
            opened = (*found.opened, lead)
            return found.moved_to(lead)._replace(named=(lead,), opened=opened, afar=None)
        search.verdicts[clue] = "it holds a variable that was not expanded"
    return found


def proxys_choice(search: Search, found: Found) -> Found:
    """A proxy in front of us may have been given a project of its own, or been told to move."""
    for clue in search.clues.told:
        if clue.carried.is_final and clue.source in WISHES:
            found = heed(search, found, [clue])
    return found


def saved_projects(search: Search, found: Found) -> Found:
    """They are offered when the user has to be asked anyway, and never assumed."""
    if found.options or not (found.lead or found.afar):
        return found._replace(options=(*found.options, *search.locator.saved_names()))
    return found


def choice(search: Search, found: Found) -> Found:
    """An earlier `set_working_directory`, or the user's pick."""
    chosen, pick = dict(found.memory.choices).get(found.shell), search.clues.pick
    if chosen is None and pick is not None and found.options:
        found = _choosing(found, chosen := pick if pick in found.options else "")
    if not chosen:
        return found if chosen is None else found._replace(options=())
    clue = Clue("chosen", "an earlier choice", chosen)
    search.verdicts[clue] = None
    if rival := next((lead for lead in found.named if lead.label == chosen), None):
        named = rival.clue._replace(source=clue.source, origin=clue.origin, path=chosen)
        return found.moved_to(rival._replace(clue=named))
    try:
        lead = Lead(clue, place := search.locator.insist(chosen, None))
    except HereError as error:
        problem = HereError(f"{error.cause} (chosen earlier)", "Choose another directory.")
        return found.moved_to(Lead(clue, problem=problem))
    # The model makes this call. It opens only what the user saved, unless there is no other way.
    opens = not found.memory.host_is_in or search.locator.is_saved(place.root)
    return found.moved_to(lead)._replace(opened=found.opened + (lead,) * opens)


def removed_worktree(search: Search, found: Found) -> Found:
    """If its folder is left behind, a walk up from there would end in the main checkout."""
    if not (found.lead and (place := found.place)):
        return found
    for folder in (place.directory, *place.directory.parents):
        if folder == place.top:
            break
        if folder in found.memory.worktrees:
            return found.moved_to(Lead(found.lead.clue, problem=gone(f"the worktree {folder}")))
    if not (place.checkout and place.checkout.is_linked):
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
        return found._replace(lead=Lead(clue, found.place)) if found.place else found
    try:
        lead = Lead(clue, search.locator.insist(text, found.place and found.place.directory))
    except Relative:
        if found.lead:
            return found
        cause = f"{quoted(text)} is a relative path, and no project is known to start from."
        return found._replace(lead=Lead(clue, problem=NoProject(cause, "Give an absolute path.")))
    except HereError as error:
        return found.moved_to(Lead(clue, problem=error))
    if clue.origin == SAVED or os.path.isabs(readings(text, search.locator.system)[0]):
        return found.moved_to(lead)
    doubts = {
        doubt: tuple(filter(None, (_beside(search, other, text) for other in others)))
        for doubt, others in found.doubts.items()
    }
    return found._replace(lead=lead, doubts=doubts)


def new_choice(search: Search, found: Found) -> Found:
    if search.query.chooses and found.place:
        return _choosing(found, str(found.place.directory))
    return found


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
        return found.moved_to(Lead(clue, search.locator.insist(text, here and here.directory)))
    except Relative:
        return found
    except HereError as error:
        return found.moved_to(Lead(clue, problem=error))


Steps = Sequence[Callable[[Search, Found], Found]]

IN_A_SERVER: Steps = (
    launch_folder,
    variables_roots_and_metadata,
    last_named,
    hosts_move,
    agents_shell,
    other_worktrees,
    configuration,
    proxys_choice,
    saved_projects,
    choice,
    removed_worktree,
    argument,
    new_choice,
)
IN_A_TERMINAL: Steps = (terminals_directory,)


def _configured(search: Search, clue: Clue) -> Lead:
    search.verdicts[clue] = None
    here, text = search.launch_place, clue.path or ""
    try:
        try:
            return Lead(clue, search.locator.insist(text, None))
        except Relative:
            place = search.locator.insist(text, here and here.directory)
    except Relative:
        problem = HereError(f"{clue.origin} is a relative path.", "Make it absolute.")
    except HereError as error:
        problem = HereError(f"{error.cause} (from {clue.origin})", error.fix or "Correct it there.")
    else:
        if not place.shared:
            return Lead(clue, place)
        cause = f"{clue.origin} is relative, and the server was started in {place.directory}."
        problem = HereError(cause, "Make it absolute.")
    return Lead(clue, problem=problem)


def _choosing(found: Found, chosen: str) -> Found:
    choices = {**dict(found.memory.choices[-_MOST_REMEMBERED:]), found.shell: chosen}
    return found._replace(memory=found.memory._replace(choices=tuple(choices.items())))


def _beside(search: Search, other: Lead, relative: str) -> Lead | None:
    """A path that is relative to a doubtful project is just as doubtful."""
    if not other.place:
        return other
    try:
        return other._replace(place=search.locator.locate(relative, other.place.directory))
    except Useless:
        return None


def _with(known: frozenset[Path], new: list[Path]) -> frozenset[Path]:
    return frozenset(new) if len(known) > _MOST_REMEMBERED else known.union(new)

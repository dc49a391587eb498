"""The steps of a search that are about `set_working_directory`, and the user's pick."""

import time
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.processes import this_process
from mcp_here.project.choices import Choice
from mcp_here.project.clues import Clue
from mcp_here.project.search import Found, Hit, Search, Whereabouts
from mcp_here.project.settings import PROJECT_VARIABLE

IDLE_SECONDS = 3600


def earlier_choice(search: Search, found: Found) -> Found:
    standing = [choice for choice in _standing(search, found) if _moves_us(search, found, choice)]
    # A shell in some other worktree is a sub-agent's, or has gone there since.
    standing = [choice for choice in standing if found.shell in (None, choice.shell)]
    # A pick answers one question. With other projects to pick from, it may be asked again.
    standing = [c for c in standing if not c.is_pick or c.directory in ("", *found.options)]
    if standing:
        chosen = standing[-1].directory
    elif search.clues.pick is not None and found.options:
        chosen = search.clues.pick if search.clues.pick in found.options else ""
        _keep(search, found, chosen, is_pick=True)
    else:
        return found
    moved = _moved_to(search, found, chosen) if chosen else found._replace(options=())
    # One that has gone must not stand in the way of the next.
    return found if search.query.chooses and not moved.place else moved


def new_choice(search: Search, found: Found) -> Found:
    if not (search.query.chooses and found.place):
        return found
    chosen = str(found.place.directory)
    is_shared = _keep(search, found, chosen, is_pick=False)
    return _moved_to(search, found, chosen)._replace(is_shared=is_shared)


def _standing(search: Search, found: Found) -> list[Choice]:
    """Those for this conversation, in this place. Any that the host has left are ended."""
    standing, now, host = [], search.now, found.host
    for choice in search.choices.read(search.disk, search.shares_choices):
        if choice.thread != search.clues.thread or choice.agent not in ("", search.clues.agent):
            continue
        if not _was_made_in(choice, host):
            # Otherwise it may be another window's.
            is_ours = search.clues.first_root_is_current or choice.thread
            if host.has_just_said and (is_ours or _was_made_in(choice, found.host_before)):
                search.choices.end(choice)
            continue
        # With no word from the host, only time tells one chat from the next.
        if not (choice.thread or host.projects or choice.host_named or choice.started_in):
            search.disk.fail()
            if now - choice.used > IDLE_SECONDS:
                search.choices.end(choice)
                continue
            if now - choice.used > 60:
                search.choices.keep(choice := choice._replace(used=now), search.shares_choices)
        standing.append(choice)
    return standing


def _was_made_in(choice: Choice, host: Whereabouts) -> bool:
    then, now = choice.host_named or choice.started_in, host.projects
    # A root may have been added or closed. Two windows differ by more, or by a monorepo's package.
    if then and now and (then <= now or now <= then):
        pairs = [(Path(one), Path(other)) for one in choice.host_folders for other in host.folders]
        return not pairs or any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in pairs)
    # With no word from the host, two servers may well have been started in different folders.
    launches = choice.started_in, host.started_in
    is_compatible = not all(launches) or not choice.started_in.isdisjoint(host.started_in)
    return not (choice.host_named or host.has_just_said) and is_compatible


def _moves_us(search: Search, found: Found, choice: Choice) -> bool:
    """A pinned server is moved only by its own tool, unless all of them have the same pin."""
    pin = found.hit.clue if found.hit and found.hit.clue.source == "config" else None
    is_common = pin and pin.origin == PROJECT_VARIABLE and pin.path == choice.overrode
    return bool(not pin or is_common or search.choices.is_ours(choice))


def _keep(search: Search, found: Found, directory: str, is_pick: bool) -> bool:
    superseded, host = _standing(search, found), found.host
    choice = Choice(
        directory,
        is_pick,
        thread=search.clues.thread,
        agent=search.clues.agent,
        shell=found.shell,
        host_named=host.named,
        host_folders=host.folders,
        started_in=host.started_in,
        overrode=search.environ.get(PROJECT_VARIABLE),
        owner=this_process(),
        made=time.time_ns(),
        used=search.now,
    )
    is_shared = search.choices.keep(choice, search.shares_choices)
    for earlier in () if is_pick else superseded:
        if earlier.made != choice.made and earlier.agent == choice.agent:
            search.choices.end(earlier)
    return is_shared


def _moved_to(search: Search, found: Found, chosen: str) -> Found:
    clue = Clue("chosen", "an earlier choice", chosen)
    search.verdicts[clue] = None
    if rival := next((hit for hit in found.given if hit.label == chosen), None):
        named = rival.clue._replace(source=clue.source, origin=clue.origin, path=chosen)
        return found.moved_to(rival._replace(clue=named))
    try:
        hit = Hit(clue, place := search.locator.insist(chosen, None))
    except HereError as error:
        problem = HereError(f"{error.cause} (chosen earlier)", "Call set_working_directory again.")
        return found.moved_to(Hit(clue, problem=problem))
    # The model makes this call. It opens only what the user saved, unless there is no other way.
    has_project = found.host.named or (found.host.started_in and search.clues.launches_in_project)
    # Even then, a server that was given `.` must not come to reach `/` or any folder at all.
    launch = search.launch_place
    is_modest = place.marked or not launch or place.root.is_relative_to(launch.directory)
    opens = (is_modest and not has_project) or search.locator.is_saved(place.root)
    # Of an opened repository it may pick a package. A worktree's top keeps the one that is open.
    if any(place.same_repository(other.place) for other in found.opened):
        opens = place.directory != place.top
    return found.moved_to(hit)._replace(opened=found.opened + (hit,) * opens)

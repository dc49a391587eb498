"""Explains a search: what each source held, and what to do if none named a project."""

from typing import get_args

from mcp_here.project.clues import Clue
from mcp_here.project.model import NoProject, Source
from mcp_here.project.resolution import TrailLine
from mcp_here.project.search import Found, Search
from mcp_here.text import printable


def trail(search: Search, found: Found) -> tuple[TrailLine, ...]:
    """At least one step for every source, the strongest first."""
    steps = []
    for source in get_args(Source):
        clues = dict.fromkeys([*search.told(source), *search.verdicts])
        held = [clue for clue in clues if clue.source == source]
        roots = search.clues.roots
        if source == "roots" and isinstance(roots, str):
            steps.append(TrailLine(source, None, None, roots))
        elif not held:
            steps.append(TrailLine(source, None, None, "nothing"))
        steps += [TrailLine(source, c.origin, str(c), _verdict(c, search, found)) for c in held]
    return tuple(steps)


def no_project(search: Search, found: Found, steps: tuple[TrailLine, ...]) -> NoProject:
    rivals = found.given if len(found.given) > 1 else ()
    if rivals:
        lines = ["Several projects are open, and nothing says which one is meant:"]
        lines += [f"  {printable(hit.label)}" for hit in rivals[:20]]
    else:
        lines = ["No project is known."]
        lines += [f"  {step.source}: {step}" for step in steps if step.verdict != "nothing"]
    fixes = (
        [_fix(search)] if not found.elsewhere else ["Give an absolute path if the tool takes one."]
    )
    if not found.elsewhere:  # Most calls are then answered from that, and nobody would read these.
        here = None if rivals else search.launch_place
        clones = search.locator.walker.clones_in(here.directory) if here else []
        nearby = f"Repositories there: {', '.join(map(printable, clones))}" if clones else ""
        fixes = [nearby, *fixes, search.locator.offer_saved()]
    return NoProject("\n".join(lines), "\n".join(filter(None, fixes)))


def _fix(search: Search) -> str:
    if search.launch and not search.launch.is_a_servers:
        return "Run this inside a project, or name its directory."
    if search.locator.is_remote:
        return (
            "The client has to say which repository it is in, with a root named "
            "faf:repo=HOST/OWNER/NAME. `mcp-here wrap --roots --url URL` does that."
        )
    if search.can_choose:
        return "Call set_working_directory with the project's absolute path."
    return "Give an absolute path if the tool takes one, or have the user set MCP_HERE_PROJECT."


def _verdict(clue: Clue, search: Search, found: Found) -> str:
    winner = found.hit.clue if found.hit and found.place else None
    if winner and winner[:3] == clue[:3]:
        return "used"
    if reason := search.verdicts.get(clue):
        return f"skipped, since {reason}"
    if clue.path is None:
        return "names a repository, but no folder"
    return f"outranked by {winner.origin}" if winner else "not used"

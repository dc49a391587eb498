"""Whether a call may use the best candidate.

A doubt matters only if it would change what we supply. Worktrees share a repository, so they do not
hold up a new issue; a fork's remotes share a folder, so they do not hold up a commit.
"""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.places import Place
from mcp_here.project.resolution import Candidate, Doubt, Resolution, Unfit
from mcp_here.text import printable

Values = Mapping[str, str]


class Held(HereError):
    """The call was not sent. The message says how to repeat it."""

    repos: tuple[str, ...] = ()
    """Those of a fork, if the call was held for want of the user's pick among them."""


class Unready(HereError):
    """The right call cannot be made for this candidate. `values` is as much of it as is known."""

    def __init__(self, cause: str, fix: str = "", values: Values | None = None) -> None:
        super().__init__(cause, fix)
        self.values = values or {}


class Use(NamedTuple):
    """What one call takes from a resolution."""

    values: Callable[[Candidate], Values]
    """What we would supply for a candidate. Raises `HereError` if that cannot be told."""
    writes: bool
    are_arguments: bool = True
    """Whether the call could give these itself."""
    caution: str = ""
    """Why even a certain target has to be in the call, which the user approves before we fill."""
    subject: str = "this call used"
    """How a note begins."""


def permit(resolution: Resolution, use: Use) -> tuple[Values, str]:
    """The values to supply, and a note if they are in doubt. Raises `Held` to spare a write."""
    try:
        values, lack = use.values(resolution.best), None
    except Unready as unready:
        values, lack = unready.values, unready
    if not (resolution.doubts or use.caution or lack):
        return values, ""
    doubts = []
    offers = {_offer(resolution.best, values, use): None} if values or not lack else {}
    for doubt, others in resolution.doubts.items():
        rivals = [(other, theirs) for other in others if (theirs := _for(other, use)) is not None]
        if rivals := [(other, theirs) for other, theirs in rivals if theirs != values]:
            doubts.append(doubt)
            offers |= {_offer(other, theirs, use): None for other, theirs in rivals if theirs}
    is_in_doubt = use.writes and any(use.are_arguments or not d.is_slight for d in doubts)
    if lack or use.caution or is_in_doubt:
        raise _held(doubts, list(offers), use, lack)
    return values, _note(doubts, list(offers), use) if doubts else ""


def _for(other: Candidate, use: Use) -> Values | None:
    """None if the call cannot mean this candidate, and empty if it could but we know no more."""
    try:
        return use.values(other)
    except Unfit:
        return None
    except Unready as unready:
        return unready.values
    except HereError:
        return {}


def _offer(candidate: Candidate, values: Values, use: Use) -> str:
    if not use.are_arguments:
        return printable(candidate)
    place = candidate.place
    is_path = isinstance(place, Place) and any(map(_is_path, values.values()))
    remark = f"  (branch {candidate.branch})" if is_path and candidate.branch else ""
    return printable(json.dumps(values, ensure_ascii=False) + remark)


def _is_path(value: str) -> bool:
    return value.startswith(("/", "\\")) or value[1:2] == ":"


def _held(doubts: list[Doubt], offers: list[str], use: Use, lack: Unready | None) -> Held:
    why = lack.cause if lack else use.caution or "This tool may change things"
    cause = " ".join([f"{why}, so it was not run.", *(doubt.reason for doubt in doubts)])
    if not use.are_arguments:
        heading = "It could be about:"
    elif len(offers) > 1:
        heading = "Repeat the call, adding the arguments for the one that you mean:"
    else:
        heading = "If this is the one that you mean, repeat the call with these arguments added:"
    lines = [heading, *(f"  {offer}" for offer in offers)] if offers else []
    advice = dict.fromkeys([lack.fix if lack else "", *(doubt.advice for doubt in doubts)])
    held = Held(cause, "\n".join([*lines, *filter(None, advice)]))
    if len(doubts) == 1 and not use.caution:
        held.repos = doubts[0].repos
    return held


def _note(doubts: list[Doubt], offers: list[str], use: Use) -> str:
    used, *others = offers
    lines = [" ".join([f"mcp-here: {use.subject} {used}.", *(doubt.reason for doubt in doubts)])]
    if others:
        lines += ["For another, add its arguments:" if use.are_arguments else "The others:"]
        lines += [f"  {other}" for other in others]
    if not (others and use.are_arguments):
        lines += dict.fromkeys(doubt.advice for doubt in doubts if doubt.advice)
    return "\n".join(lines)

"""Fills one call's arguments, by its tool's plan, from what the resolver found."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.clues import SAVED
from mcp_here.project.doubt import Held, Use, Values, permit
from mcp_here.project.identity import REPO_VARIABLES
from mcp_here.project.resolution import Candidate, Resolution, Unfit, known
from mcp_here.project.spelling import is_dot, is_unset
from mcp_here.proxy.filling.rules import Group, Plan, Rules, Slot
from mcp_here.proxy.filling.templates import REPO_FIELDS
from mcp_here.text import printable
from mcp_here.tools.parameters import half_a_name

Arguments = Mapping[str, Any]


class Filled(NamedTuple):
    values: Mapping[str, str] = {}
    origins: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """Notes for the model."""

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.values.items())
        return printable(f"mcp-here filled {values} (from {'; '.join(self.origins)}).")

    def joined(self, values: Values, origin: str, doubt: str = "") -> "Filled":
        origins = tuple(dict.fromkeys((*self.origins, origin)))
        return Filled({**self.values, **values}, origins, (*self.doubts, doubt))


def lacks(given: object) -> bool:
    return given is None or (isinstance(given, str) and is_unset(given))


def folders_in(rules: Rules, plan: Plan, arguments: Arguments) -> list[str]:
    """The folders of this disk that the caller pointed the call at, unless that is just `.`."""
    paths = [given for _, given in _paths(plan, arguments) if not is_dot(given)]
    # A server elsewhere has absolute paths of its own.
    return paths if rules.reach.kind == "local" else list(filter(_is_relative, paths))


def fill(
    rules: Rules,
    plan: Plan,
    arguments: Arguments,
    agent: Resolution,
    named: Mapping[str, Resolution],
) -> Filled:
    """The values to set. Raises `HereError` if one is needed, and is unknown or too doubtful.

    `agent` is where the agent is, and `named` where each of the call's `folders_in` leads.
    """
    filled = Filled()
    groups = plan.groups or plan.withheld
    if lacking := [group for group in groups if _lacks_required(group, arguments)]:
        target = next(iter(named.values()), agent)
        use = Use(partial(rendered, rules, lacking, arguments), plan.writes, True, plan.caution)
        try:
            values, doubt = permit(target, use)
        except Held:
            raise
        except HereError as error:
            slots = [slot for group in lacking for slot in group if lacks(arguments.get(slot.name))]
            names = " and ".join(f"`{slot.name}`" for slot in slots)
            fix = f"{error.fix}\nThis call needs {names}, and you can pass that yourself."
            raise type(error)(error.cause, fix.strip()) from None
        filled = filled.joined(values, _origin(target, lacking), doubt)
    for slot, given in _paths(plan, arguments) if rules.reach.takes_paths else ():
        there = named.get(given)
        if there and there.clue and there.clue.origin == SAVED:
            place = known(there.best.place)
            filled = filled.joined(
                {slot.name: rules.reach.insist(place.directory, place.root)}, SAVED
            )
        elif _is_relative(given) and not _may_be_a_name(slot, given, agent):
            use = Use(partial(_absolute, rules, slot, given, agent.best), plan.writes)
            values, doubt = permit(agent, use)
            filled = filled.joined(values, agent.origin, doubt)
    return filled


def current_values(rules: Rules, group: Group, agent: Resolution) -> Values:
    """What a call that left out these parameters would be about. Empty if that is not known."""
    try:
        return rendered(rules, [group], {}, agent.best)
    except HereError:
        return {}


def _lacks_required(group: Group, arguments: Arguments) -> bool:
    return any(slot.required and lacks(arguments.get(slot.name)) for slot in group)


def _paths(plan: Plan, arguments: Arguments) -> list[tuple[Slot, str]]:
    given = [(slot, arguments.get(slot.name)) for slot in plan.folders]
    return [(slot, path) for slot, path in given if isinstance(path, str) and not is_unset(path)]


def rendered(
    rules: Rules, groups: Sequence[Group], arguments: Arguments, candidate: Candidate
) -> Values:
    values = {}
    for slot in (slot for group in groups for slot in group):
        if lacks(given := arguments.get(slot.name)):
            values[slot.name] = slot.template.render(partial(_field, rules, candidate))
        elif slot.template.names_repo and not slot.template.fits(given, known(candidate.repo)):
            raise half_a_name(known(candidate.repo))
    return values


def _field(rules: Rules, candidate: Candidate, name: str) -> str:
    if name in REPO_FIELDS:
        repo, account = known(candidate.repo), rules.account
        if account and repo.owner.partition("/")[0].lower() != account.lower():
            raise Unfit(f"The current repository, {repo}, is not in this server's {account}.")
        return REPO_FIELDS[name](repo)
    place = known(candidate.place)
    if name == "branch":
        if candidate.branch:
            return candidate.branch
        raise (HereError if place.git_root else Unfit)(f"{place.root} is not on a branch.")
    path: Path | None = getattr(place, name)
    if path is None:
        inside = ", ".join(map(printable, candidate.clones))
        raise Unfit(
            f"{place.root} is not a git repository.", inside and f"Repositories inside it: {inside}"
        )
    return rules.reach.insist(path, place.root)


def _absolute(
    rules: Rules, slot: Slot, given: str, best: Candidate, candidate: Candidate
) -> Values:
    if is_dot(given):
        return {slot.name: slot.template.render(partial(_field, rules, candidate))}
    place = known(candidate.place)
    path = place.directory / given
    if not os.path.exists(path) and os.path.exists(known(best.place).directory / given):
        raise Unfit(f"{place.directory} has no {given}.")
    return {slot.name: rules.reach.insist(Path(os.path.realpath(path)), place.root)}


def _may_be_a_name(slot: Slot, given: str, agent: Resolution) -> bool:
    """Whether it may be no path at all, such as GitLab's `group/name`."""
    if "/" not in given or given[0] == "." or "directory" in slot.template.fields:
        return False
    return not (agent.place and os.path.exists(agent.place.directory / given))


def _origin(resolution: Resolution, groups: Sequence[Group]) -> str:
    fields = frozenset().union(*(slot.template.fields for group in groups for slot in group))
    if fields.isdisjoint(REPO_FIELDS):
        return resolution.origin if fields else "--fill"
    is_stated = resolution.repo_origin in ("--repo", *REPO_VARIABLES) or not resolution.place
    if is_stated and fields.issubset(REPO_FIELDS):
        return resolution.repo_origin
    return f"{resolution.repo_origin}, in {resolution.origin}"


def _is_relative(path: str) -> bool:
    """On any system, since the server's may not be ours."""
    return (
        not path.startswith(("/", "\\", "~", "$", "%")) and ":" not in path and path.isprintable()
    )

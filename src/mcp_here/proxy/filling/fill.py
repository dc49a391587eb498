"""Fills one call's arguments, by its tool's plan, from what the resolver found."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.clues import SAVED, Purpose, Topic
from mcp_here.project.doubt import Held, Use, Values, permit
from mcp_here.project.identity import REPO_VARIABLES
from mcp_here.project.resolution import Candidate, Head, Resolution, Unfit, known
from mcp_here.project.spelling import is_dot, is_unset
from mcp_here.proxy.filling.plan import Arguments, Group, Plan, Slot
from mcp_here.proxy.filling.proposals import Proposal
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.templates import REPO_FIELDS
from mcp_here.proxy.filling.values import Spell, agrees, field_of, is_lacking, lacks, rendered
from mcp_here.text import printable

_REF = re.compile(r"(?:[^:]*:|(?:refs/)?heads/)?((?!.*\.\.)[^\x00- ~^:?*[\\\ud800-\udfff]{1,250})")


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


def topic_of(rules: FillRules, plan: Plan, arguments: Arguments) -> Topic | None:
    """The branch or commit that a call is about, if that bears on what is filled."""
    if not (plan.refs or plan.request):
        return None
    names = [plan.request.head] if plan.request else plan.refs
    given = next((arguments[name] for name in names if not lacks(arguments.get(name))), None)
    ref = _REF.fullmatch(str(given)[:1000])
    if _proposal(rules, plan, arguments):
        return Topic("propose") if given is None else ref and Topic("propose", ref[1])
    purpose: Purpose = "write" if plan.writes and not plan.request else "read"
    return Topic(purpose, ref[1]) if ref and given is not None else None


def folders_in(rules: FillRules, plan: Plan, arguments: Arguments) -> list[str]:
    """What the caller pointed the call at, unless that is just `.`."""
    paths = [given for _, given in _paths(plan, arguments) if not is_dot(given)]
    return paths if rules.reach.takes_paths else list(filter(_is_relative, paths))


def ours_among(rules: FillRules, named: Mapping[str, Resolution]) -> dict[str, Resolution]:
    """A server elsewhere has absolute paths of its own, which may happen to exist here too."""
    return {
        given: there
        for given, there in named.items()
        if rules.reach.kind == "local" or _is_relative(given) or _is_mapped(rules, there)
    }


def fill(
    rules: FillRules,
    plan: Plan,
    arguments: Arguments,
    agent: Resolution,
    named: Mapping[str, Resolution],
) -> Filled:
    """The values to set. Raises `HereError` if one is needed, and is unknown or too doubtful.

    `agent` is where the agent is, and `named` where the call's folders lead, from `ours_among`.
    """
    filled = Filled()
    lacking = [group for group in plan.groups or plan.withheld if is_lacking(group, arguments)]
    if (proposal := _proposal(rules, plan, arguments)) or lacking:
        target = next(iter(named.values()), agent)
        filled = _supplied(rules, plan, lacking, proposal, arguments, target)
    for slot, given in _paths(plan, arguments) if rules.reach.takes_paths else ():
        there = named.get(given)
        is_saved = there and there.clue and there.clue.origin == SAVED
        if there and (is_saved or not (rules.reach.kind == "local" or _is_relative(given))):
            seen = _spelling(rules, there)(known(there.best.place).directory)
            filled = filled.joined({slot.name: seen}, SAVED if is_saved else "--map")
        elif _is_relative(given) and _is_ours_to_resolve(slot, given, agent):
            render = partial(_absolute, rules, slot, given, agent.best)
            values, doubt = _permitted(rules, agent, render, plan.writes)
            filled = filled.joined(values, agent.origin, doubt)
    return filled


def _supplied(
    rules: FillRules,
    plan: Plan,
    groups: list[Group],
    proposal: Proposal | None,
    arguments: Arguments,
    target: Resolution,
) -> Filled:
    render: Callable[..., Values] = partial(rendered, rules, groups, arguments)
    try:
        render = partial(proposal.values, groups) if proposal else render
        values, doubt = _permitted(rules, target, render, plan.writes, plan.caution)
    except Held:
        raise
    except HereError as error:
        slots = [slot for group in groups for slot in group if lacks(arguments.get(slot.name))]
        wanted = [slot.name for slot in slots] + (plan.request.branches if plan.request else [])
        names = " and ".join(f"`{name}`" for name in wanted if lacks(arguments.get(name)))
        has_none = isinstance(error, Unfit) or not (target.clue or target.options)
        if has_none and not (proposal or any(slot.required for slot in slots)):
            return Filled(doubts=(f"mcp-here did not fill {names}. {error.cause}",))
        fix = f"{error.fix}\nThis call needs {names}, and you can pass that yourself."
        raise type(error)(error.cause, fix.strip()) from None
    if proposal:
        origin = _origin(rules, target, groups) if groups else target.origin
        return Filled(values, (origin,), (doubt, proposal.note(target.best)))
    head = target.best.head
    if isinstance(head, Head) and agrees(plan.repo_group, arguments, head.repo):
        where = f"where `{head.branch}` {'is' if head.is_pushed else 'would be'} pushed"
        return Filled(values, (f"{where}, in {target.origin}",), (doubt,))
    return Filled(values, (_origin(rules, target, groups),), (doubt,))


def _proposal(rules: FillRules, plan: Plan, arguments: Arguments) -> Proposal | None:
    """None unless the call opens a request, and leaves some of that to us."""
    proposal = plan.request and Proposal(rules, plan.request, plan.repo_group, arguments)
    return proposal if proposal and not proposal.is_complete else None


def current_values(rules: FillRules, group: Group, agent: Resolution) -> Values:
    """What a call that left out these parameters would be about. Empty if that is not known."""
    try:
        return rendered(rules, [group], {}, agent.best, _spelling(rules, agent))
    except HereError:
        return {}


def _permitted(
    rules: FillRules,
    found: Resolution,
    render: Callable[..., Values],
    writes: bool,
    caution: str = "",
) -> tuple[Values, str]:
    """Candidates are told apart by our own paths: to a container, they may all be `/work`."""
    values, note = permit(found, Use(render, writes, caution=caution))
    return values if rules.reach.kind == "local" else render(
        found.best, _spelling(rules, found)
    ), note


def _spelling(rules: FillRules, found: Resolution) -> Spell:
    return lambda path: rules.reach.insist(path, found.served_root)


def _is_mapped(rules: FillRules, found: Resolution) -> bool:
    place = found.opening and found.place
    return bool(place and rules.reach.translate(place.directory, found.served_root))


def _paths(plan: Plan, arguments: Arguments) -> list[tuple[Slot, str]]:
    given = [(slot, arguments.get(slot.name)) for slot in plan.folders]
    return [(slot, path) for slot, path in given if isinstance(path, str) and not is_unset(path)]


def _absolute(
    rules: FillRules,
    slot: Slot,
    given: str,
    best: Candidate,
    candidate: Candidate,
    spell: Spell = str,
) -> Values:
    if is_dot(given):
        return {slot.name: slot.template.render(partial(field_of, rules, candidate, spell))}
    place = known(candidate.place)
    path = place.directory / given
    if not os.path.exists(path) and os.path.exists(known(best.place).directory / given):
        raise Unfit(f"{place.directory} has no {given}.")
    return {slot.name: spell(Path(os.path.realpath(path)))}


def _is_ours_to_resolve(slot: Slot, given: str, agent: Resolution) -> bool:
    """A server that can do without the parameter has a folder of its own to start from."""
    if not (slot.required or agent.clue or agent.options):
        return False
    # Such as GitLab's `group/name`, or a repository in the server's folder of them.
    may_be_a_name = "/" in given or ("git_root" in slot.template.fields and not slot.required)
    if not may_be_a_name or given[0] == "." or "directory" in slot.template.fields:
        return True
    return bool(agent.place and os.path.exists(agent.place.directory / given))


def _origin(rules: FillRules, resolution: Resolution, groups: Sequence[Group]) -> str:
    fields = frozenset().union(*(slot.template.fields for group in groups for slot in group))
    if fields.isdisjoint(REPO_FIELDS):
        return resolution.origin if fields else "--fill" if rules.custom else "the profile"
    is_stated = resolution.repo_origin in ("--repo", *REPO_VARIABLES) or not resolution.place
    if is_stated and fields.issubset(REPO_FIELDS):
        return resolution.repo_origin
    return f"{resolution.repo_origin}, in {resolution.origin}"


def _is_relative(path: str) -> bool:
    """On any system, since the server's may not be ours."""
    return (
        not path.startswith(("/", "\\", "~", "$", "%")) and ":" not in path and path.isprintable()
    )

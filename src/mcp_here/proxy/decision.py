"""What is done with one call: what is filled, where it goes, and what is carried along."""

import os
from collections.abc import Hashable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from mcp_here.hosts.asking import Asking, Lookup
from mcp_here.hosts.carried import resolution_as_meta
from mcp_here.nested import Json
from mcp_here.project.clues import Query
from mcp_here.project.doubt import Use
from mcp_here.project.resolution import Resolution, known
from mcp_here.proxy.filling.fill import (
    Arguments,
    current_values,
    fill,
    folders_in,
    rendered,
)
from mcp_here.proxy.filling.rules import Plan, Rules
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.routing import Route, Router

Given = tuple[tuple[str, Hashable], ...]


class Decision(NamedTuple):
    plan: Plan
    agent: Resolution | None = None
    """Where the agent is. None for a call that has no use for that."""
    values: Mapping[str, str] = {}
    route: Route = Route()
    carried: Json | None = None
    """The value for `mcp-here/project`."""
    report: str = ""
    """What was filled, for the model."""
    doubts: tuple[str, ...] = ()
    """Notes that it need hear only once."""


def decide(
    policy: Policy, router: Router, lookup: Lookup, plan: Plan, given: Given
) -> Asking[Decision]:
    """`given` has the call's values for `plan.names`. Raises `HereError` to hold the call."""
    rules = policy.rules
    if rules.reach.kind == "remote" and not (plan.names or policy.options.roots):
        return Decision(plan)
    forge = rules.forge if plan.needs_repo else policy.forge
    agent = yield from lookup.resolve(
        Query(None, forge, policy.markers), plan.writes and bool(plan.names)
    )
    named = []
    for folder in folders_in(rules, plan, dict(given)) if given else ():
        named.append((folder, (yield from lookup.resolve(Query(folder, forge, policy.markers)))))
    is_open = agent.awaits_pick and policy.follows and not _says_where(plan, dict(given))
    if is_open and lookup.can_ask_user:
        known(agent.best.place)  # Raises, so that the user is asked where the server is to run.
    return _decided(policy, router, plan, given, agent, tuple(named))


@lru_cache(256)
def _decided(
    policy: Policy,
    router: Router,
    plan: Plan,
    given: Given,
    agent: Resolution,
    named: tuple[tuple[str, Resolution], ...],
) -> Decision:
    """This follows from frozen values alone, so there is nothing in it to go stale."""
    rules, arguments, route, carried = policy.rules, dict(given), Route(), None
    filled = fill(rules, plan, arguments, agent, dict(named))
    if policy.follows and _says_where(plan, arguments | dict(filled.values)):
        route = router.for_named(named[0][1] if named else agent, agent)
    elif policy.follows:
        route = router.for_unnamed(agent, _use_of_a_process(rules, plan, agent))
    if rules.reach.kind != "remote":
        carried = resolution_as_meta(agent, policy.options.repo, rules.reach.translate)
    report = str(filled) if filled.values else ""
    doubts = tuple(filter(None, (*filled.doubts, route.note)))
    return Decision(plan, agent, filled.values, route, carried, report, doubts)


def _use_of_a_process(rules: Rules, plan: Plan, agent: Resolution) -> Use:
    """A tool's optional parameters, if it has any, are how a call could name another project."""
    for group in plan.recognised if agent.doubts else ():
        if current_values(rules, group, agent):
            return Use(partial(rendered, rules, [group], {}), plan.writes)
    return Use(lambda candidate: {"": str(known(candidate.place).root)}, plan.writes, False)


def _says_where(plan: Plan, arguments: Arguments) -> bool:
    for slot in plan.folders:
        if isinstance(given := arguments.get(slot.name), str) and os.path.isabs(given):
            return True
    return any(
        group[0].template.names_repo and all(arguments.get(slot.name) for slot in group)
        for group in plan.recognised
    )

"""What is done with one call: what is filled, where it goes, and what is carried along."""

import os
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from mcp_here.hosts.asking import Asking, Lookup, Stake
from mcp_here.hosts.carried import resolution_as_meta
from mcp_here.nested import Json
from mcp_here.project.clues import Query
from mcp_here.project.doubt import Use, Values
from mcp_here.project.model import NoProject
from mcp_here.project.resolution import Candidate, Resolution, known
from mcp_here.project.spelling import LONGEST
from mcp_here.proxy.filling.fill import current_values, fill, folders_in, ours_among, topic_of
from mcp_here.proxy.filling.plan import Arguments, Plan
from mcp_here.proxy.filling.remarks import on_no_limit
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.values import rendered
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.routing import Route, Router

Given = tuple[tuple[str, Hashable], ...]
_MOST_FILES = 100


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
    """`given` has the call's values for `plan.inputs`. Raises `HereError` to hold the call."""
    rules, arguments = policy.rules, dict(given)
    plan = plan.for_call(arguments)
    has_use = plan.names or plan.unlimited is not None or policy.options.roots
    if rules.reach.kind == "remote" and not has_use:
        return Decision(plan)
    query = Query(None, rules.forge if plan.repo_group else policy.forge, policy.markers)
    topic = topic_of(rules, plan, arguments)
    proposes = topic is not None and topic.purpose == "propose"
    is_named = bool(given) and _says_where(plan, arguments)
    stake: Stake = "write" if plan.writes else "read"
    is_needed = proposes or ((plan.names or policy.follows) and not is_named)
    agent = yield from lookup.resolve(query, stake if is_needed else "nothing")
    # In a plain clone, one resolution serves for every branch and commit.
    if topic and (proposes or not agent.has_one_repo):
        query = query._replace(topic=topic)
        agent = yield from lookup.resolve(query)

    named, files = [], []
    for folder in folders_in(rules, plan, arguments) if given else ():
        there = query._replace(folder=folder, skips_git=not plan.needs_git)
        named.append((folder, (yield from lookup.resolve(there))))
    for folder in _folders_of_files(plan, arguments) if given and policy.follows else ():
        files.append((yield from lookup.resolve(query._replace(folder=folder, skips_git=True))))

    if agent.awaits_pick and policy.follows and lookup.can_ask_user and not (is_named or files):
        raise NoProject("The user is to be asked where the server should run.")
    return _decided(policy, router, plan, given, agent, tuple(named), tuple(files))


def leave_to_the_server(
    policy: Policy, router: Router, lookup: Lookup, plan: Plan
) -> Asking[tuple[Resolution, Decision]]:
    """For a call about the folder that the model chooses with the server's own setter."""
    agent = yield from lookup.resolve(Query(None, policy.forge, policy.markers))
    route = router.for_named(agent, agent) if policy.follows else Route()
    return agent, Decision(plan, agent, route=route, carried=_carried(policy, agent))


@lru_cache(256)
def _decided(
    policy: Policy,
    router: Router,
    plan: Plan,
    given: Given,
    agent: Resolution,
    folders: tuple[tuple[str, Resolution], ...],
    files: tuple[Resolution, ...],
) -> Decision:
    """A change on the disk that could matter makes new resolutions, so this cannot go stale."""
    rules, arguments, route = policy.rules, dict(given), Route()
    named = ours_among(rules, dict(folders))
    filled = fill(rules, plan, arguments, agent, named)
    # To a server elsewhere, an absolute path that we did not map is within whatever it was given.
    theirs = {} if rules.reach.kind == "local" else {slot.name: None for slot in plan.folders}
    if policy.follows and _says_where(plan, {**arguments, **theirs, **filled.values}):
        route = router.for_named(next(iter(named.values()), agent), agent)
    elif policy.follows and (target := _target_of_files(plan, files, agent)):
        route = router.for_named(target, agent)
    elif policy.follows:
        route = router.for_unnamed(agent, _use_of_a_process(rules, plan, agent))
    report = str(filled) if filled.values else ""
    notes = *filled.doubts, route.note, on_no_limit(rules, plan, arguments, agent)
    doubts = tuple(filter(None, notes))
    return Decision(plan, agent, filled.values, route, _carried(policy, agent), report, doubts)


def _carried(policy: Policy, agent: Resolution) -> Json | None:
    if policy.reach.kind == "remote":
        return None
    return resolution_as_meta(agent, policy.options.repo, policy.reach.translate)


def _target_of_files(
    plan: Plan, files: Sequence[Resolution], agent: Resolution
) -> Resolution | None:
    if (
        len({there.opening and there.opening.place.top for there in files}) == 1
        and files[0].opening
    ):
        return files[0]
    # Any process can serve absolute paths, even if the agent's own folder has gone.
    return agent if files and not (plan.writes and agent.opening) else None


def _use_of_a_process(rules: FillRules, plan: Plan, agent: Resolution) -> Use:
    """A tool's optional parameters, if it has any, are how a call could name another project."""
    use = Use(_root_of, plan.writes, are_arguments=False, subject="the server runs for")
    for group in plan.recognised if agent.doubts else ():
        if current_values(rules, group, agent):
            return use._replace(values=partial(rendered, rules, [group], {}), are_arguments=True)
    return use


def _root_of(candidate: Candidate) -> Values:
    return {"root": str(known(candidate.place).root)}


def _says_where(plan: Plan, arguments: Arguments) -> bool:
    for slot in plan.folders:
        if isinstance(given := arguments.get(slot.name), str) and os.path.isabs(given):
            return True
    return any(
        group[0].template.names_repo and all(arguments.get(slot.name) for slot in group)
        for group in plan.recognised
    )


def _folders_of_files(plan: Plan, arguments: Arguments) -> list[str]:
    """The nearest that exists, for each. None if any path is relative, to the agent's project."""
    values = [arguments[name] for name in plan.files if arguments.get(name)]
    paths = [path for value in values for path in (value if isinstance(value, tuple) else [value])]
    if not all(isinstance(path, str) and os.path.isabs(path) for path in paths):
        return []
    folders: dict[str, None] = {}
    for path in paths[:_MOST_FILES]:
        while len(path) <= LONGEST and not os.path.isdir(path) and os.path.dirname(path) != path:
            path = os.path.dirname(path)
        folders[path] = None
    return list(folders)

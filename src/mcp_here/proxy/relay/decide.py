"""Decides, for one call, which project it is about, what is filled, and which child gets it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts.clues import Json, as_meta
from mcp_here.project.finding import Finding
from mcp_here.project.trail import NoProject
from mcp_here.proxy.filling.fill import Filled, fill, folder_in
from mcp_here.proxy.filling.rules import Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import Work
from mcp_here.proxy.relay.call import CALLS, Call, Decision
from mcp_here.proxy.relay.children import Child, Children
from mcp_here.proxy.relay.inquiry import Desk, Inquiry
from mcp_here.proxy.relay.sites import Site, Sites

_NO_PLAN = Plan()
_NOTHING = Filled({})


class Decider:
    def __init__(self, policy: Policy, desk: Desk, children: Children, sites: Sites) -> None:
        self._policy = policy
        self._desk = desk
        self._children = children
        self._sites = sites

    def decide(self, call: Call, meta: Json) -> Work[Decision]:
        """Raises `HereError` to refuse the call. `meta` is its `_meta` as a child may see it."""
        policy, children = self._policy, self._children
        child = children.current
        plan = _NO_PLAN
        if call.tool is not None:
            plan = child.catalog.plans.get(call.tool) or (yield from self._plan(child, call, meta))
        if policy.reach.kind == "remote" and not (plan.recognised or policy.options.roots):
            return Decision(child)

        inquiry = Inquiry(self._desk, call.meta, call.answers)
        agent = yield from inquiry.with_clues(self._desk.resolver.resolve)
        is_torn = policy.follows and agent.survey.rivals and call.message.method in CALLS
        if is_torn and inquiry.can_ask_user(agent):
            agent = yield from inquiry.ask_user()
        arguments = call.arguments() if plan.recognised else {}
        try:
            target = self._target(plan, arguments, agent, inquiry)
            filled = (
                fill(policy.rules, plan, arguments, agent, target) if plan.recognised else _NOTHING
            )
        except NoProject:
            if not inquiry.can_ask_user(agent):
                raise
            agent = yield from inquiry.ask_user()
            target = self._target(plan, arguments, agent, inquiry)
            filled = fill(policy.rules, plan, arguments, agent, target)

        if policy.follows:
            says_where = _says_where(plan, {**arguments, **filled.values})
            site = self._site(agent, target, says_where)
            child = yield from children.at(site or children.current.site, meta)
            if call.tool is not None and (own := child.catalog.plans.get(call.tool, plan)) != plan:
                plan, arguments = own, call.arguments()
                filled = fill(policy.rules, plan, arguments, agent, target)
        return Decision(child, agent, plan, filled, self._carried(agent))

    def _plan(self, child: Child, call: Call, meta: Json) -> Work[Plan]:
        yield from self._children.list_tools(child, meta)
        return child.catalog.plans.get(call.tool or "", _NO_PLAN)

    def _target(
        self, plan: Plan, arguments: Json, agent: Finding, inquiry: Inquiry
    ) -> Callable[[], Finding]:
        """The project that a folder in the call points to, looked up only if it matters."""
        folder = folder_in(self._policy.rules, plan, arguments)
        if not folder:
            return lambda: agent
        return cache(lambda: self._desk.resolver.resolve(inquiry.clues._replace(argument=folder)))

    def _site(self, agent: Finding, target: Callable[[], Finding], says_where: bool) -> Site | None:
        """None if any child will do, since the call itself says what it is about."""
        if says_where:
            for find in target, lambda: agent:
                with suppress(HereError):
                    if (finding := find()).lead and finding.was_opened():
                        return self._sites.of(finding.place())
            return None
        if agent.is_blank and not (self._policy.command and self._policy.command.has_root):
            return self._sites.unwrapped()
        place = agent.place()
        if not agent.was_opened():
            raise HereError(
                f"The agent is in {place.root}, which the user has not opened. This server works "
                "where it runs, and starting it there could run that folder's code.",
                "Go back to the opened project, or have the user add this folder to the session "
                "(/add-dir in Claude Code).",
            )
        return self._sites.of(place)

    def _carried(self, agent: Finding) -> Json | None:
        reach = self._policy.reach
        if reach.kind == "remote":
            return None
        place, identity = agent.known(self._policy.forge)
        directory = place and reach.translate(place.directory, place.root)
        doubts = filter(None, map(reach.translate, agent.doubts))
        alternatives = (*(identity.alternatives if identity else ()), *doubts)
        return as_meta(directory, identity and identity.repo, alternatives) or None


def _says_where(plan: Plan, arguments: Json) -> bool:
    """Whether the call's arguments name its project, so that the child's directory is moot."""
    for slot in plan.folders:
        given = arguments.get(slot.name)
        if isinstance(given, str) and Path(given).is_absolute():
            return True
    return any(
        group[0].template.names_repo and all(arguments.get(slot.name) for slot in group)
        for group in plan.recognised
    )

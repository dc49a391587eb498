"""Gets a call its verdict and its child, waiting for the tool list, the host or the user."""

from functools import partial
from typing import NamedTuple

from mcp_here.hosts.clues import Json
from mcp_here.hosts.questions import CALLS
from mcp_here.project.trail import NoProject
from mcp_here.proxy.filling.rules import NO_PLAN, Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import Work
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.children import Child, Children, DidNotStart
from mcp_here.proxy.relay.inquiry import Desk, Inquiry
from mcp_here.proxy.relay.judge import Judge, Verdict
from mcp_here.proxy.relay.sites import Site


class Decision(NamedTuple):
    child: Child
    verdict: Verdict
    own_responses: Json = {}  # noqa: RUF012
    """Our answers to the child's `inputRequests`."""


class Decider:
    def __init__(self, policy: Policy, desk: Desk, children: Children, judge: Judge) -> None:
        self._policy = policy
        self._desk = desk
        self._children = children
        self._judge = judge
        self._hostile: set[Site] = set()
        """Where the server would not start, for its lock or its relative paths."""

    def decide(self, call: Call) -> Work[Decision]:
        """Raises `HereError` to refuse the call."""
        policy, child = self._policy, self._children.current
        plan = child.catalog.plans.get(call.tool or "") or (yield from self._plan(child, call))
        if policy.reach.kind == "remote" and not (plan.names or policy.options.roots):
            return Decision(child, Verdict(plan))

        inquiry = Inquiry(self._desk, call.meta, call.answers)
        verdict = yield from self._verdict(call, plan, inquiry)
        if not policy.follows:
            return Decision(child, verdict)
        asked, child = child, (yield from self._child(call, verdict))
        # Another project's child may have other tools.
        if child is not asked and (own := (yield from self._plan(child, call))) is not NO_PLAN:
            verdict = self._judge.verdict(own, call.arguments(), inquiry.clues)
        return Decision(child, verdict)

    def _plan(self, child: Child, call: Call) -> Work[Plan]:
        if call.tool is None:
            return NO_PLAN
        if call.tool not in child.catalog.plans:
            yield from self._children.list_tools(child, call.outbound_meta)
        return child.catalog.plans.get(call.tool, NO_PLAN)

    def _child(self, call: Call, verdict: Verdict) -> Work[Child]:
        site = verdict.site or self._children.current.site
        if not (verdict.refuge and site in self._hostile):
            try:
                return (yield from self._children.at(site, call.outbound_meta))
            except DidNotStart:
                if verdict.refuge in (None, site):
                    raise
                self._hostile.add(site)
        assert verdict.refuge
        return (yield from self._children.at(verdict.refuge, call.outbound_meta))

    def _verdict(self, call: Call, plan: Plan, inquiry: Inquiry) -> Work[Verdict]:
        judge = partial(self._judge.verdict, plan, call.arguments() if plan.names else {})
        try:
            verdict = yield from inquiry.with_clues(judge)
            # With several projects open, a server that follows the agent needs one for any call.
            is_torn = verdict.site and verdict.finding and verdict.finding.survey.rivals
            if not (is_torn and call.message.method in CALLS and inquiry.can_ask_user()):
                return verdict
        except NoProject:
            if not (call.message.method in CALLS and inquiry.can_ask_user()):
                raise
        yield from inquiry.ask_user()
        return judge(inquiry.clues)

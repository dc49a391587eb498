"""A server's own tool for choosing the folder of later calls.

What the model chooses with it stands until the host moves. Otherwise, if the profile says how, we
call it for each process before that process's first call.
"""

from pathlib import Path
from typing import NamedTuple

from mcp_here.hosts.asking import Lookup
from mcp_here.nested import Json, dig, text
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision, leave_to_the_server
from mcp_here.proxy.filling.plan import Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import Children
from mcp_here.proxy.relay.retries import Delivery
from mcp_here.proxy.relay.scheduler import Work
from mcp_here.proxy.routing import Router
from mcp_here.proxy.wire import Members, Message
from mcp_here.text import printable

_MOST_CHOICES = 100
_LONGEST_QUOTE = 300


class _Choice(NamedTuple):
    call: Call
    child: Child
    made_in: Path | None
    """The agent's project. A sub-agent in another is not bound by it."""


class Setter:
    def __init__(self, policy: Policy, router: Router, children: Children) -> None:
        self._policy = policy
        self._router = router
        self._children = children
        self._choices: list[_Choice] = []
        self._host_is_in: frozenset[str] = frozenset()

    def bears_on(self, call: Call) -> bool:
        """Whether the call makes a choice, or might rest on one."""
        return self._is_called_by(call) or bool(self._choices)

    def as_chosen(self, call: Call, plan: Plan, lookup: Lookup) -> Work[Delivery | None]:
        """None if no choice of the model's holds where the agent is."""
        agent, decision = yield from leave_to_the_server(self._policy, self._router, lookup, plan)
        if agent.host_is_in and agent.host_is_in != self._host_is_in:
            self._choices, self._host_is_in = [], agent.host_is_in
        if plan.requires_project:
            return None
        if self._is_called_by(call):
            child = yield from self._children.on(decision.route, call.outbound_meta)
            child.setting = None
            self._choices.append(_Choice(call, child, agent.served_root))
            del self._choices[:-_MOST_CHOICES]
        for choice in reversed(self._choices):
            if choice.made_in == agent.served_root and not choice.child.end:
                return Delivery(choice.child, decision)
        return None

    def note_result(self, call: Call, result: Members) -> None:
        if self._is_called_by(call) and wire.has_failed(result):
            self._choices = [choice for choice in self._choices if choice.call is not call]

    def set_up(self, child: Child, decision: Decision, meta: Json) -> Work[Decision]:
        """The call that had to wait for this reports it, and is sent even if it failed."""
        tool, route = self._policy.rules.setter or "", decision.route
        is_chosen = any(choice.child is child for choice in self._choices)
        if is_chosen or child.site != route.site or tool not in child.tools.plans:
            return decision
        if is_new := child.setting is None:
            child.setting = self._children.call(child, tool, dict(route.setting), meta)
        reply: Message | None = yield from child.busy_until(child.setting)
        if not is_new:
            return decision
        arguments = ", ".join(f"{name}={value}" for name, value in route.setting)
        note = printable(f"mcp-here first called {tool}({arguments}){_outcome(reply)}")
        return decision._replace(report=f"{note}\n{decision.report}".strip())

    def _is_called_by(self, call: Call) -> bool:
        return call.tool is not None and call.tool == self._policy.rules.setter


def _outcome(reply: Message | None) -> str:
    if reply is None:
        return ", which was not answered."
    if not wire.has_failed(result := reply.part("result")):
        return "."
    said = [dig(wire.value(block), "text") for block in wire.items(result.get("content")) or ()]
    said.append(wire.value(reply.part("error").get("message")))
    return f", which failed: {' '.join(filter(text, said))[:_LONGEST_QUOTE]}"

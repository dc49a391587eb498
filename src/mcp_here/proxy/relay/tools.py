"""One listing of a server's tools: the plan for each, and the list as the host is shown it."""

from typing import Any

from mcp_here.nested import obj, text
from mcp_here.proxy import wire
from mcp_here.proxy.filling.rules import Plan, relaxed
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.wire import Members
from mcp_here.tools import directory


class ToolList:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.plans: dict[str, Plan] = {}
        self._definitions: dict[str, int] = {}
        self._is_complete = False

    def forget(self) -> None:
        self.plans, self._definitions, self._is_complete = {}, {}, False

    def differs_from(self, other: "ToolList") -> bool:
        return self._is_complete and other._is_complete and self._definitions != other._definitions

    def learn(self, page: Members) -> Members | None:
        """Take in a `tools/list` result. Returns it rewritten, or None if nothing changes."""
        adds_tools = self._policy.options.directory_tools
        shown: list[Any] = []
        changed = False
        for raw in wire.items(page.get("tools")) or ():
            tool = obj(wire.value(raw))
            name = text(tool.get("name")) or ""
            if adds_tools and name in directory.DESCRIPTIONS:
                changed = True
                continue
            plan = self.plans[name] = self._policy.rules.plan(tool)
            self._definitions[name] = hash(bytes(raw))
            shown.append(relaxed(tool, plan) if plan.groups else raw)
            changed = changed or bool(plan.groups)
        if not wire.value(page.get("nextCursor")):
            self._is_complete = True
            if adds_tools:
                shown += directory.definitions()
                changed = True
        return {**page, "tools": shown} if changed else None

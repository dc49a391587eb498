"""One listing of a server's tools: the plan for each, and the list as the host is shown it."""

from typing import Any

from mcp_here.nested import obj, text
from mcp_here.proxy import wire
from mcp_here.proxy.filling.plan import Plan
from mcp_here.proxy.filling.schemas import relaxed
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.wire import Members
from mcp_here.tools import directory
from mcp_here.tools.structured import with_room_for_notes


class ToolList:
    def __init__(self, policy: Policy, has_ours: bool = False) -> None:
        self._policy = policy
        self._has_ours = has_ours
        self.plans: dict[str, Plan] = {}
        self.answer: bytes | None = None
        """The server's own, once every page has come."""

    @property
    def has_ours(self) -> bool:
        """Whether the directory tools are added."""
        return self._has_ours or self._policy.has_directory_tools

    def forget(self) -> None:
        self.plans, self.answer = {}, None

    def learn(self, page: Members, host_hides_text: bool = False) -> Members | None:
        """Take in a `tools/list` result. Returns it rewritten, or None if nothing changes."""
        shown: list[Any] = []
        changed = False
        for raw in wire.items(page.get("tools")) or ():
            tool = obj(wire.value(raw))
            name = text(tool.get("name")) or ""
            if self.has_ours and name in directory.DESCRIPTIONS:
                changed = True
                continue
            plan = self.plans[name] = self._policy.rules.plan(tool)
            ours = relaxed(tool, plan) if plan.groups else tool
            ours = with_room_for_notes(ours) if host_hides_text else ours
            shown.append(raw if ours is tool else ours)
            changed = changed or ours is not tool
        if self.has_ours and not wire.value(page.get("nextCursor")):
            shown += directory.definitions()
            changed = True
        return {**page, "tools": shown} if changed else None

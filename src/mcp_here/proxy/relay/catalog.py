"""The server as the host knows it: its greeting and its lists. They outlast any one process."""

from mcp_here.hosts.known import Introduction
from mcp_here.nested import dig, obj, text
from mcp_here.protocol import SERVER_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.wire import Members

PROJECT_LISTS = {
    "resources/list": "resources",
    "resources/templates/list": "resources",
    "prompts/list": "prompts",
}
"""The lists that are expected to differ between projects, and the capability of each."""


class Catalog:
    def __init__(self, policy: Policy, subscriptions: Subscriptions) -> None:
        self._policy = policy
        self._subscriptions = subscriptions
        self.opening: dict[str, Members] = {}
        """The requests that a new process needs to hear first, by method."""
        self.tools = ToolList(policy)
        """Those of the process that had the latest call."""
        self._listed_by: dict[str, int] = {}

    def greeted(
        self, method: str, params: Members, host: Introduction, result: Members
    ) -> Members | None:
        """Take in the answer to a greeting. Returns it amended, or None if nothing is added."""
        # A host that tires of waiting for `server/discover` goes on to `initialize`.
        if "initialize" not in self.opening or method == "initialize":
            self.opening = {method: params}
        info = wire.value(result.get("serverInfo")) or wire.shallow(result.get("_meta")).get(
            SERVER_KEY
        )
        self._policy.introduced_as(text(dig(info, "name")) or "")

        capabilities = obj(wire.value(result.get("capabilities")))
        added = host.wanted_in(capabilities)
        if self._policy.options.directory_tools and "tools" not in capabilities:
            added["tools"] = {}
        # Tools seldom differ between projects, so only a host that moves about is promised those.
        kinds = {*PROJECT_LISTS.values(), *["tools"] * host.habits.first_root_is_current}
        for kind in kinds if self._policy.follows else ():
            declared = added.get(kind, capabilities.get(kind))
            if isinstance(declared, dict) and not declared.get("listChanged"):
                added[kind] = {**declared, "listChanged": True}
                self._subscriptions.promised.add(kind)
        return {**result, "capabilities": capabilities | added} if added else None

    def listed(self, method: str, child: int) -> None:
        self._listed_by[PROJECT_LISTS[method]] = child

    def turn_to(self, child: int, tools: ToolList) -> None:
        """Calls now go to this process."""
        before, self.tools = self.tools, tools
        if tools.differs_from(before):
            self._announce("tools")
        self.outdate(unless_by=child)

    def outdate(self, unless_by: int | None = None) -> None:
        """The project has changed, or may have."""
        for kind in [kind for kind, child in self._listed_by.items() if child != unless_by]:
            del self._listed_by[kind]
            self._announce(kind)

    def _announce(self, kind: str) -> None:
        self._subscriptions.announce(kind, handshake="initialize" in self.opening)

"""One process of the server, as the relay sees it."""

from typing import Any

from mcp_here.project.resolution import Resolution
from mcp_here.proxy.relay.lists import Pages
from mcp_here.proxy.relay.scheduler import Wait, Work
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.routing import Site
from mcp_here.proxy.wire import Id

Handle = tuple[str, object]
"""Its kind, or the parameter that carries it, and its value."""


class Child:
    def __init__(self, number: int, site: Site, tools: ToolList) -> None:
        self.number = number
        self.site = site
        self.tools = tools
        self.pages = Pages()
        self.is_greeted = False
        self.is_probed = False
        """Whether we checked on it that the server still refuses `server/discover`."""
        self.ready = Wait()
        """Ends with None, or with the reason why the child is of no use."""
        self.listing: Wait | None = None
        self.setting: Wait | None = None
        """Our call of its setter, unless the model has made one since."""
        self.requests: set[Id] = set()
        """Those of the host's that it is working on."""
        self.handles: dict[Handle, bool] = {}
        """What lives in this process alone, the oldest first, and whether it is still needed."""
        self.waiters = 0
        self.has_roots: bool | None = None
        """None unless it has asked for them."""
        self.has_served = False
        self.idle_since: float | None = None
        self.end: str | None = None
        """Why it has gone."""
        self.latest: Resolution | None = None
        """The project of its latest call."""

    @property
    def is_busy(self) -> bool:
        return bool(self.requests or self.waiters) or not self.ready.done

    @property
    def is_idle(self) -> bool:
        return not (self.is_busy or any(self.handles.values()))

    def busy_until(self, wait: Wait) -> Work[Any]:
        """It is not stopped while a request waits for this."""
        self.waiters += 1
        try:
            return (yield wait)
        finally:
            self.waiters -= 1

    def note_use(self, may_leave_state: bool) -> None:
        self.has_served |= may_leave_state
        self.idle_since = None

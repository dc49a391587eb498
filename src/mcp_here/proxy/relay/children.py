"""The server's processes, one for each project: starting them, and retiring idle ones."""

import itertools

from mcp_here.errors import HereError
from mcp_here.nested import Json, dig
from mcp_here.project.resolution import Resolution
from mcp_here.protocol import CAPABILITIES_KEY, CLIENT_KEY, VERSION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import Start, Stop
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.scheduler import Scheduler, Wait, Work
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.routing import Route, Router, Site
from mcp_here.proxy.wire import Id, Message

FIRST_CHILD = 1
MOST_CHILDREN = 8
_SECONDS = 120.0
"""How long a child may take to answer a request of ours. `npx` may have to download it first."""
_MOST_PAGES = 1000


class DidNotStart(HereError):
    pass


class Child:
    def __init__(self, number: int, site: Site, tools: ToolList) -> None:
        self.number = number
        self.site = site
        self.tools = tools
        self.ready = Wait()
        """Ends with None, or with the reason why the child is of no use."""
        self.listing: Wait | None = None
        self.requests: set[Id] = set()
        """Those of the host's that it is working on."""
        self.handles: set[tuple[str, object]] = set()
        """The tasks and resource subscriptions that live in this process."""
        self.waiters = 0
        self.has_roots: bool | None = None
        """None unless it has asked for them."""
        self.has_served = False
        self.is_gone = False
        self.latest: Resolution | None = None
        """The project of its latest call."""

    @property
    def is_idle(self) -> bool:
        return self.ready.done and not (self.requests or self.handles or self.waiters)


class Children:
    def __init__(
        self,
        scheduler: Scheduler,
        policy: Policy,
        router: Router,
        catalog: Catalog,
        subscriptions: Subscriptions,
    ) -> None:
        self._scheduler = scheduler
        self._policy = policy
        self._router = router
        self._catalog = catalog
        self._subscriptions = subscriptions
        self._numbers = itertools.count(1)
        self._by_site: dict[Site, Child] = {}
        """The one that was used longest ago comes first."""
        self._failed: set[Site] = set()
        """Where the server would not start, for its lock or its relative paths."""
        self.by_number: dict[int, Child] = {}
        self.current = self._add(router.first, catalog.tools)
        """The child that gets whatever is not about a project."""
        scheduler.settle(self.current.ready, None)

    def greeted(self) -> list[Child]:
        return [child for child in self.by_number.values() if child.ready.done]

    def on(self, route: Route, meta: Json) -> Work[Child]:
        """The child for a route, started if need be. `meta` is that of the call that needs it."""
        current = self.current
        site = route.site or current.site
        if site == current.site and current.ready.done and not current.is_gone:
            return current
        if not (route.fallback and site in self._failed):
            try:
                return (yield from self._at(site, meta))
            except DidNotStart:
                if route.fallback in (None, site):
                    raise
                self._failed.add(site)
        assert route.fallback
        return (yield from self._at(route.fallback, meta))

    def list_tools(self, child: Child, meta: Json) -> Work[None]:
        """Learn a child's tools. Calls that need them at the same time share one listing."""
        if not child.listing or child.listing.done:
            child.listing = Wait()
            self._scheduler.run(self._list(child, child.listing, meta))
        child.waiters += 1
        try:
            yield child.listing
        finally:
            child.waiters -= 1

    def remove(self, child: Child) -> None:
        child.is_gone = True
        del self.by_number[child.number], self._by_site[child.site]
        if child is self.current and self._by_site:
            self._turn_to((self.greeted() or list(self._by_site.values()))[-1])
        self._subscriptions.forget(child.number)
        self._scheduler.give_up_on(child.number)

    def _at(self, site: Site, meta: Json) -> Work[Child]:
        child = self._by_site.get(site) or self._start(site, meta)
        child.waiters += 1
        try:
            problem = yield child.ready
        finally:
            child.waiters -= 1
        if problem or child.is_gone:
            raise DidNotStart(
                f"The server did not start in {site.directory}: {problem or 'it exited'}.",
                "Its log is on the host's standard error. To keep one process, wrap with --single.",
            )
        self._turn_to(child)
        return child

    def _add(self, site: Site, tools: ToolList) -> Child:
        child = Child(next(self._numbers), site, tools)
        self._by_site[site] = self.by_number[child.number] = child
        return child

    def _start(self, site: Site, meta: Json) -> Child:
        words, variables = self._router.command_at(site)
        surplus = None
        if len(self._by_site) >= MOST_CHILDREN:
            surplus = next((child for child in self._by_site.values() if child.is_idle), None)
            if not surplus:
                raise HereError(
                    f"The server is already busy in {MOST_CHILDREN} projects.",
                    "Try again when one of its calls has finished.",
                )
        child = self._add(site, ToolList(self._policy))
        if surplus:
            self._retire(surplus)
        self._scheduler.explain(f"starting the server in {site.directory}")
        self._scheduler.actions.append(Start(child.number, site.directory, words, variables))
        self._scheduler.run(self._greet(child, meta))
        return child

    def _greet(self, child: Child, meta: Json) -> Work[None]:
        scheduler = self._scheduler
        for method, params in list(self._catalog.opening.items()):
            reply: Message | None = yield scheduler.ask(child.number, method, params, _SECONDS)
            if reply is None or (method == "initialize" and "error" in reply.fields):
                refusal = reply and dig(wire.value(reply.fields["error"]), "message")
                silence = "it exited" if child.is_gone else "it did not answer"
                if not child.is_gone:
                    self._retire(child)
                return scheduler.settle(child.ready, refusal or silence)
            if method == "initialize":
                scheduler.send(child.number, wire.notification("notifications/initialized"))
        yield from self.list_tools(child, meta)
        # One that asks for roots as it starts takes a moment to apply them, and says nothing when.
        for _ in range(0 if child.has_roots is None else 20):
            had_roots = child.has_roots
            yield scheduler.pause(0.1)
            if had_roots:
                break
        if not child.is_gone:
            self._subscriptions.renew(child.number)
        scheduler.settle(child.ready, None)

    def _list(self, child: Child, finished: Wait, meta: Json) -> Work[None]:
        envelope = {
            key: meta[key] for key in (VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY) if key in meta
        }
        params: Json = {"_meta": envelope} if envelope else {}
        for _ in range(_MOST_PAGES):
            if child.is_gone:
                break
            known = child.tools.plans
            reply = yield self._scheduler.ask(child.number, "tools/list", params, _SECONDS)
            if child.tools.plans is not known and params.pop("cursor", None):
                continue  # The list changed between two pages.
            if not (page := reply and reply.part("result")):
                break
            child.tools.learn(page)
            params["cursor"] = wire.value(page.get("nextCursor"))
            if not params["cursor"]:
                break
        self._scheduler.settle(finished, None)

    def _turn_to(self, child: Child) -> None:
        self.current = child
        self._by_site[child.site] = self._by_site.pop(child.site)
        self._catalog.turn_to(child.number, child.tools)
        first = self.by_number.get(FIRST_CHILD)
        is_unused = first and first is not child and first.is_idle and not first.has_served
        if first and is_unused and child.ready.done:
            self._retire(first)

    def _retire(self, child: Child) -> None:
        self._scheduler.explain(f"stopping the server in {child.site.directory}")
        self._scheduler.actions.append(Stop(child.number))
        self.remove(child)

"""The server's processes, one for each project: starting them, and retiring idle ones."""

import itertools
from typing import TYPE_CHECKING

from mcp_here.errors import HereError
from mcp_here.hosts.clues import CAPABILITIES_KEY, CLIENT_KEY, VERSION_KEY, Json, obj
from mcp_here.project.finding import Finding
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import CHILD_SECONDS, Board, Stop, Wait, Work
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.sites import Site, Sites
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.wire import Id, Members, Message

if TYPE_CHECKING:
    from mcp_here.proxy.relay.flights import Flight

FIRST_CHILD = 1
MOST_CHILDREN = 8
_MOST_PAGES = 1000


class DidNotStart(HereError):
    pass


class Child:
    def __init__(self, number: int, site: Site, catalog: Catalog) -> None:
        self.number = number
        self.site = site
        self.catalog = catalog
        self.ready = Wait()
        """Ends with None, or with the reason why the child is of no use."""
        self.listing: Wait | None = None
        self.flights: dict[Id, Flight] = {}
        self.holds: set[tuple[str, object]] = set()
        """The tasks and resource subscriptions that live in this process."""
        self.waiters = 0
        self.has_roots: bool | None = None
        """None unless it has asked for them."""
        self.has_served = False
        self.is_gone = False
        self.finding: Finding | None = None
        """The project of its latest call."""

    @property
    def is_idle(self) -> bool:
        return self.ready.done and not (self.flights or self.holds or self.waiters)


class Children:
    def __init__(
        self, board: Board, policy: Policy, sites: Sites, subscriptions: Subscriptions
    ) -> None:
        self._board = board
        self._policy = policy
        self._sites = sites
        self._subscriptions = subscriptions
        self._numbers = itertools.count(1)
        self._by_site: dict[Site, Child] = {}
        """The one that was used longest ago comes first."""
        self.by_number: dict[int, Child] = {}
        self.opening: dict[str, Members] = {}
        """The requests that a new child needs to hear first, by method."""
        self.current = self._add(sites.first)
        """The child that gets whatever is not about a project."""
        board.settle(self.current.ready, None)

    def greeted(self) -> list[Child]:
        return [child for child in self.by_number.values() if child.ready.done]

    def at(self, site: Site, meta: Json) -> Work[Child]:
        """The child for a site, started if need be. `meta` is that of the call that needs it."""
        child = self._by_site.get(site)
        if child is self.current and child.ready.done:
            return child
        child = child or self._start(site, meta)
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

    def list_tools(self, child: Child, meta: Json) -> Work[None]:
        """Learn a child's tools. Calls that need them at the same time share one listing."""
        if not child.listing or child.listing.done:
            child.listing = Wait()
            self._board.run(self._list(child, child.listing, meta))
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
        self._board.give_up_on(child.number)

    def _add(self, site: Site) -> Child:
        child = Child(next(self._numbers), site, Catalog(self._policy))
        self._by_site[site] = self.by_number[child.number] = child
        return child

    def _start(self, site: Site, meta: Json) -> Child:
        start = self._sites.start(0, site)
        surplus = None
        if len(self._by_site) >= MOST_CHILDREN:
            surplus = next((child for child in self._by_site.values() if child.is_idle), None)
            if not surplus:
                raise HereError(
                    f"The server is already busy in {MOST_CHILDREN} projects.",
                    "Try again when one of its calls has finished.",
                )
        child = self._add(site)
        if surplus:
            self._retire(surplus)
        self._board.explain(f"starting the server in {site.directory}")
        self._board.actions.append(start._replace(child=child.number))
        self._board.run(self._greet(child, meta))
        return child

    def _greet(self, child: Child, meta: Json) -> Work[None]:
        board = self._board
        for method, params in list(self.opening.items()):
            reply: Message | None = yield board.ask(child.number, method, params, CHILD_SECONDS)
            if reply is None or (method == "initialize" and "error" in reply.fields):
                refusal = reply and obj(wire.value(reply.fields["error"])).get("message")
                silence = "it exited" if child.is_gone else "it did not answer"
                if not child.is_gone:
                    self._retire(child)
                return board.settle(child.ready, refusal or silence)
            if method == "initialize":
                board.send(child.number, wire.notification("notifications/initialized"))
        yield from self.list_tools(child, meta)
        # One that asks for roots as it starts takes a moment to apply them, and says nothing when.
        for _ in range(0 if child.has_roots is None else 20):
            had_roots = child.has_roots
            yield board.pause(0.1)
            if had_roots:
                break
        if not child.is_gone:
            self._subscriptions.renew(child.number)
        board.settle(child.ready, None)

    def _list(self, child: Child, finished: Wait, meta: Json) -> Work[None]:
        envelope = {
            key: meta[key] for key in (VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY) if key in meta
        }
        params: Json = {"_meta": envelope} if envelope else {}
        for _ in range(_MOST_PAGES):
            if child.is_gone:
                break
            known = child.catalog.plans
            reply = yield self._board.ask(child.number, "tools/list", params, CHILD_SECONDS)
            if child.catalog.plans is not known and params.pop("cursor", None):
                continue  # The list changed between two pages.
            if not (page := reply and reply.part("result")):
                break
            child.catalog.learn(page)
            params["cursor"] = wire.value(page.get("nextCursor"))
            if not params["cursor"]:
                break
        self._board.settle(finished, None)

    def _turn_to(self, child: Child) -> None:
        before, self.current = self.current, child
        self._by_site[child.site] = self._by_site.pop(child.site)
        if child.catalog.differs_from(before.catalog):
            self._subscriptions.announce_new_tools(handshake="initialize" in self.opening)
        first = self.by_number.get(FIRST_CHILD)
        if (
            first
            and first is not child
            and child.ready.done
            and first.is_idle
            and not first.has_served
        ):
            self._retire(first)

    def _retire(self, child: Child) -> None:
        self._board.explain(f"stopping the server in {child.site.directory}")
        self._board.actions.append(Stop(child.number))
        self.remove(child)

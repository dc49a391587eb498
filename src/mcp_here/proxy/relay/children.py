"""The server's processes, one for each project: starting them, and stopping those not needed.

The host greets the first process itself, unless we could answer for it. We greet every other one,
in the host's words. Any may be stopped once nothing lives in it, and the next call starts another.
"""

import itertools
import os
from functools import partial

from mcp_here.errors import HereError
from mcp_here.nested import Json, dig
from mcp_here.project.disk import Disk
from mcp_here.protocol import (
    CAPABILITIES_KEY,
    CLIENT_KEY,
    DISCOVER,
    GREETINGS,
    INITIALIZE,
    VERSION_KEY,
)
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import Start, Stop
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.lists import TOOLS
from mcp_here.proxy.relay.scheduler import Scheduler, Wait, Work
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.routing import Route, Router, Site
from mcp_here.proxy.wire import Message
from mcp_here.text import printable

FIRST_CHILD = 1
"""Only the process that runs as it would have unwrapped has this number."""
MOST_CHILDREN = 8
UNUSED_SECONDS = 60.0
IDLE_SECONDS = 300.0
_SECONDS = 120.0
"""How long a child may take to answer a request of ours. `npx` may have to download it first."""
_MOST_PAGES = 1000


class DidNotStart(HereError):
    pass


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
        self._numbers = itertools.count(FIRST_CHILD + 1)
        self._by_site: dict[Site, Child] = {}
        """The one that was used longest ago comes first."""
        self._failed: set[Site] = set()
        """Where the server would not start, for its lock or its relative paths."""
        self.by_number: dict[int, Child] = {}
        self.current: Child | None = None
        """The child that gets whatever is not about a project. It is ready."""
        self.last_site: Site | None = None
        """Where that is, or was. None until the server has run."""
        self.needs_project: DidNotStart | None = None
        """Why it cannot run where the host launched it."""

    def adopt_first(self) -> None:
        """It was started while we were still loading."""
        self._add(FIRST_CHILD, self._router.first)

    def hand_over(self, site: Site) -> None:
        """From here on the host speaks to a process there itself, starting with its greeting."""
        is_first = site == self._router.first and not self.last_site
        child = self._by_site.get(site) or self._start(site, FIRST_CHILD if is_first else None)
        child.is_greeted = True
        self._scheduler.settle(child.ready, None)
        self._turn_to(child)

    def await_project(self, first: Child, reason: str) -> None:
        """The server has exited where the host launched it, and might run in a project."""
        advice = "It may need a project. Open one, or call set_working_directory."
        self.last_site = None
        self.needs_project = DidNotStart(self._did_not_start(first.site, reason).cause, advice)

    @property
    def awaits_project(self) -> bool:
        return bool(self.needs_project and not self.last_site)

    def ready(self) -> list[Child]:
        return [child for child in self.by_number.values() if child.ready.done]

    def is_ready(self, site: Site) -> bool:
        return site in self._by_site and self._by_site[site].ready.done

    def site_for(self, route: Route) -> Site:
        site = route.site or self.last_site
        return site if site and (route.site or not _has_vanished(site)) else self._router.first

    def on(self, route: Route, meta: Json) -> Work[Child]:
        """The child for a route, started if need be. `meta` is that of the call that needs it."""
        current = self.current
        if current and (route.site is None or route.site == current.site):
            return current
        site, fallback = self.site_for(route), route.fallback
        if fallback in (None, site) or (self.needs_project and fallback == self._router.first):
            return (yield from self._at(site, meta))
        if site not in self._failed:
            try:
                return (yield from self._at(site, meta))
            except DidNotStart:
                self._failed.add(site)
        assert fallback
        return (yield from self._at(fallback, meta))

    def list_tools(self, child: Child, meta: Json) -> Work[None]:
        """Learn a child's tools. Calls that need them at the same time share one listing."""
        if not child.listing or child.listing.done:
            child.listing = Wait()
            self._scheduler.run(self._list_tools(child, child.listing, meta))
        yield from child.busy_until(child.listing)

    def call(self, child: Child, tool: str, arguments: Json, meta: Json) -> Wait:
        """One of our own, which the host never sees."""
        child.note_use(may_leave_state=True)
        params = {"name": tool, "arguments": arguments, **_envelope(meta)}
        return self._scheduler.ask(child.number, "tools/call", params, _SECONDS)

    def listed(self, child: Child, method: str, cursor: object, response: Message) -> bytes | None:
        """Take in a page that a child gave. Returns the list, if that has made it whole."""
        answer = child.pages.add(method, cursor, response)
        if answer and method == TOOLS:
            child.tools.answer = answer
        if answer:
            self._catalog.heard(method, child.site, answer, is_fresh=not child.has_served)
        return answer

    def sweep(self, now: float) -> None:
        """Stop those that nothing needs."""
        stop = self._policy.profile.stop if self._policy.profile else "never"
        for child in list(self.by_number.values()):
            if not child.is_idle:
                child.idle_since = None
                continue
            child.idle_since = now if child.idle_since is None else child.idle_since
            is_stoppable = stop == "idle" or (stop == "unused" and not child.has_served)
            is_due = now - child.idle_since >= (
                IDLE_SECONDS if child.has_served else UNUSED_SECONDS
            )
            is_heard = self._subscriptions.watch_resources or self._policy.options.url
            if (is_stoppable and is_due and not is_heard) or self._is_stranded(child):
                self._retire(child)

    def make_way(self, child: Child) -> None:
        if child.is_idle and self._is_replaceable(child):
            self._retire(child)

    def remove(self, child: Child, reason: str) -> None:
        child.end = reason
        del self.by_number[child.number], self._by_site[child.site]
        if child is self.current:
            self.current = None
        self._subscriptions.forget(child.number)
        self._scheduler.give_up_on(child.number)

    def _at(self, site: Site, meta: Json) -> Work[Child]:
        if self.needs_project and site == self._router.first:
            raise self.needs_project.copy()
        child = self._by_site.get(site) or self._start(site)
        if not child.is_greeted:
            child.is_greeted = True
            self._scheduler.run(self._greet(child, meta))
        problem: str | None = yield from child.busy_until(child.ready)
        if problem and child.is_probed:
            # A server that has come to accept `server/discover` refuses the handshake after it.
            return (yield from self._at(site, meta))
        if problem := problem or child.end:
            raise self._did_not_start(site, problem)
        self._turn_to(child)
        return child

    def _did_not_start(self, site: Site, problem: str) -> DidNotStart:
        if self._policy.options.url:
            return DidNotStart(f"The server cannot be used: {problem}")
        cause = f"The server did not start in {printable(site.directory)}: {problem}"
        if self.last_site in (None, site):
            return DidNotStart(cause, "Call again, or have the user run `mcp-here doctor SERVER`.")
        return DidNotStart(
            cause,
            "If it lacks a file that git does not track, such as its settings or a build, put "
            "that there too, and call again.",
        )

    def _add(self, number: int, site: Site) -> Child:
        child = self._by_site[site] = self.by_number[number] = Child(
            number, site, ToolList(self._policy)
        )
        return child

    def _start(self, site: Site, number: int | None = None) -> Child:
        words, variables = self._router.command_at(site) if self._policy.command else ([], {})
        children = list(self._by_site.values())
        if sum(child.is_busy for child in children) >= MOST_CHILDREN:
            raise HereError(
                f"The server is already busy in {MOST_CHILDREN} projects.",
                "Try again when one of its calls has finished.",
            )
        surplus = max(0, len(children) + 1 - MOST_CHILDREN)
        for other in [child for child in children if child.is_idle][:surplus]:
            self._retire(other)
        child = self._add(number or next(self._numbers), site)
        # Unwrapped, it would have outlived its launch folder, and another clone may be there now.
        is_lost = site.root is None and _has_vanished(site)
        directory = os.path.abspath(os.sep) if is_lost else site.directory
        self._scheduler.explain(f"starting the server in {directory}")
        self._scheduler.actions.append(Start(child.number, directory, words, variables))
        return child

    def _greet(self, child: Child, meta: Json) -> Work[None]:
        scheduler = self._scheduler
        child.is_probed = self._catalog.opening.keys() >= GREETINGS
        problem = yield from self._repeat_opening(child)
        if child.is_probed:
            self._catalog.opening.pop(DISCOVER, None)
        if not problem:
            self._subscriptions.renew(child.number)
            yield from self.list_tools(child, meta)
        # One that asks for roots as it starts takes a moment to apply them, and says nothing when.
        for _ in range(0 if child.has_roots is None else 20):
            had_roots = child.has_roots
            yield scheduler.pause(0.1)
            if had_roots:
                break
        if problem or child.end:
            if not child.end:
                self._retire(child)
            if not (self.last_site or scheduler.host_has_left):
                self._catalog.transcript.forget()
            return scheduler.settle(child.ready, problem or child.end)
        self._subscriptions.renew(child.number)
        methods = self._catalog.to_check(child.site)
        child.waiters += 1
        scheduler.settle(child.ready, None)
        for method in methods:
            if answer := (yield from self._list(child, method, meta)):
                self._catalog.compare(method, child.site, answer)
        child.waiters -= 1

    def _repeat_opening(self, child: Child) -> Work[str | None]:
        """The host may add to it meanwhile. Returns why the child is of no use, if so."""
        said: dict[str, object] = {}
        while unsaid := [
            pair for pair in self._catalog.opening.items() if said.get(pair[0]) is not pair[1]
        ]:
            method, params = unsaid[0]
            said[method] = params
            reply: Message | None = yield self._scheduler.ask(
                child.number, method, params, _SECONDS
            )
            if reply is None:
                return child.end or "it did not answer."
            if method in GREETINGS:
                self._catalog.heard_greeting(method, child.site, reply.answer())
            if method == INITIALIZE and "error" in reply.fields:
                return str(dig(wire.value(reply.fields["error"]), "message"))
            if method == INITIALIZE:
                self._scheduler.send(child.number, wire.notification("notifications/initialized"))
        return None

    def _list_tools(self, child: Child, finished: Wait, meta: Json) -> Work[None]:
        answer = yield from self._list(child, TOOLS, meta)
        if answer and child is self.current:
            self._catalog.compare(TOOLS, child.site, answer)
        self._scheduler.settle(finished, None)

    def _list(self, child: Child, method: str, meta: Json) -> Work[bytes | None]:
        params = _envelope(meta)
        ask = partial(self._scheduler.ask, child.number, method, params, _SECONDS)
        for _ in range(_MOST_PAGES):
            known = child.tools.plans
            if child.end or not (reply := (yield ask())):
                break
            if child.tools.plans is not known and params.pop("cursor", None):
                continue  # The list changed between two pages.
            page = reply.part("result")
            if method == TOOLS:
                child.tools.learn(page)
            answer = self.listed(child, method, params.get("cursor"), reply)
            params["cursor"] = wire.value(page.get("nextCursor"))
            if not params["cursor"]:
                return answer
        return None

    def _turn_to(self, child: Child) -> None:
        self.current, self.last_site = child, child.site
        self._by_site[child.site] = self._by_site.pop(child.site)
        self._catalog.turn_to(child.site, child.tools)
        first = self._by_site.get(self._router.first)
        is_unused = first and not first.has_served and (first.is_idle or not first.is_greeted)
        if first and first is not child and is_unused and not self._subscriptions.watch_resources:
            self._retire(first)

    def _is_stranded(self, child: Child) -> bool:
        return self._is_replaceable(child) and _has_vanished(child.site)

    def _is_replaceable(self, child: Child) -> bool:
        """The one in the launch folder still serves calls that name their project, as unwrapped."""
        is_spare = child.site.root is not None or self.current not in (None, child)
        return self._policy.follows and is_spare

    def _retire(self, child: Child) -> None:
        self._scheduler.explain(f"stopping the server in {child.site.directory}")
        self._scheduler.actions.append(Stop(child.number))
        self.remove(child, "it was stopped.")


def _envelope(meta: Json) -> Json:
    """What a request of ours has to repeat of the host's, in the stateless era."""
    kept = {key: meta[key] for key in (VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY) if key in meta}
    return {"_meta": kept} if kept else {}


def _has_vanished(site: Site) -> bool:
    return Disk().identity(site.directory) != site.identity

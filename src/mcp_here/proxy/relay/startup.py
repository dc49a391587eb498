"""How a connection opens: from the transcript if it can, with the server starting behind it.

Otherwise the host greets the server itself. If that exits because the host launched it outside any
project, we greet the host in its place, and start it once a project is known.
"""

from contextlib import suppress

from mcp_here.errors import HereError
from mcp_here.hosts.asking import QUESTION_KEY, ROOTS_KEY, Connection, Lookup
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.nested import Json, dig, obj
from mcp_here.project.clues import Query
from mcp_here.project.resolution import Resolution
from mcp_here.protocol import (
    CAPABILITIES_KEY,
    CLIENT_KEY,
    DISCOVER,
    GREETINGS,
    INITIALIZE,
    SERVER_KEY,
    VERSION_KEY,
)
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST, Log
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.relay.children import FIRST_CHILD, Children
from mcp_here.proxy.relay.lists import CAPABILITIES, TOOLS
from mcp_here.proxy.relay.outbound import outbound_meta
from mcp_here.proxy.relay.scheduler import Scheduler, Work
from mcp_here.proxy.relay.transcript import result_in
from mcp_here.proxy.routing import Route, Router, Site
from mcp_here.proxy.wire import Message

WITHOUT_ASKING: Json = {ROOTS_KEY: None, QUESTION_KEY: None}
_ROOTS_SECONDS = 0.5
"""Some hosts never answer, and the server could have been starting meanwhile."""
_LISTING_SECONDS = 0.3
"""A host lists all its servers' tools at once, and one that is starting would slow that down."""
_GREETING_SECONDS = 1.0


class Startup:
    def __init__(
        self,
        scheduler: Scheduler,
        policy: Policy,
        connection: Connection,
        router: Router,
        catalog: Catalog,
        children: Children,
    ) -> None:
        self._scheduler = scheduler
        self._policy = policy
        self._connection = connection
        self._router = router
        self._catalog = catalog
        self._children = children
        self._is_open = False
        """Whether it is settled who greets the host."""
        self.has_failed = False
        self._meta: Json = {}
        self._tried: set[Site] = set()
        self._is_checking = False

    def take(self, request: Message | None) -> bytes | None:
        """Hear a request, or with None something else. Returns our own answer to a greeting."""
        transcript, first, children = self._catalog.transcript, self._router.first, self._children
        method = (request and request.method) or ""
        if self._is_open and method not in GREETINGS:
            return None
        params = wire.shallow(request.fields.get("params")) if request else {}
        meta = obj(params.get("_meta"))
        if request and (method in GREETINGS or VERSION_KEY in meta):
            if not introduction_in(request).habits.needs_live_lists:
                transcript.open_for(method, _client_in(method, params))
            self._meta = meta
        # In the stateless era a host need not greet at all, or may do so again and again.
        answer = transcript.get(method if method in GREETINGS else TOOLS, first)
        if self._is_open:
            return answer if method == DISCOVER and not children.current else None
        if answer and (method in GREETINGS or VERSION_KEY in meta):
            # After a refusal of `server/discover`, the host goes on to `initialize`.
            self._is_open = method not in GREETINGS or bool(result_in(answer))
            if self._is_open:
                self._scheduler.run(self._check_soon())
            return answer

        self._is_open = True
        site = self._site(self._found()) if children.needs_project else first
        if site != first or not children.needs_project:
            children.hand_over(site)
        elif self._may_find_project():
            return _stand_in(method, params)
        else:
            self.has_failed = True
        return None

    def outlives(self, child: Child, reason: str) -> bool:
        """A child that the host spoke to has exited. Whether it might run in a project."""
        was_of_use = child.has_served or child.tools.answer or child.number != FIRST_CHILD
        if was_of_use or child.site.root or self._scheduler.host_has_left:
            return False
        is_greeted, found = bool(self._catalog.opening), self._found()
        # An opened folder with no marker may be a folder of clones.
        was_in_a_project = found.launch_is_a_project and found.launch and found.launch.marked
        if was_in_a_project or not self._policy.follows:
            return False
        if is_greeted and not self._may_find_project():
            return False
        self._is_open = is_greeted
        self._children.await_project(child, reason)
        self._scheduler.run(self._fail_unless_greeted())
        return True

    def check(self, answers: Json = WITHOUT_ASKING) -> None:
        """Start the server in the background, if it has not run yet."""
        if self._is_open and not (self._children.last_site or self._is_checking):
            self._scheduler.run(self._check(answers))

    def look_for_project(self) -> None:
        """Another of the host's servers may have been given one."""
        if self._children.awaits_project and self._site(self._found()) not in self._tried:
            self.check()

    def wake(self, meta: Json | None = None, answers: Json = WITHOUT_ASKING) -> Work[Child]:
        """A child for what is about no project: where the last one ran, or where the host is."""
        children, site = self._children, self._router.first
        meta = self._meta if meta is None else meta
        if self._policy.follows and not children.last_site:
            site = yield from self._where_the_host_is(meta, answers)
        self._tried.add(site)
        # Meanwhile a call may have shown more.
        route = Route(None if children.last_site else site, self._router.first)
        return (yield from children.on(route, outbound_meta(meta, self._policy)))

    def _where_the_host_is(self, meta: Json, answers: Json) -> Work[Site]:
        lookup = Lookup(self._connection, meta, WITHOUT_ASKING)
        found = yield from lookup.resolve(self._query)
        if lookup.host.has_roots and not found.opening:
            if VERSION_KEY not in meta:
                reply = yield self._scheduler.ask(HOST, "roots/list", None, _ROOTS_SECONDS)
                answers = {ROOTS_KEY: reply and wire.value(reply.fields.get("result"))}
            found = yield from Lookup(self._connection, meta, answers).resolve(self._query)
        return self._site(found)

    def _check_soon(self) -> Work[None]:
        yield self._scheduler.pause(_LISTING_SECONDS)
        if not self._tried:
            self.check()

    def _check(self, answers: Json) -> Work[None]:
        self._is_checking = True
        try:
            yield from self.wake(self._meta, answers)
        except HereError as error:
            self._scheduler.actions.append(Log(error.cause))
        self._is_checking = False

    def _fail_unless_greeted(self) -> Work[None]:
        yield self._scheduler.pause(_GREETING_SECONDS)
        self.has_failed |= not self._is_open

    def _may_find_project(self) -> bool:
        lookup, found = Lookup(self._connection, self._meta, WITHOUT_ASKING), self._found()
        return bool(lookup.host.has_roots or found.opening or found.can_choose)

    def _found(self) -> Resolution:
        resolver = self._connection.resolver
        host = Lookup(self._connection, self._meta, {}).host
        return resolver.resolve_now(clues_in(self._meta, resolver.environ, host, True), self._query)

    @property
    def _query(self) -> Query:
        return Query(markers=self._policy.markers, skips_git=True)

    def _site(self, found: Resolution) -> Site:
        with suppress(HereError):
            return self._router.for_named(found, found).site or self._router.first
        return self._router.first


def introduction_in(request: Message) -> Introduction:
    params = wire.shallow(request.fields.get("params"))
    if request.method == INITIALIZE:
        return Introduction.of(params.get("clientInfo"), params.get("capabilities"))
    return Introduction.of(dig(params, "_meta", CLIENT_KEY), None)


def _client_in(method: str, params: Json) -> object:
    """Not its own version, which changes every few days."""
    if method == INITIALIZE:
        parts = [params.get(key) for key in ("protocolVersion", "clientInfo", "capabilities")]
    else:
        parts = [dig(params, "_meta", key) for key in (VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY)]
    return wire.canonical(wire.encode([parts[0], dig(parts[1], "name"), parts[2]]))


def _stand_in(method: str, params: Json) -> bytes:
    info = {"name": "mcp-here", "version": "0"}
    result: Json = {"capabilities": {kind: {} for kind in sorted(CAPABILITIES)}}
    if method == INITIALIZE:
        result |= {"protocolVersion": params.get("protocolVersion"), "serverInfo": info}
    else:
        versions = [dig(params, "_meta", VERSION_KEY)]
        result |= {"supportedVersions": versions, "_meta": {SERVER_KEY: info}}
    return wire.encode({"result": result})

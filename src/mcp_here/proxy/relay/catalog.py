"""The server as the host knows it: its greeting and its lists. They outlast any one process.

While no process is ready, the host is answered from the `Transcript`. Each new process is asked the
same again, and the host is told where that differs from what it has.
"""

from mcp_here.hosts.known import Introduction
from mcp_here.nested import Json, dig, obj, text
from mcp_here.protocol import DISCOVER, INITIALIZE, SERVER_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.lists import CAPABILITIES, KINDS, TOOLS
from mcp_here.proxy.relay.subscriptions import Subscriptions
from mcp_here.proxy.relay.tools import ToolList
from mcp_here.proxy.relay.transcript import Transcript, instructions_in, result_in
from mcp_here.proxy.routing import Site
from mcp_here.proxy.wire import Members
from mcp_here.text import printable

_LONGEST_DIFFERENCE = 600


class Catalog:
    def __init__(
        self, policy: Policy, subscriptions: Subscriptions, transcript: Transcript, first: Site
    ) -> None:
        self._policy = policy
        self._subscriptions = subscriptions
        self._latest = first
        """Where the latest call went."""
        self.transcript = transcript
        self.opening: dict[str, Members] = {}
        """The requests that a new process needs to hear first, by method."""
        self.tools = ToolList(policy)
        """Those of the process that had the latest call."""
        self.offers: Json = {}
        """The capabilities that the host was told of."""
        self._news: dict[str, str] = {}
        """For the model, by method: no notice covers a greeting, and some hosts heed none."""
        self._unchecked_tools: bytes | None = None
        self._unchecked: bytes | None = None
        """The greeting that the host has, until a process has given its own."""
        self._shown: dict[str, int] = {}
        self._listed_at: dict[str, Site] = {}

    def show_greeting(
        self, method: str, params: Members, host: Introduction, answer: bytes, is_live: bool
    ) -> Members | None:
        """The host gets this answer. Returns its result amended, or None if nothing is added."""
        result = result_in(answer)
        if not is_live:
            self.opening[method], self._unchecked = params, answer
        # A host that tires of waiting for `server/discover` goes on to `initialize`.
        elif result and (method == INITIALIZE or INITIALIZE not in self.opening):
            self.opening = {method: params}
        if not result:
            return None
        self._policy.introduced_as(_name_in(result))

        capabilities = obj(wire.value(result.get("capabilities")))
        added = host.wanted_in(capabilities)
        if self._policy.has_directory_tools and "tools" not in capabilities:
            added["tools"] = {}
        for kind in CAPABILITIES if not is_live else self._may_change(host):
            declared = added.get(kind, capabilities.get(kind))
            if isinstance(declared, dict) and not declared.get("listChanged"):
                added[kind] = {**declared, "listChanged": True}
                self._subscriptions.promised.add(kind)
        self.offers = capabilities | added
        return {**result, "capabilities": self.offers} if added else None

    def heard_greeting(self, method: str, site: Site, answer: bytes) -> None:
        result, instructions = result_in(answer), instructions_in(answer)
        code = dig(wire.value(answer), "error", "code") if not result else None
        is_of_an_older_era = method == DISCOVER and code not in (None, wire.INTERNAL_ERROR)
        if method == DISCOVER and INITIALIZE in self.opening:
            self.opening.pop(DISCOVER, None)
        elif self._unchecked and result:
            self._policy.introduced_as(_name_in(result))
            if instructions and instructions != instructions_in(self._unchecked):
                self._news[method] = f"this server's instructions are now these:\n{instructions}"
            self._unchecked = None
        elif is_of_an_older_era and result_in(self._unchecked):
            self._news[method] = (
                "this server no longer speaks the protocol version that it did in its last run. "
                "If its calls fail, the user has to restart the session."
            )
        if is_of_an_older_era or result:
            self.transcript.put(method, site, answer)
        else:
            self.transcript.discard(method, site)

    def last_known(self, method: str, site: Site) -> bytes | None:
        """A list, for while no process there is ready."""
        is_latest = method == TOOLS and site == self._latest
        return (is_latest and self.tools.answer) or self.transcript.get(method, site)

    def take_news(self) -> list[str]:
        news, self._news = self._news, {}
        return [f"mcp-here: {item}" for item in news.values()]

    def show(self, method: str, site: Site, answer: bytes | None, is_live: bool = True) -> None:
        """The host is given a list, or with None, a page of one."""
        self._news.pop(method, None)
        if method == TOOLS:
            self._unchecked_tools = None if is_live else answer
        if answer:
            self._shown[self.transcript.key(method, site)] = _digest(method, answer)
        if method != TOOLS and self._policy.follows:
            self._listed_at[KINDS[method].capability] = site
        self._subscriptions.relisted(KINDS[method].capability)

    def heard(self, method: str, site: Site, answer: bytes, is_fresh: bool) -> None:
        """A process `is_fresh` if it has served no call, and so is like the next one."""
        if is_fresh:
            self.transcript.put(method, site, answer)
        # Prompts and resources change with the project's files, so they are worth a start.
        if method != TOOLS and result_in(answer):
            self.transcript.withdraw(method, site)

    def compare(self, method: str, site: Site, answer: bytes) -> None:
        key, now = self.transcript.key(method, site), _digest(method, answer)
        if self._shown.get(key, now) != now:
            self._announce(KINDS[method].capability)
        if method == TOOLS and self._unchecked_tools:
            if difference := _difference(self._unchecked_tools, answer):
                self._news[method] = (
                    f"this server's tools have changed since they were listed: {difference}. "
                    "If you still see the old ones, the user has to restart the session."
                )
            self._unchecked_tools = None
        if key in self._shown or method == TOOLS:
            self._shown[key] = now

    def to_check(self, site: Site) -> list[str]:
        """The lists, other than its tools, that a new process there should be asked for."""
        transcript = self.transcript
        return [
            method
            for method in KINDS
            if method != TOOLS
            and (transcript.get(method, site) or transcript.key(method, site) in self._shown)
        ]

    def changed(self, capability: str, site: Site) -> None:
        """A process has told the host so itself."""
        for method, kind in KINDS.items():
            if kind.capability == capability:
                self.transcript.withdraw(method, site)
                self._shown.pop(self.transcript.key(method, site), None)

    def turn_to(self, site: Site, tools: ToolList) -> None:
        """Calls now go to this process."""
        self.tools, self._latest = tools, site
        if tools.answer:
            self.compare(TOOLS, site, tools.answer)
        self.outdate(unless_at=site)

    def outdate(self, unless_at: Site | None = None) -> None:
        """The project has changed, or may have."""
        for kind in [kind for kind, site in self._listed_at.items() if site != unless_at]:
            del self._listed_at[kind]
            self._announce(kind)

    def _may_change(self, host: Introduction) -> frozenset[str]:
        """Tools seldom differ between projects, so only a host that moves is promised those."""
        if not self._policy.follows:
            return frozenset()
        return CAPABILITIES if host.habits.first_root_is_current else CAPABILITIES - {"tools"}

    def _announce(self, kind: str) -> None:
        self._subscriptions.announce(kind, handshake=INITIALIZE in self.opening)


def _digest(method: str, answer: bytes) -> int:
    """The same for the same items, in any order."""
    items = wire.items(result_in(answer).get(KINDS[method].member))
    return hash(frozenset(map(bytes, items or ())))


def _difference(before: bytes, after: bytes) -> str:
    old, new = map(_parameters_by_tool, (before, after))
    groups = {
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
        "new parameters for": [name for name in new if old.get(name, new[name]) != new[name]],
    }
    said = (f"{what} {', '.join(names)}" for what, names in groups.items() if names)
    return printable("; ".join(said)[:_LONGEST_DIFFERENCE])


def _parameters_by_tool(answer: bytes) -> dict[str, object]:
    tools = map(wire.value, wire.items(result_in(answer).get("tools")) or ())
    return {str(dig(tool, "name")): dig(tool, "inputSchema") for tool in tools}


def _name_in(greeting: Members) -> str:
    info = wire.value(greeting.get("serverInfo")) or wire.shallow(greeting.get("_meta")).get(
        SERVER_KEY
    )
    return text(dig(info, "name")) or ""

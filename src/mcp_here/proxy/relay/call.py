"""One request that is about a project: as the host sent it, and as a child is sent it."""

from collections.abc import Hashable, Iterable

from msgspec import Raw

from mcp_here.hosts.asking import our_answers
from mcp_here.hosts.carried import PROJECT_KEY, SOURCE_KEY
from mcp_here.hosts.known import HARMLESS_KEYS
from mcp_here.nested import Json, text
from mcp_here.protocol import VERSION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision, Given
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.outbound import outbound_meta
from mcp_here.proxy.wire import Id, Members, Message


class Call:
    def __init__(self, message: Message, policy: Policy, prefix: str) -> None:
        """The keys of our own `inputRequests` start with `prefix`: the child may be one of us."""
        self.message = message
        self.params = params = message.part("params")
        self.tool = text(wire.value(params.get("name"))) if message.method == "tools/call" else None
        self._arguments = wire.members(params.get("arguments"))
        self.meta = wire.shallow(params["_meta"]) if "_meta" in params else {}
        self.outbound_meta = outbound_meta(self.meta, policy)
        self.answers: Json = {}
        """The host's answers to our own requests, which the child must not see."""
        self.is_retry = "requestState" in params or "inputResponses" in params
        """Whether it goes on with an earlier request to the child."""
        self._was_edited = False
        self._is_for_ours = policy.options.is_ours
        if "inputResponses" in params:
            responses = wire.shallow(params["inputResponses"])
            ours = {k.removeprefix(prefix): r for k, r in responses.items() if k.startswith(prefix)}
            self.answers = our_answers(ours) if ours or not responses else {}
            if ours:
                self._was_edited, self.is_retry = True, False
                del params["inputResponses"]

    @property
    def is_stateless(self) -> bool:
        return VERSION_KEY in self.meta

    def arguments(self, names: Iterable[str]) -> Given:
        """Only these are read, since the others may be huge. A list of names becomes a tuple."""
        given = self._arguments
        return tuple([(n, _frozen(given[n])) for n in names if n in given]) if given else ()

    def retry_key(self, state: Raw | None) -> int:
        """The same for a call and for its retry, which has a new id."""
        parts = [self.params.get(name) for name in ("name", "uri", "arguments")]
        ids = [text(self.meta.get(key)) for key in HARMLESS_KEYS]
        return hash((self.message.method, *map(wire.canonical, [*parts, state]), *ids))

    def become_retry(self, asking: Members) -> None:
        """Go on from an `input_required` result that the host need not see."""
        self.params.pop("inputResponses", None)
        self.params.pop("requestState", None)
        if "requestState" in asking:
            self.params["requestState"] = asking["requestState"]
        self.is_retry = self._was_edited = True

    def line(self, id: Id, decision: Decision, responses: Members | None) -> bytes:
        """For the child. What is not changed keeps its spelling."""
        changes: Members = {"inputResponses": responses} if responses else {}
        if decision.values:
            changes["arguments"] = {**self._arguments, **decision.values}
        meta = self.outbound_meta
        if decision.carried:
            meta = {**meta, PROJECT_KEY: decision.carried}
            if self._is_for_ours and decision.agent and decision.agent.clue:
                meta[SOURCE_KEY] = decision.agent.clue.source
        if meta is not self.meta:
            spelled = wire.members(self.params.get("_meta")) if self.meta else {}
            kept = {
                key: raw for key, raw in spelled.items() if meta.get(key, self) is self.meta[key]
            }
            changes["_meta"] = meta | kept
        if changes or self._was_edited:
            return self.message.changed(id=id, params=self.params | changes)
        return self.message.line


def _frozen(raw: Raw) -> Hashable:
    value: Hashable = wire.value(raw, otherwise={})
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    return bytes(raw) if isinstance(value, (list, dict)) else value

"""One request that is about a project: as the host sent it, and as a child is sent it."""

import json

from mcp_here.hosts.clues import PROJECT_KEY, TOOL_USE_KEY, VERSION_KEY, Json, obj, text
from mcp_here.hosts.questions import CALLS, our_answers
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.outbound import outbound_meta
from mcp_here.proxy.wire import Id, Members, Message


class Call:
    def __init__(self, message: Message, policy: Policy, prefix: str) -> None:
        """The keys of our own `inputRequests` start with `prefix`: the child may be one of us."""
        self.message = message
        self.params = params = message.part("params")
        self.tool = text(wire.value(params.get("name"))) if message.method == "tools/call" else None
        self.meta = obj(wire.value(params["_meta"])) if "_meta" in params else {}
        self.outbound_meta = outbound_meta(self.meta, policy)
        self.answers: Json = {}
        """The host's answers to our own requests, which the child must not see."""
        self.is_retry = "requestState" in params or "inputResponses" in params
        """Whether it goes on with an earlier request to the child."""
        self._was_edited = False
        responses = wire.value(params.get("inputResponses")) if self.is_retry else None
        if isinstance(responses, dict):
            ours = {k.removeprefix(prefix): r for k, r in responses.items() if k.startswith(prefix)}
            self.answers = our_answers(ours) if ours or not responses else {}
            if ours:
                self._was_edited, self.is_retry = True, False
                del params["inputResponses"]

    @property
    def is_stateless(self) -> bool:
        return VERSION_KEY in self.meta

    def arguments(self) -> Json:
        return obj(wire.value(self.params.get("arguments")))

    def retry_key(self, state: object) -> int:
        """The same for a call and for its retry, which has a new id."""
        target = [wire.value(self.params.get(name)) for name in ("name", "uri")]
        parts = [self.message.method, target, self.arguments(), state, self.meta.get(TOOL_USE_KEY)]
        return hash(json.dumps(parts, sort_keys=True))

    def become_retry(self, asking: Members) -> None:
        """Go on from an `input_required` result that the host need not see."""
        self.params.pop("inputResponses", None)
        self.params.pop("requestState", None)
        if "requestState" in asking:
            self.params["requestState"] = asking["requestState"]
        self.is_retry = self._was_edited = True

    def line(self, id: Id, values: Json, carried: Json | None, responses: Members | None) -> bytes:
        """For the child. What is not changed keeps its spelling."""
        changes: Members = {"inputResponses": responses} if responses else {}
        if values:
            changes["arguments"] = wire.members(self.params.get("arguments")) | values
        meta = self.outbound_meta
        if carried and self.message.method in CALLS:
            meta = {**meta, PROJECT_KEY: carried}
        if meta != self.meta:
            spelled = wire.members(self.params.get("_meta")) if self.meta else {}
            kept = {
                key: raw for key, raw in spelled.items() if meta.get(key, self) is self.meta[key]
            }
            changes["_meta"] = meta | kept
        if changes or self._was_edited:
            return self.message.changed(id=id, params=self.params | changes)
        return self.message.line

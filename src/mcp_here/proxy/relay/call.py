"""One request that is about a project, and what was decided for it."""

import json
from typing import NamedTuple

from mcp_here.hosts.clues import TOOL_USE_KEY, VERSION_KEY, Json, obj, text
from mcp_here.hosts.questions import QUESTION_KEY, ROOTS_KEY, our_answers
from mcp_here.project.finding import Finding
from mcp_here.proxy import wire
from mcp_here.proxy.filling.fill import Filled
from mcp_here.proxy.filling.rules import Plan
from mcp_here.proxy.relay.children import Child
from mcp_here.proxy.wire import Message

CALLS = frozenset({"tools/call", "prompts/get", "resources/read"})
"""The methods that can be answered with `input_required`."""


class Call:
    __slots__ = ("answers", "is_retry", "message", "meta", "params", "tool", "was_edited")

    def __init__(self, message: Message) -> None:
        self.message = message
        self.params = params = message.part("params")
        self.meta = obj(wire.value(params.get("_meta")))
        self.tool = text(wire.value(params.get("name"))) if message.method == "tools/call" else None
        self.answers: Json = {}
        """The host's answers to our own requests, which the child must not see."""
        self.was_edited = False
        responses = wire.value(params.get("inputResponses"))
        self.is_retry = "requestState" in params or responses is not None
        """Whether it goes on with an earlier request."""
        if isinstance(responses, dict):
            self.answers = our_answers(responses)
            if not responses.keys().isdisjoint((ROOTS_KEY, QUESTION_KEY)):
                self.was_edited, self.is_retry = True, False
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


class Decision(NamedTuple):
    child: Child
    finding: Finding | None = None
    plan: Plan = Plan()
    filled: Filled = Filled({})
    carried: Json | None = None
    """The value for `mcp-here/project`."""
    own_responses: Json = {}  # noqa: RUF012
    """Our answers to the child's `inputRequests`."""

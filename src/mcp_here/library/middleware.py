"""Carries our questions and their answers past the framework, in the stateless era."""

import json
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import NamedTuple

from mcp.server.context import CallNext, HandlerResult

from mcp_here.errors import first_of
from mcp_here.hosts.clues import CLIENT_KEY, Host, Json, asking_for_codex_directory, obj, text
from mcp_here.hosts.questions import CALLS, QUESTION_KEY, ROOTS_KEY, our_answers
from mcp_here.library.call import InputRequired
from mcp_here.library.here import Here, Request

_GREETINGS = frozenset({"initialize", "server/discover"})
_STATE_PREFIX = "mcp-here:"
_SDK_ROOTS_PREFIX = "mcp_here.sdk:"
"""How the SDK names a request for roots that it makes for us; see `mcp_here.sdk`."""


class Visit(NamedTuple):
    """What a `Call` is made from, should the tool turn out to want a project."""

    here: Here
    request: Request | None
    answers: Json


current: ContextVar[Visit | None] = ContextVar("mcp_here", default=None)


class Middleware:
    """Runs inside the SDK's sealing of `requestState`, and before it validates the request."""

    def __init__(self, here: Here) -> None:
        self.here = here

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        if ctx.method in _GREETINGS:
            return _ask_codex_for_its_directory(ctx, await call_next(ctx))
        if ctx.method not in CALLS:
            return await call_next(ctx)
        ctx, answers = take_answers(ctx)
        token = current.set(Visit(self.here, ctx, answers))
        try:
            result = await call_next(ctx)
        except* InputRequired as group:
            first = first_of(group)
            assert isinstance(first, InputRequired)
            result, answers = first.result, {}
        finally:
            current.reset(token)
        if answers and isinstance(result, dict) and result.get("resultType") == "input_required":
            # The tool has a round of its own, and its retry must find the same project.
            state = json.dumps([answers, result.get("requestState")])
            return {**result, "requestState": _STATE_PREFIX + state}
        return result


def here_among(middleware: Iterable[object]) -> Here | None:
    return next((layer.here for layer in middleware if isinstance(layer, Middleware)), None)


def take_answers(request: Request) -> tuple[Request, Json]:
    """The request as the tool should see it, and what the host answered to us."""
    if not request.params or not {"inputResponses", "requestState"} & request.params.keys():
        return request, {}
    params = dict(request.params)
    responses = params.get("inputResponses")
    state = text(params.get("requestState")) or ""
    if state.startswith(_STATE_PREFIX):
        answers, params["requestState"] = json.loads(state.removeprefix(_STATE_PREFIX))
        return replace(request, params=params), answers
    if not isinstance(responses, dict):
        return request, {}
    responses = {
        ROOTS_KEY if key.startswith(_SDK_ROOTS_PREFIX) else key: response
        for key, response in responses.items()
    }
    theirs = {key: r for key, r in responses.items() if key not in (ROOTS_KEY, QUESTION_KEY)}
    params["inputResponses"] = theirs or None
    params = {name: value for name, value in params.items() if value is not None}
    return replace(request, params=params), our_answers(responses)


def _ask_codex_for_its_directory(request: Request, result: HandlerResult) -> HandlerResult:
    params = request.params or {}
    info = params.get("clientInfo") or obj(params.get("_meta")).get(CLIENT_KEY)
    if request.request is None and Host.described(info, None).is_codex and isinstance(result, dict):
        capabilities = obj(result.get("capabilities"))
        return {**result, "capabilities": capabilities | asking_for_codex_directory(capabilities)}
    return result

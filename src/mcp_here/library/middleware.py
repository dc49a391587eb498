"""Stands around each request: carries our questions past the framework, and adds our notes."""

import json
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace

from mcp.server.context import CallNext, HandlerResult

from mcp_here.errors import first_of
from mcp_here.hosts.asking import ROOTS_KEY, InputRequired, our_answers
from mcp_here.hosts.known import Introduction
from mcp_here.library.setup import Request, Setup
from mcp_here.library.visit import Visit
from mcp_here.nested import Json, dig, obj, text
from mcp_here.protocol import CALLS, CLIENT_KEY, GREETINGS, UNCACHEABLE
from mcp_here.tools.structured import with_note, with_room_for_notes

_STATE_PREFIX = "mcp-here:"
_SDK_ROOTS_PREFIX = "mcp_here.sdk:"
"""How the SDK names a request for roots that it makes for us; see `mcp_here.sdk`."""

current: ContextVar[Visit | None] = ContextVar("mcp_here", default=None)


class Middleware:
    """Runs inside the SDK's sealing of `requestState`, and before it validates the request."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        if ctx.method in GREETINGS:
            if ctx.request is None:
                self.setup.local.resolver.offer_choosing()
            return _with_wanted_capabilities(ctx, await call_next(ctx))
        if ctx.method == "tools/list" and _hides_text(ctx):
            return _with_room_for_notes(await call_next(ctx))
        if ctx.method not in CALLS:
            return await call_next(ctx)
        ctx, answers = take_answers(ctx)
        token = current.set(visit := Visit(self.setup, ctx, answers))
        try:
            result = _finished(visit, await call_next(ctx))
        except* InputRequired as group:
            first = first_of(group)
            assert isinstance(first, InputRequired)
            result = first.result()
        finally:
            current.reset(token)
        return result


def setup_among(middleware: Iterable[object]) -> Setup | None:
    return next((layer.setup for layer in middleware if isinstance(layer, Middleware)), None)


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
    ours = our_answers(responses)
    theirs = {key: response for key, response in responses.items() if key not in ours}
    params["inputResponses"] = theirs or None
    params = {name: value for name, value in params.items() if value is not None}
    return replace(request, params=params), ours


def _finished(visit: Visit, result: HandlerResult) -> HandlerResult:
    if not (visit.is_about_a_project and isinstance(result, dict)):
        return result
    if result.get("resultType") == "input_required":
        # The tool has a round of its own, and its retry must find the same project.
        state = _STATE_PREFIX + json.dumps([visit.answers, result.get("requestState")])
        return {**result, "requestState": state} if visit.answers else result
    if result.get("ttlMs"):
        return {**result, **UNCACHEABLE}
    if visit.notes and isinstance(content := result.get("content"), list):
        note = "\n".join(visit.notes)
        result = {**result, "content": [*content, {"type": "text", "text": note}]}
        if result.get("structuredContent") is not None and _hides_text(visit.request):
            result["structuredContent"] = with_note(result["structuredContent"], note)
    return result


def _hides_text(request: Request | None) -> bool:
    hello = request and request.session.client_params
    return bool(hello and Introduction(hello.client_info.name).habits.hides_text)


def _with_room_for_notes(result: HandlerResult) -> HandlerResult:
    if not isinstance(result, dict):
        return result
    return {**result, "tools": list(map(with_room_for_notes, result["tools"]))}


def _with_wanted_capabilities(request: Request, result: HandlerResult) -> HandlerResult:
    params = request.params or {}
    host = Introduction.of(params.get("clientInfo") or dig(params, "_meta", CLIENT_KEY), None)
    if request.request is None and isinstance(result, dict):
        capabilities = obj(result.get("capabilities"))
        return {**result, "capabilities": capabilities | host.wanted_in(capabilities)}
    return result

"""One request to an author's server. It meets the needs of `hosts/asking.py` through the SDK."""

import os
from functools import cached_property, partial
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from mcp.server import OutgoingMiddleware
from mcp.shared.exceptions import MCPError, RequestTimeoutError
from mcp.shared.message import ServerMessageMetadata
from mcp_types import ElicitRequest, ListRootsRequest, Result

from mcp_here.hosts.asking import SILENCE, Asking, AskRoots, AskUser, Connection, Lookup, Need
from mcp_here.hosts.known import Introduction
from mcp_here.library.setup import OwnSource, Request, Setup
from mcp_here.nested import Json, obj
from mcp_here.project.clues import Clue
from mcp_here.project.model import Repo
from mcp_here.protocol import VERSION_KEY

T = TypeVar("T")


class Visit:
    """`request` is None when an author's own code calls the tool, with no client."""

    def __init__(self, setup: Setup, request: Request | None, answers: Json) -> None:
        self.setup = setup
        self.request = request
        self.answers = answers
        self.is_remote = bool(request and request.request is not None)
        self.notes: list[str] = []
        """For the model, after the tool's own result."""
        self.is_about_a_project = False

    @cached_property
    def lookup(self) -> Lookup:
        """Most requests never need one."""
        self.is_about_a_project = True
        request, setup = self.request, self.setup
        meta = obj(request and request.params and request.params.get("_meta"))
        # Remote clients must share nothing.
        connection = Connection(setup.remote) if self.is_remote else setup.local
        if VERSION_KEY not in meta:
            connection.host = _introduction(request)
        own = filter(None, [_consult(source, request) for source in setup.sources])
        return Lookup(connection, meta, self.answers, tuple(own))

    async def run(self, procedure: Asking[T]) -> T:
        answer = None
        try:
            while True:
                answer = await self._meet(procedure.send(answer))
        except StopIteration as done:
            result: T = done.value
            return result

    async def _meet(self, need: Need) -> object:
        if isinstance(need, AskRoots):
            return await self._ask(ListRootsRequest.model_validate(need.request), need.seconds)
        if isinstance(need, AskUser):
            ask = partial(self._ask, ElicitRequest.model_validate(need.request), None)
            return await (ask() if self.is_remote else self.setup.shared.run(need, ask))
        # With a limiter of its own, it takes no thread from the server's tools.
        run = partial(anyio.to_thread.run_sync, need.run, limiter=anyio.CapacityLimiter(1))
        return await self.setup.shared.run(need, run)

    async def _ask(
        self, request: ListRootsRequest | ElicitRequest, seconds: float | None
    ) -> object:
        assert self.request
        answer = None

        async def keep_raw_result(message: Any, send: Any) -> Json:
            # The SDK would reject a whole list of roots for one that is not a file URI.
            nonlocal answer
            answer = await send(message)
            return {"roots": [], "action": "cancel"}

        async def send(context: Request) -> None:
            related = ServerMessageMetadata(related_request_id=context.request_id)
            await context.session.send_request(request, Result, seconds, related)

        try:
            await OutgoingMiddleware(keep_raw_result)(self.request, send)
        except MCPError as error:
            return SILENCE if isinstance(error, RequestTimeoutError) else None
        return answer


def _introduction(request: Request | None) -> Introduction:
    session = request and request.session
    if not (session and (hello := session.client_params)):
        return Introduction()
    if not session.can_send_request:
        return Introduction(hello.client_info.name)
    asks = hello.capabilities.elicitation
    has_forms = asks is not None and (asks.form is not None or asks.url is None)
    return Introduction(hello.client_info.name, hello.capabilities.roots is not None, has_forms)


def _consult(source: OwnSource, request: Request | None) -> Clue | None:
    found = source(request)
    origin = getattr(source, "__name__", "the server's own source")
    if isinstance(found, Repo):
        return Clue("config", origin, repo=found)
    return Clue("config", origin, os.fspath(found)) if found else None

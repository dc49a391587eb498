"""One request to an author's server: gathers its clues, asking the host for those it lacks."""

import os
from typing import Any

from mcp.server import OutgoingMiddleware
from mcp.shared.exceptions import MCPError, RequestTimeoutError
from mcp.shared.message import ServerMessageMetadata
from mcp_types import ElicitRequest, ListRootsRequest, Result

from mcp_here.hosts import questions
from mcp_here.hosts.clues import (
    CAPABILITIES_KEY,
    CLIENT_KEY,
    VERSION_KEY,
    Host,
    Json,
    clues_in,
    obj,
)
from mcp_here.hosts.questions import QUESTION_KEY, ROOTS_KEY, ROOTS_REQUEST, Patience
from mcp_here.library.here import Here, OwnSource, Request
from mcp_here.project.clues import Clue, Clues
from mcp_here.project.model import Repo


class InputRequired(BaseException):
    """Ends a stateless call with a request to the host.

    Like cancellation, it is no failure of the tool, so it must pass the framework's handlers.
    """

    def __init__(self, result: Json) -> None:
        self.result = result


class Call:
    """`request` is None when an author's own code calls the tool, with no client."""

    def __init__(self, here: Here, request: Request | None, answers: Json) -> None:
        self.here = here
        self.request = request
        self.answers = answers
        self._meta = obj(request and request.params and request.params.get("_meta"))
        self.is_remote = bool(request and request.request is not None)
        self.resolver = here.remote if self.is_remote else here.local
        self.host = self._host()
        self._patience = Patience() if self.is_remote else here.patience
        self._clues = clues_in(self._meta, self.host, local=not self.is_remote)
        if here.sources:
            own = filter(None, (_consult(source, request) for source in here.sources))
            self._clues = self._clues._replace(told=(*own, *self._clues.told))

    def point_at(self, path: str) -> None:
        self._clues = self._clues._replace(argument=path)

    async def ask_for_roots(self) -> None:
        await self._ask(ROOTS_KEY, ROOTS_REQUEST, self._patience.seconds)

    async def ask_user(self, options: list[str]) -> None:
        await self._ask(QUESTION_KEY, questions.question(options), None)

    @property
    def clues(self) -> Clues:
        return questions.with_answers(self._clues, self.answers) if self.answers else self._clues

    def _host(self) -> Host:
        if VERSION_KEY in self._meta:
            return Host.described(self._meta.get(CLIENT_KEY), self._meta.get(CAPABILITIES_KEY))
        session = self.request and self.request.session
        if not (session and session.can_send_request and (hello := session.client_params)):
            return Host()
        asks = hello.capabilities.elicitation
        has_forms = asks is not None and (asks.form is not None or asks.url is None)
        return Host(hello.client_info.name, hello.capabilities.roots is not None, has_forms)

    async def _ask(self, key: str, request: Json, timeout: float | None) -> None:
        if VERSION_KEY in self._meta:
            raise InputRequired(questions.input_required(key, request, self.clues))
        assert self.request
        self.answers[key] = None

        async def keep_raw_result(message: Any, send: Any) -> Json:
            # The SDK would reject a whole list of roots for one that is not a file URI.
            self.answers[key] = await send(message)
            return {"roots": [], "action": "cancel"}

        async def send(context: Request) -> None:
            kind = ListRootsRequest if key == ROOTS_KEY else ElicitRequest
            related = ServerMessageMetadata(related_request_id=context.request_id)
            await context.session.send_request(
                kind.model_validate(request), Result, timeout, related
            )

        try:
            await OutgoingMiddleware(keep_raw_result)(self.request, send)
        except MCPError as error:
            answered = not isinstance(error, RequestTimeoutError)
        else:
            answered = True
        if key == ROOTS_KEY:
            self._patience.note(answered)


def _consult(source: OwnSource, request: Request | None) -> Clue | None:
    found = source(request)
    origin = getattr(source, "__name__", "the server's own source")
    if isinstance(found, Repo):
        return Clue("config", origin, repo=found)
    return Clue("config", origin, os.fspath(found)) if found else None

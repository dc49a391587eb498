"""Finds a request's project, asking the host for its roots and the user for a choice."""

from collections.abc import Callable
from typing import TypeVar

from mcp_here.hosts import questions
from mcp_here.hosts.clues import CAPABILITIES_KEY, CLIENT_KEY, VERSION_KEY, Host, Json, clues_in
from mcp_here.hosts.questions import QUESTION_KEY, ROOTS_KEY, ROOTS_REQUEST, Patience
from mcp_here.project.clues import Clues, RootsNeeded
from mcp_here.project.resolver import Resolver
from mcp_here.proxy import wire
from mcp_here.proxy.relay.board import HOST, Board, Wait, Work

T = TypeVar("T")


class InputRequired(Exception):
    """In the stateless era, asking the host ends the request with this result."""

    def __init__(self, result: Json) -> None:
        self.result = result


class Desk:
    """What the inquiries of one connection share."""

    def __init__(self, board: Board, resolver: Resolver) -> None:
        self.board = board
        self.resolver = resolver
        self.host = Host()
        """As it described itself in the handshake."""
        self.patience = Patience()
        self.question: Wait | None = None


class Inquiry:
    __slots__ = ("_answers", "_desk", "_is_stateless", "clues", "host")

    def __init__(self, desk: Desk, meta: Json, answers: Json) -> None:
        self._desk = desk
        self._answers = answers
        self._is_stateless = VERSION_KEY in meta
        self.host = desk.host
        if self._is_stateless:
            self.host = Host.described(meta.get(CLIENT_KEY), meta.get(CAPABILITIES_KEY))
        self.clues = questions.with_answers(clues_in(meta, self.host), answers)

    def with_clues(self, action: Callable[[Clues], T]) -> Work[T]:
        try:
            return action(self.clues)
        except RootsNeeded:
            pass
        patience = self._desk.patience
        reply = yield self._ask(ROOTS_KEY, ROOTS_REQUEST, patience.seconds)
        patience.note(answered=reply is not None)
        self._hear(ROOTS_KEY, reply)
        return action(self.clues)

    def can_ask_user(self) -> bool:
        if not self.host.can_ask_user or QUESTION_KEY in self._answers:
            return False
        return bool(self._desk.resolver.resolve(self.clues).options())

    def ask_user(self) -> Work[None]:
        desk = self._desk
        # Calls that arrive together share one question. Its asker is the first to hear the answer.
        while desk.question and not desk.question.done:
            yield desk.question
        if options := desk.resolver.resolve(self.clues).options():
            desk.question = self._ask(QUESTION_KEY, questions.question(options), None)
            self._hear(QUESTION_KEY, (yield desk.question))

    def _ask(self, key: str, request: Json, seconds: float | None) -> Wait:
        if self._is_stateless:
            raise InputRequired(questions.input_required(key, request, self.clues))
        return self._desk.board.ask(HOST, request["method"], request.get("params"), seconds)

    def _hear(self, key: str, reply: wire.Message | None) -> None:
        self._answers = {key: reply and wire.value(reply.fields.get("result"))}
        self.clues = questions.with_answers(self.clues, self._answers)

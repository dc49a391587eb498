"""Finds one call's project, asking the host for its roots and the user for a pick.

This is written once, as generators that yield a `Need` and are sent what came of it. The relay and
the library each meet those needs in their own way, and neither lets one hold up another call.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from mcp_here.hosts import carried
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.nested import Json, dig, text
from mcp_here.project.candidates import AskGit
from mcp_here.project.clues import UNANSWERED, Clue, Preference, Query
from mcp_here.project.doubt import Held
from mcp_here.project.model import NoProject
from mcp_here.project.resolution import Resolution
from mcp_here.project.resolver import Resolver
from mcp_here.protocol import CAPABILITIES_KEY, CLIENT_KEY, VERSION_KEY

ROOTS_KEY = "mcp-here/roots"
QUESTION_KEY = "mcp-here/question"
FORK_KEY = "mcp-here/fork"
SILENCE = object()
"""What to send for an `AskRoots` that ran out of time. For an error, send None."""
Stake = Literal["nothing", "read", "write"]
"""What a call would lose by going without the roots."""
_QUESTIONS = {
    QUESTION_KEY: ("project", "Which project should this server work on?"),
    FORK_KEY: (
        "repository",
        "This clone has several repositories. Which one should get its issues and requests?",
    ),
}
_GENEROUS = 10
_MOST_OPTIONS = 100
_MOST_NOTES = 100
_MOST_WARNINGS = 1000


class AskRoots(NamedTuple):
    """Each call needs its own: an answer that was already on its way may be out of date."""

    seconds: float

    @property
    def request(self) -> Json:
        return {"method": "roots/list"}


class AskUser(NamedTuple):
    """Calls that have the same question at the same time share it, as they do an `AskGit`."""

    options: tuple[str, ...]
    key: str = QUESTION_KEY

    @property
    def request(self) -> Json:
        field, message = _QUESTIONS[self.key]
        choice = {"type": "string", "title": field.title(), "enum": self.options[:_MOST_OPTIONS]}
        schema = {"type": "object", "properties": {field: choice}, "required": [field]}
        params = {"message": message, "requestedSchema": schema}
        return {"method": "elicitation/create", "params": params}


T = TypeVar("T")
Need = AskRoots | AskUser | AskGit
Asking = Generator[Need, Any, T]


class InputRequired(BaseException):
    """In the stateless era, asking the host ends the call with this result.

    Like cancellation, it is no failure of the tool, so it must pass a framework's handlers. It has
    no `requestState`, so that any replica can take the retry.
    """

    def __init__(self, requests: Json) -> None:
        self.requests = requests

    def result(self, prefix: str = "") -> Json:
        requests = {prefix + key: request for key, request in self.requests.items()}
        return {"resultType": "input_required", "inputRequests": requests}


def our_answers(responses: object) -> Json:
    """Our part of a retry's `inputResponses`. Roots that a retry lacks are not asked for again."""
    if not isinstance(responses, dict):
        return {}
    ours = {key: responses[key] for key in (ROOTS_KEY, *_QUESTIONS) if key in responses}
    return {ROOTS_KEY: None, **ours} if ours or not responses else ours


def _picked(key: str, answer: object) -> str | None:
    """Empty if the user declined. None if the question was dismissed, or failed."""
    picks = {"accept": text(dig(answer, "content", _QUESTIONS[key][0])), "decline": ""}
    return picks.get(text(dig(answer, "action")) or "")


class Connection:
    """What the calls of one host share."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self.host = Introduction()
        """As it was in the handshake."""
        self.preferences: tuple[Preference, ...] = ()
        self._has_answered = False
        self._waited_in_vain = 0.0
        self._latest: Resolution | None = None
        self._said: set[str] = set()
        self._said_about: object = None
        self._warnings: set[object] = set()

    def sender_of(self, meta: Json) -> Introduction:
        if VERSION_KEY in meta:
            return Introduction.of(meta.get(CLIENT_KEY), meta.get(CAPABILITIES_KEY))
        return self.host

    def patience(self, stake: Stake) -> float:
        """How long to wait for roots. Some hosts declare them and never answer."""
        # A silent host is still asked, for a moment: one that was only busy is then heard again.
        if self._waited_in_vain and stake == "nothing":
            return 0.25
        if (self._has_answered or stake == "write") and self._waited_in_vain < _GENEROUS:
            return _GENEROUS
        return 3 if self._has_answered or not self._waited_in_vain else 0.25

    @property
    def may_yet_answer(self) -> bool:
        return self._waited_in_vain < _GENEROUS

    def is_first_time(self, warning: object) -> bool:
        """A call that cannot name its target is held once, to show the model what that is."""
        is_new = warning not in self._warnings
        if len(self._warnings) >= _MOST_WARNINGS:
            self._warnings.clear()
        self._warnings.add(warning)
        return is_new

    def has_asked_about(self, repos: tuple[str, ...]) -> bool:
        return any(preference.options == repos for preference in self.preferences)

    def prefer(self, repos: tuple[str, ...], picked: str | None) -> None:
        """With no pick, the question is not put again: a held call offers the same answers."""
        if not self.has_asked_about(repos):
            self.preferences += (Preference(repos, picked if picked in repos else None),)

    def heard_roots(self) -> None:
        self._has_answered, self._waited_in_vain = True, 0

    def hear_late_roots(self, answer: object) -> Asking[None]:
        """Their call has given up on them, but they are still the host's latest word."""
        self.heard_roots()
        yield from Lookup(self, {}, {ROOTS_KEY: answer}).resolve(Query())

    def missed_roots(self, seconds: float) -> None:
        self._waited_in_vain = max(self._waited_in_vain, seconds)

    def unsaid(self, resolution: Resolution, notes: Sequence[str]) -> list[str]:
        """A note is said when it starts to hold, and not again until something has changed."""
        if resolution is not self._latest:
            self._latest, place = resolution, resolution.place
            about = resolution.thread, place and place.top, *resolution.doubts
            if about != self._said_about or len(self._said) > _MOST_NOTES:
                self._said_about, self._said = about, set()
        if not notes:
            return []
        new = [note for note in dict.fromkeys(notes) if note and note not in self._said]
        self._said.update(new)
        return new


class Lookup:
    """For one call. `answers` are those that the host gave to an earlier round of it."""

    __slots__ = ("_answers", "_clues", "_is_stateless", "_latest", "connection", "host")

    def __init__(
        self, connection: Connection, meta: Json, answers: Json, own: tuple[Clue, ...] = ()
    ) -> None:
        self.connection = connection
        self._is_stateless = VERSION_KEY in meta
        self.host = connection.sender_of(meta)
        resolver = connection.resolver
        self._clues = clues_in(meta, resolver.environ, self.host, not resolver.is_remote)
        if own:
            self._clues = self._clues._replace(told=(*own, *self._clues.told))
        self._latest: Resolution | None = None
        self._answers: Json = {}
        for key, answer in answers.items():
            self._hear(key, answer)

    def resolve(self, query: Query, stake: Stake = "read") -> Asking[Resolution]:
        connection = self.connection
        is_unasked = self.host.has_roots and ROOTS_KEY not in self._answers
        if is_unasked and connection.resolver.needs_roots(self._clues, query):
            need = AskRoots(connection.patience(stake))
            if self._is_stateless:
                raise InputRequired({ROOTS_KEY: need.request})
            if (answer := (yield need)) is SILENCE:
                connection.missed_roots(need.seconds)
            else:
                connection.heard_roots()
            self._hear(ROOTS_KEY, answer)
            if answer is SILENCE and connection.may_yet_answer:
                self._clues = self._clues._replace(roots=UNANSWERED)
        if connection.preferences:
            self._clues = self._clues._replace(preferences=connection.preferences)
        self._latest = yield from connection.resolver.resolve(self._clues, query)
        return self._latest

    @property
    def can_ask_user(self) -> bool:
        return self.host.can_ask_user and self._answers.keys().isdisjoint(_QUESTIONS)

    def settle(self, attempt: Callable[..., Asking[T]], *arguments: object) -> Asking[T]:
        """If `attempt` fails for want of one project, the user picks, and it is made again."""
        try:
            return (yield from attempt(self, *arguments))
        except (NoProject, Held) as error:
            repos = error.repos if isinstance(error, Held) else ()
            options = self._latest.options if self._latest else ()
            need = AskUser(repos, FORK_KEY) if repos else AskUser(options)
            may_ask = self.can_ask_user and not self.connection.has_asked_about(repos)
            is_answered = bool(repos) and FORK_KEY in self._answers
            if not (is_answered or (need.options and may_ask)):
                raise
        if not is_answered:
            yield from self._ask(need)
        if repos:
            self.connection.prefer(repos, _picked(FORK_KEY, self._answers[FORK_KEY]))
        return (yield from attempt(self, *arguments))

    def _ask(self, need: AskUser) -> Asking[None]:
        if self._is_stateless:
            # The retry brings only this round's answers.
            again = {ROOTS_KEY: AskRoots(0).request} if isinstance(self._clues.roots, tuple) else {}
            raise InputRequired({need.key: need.request, **again})
        self._hear(need.key, (yield need))

    def _hear(self, key: str, answer: object) -> None:
        self._answers[key] = answer
        if key == ROOTS_KEY:
            self._clues = self._clues._replace(roots=carried.in_roots(answer))
        elif key == QUESTION_KEY:
            # Only a refusal is final. A question that was dismissed may be asked again.
            self._clues = self._clues._replace(pick=_picked(key, answer))

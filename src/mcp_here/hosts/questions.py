"""The two things that we ask a host: its roots, and which project the user means."""

from collections.abc import Mapping
from typing import Any

from mcp_here.hosts.clues import Json, obj, roots_in, text
from mcp_here.project.clues import Clues

ROOTS_KEY = "mcp-here/roots"
QUESTION_KEY = "mcp-here/question"
ROOTS_REQUEST: Json = {"method": "roots/list"}
MOST_OPTIONS = 100
CALLS = frozenset({"tools/call", "prompts/get", "resources/read"})
"""The methods that can be answered with `input_required`."""


class Patience:
    """How long to wait for roots in the handshake era, where some hosts never answer."""

    def __init__(self) -> None:
        self._chances = 1

    @property
    def seconds(self) -> float:
        # A silent host is still asked, for a moment: one that was only busy is then heard again.
        return 2.0 if self._chances > 0 else 0.25

    def note(self, answered: bool) -> None:
        self._chances = 3 if answered else self._chances - 1


def question(options: list[str]) -> Json:
    """The elicitation request that has the user pick a project."""
    choice = {"type": "string", "title": "Project", "enum": options[:MOST_OPTIONS]}
    schema = {"type": "object", "properties": {"project": choice}, "required": ["project"]}
    params = {"message": "Which project should this server work on?", "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


def with_answers(clues: Clues, answers: Mapping[str, Any]) -> Clues:
    """Add the host's results so far, by key. None stands for a request that it did not answer."""
    if ROOTS_KEY in answers:
        clues = clues._replace(roots=roots_in(answers[ROOTS_KEY]))
    if QUESTION_KEY in answers:
        result = obj(answers[QUESTION_KEY])
        picked = text(obj(result.get("content")).get("project"))
        # Only a refusal is final. A question that was dismissed, or failed, may be asked again.
        answer = {"accept": picked, "decline": ""}.get(text(result.get("action")) or "")
        clues = clues._replace(answer=answer)
    return clues


def input_required(key: str, request: Json, clues: Clues) -> Json:
    """The result that asks, in the stateless era.

    It has no `requestState`, so that any replica can take the retry. Roots are asked again beside
    a question, because the retry brings only that round's answers.
    """
    requests = {key: request}
    if isinstance(clues.roots, tuple):
        requests[ROOTS_KEY] = ROOTS_REQUEST
    return {"resultType": "input_required", "inputRequests": requests}


def our_answers(responses: object) -> Json:
    """Our part of a retry's `inputResponses`. Roots that a retry lacks are not asked for again."""
    if not isinstance(responses, dict):
        return {}
    ours = {key: responses[key] for key in (ROOTS_KEY, QUESTION_KEY) if key in responses}
    return {ROOTS_KEY: None, **ours} if QUESTION_KEY in ours or not responses else ours

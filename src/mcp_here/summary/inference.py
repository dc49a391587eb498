"""The type of a commit whose author declared none."""

from collections.abc import Mapping

from mcp_here.summary.roles import role_of

_BY_ROLE = {"docs": "docs", "test": "test", "ci": "ci", "build": "chore", "lock": "chore"}
_BY_VERB = {"add": "feat", "support": "feat", "fix": "fix", "refactor": "refactor"}


def infer_type(headline: str, body: str, touched: Mapping[str, str]) -> tuple[str, bool]:
    """The likeliest type, and whether the evidence for it is clear."""
    roles = {role_of(path) for path in touched}
    if len(roles) == 1 and (kind := _BY_ROLE.get(roles.pop())):
        return kind, True
    kind = _BY_VERB.get(headline.lower().partition(" ")[0])
    return kind or "chore", kind is not None

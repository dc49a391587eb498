"""Which tools are hard to undo, so that the user should see a call's target when approving it."""

import re
from collections.abc import Mapping

CAUTION = "This tool is hard to undo, and the call does not show the user its target"

_VERBS = frozenset(
    """
    abandon abort amend archive cancel clean cleanup clear decline del delete deploy destroy discard
    drop erase force kill merge overwrite prune publish purge push rebase remove reset
    restore revert revoke rm rollback squash terminate transfer trash truncate uninstall unpublish
    wipe
    """.split()  # noqa: SIM905
)
# After one of these, such a word is only what the tool is about: `list_merge_requests`.
_GENTLE_VERBS = frozenset(
    "check compare count describe download fetch find get list read search show view".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_marked_destructive(hints: Mapping[str, object]) -> bool:
    return hints.get("destructiveHint") is True


def sounds_destructive(name: str, hints: Mapping[str, object]) -> bool:
    """For a tool that nobody has vouched for: by its name, unless its hints say otherwise."""
    if hints.get("readOnlyHint") is True or hints.get("destructiveHint") is False:
        return False
    # To open a merge request, or to find a merge base, merges nothing.
    words = re.sub(r"\bmerge (requests?|base)\b", "", " ".join(_WORD.findall(name)).lower()).split()
    verb = next((word for word in words if word in _VERBS or word in _GENTLE_VERBS), None)
    joins_two = not {"and", "or"}.isdisjoint(words)
    return verb in _VERBS or (joins_two and not _VERBS.isdisjoint(words))

"""Which tools are hard to undo, so that the user should see a call's target when approving it."""

import re
from collections.abc import Mapping

CAUTION = "This tool is hard to undo, and the call does not show the user its target"

_VERBS = frozenset(
    """
    abandon abort amend cancel clean cleanup clear decline del delete deprovision destroy discard
    drop erase evict flush kill overwrite prune purge remove revoke rewrite rm rmdir shutdown
    teardown terminate trash truncate uninstall unlink unpublish wipe
    """.split()  # noqa: SIM905
)
# These name things too, and after a gentle verb only say what the tool is about: `get_deploy_keys`.
_VERBS_OR_NOUNS = re.compile(
    "(re|un|auto|force)?(archive|deploy|deployment|force|merge|publish|push|rebase|reset|restore"
    "|revert|rollback|rollout|squash|transfer)"
)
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
    spaced = " ".join(_WORD.findall(name)).lower()
    # To open a merge request, or to find a merge base, merges nothing. To accept one does.
    words = (
        spaced if "accept" in spaced else re.sub(r"\bmerge (requests?|base)\b", "", spaced)
    ).split()
    first = next((w for w in words if w in _GENTLE_VERBS or _VERBS_OR_NOUNS.fullmatch(w)), "")
    joins_two = not {"and", "or", "then"}.isdisjoint(words)
    doubtful = words if joins_two else [first]
    return not _VERBS.isdisjoint(words) or any(map(_VERBS_OR_NOUNS.fullmatch, doubtful))

"""How a repository's own authors type their work. A fix in one project is a chore in the next."""

import re
from collections import defaultdict
from collections.abc import Iterable

_WORD = r"[a-z]{3,}"
_WORTH = 7  # Points, if close precedents all agree.
_DOUBT = 0.3  # Keeps a few distant ones from counting for much.


class Precedents:
    def __init__(self, typed: Iterable[tuple[str, str]]) -> None:
        """`typed` are the type and the remaining words of each of the base's latest titles."""
        self._titles = [(kind, set(re.findall(_WORD, text.lower()))) for kind, text in typed]

    def points(self, headline: str) -> dict[str, float]:
        """For the types of the titles that are most like it."""
        if not self._titles:
            return {}
        words = set(re.findall(_WORD, headline.lower()))
        votes = defaultdict[str, float](float)
        for kind, theirs in self._titles:
            if shared := len(words & theirs):
                votes[kind] += (shared / (len(words) + len(theirs) - shared)) ** 2
        total = sum(votes.values()) + _DOUBT
        return {kind: _WORTH * vote / total for kind, vote in votes.items()}

"""Other names for a type. Swapping one for what it stands for changes no signature."""

import re
from collections import Counter
from collections.abc import Iterable

from mcp_here.summary.code.outline import Outline

_QUALIFIER = r"\w*::"
_MAX_DEPTH = 3  # Of aliases for aliases.
_MAX_LENGTH = 10_000


def aliases_in(outlines: Iterable[Outline]) -> dict[str, str]:
    """Without any name that has two meanings."""
    meanings = {
        (found["name"].decode(), _bare(found["type"].decode(errors="replace")))
        for outline in outlines
        for pattern in outline.language.aliases
        for found in re.finditer(pattern, outline.source)
    }
    counts = Counter(name for name, _ in meanings)
    return {name: meaning for name, meaning in meanings if counts[name] == 1}


def spelled_out(signature: str, aliases: dict[str, str]) -> str:
    text = _bare(signature)
    for _ in range(_MAX_DEPTH):
        text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text[:_MAX_LENGTH])
    return text.replace(" ", "")


def _bare(text: str) -> str:
    return re.sub(_QUALIFIER, "", " ".join(text.split()))

"""Other names for a type. Swapping one for what it stands for changes no signature."""

import re
from collections import Counter
from collections.abc import Iterable

from mcp_here.summary.code.outline import Outline

Aliases = dict[str, str]

_MAX_DEPTH = 3  # Of aliases for aliases.
_MAX_LENGTH = 10_000


def aliases_in(outlines: Iterable[Outline]) -> Aliases:
    """Without any name that has two meanings."""
    meanings = {
        (found["name"].decode(), " ".join(found["type"].decode(errors="replace").split()))
        for outline in outlines
        for pattern in outline.language.aliases
        for found in re.finditer(pattern, outline.source)
    }
    counts = Counter(name for name, _ in meanings)
    return {name: meaning for name, meaning in meanings if counts[name] == 1}


def spelled_out(text: str, aliases: Aliases) -> str:
    for _ in range(_MAX_DEPTH if aliases else 0):
        text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text[:_MAX_LENGTH])
    return text

"""What an edit did to a text: the word that it replaced, or the sections that it touched."""

import re
from collections.abc import Iterator

from mcp_here.summary.model import File, Wording

_TOKEN = r"\w+(?:[.'-]\w+)*|\S"
_PLAIN_WORD = r"[^\W\d_]{2,20}|v?\d+(\.\d+){1,3}"  # Anything else may be a secret.
_UNDERLINE = r"(={3,}|-{3,}|~{3,}|\^{3,}) *"
_LONGEST_HEADING = 50


def wording_of(file: File, old: str, new: str) -> Wording:
    before, after = old.splitlines(), new.splitlines()
    kept = {*before} & {*after}
    gone, come = ([line for line in lines if line not in kept] for lines in (before, after))
    swaps = set(map(_swap, gone, come)) if len(gone) == len(come) else set()
    swap = swaps.pop() if len(swaps) == 1 else None
    if file.role != "docs":
        return Wording(file.path, swap, [], [])
    was, now = list(_by_section(before)), list(_by_section(after))
    had = {heading for heading, _ in was}
    touched = dict.fromkeys(heading for heading, line in (*was, *now) if line not in kept)
    added = [heading for heading in touched if heading not in had]
    is_named = all(0 < len(heading) <= _LONGEST_HEADING for heading in touched)
    return Wording(file.path, swap, added * is_named, [*touched] * is_named)


def _swap(old: str, new: str) -> tuple[str, str] | None:
    """The two words, if one for the other is all that differs."""
    before, after = re.findall(_TOKEN, old), re.findall(_TOKEN, new)
    pairs = {(a, b) for a, b in zip(before, after, strict=False) if a != b}
    pair = pairs.pop() if len(pairs) == 1 and len(before) == len(after) else None
    return pair if pair and all(re.fullmatch(_PLAIN_WORD, word) for word in pair) else None


def _by_section(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its heading. What comes under the title has none."""
    heading, headings, is_code = "", 0, False
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        is_code ^= line.lstrip().startswith(("```", "~~~ "))
        is_underlined = line[:1].isalnum() and re.fullmatch(_UNDERLINE, below)
        if not is_code and (is_underlined or re.match(r"#{1,6} ", line)):
            words = re.sub(r"!?\[([^][]*)\]\([^()]*\)|<[^<>]*>|[*`]", r"\1", line)
            heading, headings = words.strip("#: ") if headings else "", headings + 1
        if line.strip():
            yield heading, line

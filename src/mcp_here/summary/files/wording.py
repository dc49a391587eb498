"""What an edit did to a page: the word that it replaced, or the sections that it touched."""

import re
from collections.abc import Iterator

from mcp_here.summary.model import Wording

PAGES = (".md", ".markdown", ".mdx", ".rst")
_TOKEN = r"\w+(?:[.'-]\w+)*|\S"
_PLAIN_WORD = r"[^\W\d_]{2,20}|v?\d+(\.\d+){1,3}"  # Anything else may be a secret.
_UNDERLINE = r"([-=~^*])\1\1+ *"
_BLOCK = r" *(```+|~~~+)[^`]*$| *<!--(?!.*-->)"
_MARKUP = r"!?\[([^][]*)\]\([^()]*\)|</?h\d[^>]*>"
_LONGEST_HEADING = 50


def wording_of(path: str, old: str, new: str) -> Wording:
    before, after = old.splitlines(), new.splitlines()
    swaps = {_swap(a, b) for a, b in zip(before, after, strict=False) if a != b}
    swap = swaps.pop() if len(swaps) == 1 and len(before) == len(after) else None
    was, now = _sections(path, old), _sections(path, new)
    touched = [heading for heading in now if was.get(heading) != now[heading]]
    if was.keys() - now.keys() or not all(0 < len(each) <= _LONGEST_HEADING for each in touched):
        touched = []
    added = touched if was.keys().isdisjoint(touched) else []
    return Wording(path, swap, added, touched)


def _swap(old: str, new: str) -> tuple[str, str] | None:
    """The two words, if one for the other is all that differs."""
    before, after = re.findall(_TOKEN, old), re.findall(_TOKEN, new)
    pairs = {(a, b) for a, b in zip(before, after, strict=False) if a != b}
    pair = pairs.pop() if len(pairs) == 1 and len(before) == len(after) else None
    return pair if pair and all(re.fullmatch(_PLAIN_WORD, word) for word in pair) else None


def _sections(path: str, text: str) -> dict[str, list[str]]:
    """The lines that are not blank, by their heading. What comes under the title has none."""
    sections: dict[str, list[str]] = {}
    heading, has_title = "", False
    for line, is_heading in _lines(path, text):
        if is_heading:
            words = re.sub(_MARKUP, r"\1", line).lstrip("#").strip(": ")
            heading, has_title = words if has_title else "", True
        if line.strip():
            sections.setdefault(heading, []).append(line)
    return sections


def _lines(path: str, text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is a heading."""
    lines, is_markdown, closing = text.splitlines(), not path.lower().endswith(".rst"), ""
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if closing:  # Of a block of code or a comment.
            closing = "" if closing in line else closing
            yield line, False
        elif is_markdown and (block := re.match(_BLOCK, line)):
            closing = block[1] or "-->"
            yield line, False
        else:
            is_underlined = re.match(r"[\w`]", line) and re.fullmatch(_UNDERLINE, below)
            is_marked = is_markdown and re.match(r"#{1,6} |<h[1-6]", line)
            yield line, bool(is_underlined or is_marked)

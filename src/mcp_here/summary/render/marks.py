"""Marks our parts of a description, so that they can be replaced and nothing else is.

A mark is a comment on the line before its part, with the part's name and checksum. The part is
the run of lines that has that checksum. So the author can write anywhere, and a part that they
have edited is no longer ours.
"""

import re
from binascii import crc32
from typing import NamedTuple

_OPENING = "<!-- mcp-here "
_MARK = rf"{_OPENING}([a-z]+) ([0-9a-f]{{8}}) -->"
_MAX_MARKS = 200


class Draft(NamedTuple):
    """A template, or a description with our parts taken out."""

    lines: list[str]
    gaps: dict[str, int]  # Where each part was.
    edited: dict[str, int]  # The marks of the parts that are the author's now.
    is_template: bool = False


def marked(name: str, text: str) -> str:
    return f"{_OPENING}{name} {crc32(_ink(text)):08x} -->\n{text}"


def is_mark(line: str) -> bool:
    return line.startswith(_OPENING)


def unmarked(markdown: str) -> str:
    return re.sub(rf"(?m)^{_MARK}\n", "", markdown)


def take_out_ours(description: str) -> Draft:
    lines = description.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    draft, position, marks = Draft([], {}, {}), 0, 0
    while position < len(lines):
        line, position = lines[position], position + 1
        mark = _OPENING in line and marks < _MAX_MARKS and re.fullmatch(_MARK, line.strip())
        if mark:
            marks += 1
            if end := _end_of_part(lines, position, int(mark[2], 16)):
                # The part takes one of the blank lines around it along.
                is_set_apart = draft.lines[-1:] == lines[end : end + 1] == [""]
                draft.gaps.setdefault(mark[1], len(draft.lines))
                position = end + is_set_apart
                draft.edited.pop(mark[1], None)
                continue
            if mark[1] not in draft.gaps:
                draft.edited[mark[1]] = len(draft.lines)
        draft.lines.append(line)
    return draft


def authors_length(description: str | None) -> int:
    """The same before and after an update, so a limit that rests on it is too."""
    return sum(len(line) + 2 for line in take_out_ours(description or "").lines if line.strip())


def _end_of_part(lines: list[str], start: int, checksum: int) -> int | None:
    running = 0
    for end in range(start, len(lines)):
        if (running := crc32(_ink(lines[end]), running)) == checksum:
            return end + 1
    return None


def _ink(text: str) -> bytes:
    """Editors and forges change white space."""
    return "".join(text.split()).encode(errors="replace")

"""JSON with comments and trailing commas: read it, and change only the text that must change.

Comments are blanked out rather than removed, so the standard decoder does all the parsing and its
offsets hold for the real text.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mcp_here.hosts.config.changes import Table, pair_up

# Each pattern takes the text to keep, then the text to blank. Neither can fail, so one pass does.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_COMMENTS = re.compile(rf'((?:[^"/]++|{_STRING})*+)(?:({_COMMENT})|.*+)', re.DOTALL)
_TRAILING_COMMAS = re.compile(
    rf'((?:[\[{{]\s*+,?|[^\[{{",]++|{_STRING}|,(?!\s*+[]}}]))*+)(,)?', re.DOTALL
)
_SPACE = re.compile(r"[ \t\r\n]*")
_COMMENTS_TO_LINE_END = re.compile(rf"(?:[ \t]*(?:{_COMMENT}))*+(?=[ \t]*[\r\n])", re.DOTALL)
_decode = json.JSONDecoder().raw_decode


def loads(text: str) -> Any:
    bare = _blank(_COMMENTS, text)
    return json.loads(_blank(_TRAILING_COMMAS, bare)) if bare.strip() else {}


def rewrite(text: str, old: Table, new: Table) -> str:
    """`text`, which holds `old`, changed to hold `new`."""
    if not _blank(_COMMENTS, text).strip():
        text += "\n{}\n" if text.rpartition("\n")[2] else "{}\n"
    return _Document(text).rewrite(old, new)


@dataclass(frozen=True)
class _Member:
    """A member of an object or array, cut up as `lead label value gap , tail`.

    `lead`, `gap` and `tail` hold only space and comments. A removed member has no `value`.
    """

    lead: str
    label: str = ""
    value: str = ""
    gap: str = ""
    tail: str = ""
    start: int = 0

    @property
    def key(self) -> str:
        return str(_decode(self.label)[0])

    def removed(self) -> "_Member":
        return _Member(_joined(self.lead.rstrip(), self.gap.rstrip(), self.tail))


class _Document:
    """A `margin` is the line break and indent that start a value's line; empty if it has none."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.bare = _blank(_COMMENTS, text)
        self.plain = _blank(_TRAILING_COMMAS, self.bare)
        indented = re.search(r'^([ \t]*)"', self.bare, re.MULTILINE)
        self.step = indented[1] if indented else "  "

    def rewrite(self, old: Table, new: Table) -> str:
        start, end = self._skip(0), len(self.bare.rstrip())
        margin = "\n" if not old or "\n" in self.bare[start:end] else ""
        return self.text[:start] + self._container(start, old, new, margin) + self.text[end:]

    def _container(self, start: int, old: Any, new: Any, margin: str) -> str:
        head = self._comments_at(start + 1)
        members, trailing_comma, closing = self._members(start + 1 + len(head), type(old))
        if members:
            margin = next(filter(None, (_margin(member.lead) for member in members)), "")
        elif margin:
            closing = closing if "\n" in closing else closing.rstrip() + margin
            margin += self.step

        # On one line, the space after the bracket belongs to whichever member comes first.
        padding = members[0].lead if members else ""
        repad = not margin and not padding.strip()
        if repad and members:
            members[0] = replace(members[0], lead=" ")
        edit = self._object if isinstance(new, dict) else self._array
        members = [m for m in edit(members, old, new, margin) if m.value or m.lead]
        if repad and members and members[0].lead == " ":
            members[0] = replace(members[0], lead=padding)

        inside = _assembled(head, members, trailing_comma, closing)
        return ("{%s}" if isinstance(new, dict) else "[%s]") % (inside if inside.strip() else "")

    def _object(
        self, members: list[_Member], old: Table, new: Table, margin: str
    ) -> Iterator[_Member]:
        added: dict[str | None, list[_Member]] = {}
        previous = None
        for key, value in new.items():
            if key in old:
                previous = key
            else:
                added.setdefault(previous, []).append(self._new(value, margin, f"{_dumps(key)}: "))
        yield from added.get(None, [])
        # Where a key is repeated, hosts read the last.
        effective = {member.key: member for member in members}
        for member in members:
            if (key := member.key) not in new:
                yield member.removed()
            elif member is effective[key]:
                yield self._changed(member, old[key], new[key], margin)
                yield from added.get(key, [])
            else:
                yield member

    def _array(
        self, members: list[_Member], old: list[Any], new: list[Any], margin: str
    ) -> Iterator[_Member]:
        for was, now in pair_up(old, new):
            if was is not None and now is not None:
                yield self._changed(members[was], old[was], new[now], margin)
            elif was is not None:
                yield members[was].removed()
            elif now is not None:
                yield self._new(new[now], margin)

    def _changed(self, member: _Member, old: Any, new: Any, margin: str) -> _Member:
        if old == new:
            return member
        if isinstance(new, dict | list) and type(old) is type(new):
            return replace(member, value=self._container(member.start, old, new, margin))
        return replace(member, value=self._new(new, margin).value)

    def _new(self, value: Any, margin: str, label: str = "") -> _Member:
        text = _dumps(value, self.step).replace("\n", margin) if margin else _dumps(value)
        return _Member(margin or " ", label, text)

    def _members(self, position: int, kind: type) -> tuple[list[_Member], bool, str]:
        """The members from here on, whether a comma follows the last, and the text after that."""
        text, members, comma = self.text, [], False
        while self.bare[label := self._skip(position)] not in "]}":
            value = label
            if kind is dict:
                colon = self._skip(_decode(self.plain, label)[1])
                value = self._skip(colon + 1)
            end = _decode(self.plain, value)[1]
            comma = self.bare[self._skip(end)] == ","
            gap = self._skip(end) if comma else end
            tail = self._comments_at(gap + comma)
            lead = text[position:label]
            members.append(
                _Member(lead, text[label:value], text[value:end], text[end:gap], tail, value)
            )
            position = gap + comma + len(tail)
        return members, comma, text[position:label]

    def _skip(self, position: int) -> int:
        space = _SPACE.match(self.bare, position)
        return space.end() if space else position

    def _comments_at(self, position: int) -> str:
        comments = _COMMENTS_TO_LINE_END.match(self.text, position)
        return comments[0] if comments else ""


def _assembled(head: str, members: list[_Member], trailing_comma: bool, closing: str) -> str:
    last = next((member for member in reversed(members) if member.value), None)
    parts, between = [], head
    for member in members:
        between = _joined(between, member.lead)
        if member.value:
            comma = "," if trailing_comma or member is not last else ""
            parts += [_closed(between), member.label, member.value, member.gap, comma]
            between = member.tail
    return "".join(parts) + _closed(_joined(between, closing))


def _joined(*pieces: str) -> str:
    """Runs of space and comments, end to end, such that no `//` swallows the next."""
    text = ""
    for piece in filter(None, pieces):
        text = (text if piece.lstrip(" \t").startswith(("\r", "\n")) else _closed(text)) + piece
    return text


def _closed(between: str) -> str:
    return between if _blank(_COMMENTS, between + ".").endswith(".") else between + "\n"


def _margin(lead: str) -> str:
    indent = re.search(r"\r?\n[ \t]*\Z", lead)
    return indent[0] if indent else ""


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda m: m[1] + re.sub(r"[^\r\n]", " ", m[2]) if m[2] else m[0], text)


def _dumps(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)

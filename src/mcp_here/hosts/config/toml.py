"""TOML: read it, and change only the statements that must change.

tomlkit edits each value, but is never given the whole document to write. It counts a
comment above a header as part of the table before, and would move or delete it with that table.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from mcp_here.hosts.config.changes import Keys, Table, pair_up
from mcp_here.nested import dig

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+\''''
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[][{{}}\n]", re.DOTALL)
_KEY = re.compile(rf"\s*(?P<header>\[*)(?P<key>(?:{_STRING}|[^]=#])*+)", re.DOTALL)


def loads(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Codex reads TOML 1.1, as tomlkit does. But not all of tomlkit's errors have a line.
        try:
            return tomlkit.parse(text).unwrap()
        except TOMLKitError as later:
            raise later if isinstance(later, ParseError) else error from None


def rewrite(text: str, old: Table, new: Table) -> str:
    """`text`, which holds `old`, changed to hold `new`."""
    unfinished = bool(text) and not text.endswith("\n")
    statements = list(_statements(text + "\n" * unfinished))
    inline = {s.keys for s in statements if s.keys and not s.is_header}
    last_of = {s.keys if s.is_header else s.keys[:-1]: s for s in statements if s.keys}

    following: dict[_Statement, str] = {}
    sections = []
    for keys, value in _additions(old, new, inline):
        if neighbour := keys[:-1] and last_of.get(keys[:-1]):
            pair = _pair(keys[len(neighbour.table) :], value)
            following[neighbour] = following.get(neighbour, "") + neighbour.indent + pair
        else:
            sections += _sections(keys, value)

    lines: list[str] = []
    for statement in statements:
        before, after = dig(old, *statement.keys), dig(new, *statement.keys)
        if not statement.keys or before == after or (statement.is_header and after is not None):
            lines.append(statement.text)
        elif after is not None:
            lines.append(statement.changed(before, after))
        else:
            if statement.is_header and lines and lines[-1].isspace():
                lines.pop()
            lines += statement.comments()
        lines += filter(None, [following.get(statement)])
    result = "\n".join(filter(None, ["".join(lines), *sections]))
    return result.removesuffix("\n") if unfinished else result


@dataclass(frozen=True, eq=False)
class _Statement:
    """A header, a `key = value` of however many lines, or (with no keys) a line with neither."""

    text: str
    table: Keys
    keys: Keys = ()

    @property
    def is_header(self) -> bool:
        return self.keys == self.table

    @property
    def indent(self) -> str:
        return self.text.removesuffix(self.text.lstrip())

    def comments(self) -> list[str]:
        tokens = _TOKEN.findall(self.text)
        return [f"{self.indent}{token}\n" for token in tokens if token.startswith("#")]

    def changed(self, old: Any, new: Any) -> str:
        document = tomlkit.parse(self.text)
        *parents, key = self.keys[len(self.table) :]
        _assign(dig(document, *parents), key, old, new)
        return document.as_string()


def _statements(text: str) -> Iterator[_Statement]:
    table: Keys = ()
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not depth:
            line, start = text[start : token.end()], token.end()
            match = _KEY.match(line)
            if not match or not match["key"]:
                yield _Statement(line, table)
            elif match["header"]:
                table = _split_key(match["key"])
                yield _Statement(line, table, table)
            else:
                yield _Statement(line, table, table + _split_key(match["key"]))


def _split_key(dotted: str) -> Keys:
    keys, rest = [], loads(f"{dotted} = 0")
    while rest:
        key, rest = rest.popitem()
        keys.append(key)
    return tuple(keys)


def _additions(
    old: Table, new: Table, inline: set[Keys], table: Keys = ()
) -> Iterator[tuple[Keys, Any]]:
    """The new keys that need a statement of their own."""
    for key, value in new.items():
        keys = (*table, key)
        if key not in old:
            yield keys, value
        elif isinstance(value, dict) and keys not in inline:
            yield from _additions(old[key], value, inline, keys)


def _sections(keys: Keys, value: Any) -> list[str]:
    if not isinstance(value, dict):
        keys, value = keys[:-1], {keys[-1]: value}
    if value and all(isinstance(item, dict) for item in value.values()):
        return [text for key, item in value.items() for text in _sections((*keys, key), item)]
    return [f"[{_dotted(keys)}]\n" + "".join(_pair((key,), item) for key, item in value.items())]


def _assign(container: Any, key: str | int, old: Any, new: Any) -> None:
    if isinstance(new, list) and isinstance(old, list):
        array, position = container[key], 0
        for was, now in pair_up(old, new):
            if now is None:
                del array[position]
                continue
            if was is None:
                array.insert(position, _item(new[now]))
            else:
                _assign(array, position, old[was], new[now])
            position += 1
    elif isinstance(new, dict) and isinstance(old, dict):
        for name in [name for name in old if name not in new]:
            del container[key][name]
        for name, value in new.items():
            _assign(container[key], name, old.get(name), value)
    elif old != new:
        container[key] = _item(new)


def _item(value: Any) -> Any:
    """In the form that fits on one line."""
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(item) for key, item in value.items()})
        return table
    return tomlkit.item(value)


def _pair(keys: Keys, value: Any) -> str:
    return f"{_dotted(keys)} = {_item(value).as_string()}\n"


def _dotted(keys: Keys) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)

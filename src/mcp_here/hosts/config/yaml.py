"""YAML, as Continue has it: read it, and change only the servers that must change.

Its servers are a list, each with a `name`. To the rest of the code they are a table by name, like
any other host's.

ruamel.yaml makes the changes and keeps the comments, but lays the whole document out afresh. So
only the lines of the changed servers are taken from what it writes.
"""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.resolver import VersionedResolver

from mcp_here.hosts.config.changes import Table, pair_up
from mcp_here.nested import dig, text

_KEY = "mcpServers"
_SECTION = re.compile(rf"""(?m)^(["']?){_KEY}\1[ \t]*:.*\n(?:(?:[ \t#].*|-(?:[ \t].*)?)?\n)*""")
_DASH = re.compile(r"(?m)^( *)-(?: +|$)")
_NO_BREAK_SPACE = re.compile(r"(?m)^[ -]*(?:\w+:)?\xa0")
_QUOTATION = r"""(?s) with value.*| ('(?!<\w[\w ]*>'|\\?.')|"[!*]).*"""
_DOCUMENT_END = re.compile(r"(?m)^\.\.\.\s|\Z")
_LAST_COMMENTS = re.compile(r"(?m)(?:^[ \t]*(?:#.*)?\n)*+\Z")


# They quote the file.
warnings.filterwarnings("ignore", module=r"ruamel\.yaml")


class _Resolver(VersionedResolver):
    """To Continue, a date and `=` are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if str(tag).endswith((":timestamp", ":value")) else tag


def _yaml(kind: str) -> YAML:
    yaml = YAML(typ=kind, pure=True)
    yaml.Resolver = _Resolver
    return yaml


def loads(source: str) -> Any:
    try:
        data = _yaml("safe").load(source)
    except MarkedYAMLError as error:
        # The parser takes one for a letter, and stumbles only on a later line.
        if pasted := _NO_BREAK_SPACE.search(source):
            line = source.count("\n", 0, pasted.start()) + 1
            raise ValueError(f"line {line}: a no-break space stands for a plain one") from None
        # The rest of the message quotes the file, which may hold secrets.
        mark, problem = error.problem_mark, re.sub(_QUOTATION, "", error.problem)
        raise ValueError(f"line {mark.line + 1}, column {mark.column + 1}: {problem}") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError):
        raise ValueError("it holds a character or a value that YAML does not allow") from None
    if (servers := dig(data, _KEY)) is None:
        return {} if data is None else data
    if not isinstance(servers, list):
        raise ValueError(f"{_KEY}: expected a list")
    return data | {_KEY: dict(_by_name(servers))}


def rewrite(source: str, old: Table, new: Table) -> str:
    """`source`, which holds `old`, changed to hold `new`. As it is, if that cannot be done."""
    unfinished = bool(source) and not source.endswith("\n")
    try:
        result = _rewritten(source + "\n" * unfinished, old, new)
    except (YAMLError, KeyError):  # Such as for taking out a setting that is merged in.
        return source
    return result.removesuffix("\n") if unfinished else result


def _rewritten(source: str, old: Table, new: Table) -> str:
    before = _Layout.of(source)
    editor = _editor(before)
    document = editor.load(source) or CommentedMap()
    _update(document, old | {_KEY: None}, new | {_KEY: None})
    _update_servers(document, old.get(_KEY) or {}, new.get(_KEY))
    editor.dump(document, written := io.StringIO())
    after = _Layout.of(written.getvalue())

    result = _spliced(before, old, after, new)
    if _holds(result, new):
        return result
    # The servers have no lines of their own, as in JSON.
    return _replaced(source, slice(0, len(source)), after.source)


def _holds(source: str, data: Table) -> bool:
    try:
        return bool(loads(source) == data)
    except ValueError:
        return False


def _by_name(servers: list[Any]) -> Iterator[tuple[str, Any]]:
    """One with no name of its own, such as a `uses:` of a shared block, goes by its place."""
    seen = set()
    for index, server in enumerate(servers, 1):
        if (name := text(dig(server, "name"))) and name not in seen:
            seen.add(name)
            yield name, {key: value for key, value in server.items() if key != "name"}
        else:
            yield f"{name or ''}#{index}", server


class _Layout(NamedTuple):
    """Where the servers are in a document. The comments after a part are not in it."""

    source: str
    section: slice
    items: list[slice]
    """Empty unless they are a block, with a dash before each."""
    margin: int = 2
    indent: int = 4
    """The columns of the dashes, and of what follows them."""

    @classmethod
    def of(cls, source: str) -> "_Layout":
        def part(start: int, end: int) -> slice:
            rest = _LAST_COMMENTS.search(source, start, end)
            return slice(start, rest.start() if rest else end)

        if not (section := _SECTION.search(source)):
            end = next(_DOCUMENT_END.finditer(source)).start()
            return cls(source, slice(end, end), [])
        dashes = list(_DASH.finditer(source, *section.span()))
        if not dashes:
            return cls(source, part(*section.span()), [])
        margin = len(dashes[0][1])
        starts = [dash.start() for dash in dashes if len(dash[1]) == margin]
        items = [part(*span) for span in pairwise([*starts, section.end()])]
        return cls(source, part(*section.span()), items, margin, max(len(dashes[0][0]), margin + 2))


def _editor(layout: _Layout) -> YAML:
    editor = _yaml("rt")
    editor.preserve_quotes, editor.width = True, 2**20
    editor.indent(mapping=2, sequence=layout.indent, offset=layout.margin)
    return editor


def _update_servers(document: CommentedMap, old: Table, new: Table | None) -> None:
    if not (old and new):
        document[_KEY] = CommentedSeq()
        document.ca.items.pop(_KEY, None)
        if new is None:
            del document[_KEY]
        if not new:
            return
    servers = document[_KEY]
    for index, name in reversed(list(enumerate(old))):
        if name in new:
            servers[index] = _changed(servers[index], old[name], new[name])
        else:
            del servers[index]
    servers.extend({"name": name, **new[name]} for name in new if name not in old)


def _changed(node: Any, old: Any, new: Any) -> Any:
    """`node` itself where it can be edited, so that its comments stay."""
    if old == new:
        return node
    if not (old and new):
        return new
    if isinstance(node, CommentedMap) and isinstance(new, dict):
        _update(node, old, new)
    elif isinstance(node, CommentedSeq) and isinstance(new, list):
        position = 0
        for was, now in pair_up(old, new):
            if now is None:
                del node[position]
                continue
            if was is None:
                node.insert(position, new[now])
            else:
                node[position] = _changed(node[position], old[was], new[now])
            position += 1
    else:
        return new
    return node


def _update(node: CommentedMap, old: Table, new: Table) -> None:
    own = dict(node.non_merged_items())
    for key in old.keys() - new.keys():
        del node[key]
    for key, value in new.items():
        if key not in old or old[key] != value:
            # What has an anchor, or is merged in from one, may be another server's too.
            is_shared = key not in own or getattr(own[key], "yaml_anchor", lambda: None)()
            node[key] = value if is_shared else _changed(own[key], old.get(key), value)
            if node[key] is not own.get(key) and not isinstance(value, str):
                node.ca.items.pop(key, None)  # It would be written between the key and a `[]`.


def _spliced(before: _Layout, old: Table, after: _Layout, new: Table) -> str:
    if not old:
        return before.source + after.source
    if not (before.items and after.items):
        return _replaced(before.source, before.section, after.source[after.section])
    old, new = old[_KEY], new[_KEY]
    names = [name for name in old | new if name in new]
    written = dict(zip(names, (after.source[item] for item in after.items), strict=False))
    # The last server keeps the settings that were commented out at its end.
    its_comments = re.compile(rf"(?: {{{before.margin + 1},}}#.*\n)*")
    end = next(its_comments.finditer(before.source, before.items[-1].stop)).end()
    added = "".join(item for name, item in written.items() if name not in old)
    result = before.source[:end] + added + before.source[end:]
    for name, item in reversed(list(zip(old, before.items, strict=False))):
        if name not in new or old[name] != new[name]:
            result = _replaced(result, item, written.get(name, ""))
    return result


def _replaced(source: str, part: slice, lines: str) -> str:
    """The comments of settings that have gone are kept, above the others."""
    margin = re.sub(r"(?s)\S.*", "", source[part])
    kept = _comments(lines)
    lost = "".join(f"{margin}{c}\n" for c in _comments(source[part]) if c not in kept)
    return source[: part.start] + lost + lines + source[part.stop :]


def _comments(lines: str) -> list[str]:
    """What lies between the tokens."""
    marks = [(token.start_mark.index, token.end_mark.index) for token in _yaml("safe").scan(lines)]
    gaps = (lines[end:start] for (_, end), (start, _) in pairwise(marks))
    return [comment.rstrip() for gap in gaps for comment in re.findall("#.*", gap)]

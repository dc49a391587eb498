"""Compares the changed source files, the most important first, while that is worthwhile."""

from collections.abc import Callable, Sequence

from mcp_here.summary.code.breaks import Breaks
from mcp_here.summary.code.comparison import Comparison
from mcp_here.summary.code.languages import language_of
from mcp_here.summary.code.parsing import parse
from mcp_here.summary.code.sources import Sources
from mcp_here.summary.model import File, SymbolChange
from mcp_here.summary.read.tree import MAX_FILE, TOO_MANY, Tree

MAX_PARSED = 8 << 20  # Bytes.
# Past both of these, a summary has more to say than it has room for, and only breaks matter.
_PLENTY_PARSED, _PLENTY_CHANGED = 1 << 18, 300
_MINIFIED_LINE = 500  # Bytes, on average.


def symbol_changes(
    files: Sequence[File],
    trees: tuple[Tree, Tree],
    read: Callable[[str | None], bytes],
    changed: Callable[[], list[str]],
    not_inspected: dict[str, str],
) -> list[SymbolChange]:
    """`read` gives a blob by its id, and `changed` every path that code may have moved to."""
    before, after = Sources(trees[0], list), Sources(trees[1], changed)
    breaks = Breaks(before, after)
    comparison, parsed = Comparison(breaks), 0
    exporters, damaged = [], []
    for file in files:
        old_path, path, language = file.old_path or file.path, file.path, language_of(file.path)
        if language is None:
            exporters.append((old_path, path))
            continue
        if not (file.churn or breaks.has_moved(old_path, path)):
            continue
        differing = len(comparison.gone) + len(comparison.come)
        only_breaks = not file.churn or (parsed > _PLENTY_PARSED and differing > _PLENTY_CHANGED)
        if parsed > MAX_PARSED or (only_breaks and not breaks.before[old_path].offers(old_path)):
            not_inspected |= {path: TOO_MANY} if file.churn else {}
            continue
        old, new = read(file.old_id), read(file.new_id)
        if reason := _unparsable(old) or _unparsable(new):
            not_inspected[path] = reason
            continue
        was = before.outlines[old_path] = parse(old_path, language_of(old_path) or language, old)
        now = after.outlines[path] = parse(path, language, new)
        comparison.add(was, now)
        parsed += len(old) + len(new)
        if old and not now.has_errors:
            exporters.append((old_path, path))
        if was.has_errors or now.has_errors:
            damaged.append(path)
    changes = comparison.changes()
    changes += [lost for paths in exporters for lost in breaks.lost_exports(*paths)]
    explained = {change.path for change in changes}
    not_inspected |= {path: "parse errors" for path in damaged if path not in explained}
    return changes


def _unparsable(content: bytes) -> str | None:
    if len(content) > MAX_FILE:
        return "too large"
    if b"\n<<<<<<< " in content:
        return "conflict markers"
    return "minified" if len(content) > _MINIFIED_LINE * (content.count(b"\n") + 10) else None

"""Where a reviewer should look, and for how long."""

import math
from collections.abc import Container, Mapping, Sequence
from typing import get_args

from mcp_here.summary.files.roles import is_beside_product
from mcp_here.summary.model import NOISE, File, Flag, Role, Span, SymbolChange

LARGE_BINARY = 1 << 20
_ORDER = {role: rank for rank, role in enumerate(get_args(Role))}
_LINES_A_MINUTE = {"source": 8, "migration": 8, "test": 20, "docs": 30, "asset": 500}
_OTHER_LINES_A_MINUTE = 15
_MINUTES_A_FILE = 0.5
_TEST_DATA = (".json", ".jsonl", ".xml", ".html", ".svg", ".csv", ".txt", ".golden", ".out", ".log")


def in_review_order(files: Sequence[File], urgent: Container[str] = ()) -> list[File]:
    """Source before its tests and noise last; within a role, the `urgent` and then the largest."""

    def rank(file: File) -> tuple[int, bool, bool, float, str]:
        is_aside = file.role == "source" and is_beside_product(file.path)
        return _ORDER[file.role], file.path not in urgent, is_aside, -_effort(file), file.path

    return sorted(files, key=rank)


def review_minutes(files: Sequence[File]) -> int:
    minutes = sum(
        min(_MINUTES_A_FILE, (1 + file.churn) / 20) + _effort(file) / _lines_a_minute(file)
        for file in files
        if file.role not in NOISE
    )
    step = 1 if minutes < 15 else 5  # A finer figure would only look more exact.
    return max(step * math.ceil(minutes / step), bool(files))


def raise_flags(
    files: Sequence[File],
    symbols: Sequence[SymbolChange],
    span: Span,
    *,
    conflicts: Sequence[str],
    lost_tests: Sequence[str],
    sizes: Mapping[str, int],
    landed: Sequence[str],
) -> list[Flag]:
    def paths(role: Role) -> list[str]:
        return [file.path for file in files if file.role == role]

    behind = span.commits_behind
    large = [
        f"{file.path} ({size / (1 << 20):.1f} MiB)"
        for file in files
        if (size := sizes.get(file.new_id or "", 0)) >= LARGE_BINARY
    ]
    inner = (each for each in symbols if each.breaks and not each.public)
    unlisted = list(dict.fromkeys((s.change == "renamed" and s.origin) or s.name for s in inner))
    candidates = (
        ("conflict_markers", "Conflict markers added", conflicts),
        ("deleted_tests", "Tests deleted", lost_tests),
        ("unlisted_api", "Removed or changed, though probably internal", unlisted),
        ("landed", "Still in the diff until a rebase, though they belong to the base", landed),
        ("migrations", "Migrations changed", paths("migration")),
        ("ci", "CI configuration changed", paths("ci")),
        ("large_binaries", "Large binary files", large),
        ("behind", f"{behind:,} commit{'s' * (behind != 1)} behind", [span.base] * bool(behind)),
    )
    return [Flag(kind, message, tuple(found)) for kind, message, found in candidates if found]


def _lines_a_minute(file: File) -> int:
    is_recorded = file.role == "test" and file.path.endswith(_TEST_DATA)
    return _LINES_A_MINUTE.get("asset" if is_recorded else file.role, _OTHER_LINES_A_MINUTE)


def _effort(file: File) -> float:
    """Deleted lines are quicker to read than added ones, and a deleted file is hardly read."""
    return file.insertions + file.deletions / (20 if file.status == "deleted" else 4)

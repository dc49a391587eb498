"""Asks git for commits and files, and parses its answers."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mcp_here.git import Git
from mcp_here.summary.model import File, Span, Status
from mcp_here.text import as_bytes

LOG_FORMAT = "--format=%H%x00%P%x00%an%x00%B"
_LONG_SUBJECT = 100
_SUBMODULE_MODE = "160000"
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
# With these, and git's own defaults spelled out below, no setting of the user's shapes an answer.
_LOG = ("log", "-z", "--encoding=UTF-8", "--no-notes", "--no-follow")
_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
# Each object is read about once, so git's usual cache costs more time and memory than it saves.
_LEAN = ("-c", "core.deltaBaseCacheLimit=16m")


class LogEntry(NamedTuple):
    hash: str
    parents: list[str]
    author: str
    subject: str
    body: str
    touched: dict[str, str]


def decode(output: bytes) -> str:
    return output.decode(errors="backslashreplace")


def read_log(git: Git, base: str, current: str, paths: Sequence[str] = ()) -> list[LogEntry]:
    """The commits of `BASE..CURRENT`, oldest first."""
    shape = (LOG_FORMAT, "--name-status", "--no-renames", "--root")
    commits = ("--topo-order", "--full-diff", f"{base}..{current}")
    return parse_log(git.run(*_LEAN, *_LOG, *_DIFF, *shape, *commits, *pathspecs(paths)))[::-1]


def parse_log(output: bytes) -> list[LogEntry]:
    entries: list[LogEntry] = []
    fields = iter(decode(output).split("\0")[:-1])
    for field in fields:
        if len(field) <= len("\nM"):
            entries[-1].touched[next(fields)] = field[-1]
        else:
            parents, author, message = next(fields), next(fields), next(fields)
            entries.append(LogEntry(field, parents.split(), author, *_split(message), {}))
    return entries


def _split(message: str) -> tuple[str, str]:
    """The subject is the first paragraph, as in git. But where that is too long for one, the author
    only left out the blank line, and it ends at the first line that is not a wrapped one. So it
    does where a list starts."""
    subject, _, body = message.replace("\r\n", "\n").lstrip().partition("\n\n")
    ending = r"\n(?![a-z])" if len(subject) > _LONG_SUBJECT else r"\n(?= *[-*] )"
    if "\n" in subject and (end := re.search(ending, subject)):
        subject, body = subject[: end.start()], f"{subject[end.end() :]}\n\n{body}"
    return subject.replace("\n", " ").rstrip(), body


def read_diff(git: Git, span: Span, paths: Sequence[str] = ()) -> list[File]:
    """The files of `git diff --numstat -M BASE...CURRENT`."""
    settings = ("-c", f"core.attributesFile={os.devnull}", "-c", "core.bigFileThreshold=512m")
    shape = ("-r", "-z", "--raw", "--numstat", "-M", "-l1000", "--diff-algorithm=myers")
    trees = (span.merge_base, span.current_hash)
    return parse_diff(
        git.run(*_LEAN, *settings, "diff-tree", *_DIFF, *shape, *trees, *pathspecs(paths))
    )


def parse_diff(output: bytes) -> list[File]:
    """Git lists every file's modes and ids, then every file's counts, in the same order."""
    listed, files = [], list[File]()
    fields = iter(decode(output).split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            *sides, letter = field[1:].split(" ")
            old_path = next(fields) if letter.startswith("R") else None
            listed.append((next(fields), old_path, letter[0], sides))
            continue
        path, old_path, letter, (old_mode, new_mode, old_id, new_id) = listed[len(files)]
        status = _STATUSES.get(letter, "modified")
        if old_path is not None:
            next(fields), next(fields)
        added, deleted, _ = field.split("\t", 2)
        binary = added == "-"
        files.append(
            File(
                path,
                old_path,
                status,
                insertions=0 if binary else int(added),
                deletions=0 if binary else int(deleted),
                binary=binary,
                old_id=None if status == "added" else old_id,
                new_id=None if status == "deleted" else new_id,
                role="submodule" if _SUBMODULE_MODE in (old_mode, new_mode) else "source",
            )
        )
    return files


def read_recent_titles(git: Git, base: str) -> list[str]:
    """The latest titles on the base. A forge puts a request's title in its merge's body."""
    output = git.run(*_LOG, "--format=%s%n%b", "--first-parent", "-n40", base, "--")
    messages = (message.split("\n", 2) for message in decode(output).split("\0")[:-1])
    titles = (lines[1] if lines[0].startswith("Merge ") else lines[0] for lines in messages)
    return [title for title in titles if title[:1].isalpha() or title.startswith("[")]


def read_sizes(git: Git, names: Sequence[str]) -> dict[str, int]:
    """By id, for those of the objects that exist."""
    return dict(filter(None, _look_up(git, names)))


def read_growth(git: Git, files: Sequence[tuple[str, str]]) -> Counter[str]:
    """For pairs of a commit and a path: how many bytes each commit added to its files, net."""
    files = [(commit, path) for commit, path in files if path.isprintable()]
    names = [f"{commit}{side}:{path}" for commit, path in files for side in ("^", "")]
    sizes = [found[1] if found else 0 for found in _look_up(git, names)]
    growth = Counter[str]()
    for (commit, _), before, after in zip(files, sizes[::2], sizes[1::2], strict=True):
        growth[commit] += after - before
    return growth


def _look_up(git: Git, names: Sequence[str]) -> list[tuple[str, int] | None]:
    """Each object's id and size, if it exists."""
    answers = git.ask(as_bytes("\n".join(names)), "cat-file", "--batch-check") if names else b""
    rows = (line.split() for line in decode(answers).split("\n")[:-1])
    return [(row[0], int(row[-1])) if row[-1].isdigit() else None for row in rows]


def read_config(git: Git) -> dict[str, str]:
    return git.settings("branch", "filter", "remote")


def pathspecs(paths: Sequence[str]) -> list[str]:
    return ["--", *(f":(top){path}" for path in paths)]

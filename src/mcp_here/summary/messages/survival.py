"""How much of each commit's work the change still holds.

A commit is judged by its lines. One that it added survives if the whole change adds it too, as it
is or as later commits reworded it, and the base does not have it already. So it does not matter
how work was lost: by a revert, by hand, in a merge, or because its parent was squashed.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from mcp_here.git import Git, Objects
from mcp_here.summary.files.roles import role_of
from mcp_here.summary.messages.commits import MAX_COMMITS, answers_review, is_vague, makes_claim
from mcp_here.summary.model import NOISE, File, Span, Survival
from mcp_here.summary.read.history import LogEntry, read_log
from mcp_here.summary.read.tree import MAX_FILE, Tree
from mcp_here.text import as_bytes, as_text

MAX_FILES = 500  # Past this, or `MAX_COMMITS`, only commits that make a claim are checked.
MAX_READ = 24 << 20  # Bytes.
_MAX_RIVALS = 200  # How many new lines a lost one is compared with.
_MAX_PATHS, _MAX_VERSIONS = 100, 10  # How much of the base's own history is searched.
_MAX_NAMES = 20  # That a commit lost from one file.
_REDONE = 0.4  # The worth of a line that a later commit did another way.
_WORDS = re.compile(rb"[A-Za-z\x80-\xff]+").findall
_NAME_IN_PROSE = rb"\b(?=\w*(?:[a-z][A-Z]|[^\W_]_))\w{5,}|(?<=`)\w{3,}(?=[`(])"
_NUMBER_SET = rb"\bto (\d+)\b(?!\.\d)"
_DEFINITION = (
    rb"(?:(?:\w+ ){0,4}(?:def|class|fn|func|function|struct|enum|type|trait|interface) "
    rb"(?:\(.*?\) )?|(?:public|protected) [^=(]* (?=\w+\()|(?:\w+ ){0,4}(?=[A-Z_\d]+ = ))(\w+)"
)
_COMMENTS = (b"#", b"//", b"/*", b"*")
_HAS_WORD = re.compile(rb"[\w\x80-\xff]").search


class _Edit(NamedTuple):
    added: frozenset[bytes]
    removed: frozenset[bytes]


class _TooMuch(Exception):
    pass


def weigh(
    git: Git,
    objects: Objects,
    span: Span,
    entries: Sequence[LogEntry],
    files: Sequence[File],
    is_plain: bool,
) -> dict[str, Survival]:
    """For the commits that are in doubt. `is_plain` unless uncommitted work is compared too."""
    is_plain &= span.merge_base == span.base_hash and all(len(e.parents) == 1 for e in entries)
    is_small = len(entries) <= MAX_COMMITS and len(files) <= MAX_FILES
    claims = [index for index, entry in enumerate(entries) if makes_claim(entry)]
    judged = dict.fromkeys([*claims, *range(len(entries) * is_small)])
    touches = Counter(path for entry in entries for path in entry.touched)
    paths = list(dict.fromkeys(path for i in judged for path in entries[i].touched))[:_MAX_PATHS]
    on_base = cache(lambda: read_log(git, span.merge_base, span.base_hash, paths))
    lines = _Lines(objects, span, entries, files, on_base, look_afar=is_small)
    found = {}
    for index in judged:
        entry = entries[index]
        if entry.parents and any(not is_plain or touches[path] > 1 for path in entry.touched):
            try:
                found[entry.hash] = lines.survival(index)
            except _TooMuch:
                break
    return found


class _Lines:
    def __init__(
        self,
        objects: Objects,
        span: Span,
        entries: Sequence[LogEntry],
        files: Sequence[File],
        on_base: Callable[[], Sequence[LogEntry]],
        look_afar: bool,
    ) -> None:
        self._span, self._entries = span, entries
        self._tree = cache(lambda commit: Tree(objects, commit, {}))
        self._files = {path: file for file in files for path in (file.old_path, file.path) if path}
        self._afar = [file.path for file in files if look_afar and file.insertions]
        self._on_base, self._room = on_base, MAX_READ
        self._text, self._edit = cache(self._read), cache(self._compare)
        self._at = cache(lambda commit, path: _counted(self._text(commit, path)))
        self._file, self._redoes = cache(self._find_file), cache(self._is_rewrite)
        self._added_anywhere = cache(lambda: {x for p in self._afar for x in self._net(p).added})
        self._with_words = cache(_with_words)
        self._names = cache(lambda: set(re.findall(rb"\w+", _code_in(self._added_anywhere()))))

    def survival(self, index: int) -> Survival:
        entry = self._entries[index]
        judged = {path: list(self._judge(index, path)) for path in entry.touched}
        everything = [line for lines in judged.values() for line in lines]
        source = [x for path, lines in judged.items() if role_of(path) == "source" for x in lines]
        worths = [
            sum(worth for worth, _ in each) / len(each) for each in (everything, source) if each
        ]
        landed = sum(has_landed for _, has_landed in everything) / len(everything)
        gone = list(self._removals(entry))
        of_removals = sum(gone) / len(gone) if gone else 1
        lost = chain(self._lost_names(entry), self._lost_numbers(entry))
        lost_names = dict(lost if self._afar else ())
        return Survival(worths[0], worths[-1], landed, of_removals, tuple(lost_names.items()))

    def _lost_names(self, entry: LogEntry) -> Iterator[tuple[str, str]]:
        named = set(re.findall(_NAME_IN_PROSE, as_bytes(f"{entry.subject}\n{entry.body}")))
        for path in (path for path in entry.touched if named and role_of(path) == "source"):
            made, kept = self._edit_by(entry, path).added, self._net(path).added
            lost = {name: rest for name, rest in _definitions(made - kept) if name in named}
            if not lost:
                continue
            earlier = self._text(self._span.merge_base, path)
            others = list(_definitions(kept - made))
            for name in sorted(lost)[:_MAX_NAMES]:
                if name not in earlier and name not in self._names():
                    heirs = [new for new, rest in others if rest == lost[name]]
                    is_renamed = len(heirs) == 1 and not name.isupper()  # Values are often alike.
                    yield as_text(name), as_text(heirs[0]) if is_renamed else ""

    def _lost_numbers(self, entry: LogEntry) -> Iterator[tuple[str, str]]:
        """Each that its subject says it sets something to, with the one that stands there now."""
        for number in re.findall(_NUMBER_SET, as_bytes(entry.subject))[:1]:
            for path in entry.touched if number not in self._names() else ():
                made, kept = self._edit_by(entry, path).added, self._net(path).added
                frames = {(*parts,) for line in made if (parts := _around(number, line))[1:]}
                for line in kept - made if frames else ():
                    for now in re.findall(rb"\b\d+\b", line)[:_MAX_NAMES]:
                        if (*_around(now, line),) in frames:
                            yield as_text(number), as_text(now)

    def _removals(self, entry: LogEntry) -> Iterator[bool]:
        """For each of the base's lines of source that a breaking commit took out: is it gone?"""
        for path in entry.touched if makes_claim(entry) else ():
            if role_of(path) == "source":
                taken = self._edit_by(entry, path).removed & self._start(path).keys()
                yield from (line in self._net(path).removed for line in taken)

    def _judge(self, index: int, path: str) -> Iterator[tuple[float, bool]]:
        """Each line's worth, and whether the diff shows it though the base has it."""
        entry, file = self._entries[index], self._file(path)
        edit, net = self._edit_by(entry, path), self._net(path)
        is_rename = file and file.old_path and entry.touched[path] in "AD"
        if is_rename or not (edit.added or edit.removed):  # A binary, or only white space.
            yield file is not None, False
            return
        after = self._at(entry.hash, path)
        start, base = self._start(path), self._in_base(path, edit, after)
        taken = edit.removed & start.keys()
        if len(taken) > 2 * len(edit.added):
            for line in taken:
                has_landed = base[line] <= after[line] < start[line]
                yield line in net.removed and not has_landed, has_landed
            return
        if not edit.added:  # It only took back the branch's own lines.
            yield 0, False
        fresh = {line for line in edit.added if base[line] < after[line]}
        yield from ((0, line in net.added) for line in edit.added - fresh)
        lost = fresh - net.added
        moved = lost & self._added_anywhere() if len(lost) > 1 else set()
        if 2 * len(moved) >= len(lost):  # A few lines that turn up elsewhere are chance.
            lost -= moved
        yield from [(1, False)] * len(fresh - lost)
        yield from ((self._follow(line, index, path, edit.removed), False) for line in lost)

    def _find_file(self, path: str) -> File | None:
        """What became of a path, even if the branch both made it and renamed it."""
        for entry in () if path in self._files else self._entries:
            if entry.touched.get(path) == "D":
                lines = self._edit_by(entry, path).removed
                made = [new for new, status in entry.touched.items() if status == "A"]
                for new in made[:_MAX_PATHS]:
                    if 2 * len(lines & self._edit_by(entry, new).added) > len(lines):
                        path = new
                        break
        return self._files.get(path)

    def _start(self, path: str) -> Counter[bytes]:
        file = self._file(path)
        return self._at(self._span.merge_base, (file and file.old_path) or path)

    def _in_base(self, path: str, edit: _Edit, after: Counter[bytes]) -> Counter[bytes]:
        """The base's file when it had most of this edit: it may have moved on since a squash."""
        start = self._start(path)
        now = self._at(self._span.base_hash, path) or (start if after else Counter[bytes]())
        if now == start or edit.added <= now.keys():
            return now
        changes = [entry.hash for entry in self._on_base() if path in entry.touched]
        versions = (self._at(commit, path) for commit in changes[:_MAX_VERSIONS])
        return max((now, *filter(None, versions)), key=lambda lines: len(edit.added & lines.keys()))

    def _follow(self, line: bytes, index: int, path: str, replaced: frozenset[bytes]) -> float:
        """What is left of a line, after the commits that rewrote it."""
        for later in range(index + 1, len(self._entries)):
            entry = self._entries[later]
            if path in entry.touched and line in (edit := self._edit_by(entry, path)).removed:
                heir = self._likest(line, edit.added)
                if heir in replaced or (heir is None and edit.added & replaced):
                    return 0
                if heir is None:
                    own_fixup = f"fixup! {self._entries[index].subject}"
                    is_fixup = entry.subject == own_fixup or answers_review(entry.subject)
                    return self._redoes(later, path) * (1 if is_fixup else _REDONE)
                line = heir
        # A merge, a rename or uncommitted work changes lines too.
        return self._likest(line, self._net(path).added) is not None

    def _likest(self, line: bytes, rivals: frozenset[bytes]) -> bytes | None:
        """The line that shares most of its words, if they share at least half."""
        if line in rivals:
            return line
        words, is_comment = _words(line), line.startswith(_COMMENTS)
        likeness = [
            (len(words & theirs) / len(words | theirs), rival)
            for rival, theirs in self._with_words(rivals)
            if not words.isdisjoint(theirs) and rival.startswith(_COMMENTS) == is_comment
        ]
        share, rival = max(likeness, default=(0, b""))
        return rival if share >= 0.5 else None

    def _is_rewrite(self, index: int, path: str) -> bool:
        """Whether a commit does another way what it takes out of a file, rather than drop it."""
        entry = self._entries[index]
        edit = self._edit_by(entry, path)
        if is_vague(entry.subject) or entry.subject.startswith("fixup! "):
            return 2 * len(edit.added & self._net(path).added) >= len(edit.removed)
        kept = (self._edit_by(entry, each).added & self._net(each).added for each in entry.touched)
        old, new = _words(b" ".join(edit.removed)), _words(_code_in(set().union(*kept)))
        return len(old & new) > max(4, 0.6 * len(old))

    def _net(self, path: str) -> _Edit:
        file = self._file(path)
        if file is None:
            return _Edit(frozenset(), frozenset())
        span = self._span
        return self._edit(span.merge_base, file.old_path or path, span.current_hash, file.path)

    def _edit_by(self, entry: LogEntry, path: str) -> _Edit:
        return self._edit(entry.parents[0] if entry.parents else "", path, entry.hash, path)

    def _compare(self, old_commit: str, old_path: str, new_commit: str, new_path: str) -> _Edit:
        texts = self._text(old_commit, old_path), self._text(new_commit, new_path)
        old, new = map(_counted, _without_shared_ends(*texts))
        differing = frozenset(line for line, _ in old.items() ^ new.items() if _HAS_WORD(line))
        added = frozenset(line for line in differing if new[line] > old[line])
        return _Edit(added, differing - added)

    def _read(self, commit: str, path: str) -> bytes:
        if role_of(path) in NOISE or not commit:
            return b""
        if self._room < 0:
            raise _TooMuch
        content = self._tree(commit).content(path) or b""
        self._room -= len(content) + 2000
        return content if len(content) <= MAX_FILE and b"\0" not in content else b""


def _counted(text: bytes) -> Counter[bytes]:
    return Counter(map(bytes.strip, text.splitlines()))


def _without_shared_ends(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """The whole lines between their first difference and their last."""
    lengths = range(1, min(len(old), len(new)) + 1)
    start = old.rfind(b"\n", 0, bisect(lengths, False, key=lambda n: old[:n] != new[:n])) + 1
    shared = bisect(lengths[: len(lengths) - start], False, key=lambda n: old[-n:] != new[-n:])
    end = len(old[len(old) - shared :].partition(b"\n")[2])
    return old[start : len(old) - end], new[start : len(new) - end]


def _with_words(lines: frozenset[bytes]) -> list[tuple[bytes, set[bytes]]]:
    return [(line, _words(line)) for line in sorted(lines)[:_MAX_RIVALS]]


def _definitions(lines: frozenset[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Each name that one of the lines defines, with the rest of that line."""
    found = filter(None, map(re.compile(_DEFINITION).match, lines))
    return ((each[1], each.string.replace(each[1], b"")) for each in found)


def _around(number: bytes, line: bytes) -> list[bytes]:
    return re.split(rb"\b%s\b" % number, line)


def _code_in(lines: Iterable[bytes]) -> bytes:
    return b" ".join(line for line in lines if not line.startswith(_COMMENTS))


def _words(line: bytes) -> set[bytes]:
    return set(_WORDS(line))

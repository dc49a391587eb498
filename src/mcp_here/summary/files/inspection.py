"""Looks inside the changed files, the most important first, for as long as that is worthwhile."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from mcp_here.git import Objects
from mcp_here.summary.code.languages import language_of
from mcp_here.summary.files import scan
from mcp_here.summary.files.attributes import Marks
from mcp_here.summary.files.manifests import compare_manifests, reader_for
from mcp_here.summary.files.news import added_entries, holds_news
from mcp_here.summary.model import NOISE, Dependency, File, News, SymbolChange, Version
from mcp_here.summary.read.tree import MAX_FILE

MAX_FILES = 300
MAX_PARSED = 8 << 20  # Bytes.
# Past both of these, a summary has more to say than it has room for.
_PLENTY_PARSED, _PLENTY_CHANGED = 1 << 19, 300
_MINIFIED_LINE = 500  # Bytes, on average.
_TOO_MANY = "the change is too large; narrow it by path"


class Inspection:
    """Each step records in `not_inspected` the files that it had to pass over, and why."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self.not_inspected: dict[str, str] = {}

    def scan(
        self, files: Sequence[File], marks_of: Callable[[str], Marks]
    ) -> tuple[set[str], list[str], list[str]]:
        """The files that say they are generated, added conflict markers, and lost tests."""
        texts = [f for f in files if f.churn and f.role not in ("submodule", "vendored")]
        self.not_inspected |= {file.path: _TOO_MANY for file in texts[MAX_FILES:]}
        generated, conflicts = set(), []
        for file in texts[:MAX_FILES]:
            content = self._read(file.new_id or file.old_id)
            open_question = file.role != "lock" and marks_of(file.path).get("generated") is None
            if open_question and scan.says_generated(content):
                generated.add(file.path)
            if file.new_id and (place := scan.added_conflict(file, content, self._read)):
                conflicts.append(place)
        tests = [file for file in texts[:MAX_FILES] if file.role == "test"]
        return generated, conflicts, list(scan.lost_tests(tests, self._read))

    def manifests(self, files: Sequence[File]) -> tuple[list[Dependency], list[Version]]:
        kept = [f for f in files if f.role in ("build", "source", "config") and reader_for(f.path)]
        dependencies, versions = [], []
        for file, old, new in self._texts(sorted(kept, key=lambda file: file.path)):
            try:
                changes, version = compare_manifests(file.path, old, new)
            except ValueError:
                self.not_inspected[file.path] = "not a valid manifest"
            else:
                dependencies += changes
                versions += version
        return dependencies, versions

    def news(self, files: Sequence[File]) -> list[News]:
        kept = [f for f in files if f.role not in ("test", *NOISE) and holds_news(f.path)]
        found: dict[str, News] = {}
        for file, old, new in self._texts([file for file in kept if file.insertions]):
            found |= {text: News(file.path, text) for text in added_entries(file.path, old, new)}
        return list(found.values())

    def _texts(self, files: Sequence[File]) -> Iterator[tuple[File, str, str]]:
        """Each file's text before and after."""
        for file in files[:MAX_FILES]:
            contents = self._read(file.old_id), self._read(file.new_id)
            if max(map(len, contents)) > MAX_FILE:
                self.not_inspected[file.path] = "too large"
                continue
            try:
                old, new = (content.decode("utf-8-sig") for content in contents)
            except UnicodeDecodeError:
                self.not_inspected[file.path] = "not UTF-8"
            else:
                yield file, old, new

    def symbols(
        self, files: Sequence[File], unseen: Callable[[], list[File]]
    ) -> list[SymbolChange]:
        """`unseen` lists the changed files that narrowing by path left out."""
        sources = [file for file in files if file.role == "source" and not file.binary]
        for file in sources:
            if file.churn and not language_of(file.path):
                self.not_inspected.setdefault(file.path, "no parser for its language")
        known = [(f, language) for f in sources if f.churn and (language := language_of(f.path))]
        if not known:
            return []
        from mcp_here.summary.code.symbols import Comparison

        comparison, parsed, unparsed = Comparison(), 0, {file.path: file for file in files}
        for file, language in known:
            changed = len(comparison.gone) + len(comparison.come)
            plenty = parsed > _PLENTY_PARSED and changed > _PLENTY_CHANGED
            if plenty or parsed > MAX_PARSED or file.path in self.not_inspected:
                self.not_inspected[file.path] = _TOO_MANY
                continue
            old, new = self._read(file.old_id), self._read(file.new_id)
            if reason := _unparsable(old) or _unparsable(new):
                self.not_inspected[file.path] = reason
                continue
            comparison.add(file, language, old, new)
            parsed += len(old) + len(new)
            del unparsed[file.path]
        changes = comparison.changes(self._searcher(lambda: [*unparsed.values(), *unseen()]))
        explained = {change.path for change in changes}
        silent = [path for path in comparison.unparsable() if path not in explained]
        self.not_inspected |= dict.fromkeys(silent, "parse errors")
        return changes

    def _searcher(self, unparsed: Callable[[], list[File]]) -> Callable[[str], bool]:
        """Tells whether a name could have moved into a file that was not parsed."""

        @cache
        def text() -> bytes | None:
            pieces, size = [], 0
            havens = [
                file
                for file in unparsed()
                if file.insertions and file.role != "test" and language_of(file.path)
            ]
            for file in havens:
                pieces.append(self._read(file.new_id))
                size += len(pieces[-1])
                if len(havens) > MAX_FILES or size > MAX_PARSED:
                    return None
            return b"\n".join(pieces)

        return lambda name: (found := text()) is None or name.encode() in found

    def _read(self, blob: str | None) -> bytes:
        return (blob and self._objects.read(blob, MAX_FILE + 1)) or b""


def _unparsable(content: bytes) -> str | None:
    if len(content) > MAX_FILE:
        return "too large"
    return "minified" if len(content) > _MINIFIED_LINE * (content.count(b"\n") + 10) else None

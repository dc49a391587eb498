"""Looks inside the changed files, the most important first, for as long as that is worthwhile."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from mcp_here.git import Objects
from mcp_here.summary.code.languages import language_of
from mcp_here.summary.files import scan, setuptools
from mcp_here.summary.files.attributes import Marks
from mcp_here.summary.files.manifests import compare_manifests, reader_for
from mcp_here.summary.files.news import added_entries, holds_news
from mcp_here.summary.files.roles import role_of
from mcp_here.summary.files.wording import PAGES, wording_of
from mcp_here.summary.model import NOISE, Dependency, File, News, SymbolChange, Version, Wording
from mcp_here.summary.read.tree import MAX_FILE, TOO_MANY, Tree

MAX_FILES = 300
_AN_EDIT = 300  # Lines.


class Inspection:
    """Each step records in `not_inspected` the files that it had to pass over, and why."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self.not_inspected: dict[str, str] = {}
        self.tree = cache(lambda commit: Tree(objects, commit, self.not_inspected))

    def scan(
        self, files: Sequence[File], marks_of: Callable[[str], Marks]
    ) -> tuple[set[str], list[str], list[str]]:
        """The files that say they are generated, added conflict markers, and lost tests."""
        texts = [f for f in files if f.churn and f.role not in ("submodule", "vendored")]
        self.not_inspected |= {file.path: TOO_MANY for file in texts[MAX_FILES:]}
        generated, conflicts = set(), []
        for file in texts[:MAX_FILES]:
            content = self._read(file.new_id or file.old_id)
            open_question = file.role != "lock" and marks_of(file.path).get("generated") is None
            if open_question and scan.says_generated(content):
                generated.add(file.path)
            if file.new_id and (place := scan.added_conflict(file, content, self._read)):
                conflicts.append(place)
        blobs = {id for file in texts[:MAX_FILES] for id in (file.old_id, file.new_id)}
        tests = [file for file in files if file.role == "test"]
        lost = scan.lost_tests(tests, lambda id: self._read(id) if id in blobs else b"")
        return generated, conflicts, list(lost)

    def manifests(
        self, files: Sequence[File], ahead: Tree | None
    ) -> tuple[list[Dependency], list[Version]]:
        """`ahead` is the base, if it has moved on. What it has by now is no change."""
        kept = [f for f in files if f.role in ("build", "source", "config") and reader_for(f.path)]
        dependencies, versions, setups = [], [], {}
        for file, old, new in self._texts(sorted(kept, key=lambda file: file.path)):
            try:
                base = ahead.text(file.path) if ahead and file.new_id else None
                changes, version = compare_manifests(file.path, old, new, base)
            except ValueError:
                self.not_inspected[file.path] = "not a valid manifest"
            else:
                dependencies += changes
                versions += version
            if f"/{file.path}".endswith(setuptools.NAMES):
                setups[file.path] = old, new
        return setuptools.only_certain(dependencies, setups), versions

    def news(self, files: Sequence[File], ahead: Tree | None) -> list[News]:
        kept = [f for f in files if f.role not in ("test", *NOISE) and holds_news(f.path)]
        found: dict[str, News] = {}
        for file, old, new in self._texts([file for file in kept if file.insertions]):
            added = added_entries(file.path, old, new)
            base = ahead.text(file.path) if ahead and added else None
            landed = set(added_entries(file.path, old, base) if base else ())
            found |= {text: News(file.path, text) for text in added if text not in landed}
        return list(found.values())

    def wording(self, files: Sequence[File]) -> Wording | None:
        """Only of a change that is one edit to one page."""
        pages = [f for f in files if f.status == "modified" and f.path.lower().endswith(PAGES)]
        texts = self._texts(pages if len(files) == 1 and files[0].churn <= _AN_EDIT else [])
        return next((wording_of(file.path, old, new) for file, old, new in texts), None)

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
        self, files: Sequence[File], sides: tuple[str, str], unseen: Callable[[], list[File]]
    ) -> list[SymbolChange]:
        """`sides` are the two trees, and `unseen` the changes that narrowing by path left out."""
        known = []
        for file in (part for whole in files for part in _as_code(whole)):
            if file.role == "source" and not file.binary and (file.churn or file.old_path):
                if language_of(file.path):
                    known.append(file)
                elif file.churn:
                    self.not_inspected.setdefault(file.path, "no parser for its language")
            elif file.deletions and f"/{file.path}".endswith("/package.json"):
                known.append(file)  # It may have lost an entry point.
        if not known:
            return []
        from mcp_here.summary.code.changes import symbol_changes

        def changed() -> list[str]:
            return [f.path for f in (*files, *unseen()) if f.new_id and f.role != "test"]

        before, after = (self.tree(side).quietly() for side in sides)
        return symbol_changes(known, (before, after), self._read, changed, self.not_inspected)

    def _read(self, blob: str | None) -> bytes:
        return (blob and self._objects.read(blob, MAX_FILE + 1)) or b""


def _as_code(file: File) -> Iterator[File]:
    """Source that was moved away still counts. In another language, it is another file."""
    if not (old_path := file.old_path):
        yield file
        return
    old_role, new_role = role_of(old_path), role_of(file.path)
    if file.role == "renamed" or old_role == "source" != new_role:
        file = file._replace(role=old_role if old_role == "source" else new_role)
    was, now = (each and each.family for each in map(language_of, (old_path, file.path)))
    was = was if old_role == "source" else None
    if was == now or not now:
        yield file
        return
    whole = file._replace(old_path=None, insertions=1, deletions=1)
    if was:
        yield whole._replace(path=old_path, new_id=None)
    if was or old_role != "source":  # What a script with no suffix defined, we cannot tell.
        yield whole._replace(old_id=None)

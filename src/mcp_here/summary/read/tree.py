"""Committed files. Nothing here reads the work tree, so any revision and a bare repository work."""

import re
from collections.abc import Iterator

from mcp_here.git import Objects, PartialClone
from mcp_here.text import as_text

MAX_FILE = 1 << 20
TOO_MANY = "the change is too large; narrow it by path"
_MAX_LISTING = 64 << 20


class Tree:
    """The files of one commit."""

    def __init__(self, objects: Objects, commit: str, not_inspected: dict[str, str]) -> None:
        self._objects = objects
        self._commit = commit
        self._not_inspected = not_inspected
        self._listings: dict[str, dict[str, str]] = {}

    def quietly(self) -> "Tree":
        """The same, for files outside the change: those that it cannot read are not reported."""
        tree = Tree(self._objects, self._commit, {})
        tree._listings = self._listings
        return tree

    def content(self, path: str, limit: int = MAX_FILE + 1) -> bytes | None:
        """None if there is no such file. Git says the same of one that was never fetched."""
        content = self._objects.read(f"{self._commit}:{path}", limit)
        if content is None and path.isprintable() and (not path or self.find(path) == path):
            raise PartialClone
        return content

    def text(self, path: str) -> str | None:
        content = self.content(path)
        if content is None:
            return None
        if len(content) > MAX_FILE or b"\0" in content:
            self._not_inspected[path] = "too large" if len(content) > MAX_FILE else "not UTF-8"
            return None
        return "\n".join(content.decode("utf-8-sig", errors="replace").splitlines())

    def find(self, path: str) -> str | None:
        """How a file or folder is really spelled, if it exists in any letter case."""
        folder, _, name = path.rpartition("/")
        return self.listing(folder).get(name.lower())

    def listing(self, folder: str) -> dict[str, str]:
        """A folder's entries, from lower-case name to path."""
        if folder not in self._listings:
            real = folder and self.find(folder)
            entries = [] if real is None else self._entries(real)
            prefix = f"{real}/" if real else ""
            self._listings[folder] = {name.lower(): prefix + name for name in entries}
        return self._listings[folder]

    def _entries(self, folder: str) -> list[str]:
        """Without submodules. A tree is a run of `MODE NAME`, a zero byte and a binary id."""
        content = self.content(folder, _MAX_LISTING) or b""
        entry = re.compile(rb"(?s)([0-7]{5,6}) ([^\0]+)\0.{%d}|.+" % (len(self._commit) // 2))
        found = entry.findall(content)  # The second choice takes the rest of what is no tree.
        return [as_text(name) for mode, name in found if mode not in (b"", b"160000")]


def folders_of(path: str) -> Iterator[str]:
    """From its own folder up to the top level, which is ""."""
    while path:
        yield (path := folder_of(path))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]

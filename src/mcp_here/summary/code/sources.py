"""The files on one side of a change, each read and parsed at most once."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from mcp_here.summary.code.languages import language_of
from mcp_here.summary.code.manual import read_manual
from mcp_here.summary.code.outline import Outline
from mcp_here.summary.code.parsing import parse
from mcp_here.summary.read.tree import Tree, folders_of

_MAX_READ = 32 << 20  # Characters, besides the files that are compared.
_MAX_PARSED = 4 << 20


class Sources:
    def __init__(self, tree: Tree, changed: Callable[[], list[str]]) -> None:
        """`changed` lists the paths that differ on the other side, whether compared or not."""
        self._tree = tree
        self.changed = cache(changed)
        self.manual = cache(partial(read_manual, tree))
        self.outlines: dict[str, Outline] = {}
        self._found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._texts: dict[str, str | None] = {}
        self._matches: dict[tuple[str, str], bool] = {}
        self._read = self._parsed = 0

    def exists(self, path: str) -> bool:
        return self._tree.find(path) == path

    def listing(self, folder: str) -> list[str]:
        """The paths of a folder's files and folders."""
        return list(self._tree.listing(folder).values())

    def text(self, path: str) -> str | None:
        """None if it is missing, too large, or past the limit."""
        if path not in self._texts and (outline := self.outlines.get(path)) and outline.source:
            self._texts[path] = outline.source.decode(errors="replace")
        elif path not in self._texts and self._read < _MAX_READ:
            text = self._texts[path] = self._tree.text(path)
            self._read += len(text or "")
        return self._texts.get(path)

    def has(self, path: str, pattern: str) -> bool:
        """Whether a file matches. One manifest is asked about for each file under it."""
        if (path, pattern) not in self._matches:
            self._matches[path, pattern] = bool(re.search(pattern, self.text(path) or ""))
        return self._matches[path, pattern]

    def outline(self, path: str) -> Outline | None:
        if path not in self.outlines and self._parsed < _MAX_PARSED:
            language = language_of(path)
            if language and (text := self.text(path)) is not None:
                self.outlines[path] = parse(path, language, f"{text}\n".encode())
                self._parsed += len(text)
        return self.outlines.get(path)

    def above(self, path: str, *endings: str) -> Iterator[str]:
        """The files in the folders around `path` whose names end so, the nearest first."""
        for folder in folders_of(path):
            if (folder, endings) not in self._found:
                found = (each for each in self.listing(folder) if f"/{each}".endswith(endings))
                self._found[folder, endings] = list(found)
            yield from self._found[folder, endings]

"""What is known about one call, before any of it is checked against the disk."""

from pathlib import Path
from typing import NamedTuple

from mcp_here.project.model import Repo, Source
from mcp_here.project.remotes import Remote
from mcp_here.project.spelling import quoted


class Clue(NamedTuple):
    source: Source
    origin: str
    """The option, variable or key that held it. Clues of one origin are rivals."""
    path: str | None = None
    """As it was spelled."""
    repo: Repo | None = None
    alternatives: tuple[Repo | Path, ...] = ()
    remotes: tuple[Remote, ...] = ()
    """The host's view of the remotes, for when `path` cannot be read here."""

    def __str__(self) -> str:
        return " ".join(str(part) for part in (quoted(self.path or ""), self.repo) if part)


class Clues(NamedTuple):
    told: tuple[Clue, ...] = ()
    """What came with the call: from the author's own sources, `_meta` and the hook, in order."""
    roots: tuple[Clue, ...] | str | None = "the host offers none"
    """The roots, or why there are none, or None while the host is still to be asked."""
    first_root_is_current: bool = False
    thread: str | None = None
    """The conversation, where the host names it."""
    argument: str | None = None
    answer: str | None = None
    """The option that the user picked when asked; empty if they declined."""


class RootsNeeded(Exception):
    """The answer depends on the host's roots: ask for them, then resolve again."""

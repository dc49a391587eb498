"""What comes out of the resolver: frozen, and all that a face may know."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from mcp_here.errors import HereError
from mcp_here.project.clues import Clue
from mcp_here.project.model import Project, Repo, Source
from mcp_here.project.places import Place

T = TypeVar("T")

# For a model that has never heard of us.
_IN_PLAIN_WORDS: dict[Source, str] = {
    "argument": "the folder that the call named",
    "chosen": "the working directory that was set",
    "config": "the folder that the user configured",
    "meta": "the folder that you are working in",
    "hook": "your shell's directory",
    "roots": "the folder that your editor has open",
    "environment": "the folder that your editor was started in",
    "cwd": "the folder that this server was started in",
}


class Unfit(HereError):
    """We looked, and this project has no such thing, or is not the one that the call means."""


class Head(NamedTuple):
    """Where a query's topic is pushed, or would be. The rest is known only for proposing it."""

    repo: Repo
    branch: str
    """Its name there."""
    is_pushed: bool = True
    ahead: int = 0
    """The commits that only the local branch has."""
    behind: int = 0
    repos: tuple[Repo, ...] = ()
    """All of the clone's."""
    base_branch: str | HereError = ""
    without_base: tuple[Repo, ...] = ()
    """Those that lack the base branch."""


class Candidate(NamedTuple):
    """A project that a call could be about. Each part is known, or is the reason why it is not."""

    place: Place | HereError
    repo: Repo | HereError
    branch: str | None = None
    clones: tuple[str, ...] = ()
    """Some repositories inside it, if it is none itself."""
    head: Head | HereError | None = None

    def __str__(self) -> str:
        root = self.place.root if isinstance(self.place, Place) else None
        repo = self.repo if isinstance(self.repo, Repo) else None
        details = ", ".join(map(str, filter(None, [repo, self.branch and f"branch {self.branch}"])))
        return f"{root} ({details})" if root and details else str(root or details)


class Doubt(NamedTuple):
    """A reason to think that the agent means another candidate than the best."""

    reason: str
    advice: str = ""
    """How to settle it for later calls."""
    is_slight: bool = False
    """Whether the best is nearly always right, so that only a call with a way on is held."""
    repos: tuple[str, ...] = ()
    """Those of one clone, if the user could settle it by picking one."""


class Opening(NamedTuple):
    """An opened project, in which programs may be started."""

    place: Place
    """The best candidate, or for a submodule and the like, the project around it."""
    folder: Path
    """What the host opened of it, such as a monorepo's package, in this worktree."""
    twin: Path | None
    """The launch folder in this worktree, if that is of the same project."""


class TrailLine(NamedTuple):
    """What one source held, and why it won or lost."""

    source: Source
    origin: str | None
    held: str | None
    verdict: str

    def __str__(self) -> str:
        if self.held is None:
            return self.verdict
        origin = "" if self.origin == self.source else f" ({self.origin})"
        return f"{self.held}{origin}: {self.verdict}"


@dataclass(frozen=True, eq=False)
class Resolution:
    best: Candidate
    clue: Clue | None
    """The one that led to it."""
    repo_origin: str
    has_one_repo: bool
    """Whether a query's topic is known to make no difference to which repository is meant."""
    thread: str | None
    doubts: Mapping[Doubt, tuple[Candidate, ...]]
    """The other candidates, by the reason why they are."""
    options: tuple[str, ...]
    """What the user could be asked to pick from."""
    opening: Opening | None
    """None if the best is in nothing that the host or the user opened."""
    can_choose: bool
    """Whether `set_working_directory` is at hand. Looked into only if something is amiss."""
    is_shared: bool
    """Whether a choice that this call made holds for the host's other servers too."""
    roots: tuple[Path, ...]
    """The host's, as far as they are on this disk."""
    host_is_in: frozenset[str]
    """The projects that the host itself gave, wherever a choice or the agent's shell has gone."""
    launch: Place | None
    launch_is_a_project: bool
    """Whether it is one of the user's, as opposed to `/` or the server's own checkout."""
    identities: Mapping[Path, object]
    """Of the launch folder and the opening's. One that is made again has another."""
    trail: tuple[TrailLine, ...]

    @cached_property
    def place(self) -> Place | None:
        return self.best.place if isinstance(self.best.place, Place) else None

    @property
    def repo(self) -> Repo | None:
        return self.best.repo if isinstance(self.best.repo, Repo) else None

    @property
    def served_root(self) -> Path | None:
        """What `{root}` stands for in a server's command: a submodule has no process of its own."""
        place = self.opening.place if self.opening else self.place
        return place and place.root

    @cached_property
    def awaits_pick(self) -> bool:
        """Whether several projects are open, and only the user could say which is meant."""
        return len(self.host_is_in) > 1 and bool(self.options) and not self.place

    @property
    def origin(self) -> str:
        return _IN_PLAIN_WORDS[self.clue.source] if self.clue else "nowhere"

    @cached_property
    def project(self) -> Project:
        """Raises `NoProject` for want of a clue, and another `HereError` for a wrong one."""
        place = known(self.best.place)
        assert self.clue
        others = self.alternatives(slight=True)
        return Project(
            *(place.root, place.directory, self.clue.source, place.git_root),
            *(self.best.branch, self.repo, others),
        )

    def alternatives(self, slight: bool) -> tuple[Repo | Path, ...]:
        """The other repositories, then the other folders."""
        doubts = [doubt for doubt in self.doubts if slight or not doubt.is_slight]
        others = [other for doubt in doubts for other in self.doubts[doubt]]
        repos = [other.repo for other in others if isinstance(other.repo, Repo)]
        roots = [other.place.root for other in others if isinstance(other.place, Place)]
        own = self.repo, self.place and self.place.root
        everything: list[Repo | Path] = [*repos, *roots]
        return tuple(other for other in dict.fromkeys(everything) if other not in own)


def known(part: T | HereError) -> T:
    """A part of a candidate, for a call that cannot do without it."""
    if isinstance(part, HereError):
        raise part.copy()
    return part

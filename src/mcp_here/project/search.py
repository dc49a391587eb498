"""One search for the project: what it starts from, and what it has found so far."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project import identity
from mcp_here.project.choices import Choices
from mcp_here.project.clues import Clue, Clues, Query
from mcp_here.project.disk import Disk
from mcp_here.project.launch import Launch
from mcp_here.project.locator import Locator
from mcp_here.project.model import NoProject, Source
from mcp_here.project.places import Missing, Place
from mcp_here.project.resolution import Doubt
from mcp_here.project.settings import PROJECT_VARIABLE, Settings
from mcp_here.project.spelling import Elsewhere, Useless, quoted

WISHES = ("argument", "chosen", "config")
"""The sources that are someone's explicit wish, as opposed to what the host gives away."""
UNKNOWN = NoProject("It is not known.")


class Memory(NamedTuple):
    """What earlier calls in one conversation have shown."""

    named: tuple[Clue, ...] = ()
    """The roots or metadata with which the host last named a project."""
    projects: frozenset[str] = frozenset()
    """What those led to."""
    folders: frozenset[str] = frozenset()
    opened: frozenset[Path] = frozenset()
    """Every project that it has had open."""
    worktrees: frozenset[Path] = frozenset()
    """Every linked worktree that a call has been about."""


class Whereabouts(NamedTuple):
    """Where the host itself is, wherever a choice or the agent's shell has gone."""

    named: frozenset[str] = frozenset()
    """By its latest roots or metadata."""
    has_just_said: bool = False
    started_in: frozenset[str] = frozenset()
    """By the launch folder and its variables."""
    folders: frozenset[str] = frozenset()
    """What it has open of the `named` projects."""

    @property
    def projects(self) -> frozenset[str]:
        return self.named or self.started_in


class Hit(NamedTuple):
    """A clue that has been followed: to a place, to a problem, or off this machine."""

    clue: Clue
    place: Place | None = None
    problem: HereError | None = None
    missing: str = ""
    """The folder, if the problem is that it has gone."""

    @property
    def names_a_project(self) -> bool:
        return bool(self.place or self.problem or self.clue.repo or self.clue.remotes)

    @property
    def label(self) -> str:
        """The same for two hits to one project."""
        if self.place:
            return str(self.place.root)
        carried = None if self.problem else identity.carried(self.clue, None)
        return str(carried.repo) if carried else self.missing or quoted(self.clue.path or "")


class Found(NamedTuple):
    """The answer so far. Each step returns a better one, or the same."""

    memory: Memory
    hit: Hit | None = None
    doubts: Mapping[Doubt, tuple[Hit, ...]] = {}
    options: tuple[str, ...] = ()
    given: tuple[Hit, ...] = ()
    """The strongest word of the host, or of the configuration. Of rivals, the likeliest first."""
    opened: tuple[Hit, ...] = ()
    elsewhere: Hit | None = None
    """A repository that the host named with no folder here. `hit` only stands in for that."""
    host: Whereabouts = Whereabouts()
    host_before: Whereabouts = Whereabouts()
    shell: str | None = None
    """The worktree that the shell is in, if that is not the host's. It may be a sub-agent's."""
    is_shared: bool = False

    @property
    def place(self) -> Place | None:
        return self.hit and self.hit.place

    def moved_to(self, hit: Hit | None) -> "Found":
        """A stronger source has spoken, so what was doubtful about the weaker is moot."""
        elsewhere = None if self.elsewhere and self.elsewhere.clue.path else self.elsewhere
        return self._replace(hit=hit, doubts={}, options=(), elsewhere=elsewhere)


@dataclass(eq=False, repr=False)
class Search:
    settings: Settings
    environ: Mapping[str, str]
    launch: Launch | None
    choices: Choices
    started: float
    """When the server was."""
    now: float
    locator: Locator
    disk: Disk
    clues: Clues
    query: Query
    verdicts: dict[Clue, str | None] = field(default_factory=dict)
    """For the trail: each clue that was looked at, and why it was skipped."""

    @property
    def shares_choices(self) -> bool:
        return bool(self.launch and self.launch.is_a_servers) and self.clues.share_choices

    @cached_property
    def can_choose(self) -> bool:
        """Whether this server has `set_working_directory`, or another that would move it."""
        return self.settings.can_choose or (
            self.shares_choices and self.choices.is_offered(self.disk)
        )

    def told(self, source: Source) -> list[Clue]:
        """The strongest first."""
        told = [clue for clue in self.clues.told if clue.source == source]
        if source == "roots" and not isinstance(self.clues.roots, str):
            return list(self.clues.roots)
        if source == "config":
            own = ("--project", self.settings.project), (PROJECT_VARIABLE, None)
            paths = ((origin, path or self.environ.get(origin)) for origin, path in own)
            return [*(Clue("config", origin, path) for origin, path in paths if path), *told]
        return told

    def groups(self, source: Source) -> Iterator[list[Clue]]:
        """The rivals of each origin, the weakest origin first."""
        groups = groupby(self.told(source), attrgetter("origin"))
        return reversed([list(rivals) for _, rivals in groups])

    @cached_property
    def launch_clue(self) -> Clue | None:
        if self.launch is None:
            return None
        origin = "launch directory" if self.launch.is_a_servers else "current directory"
        return Clue("cwd", origin, self.launch.directory(self.disk))

    @cached_property
    def launch_place(self) -> Place | None:
        """Whether or not it is a project."""
        try:
            return self.launch_clue and self.locator.walker.place(self.launch_clue.path or "")
        except Missing:
            return None

    @cached_property
    def launched(self) -> Hit | None:
        """The launch folder, if it is one of the user's projects."""
        clue, place = self.launch_clue, self.launch_place
        if not (self.launch and clue):
            return None
        objection = self.launch.objection(place) if place else "it does not exist here"
        self.verdicts[clue] = objection
        return None if objection else Hit(clue, place)

    def follow(self, clue: Clue, memory: Memory, is_current: bool = True) -> Hit | None:
        """None if the clue says nothing. A folder that is just one of several is not current."""
        self.verdicts[clue] = None
        if clue.carried.problem:
            return Hit(clue, problem=HereError(clue.carried.problem))
        try:
            if clue.path is not None:
                place = self.locator.locate(clue.path)
                if place.shared and clue.source not in WISHES:
                    raise Useless(place.shared)
                return Hit(clue, place)
        except Useless as reason:
            self.verdicts[clue] = str(reason)
            if isinstance(reason, Missing) and self._was_here(clue, reason, memory, is_current):
                return Hit(clue, problem=gone(reason.path), missing=os.path.realpath(reason.path))
            if isinstance(reason, Elsewhere):
                return Hit(clue)
        return Hit(clue) if clue.repo or clue.remotes else None

    def _was_here(self, clue: Clue, missing: Missing, memory: Memory, is_current: bool) -> bool:
        """As opposed to being on the host's side of a container or a connection."""
        if missing.is_file:
            return False
        path = Path(os.path.realpath(missing.path))
        if not (memory.opened | memory.worktrees).isdisjoint((path, *path.parents)):
            return True
        # Every machine has a top folder, and one that names its repository expects to be far away.
        is_likely = is_current and len(path.parts) > 2 and not (clue.repo or clue.remotes)
        return (is_likely and self.disk.is_folder(path.parent)) or (
            self.locator.walker.is_in_a_project(missing.path)
        )


def gone(folder: str | Path) -> HereError:
    return HereError(
        f"You were working in {folder}, which no longer exists.",
        "Move to a folder that does, or give an absolute path.",
    )

"""Where the host says the agent is: the sources from `meta` down to `cwd`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.cache import watch
from mcp_here.project.clues import Clue, Clues, RootsNeeded
from mcp_here.project.identity import carried
from mcp_here.project.launch import Launch
from mcp_here.project.locator import Locator
from mcp_here.project.places import Missing, Place
from mcp_here.project.spelling import Useless

PLACE_VARIABLES = ("CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")


class Lead(NamedTuple):
    """A clue that held up. With no `place`, it carried a repository but no folder of this disk."""

    clue: Clue
    place: Place | None

    @property
    def label(self) -> str:
        """Names the project: the same for two leads to one project."""
        if self.place:
            return str(self.place.root)
        identity = carried(self.clue, None)
        return str(identity and identity.repo)


class Survey:
    """Goes through one call's clues in order, until one leads to a folder."""

    NOT_IN_A_TERMINAL = "a command typed in a terminal goes by its own directory"

    def __init__(
        self,
        clues: Clues,
        locator: Locator,
        environ: Mapping[str, str],
        launch: Launch | None,
    ) -> None:
        self.lead: Lead | None = None
        self.distant: Lead | None = None
        """A repository that the host carried with no folder here, ahead of `lead`."""
        self.rivals: list[Lead] = []
        """Several projects with an equal claim, in place of `lead`."""
        self.failure: HereError | None = None
        self.home_ground: Lead | None = None
        """The host's own project, when the agent's shell has left everything the host opened."""
        self.skipped: dict[Clue, str] = {}
        self.clues = clues
        self.locator = locator
        self.environ = environ
        self.launch = launch
        self._host_has_spoken = False

    def run(self) -> None:
        """Raises `RootsNeeded` if it gets as far as roots that are still to be asked for."""
        groups = self._groups()
        self._take_first(groups)
        if self.lead and self.lead.place and self.lead.clue.source == "hook":
            self._check_hook(self.lead.clue, self.lead.place, groups)

    def take_launch_only(self) -> None:
        for group in self._groups():
            self.skipped.update(dict.fromkeys(group, self.NOT_IN_A_TERMINAL))
        self.lead = self._launched()

    def opened(self) -> Iterator[Lead]:
        """Everything that the host opened. A shell's `cd` opens nothing."""
        for group in self._groups(ask=False):
            if group[0].source != "hook":
                yield from filter(None, map(self._examine, group))
        if launch := self._launched():
            yield launch

    def clues_held(self) -> list[Clue]:
        held = [clue for group in self._groups(ask=False) for clue in group]
        return [*held, self.launch.clue] if self.launch else held

    @property
    def projects(self) -> frozenset[object]:
        """What the host gave, as the scope of a choice."""
        if self.failure:
            return frozenset({self.failure.cause})
        leads = (self.lead, self.distant, *self.rivals)
        return frozenset(
            (lead.place and lead.place.git_root) or lead.label for lead in leads if lead
        )

    def _groups(self, ask: bool = True) -> Iterator[Sequence[Clue]]:
        for _, group in groupby(self.clues.told, attrgetter("origin")):
            if (rivals := list(group))[0].source != "config":
                yield rivals
        roots = self.clues.roots
        if roots is None and ask:
            raise RootsNeeded
        if roots and not isinstance(roots, str):
            yield roots
        if value := self.environ.get("CLAUDE_PROJECT_DIR"):
            yield [Clue("environment", "CLAUDE_PROJECT_DIR", value)]
        if value := self.environ.get("WORKSPACE_FOLDER_PATHS"):
            watch(value)
            paths = [value] if os.path.isdir(value) else value.split(",")
            yield [Clue("environment", "WORKSPACE_FOLDER_PATHS", path) for path in paths]

    def _take_first(self, groups: Iterator[Sequence[Clue]]) -> None:
        for group in groups:
            leads = [lead for clue in group if (lead := self._examine(clue))]
            if self.failure:
                return
            if not leads:
                continue
            lead = leads[0] if len(leads) == 1 else self._settle(leads)
            if lead is None:
                return
            if lead.place:
                self.lead = lead
                return
            self.distant = self.distant or lead
        self.lead = self._launched()

    def _examine(self, clue: Clue) -> Lead | None:
        try:
            if clue.path is not None:
                place = self.locator.locate(clue.path)
                self._host_has_spoken = True
                if place.shared:
                    raise Useless(place.shared)
                return Lead(clue, place)
        except Useless as reason:
            self.skipped[clue] = str(reason)
            if isinstance(reason, Missing) and not self._host_has_spoken:
                self._host_has_spoken = True
                self._refuse_if_removed(clue, reason)
        return Lead(clue, None) if clue.repo or clue.remotes else None

    def _refuse_if_removed(self, clue: Clue, missing: Missing) -> None:
        """A later source would name the main checkout, which is not where the agent's work is."""
        parent = os.path.dirname(missing.path)
        # Only a path that was on this machine can have been removed, and a live one always was.
        was_here = self._is_live(clue) and not clue.repo and parent != os.path.dirname(parent)
        was_here = was_here and os.path.isdir(parent)
        if not missing.is_file and (was_here or self.locator.walker.is_in_project(missing.path)):
            self.distant = Lead(clue, None) if clue.repo else None
            self.failure = HereError(
                f"The host says that the agent is in {missing.path}, which no longer exists.",
                "Move the agent to a folder that does, or give an absolute path.",
            )

    def _is_live(self, clue: Clue) -> bool:
        """Whether this is where the agent is right now, not just something that is open."""
        roots = self.clues.roots
        is_first_root = isinstance(roots, tuple) and clue is roots[0]
        return clue.source == "hook" or (is_first_root and self.clues.first_root_is_current)

    def _settle(self, leads: list[Lead]) -> Lead | None:
        """Pick among the leads of one origin, or record that nothing tells them apart."""
        projects: dict[str, Lead] = {}
        for lead in leads:
            projects.setdefault(lead.label, lead)
        if len(projects) == 1 or self._is_live(leads[0].clue):
            return leads[0]
        for lead in leads:
            if lead.place and self._was_launched_in(lead.place):
                return lead
        self.rivals = list(projects.values())
        return None

    def _was_launched_in(self, place: Place) -> bool:
        if (launched := self._launched()) and launched.place:
            return place.same_repository(launched.place)
        # A folder with no marker is no clue by itself, but it can still break a tie.
        return bool(self.launch and not place.marked and self.launch.clue.path == str(place.root))

    def _launched(self) -> Lead | None:
        if self.launch is None:
            return None
        try:
            return Lead(self.launch.clue, self.launch.place())
        except Useless as reason:
            self.skipped[self.launch.clue] = str(reason)
            return None

    def _check_hook(self, clue: Clue, place: Place, rest: Iterator[Sequence[Clue]]) -> None:
        """See whether the agent's shell is still inside something that the host opened."""
        if self.clues.roots is None:
            raise RootsNeeded
        for other in self.opened():
            if other.place is None:
                continue
            if not place.marked and place.directory.is_relative_to(other.place.root):
                place = other.place._replace(directory=place.directory)
            if place.same_repository(other.place):
                self.lead = Lead(clue._replace(repo=other.clue.repo), place)
                return
        self._take_first(rest)
        self.home_ground = self.lead or next(iter(self.rivals), None)
        self.lead, self.rivals, self.distant, self.failure = Lead(clue, place), [], None, None

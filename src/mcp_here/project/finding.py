"""What the resolver found for one call, and the answers that can be drawn from it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project import identity
from mcp_here.project.checkout import checkout_at, other_worktrees
from mcp_here.project.clues import Clue
from mcp_here.project.identity import Identity
from mcp_here.project.model import Project, Repo, Source
from mcp_here.project.places import Place, Requirement
from mcp_here.project.remotes import remotes_of
from mcp_here.project.settings import Settings
from mcp_here.project.survey import Lead, Survey
from mcp_here.project.trail import NoProject, no_project


class Finding:
    """The resolver starts it from the host's project, then moves it where a stronger source says.

    Nothing is read from git until an answer needs it.
    """

    def __init__(self, survey: Survey, settings: Settings) -> None:
        self.survey = survey
        self.settings = settings
        self.lead: Lead | None = None
        self.failure: HereError | None = None
        """A clue that is wrong, as opposed to there being none."""
        self.explicit: list[Clue] = []
        """What `config`, `chosen` and `argument` held."""
        self.doubts: tuple[Path, ...] = ()
        """Other folders that the user may have meant."""
        self.user_declined = False
        self._start: Lead | None = None
        """The project that a variable's repository, or the host's, describes."""
        self._passed: list[Lead] = []
        self._strayed_from: Lead | None = None
        self._adrift = False
        self._is_fallback = False
        """Whether the place only stands in for a folder of the host's that is not on this disk."""
        self._identities: dict[str | None, Identity] = {}

    def start_from(self, found: Lead | HereError | None, home_ground: Lead | None = None) -> None:
        if isinstance(found, Lead):
            self.lead, self._start, self._strayed_from = found, home_ground or found, home_ground
            self._is_fallback = found is self.survey.lead
            self._passed = [home_ground, found] if home_ground else [found]
            if home_ground and home_ground.place:
                self.doubts = (home_ground.place.root,)
            elif found.clue.alternatives:
                self.doubts = tuple(a for a in found.clue.alternatives if isinstance(a, Path))
        else:
            self.failure = found

    def move_to(self, lead: Lead, relative: bool = False) -> None:
        # A path that is relative to a doubtful project is just as doubtful.
        if not (relative and self.lead and self.lead.label == lead.label):
            self._strayed_from, self.doubts = None, ()
        self._is_fallback &= relative
        self.lead, self.failure = lead, None
        self._passed.append(lead)

    def fail(self, failure: HereError) -> None:
        self.lead, self.failure, self._adrift = None, failure, True

    def lose_place(self) -> None:
        """The call points somewhere unknown, so no repository that was stated can be trusted."""
        self.lead, self._adrift = None, True

    def place(self, writes: bool = False) -> Place:
        """Raises `NoProject` for want of a clue, and another `HereError` for a wrong one."""
        if not (self.lead and (place := self.lead.place)):
            raise self.failure or no_project(self)
        if self._is_fallback and (other := self._contradiction(self._start)):
            raise NoProject(
                f"The host is in {other}, whose folder is not on this machine. "
                f"{self._start and self._start.label} is a clone of another repository.",
                "Give an absolute path, or have the user set MCP_HERE_PROJECT.",
            )
        if writes and self.doubts:
            raise HereError(
                f"This tool may change things, and two folders could be meant: {place.root}, where "
                f"the agent's shell is, and {self.doubts[0]}, which the user opened.",
                "Give the absolute path in the call, or cd back into the opened project.",
            )
        return place

    def rule_out_other_worktrees(self) -> None:
        """No host tells us when the agent makes a worktree and runs its commands there."""
        top = self.place().git_root
        if top and self.source not in ("argument", "chosen", "config"):
            listed = [f"{tree} ({checkout_at(tree).branch})" for tree in other_worktrees(top)]
            if listed:
                raise HereError(
                    f"This tool may change things, and you may be working in {top} or in another "
                    f"of its worktrees: {', '.join(listed)}.",
                    "Give the absolute path of the one that you mean.",
                )

    def project(
        self, writes: bool = False, needs: Requirement | None = None, forge: str | None = None
    ) -> Project:
        place = self.place(writes)
        root = self.survey.locator.walker.meeting(needs, place) if needs else place.root
        alternatives: tuple[Repo | Path, ...]
        try:
            repo, _, alternatives, _ = self.identity(forge)
        except HereError:
            repo, alternatives = None, ()
        branch = checkout_at(place.git_root).branch if place.git_root else None
        alternatives += self.doubts
        return Project(
            root, place.directory, self.source, place.git_root, branch, repo, alternatives
        )

    @property
    def source(self) -> Source:
        """Of the place, so only for a finding that has one."""
        assert self.lead
        return self.lead.clue.source

    def identity(self, forge: str | None) -> Identity:
        """The repository on `forge`, or on any."""
        if forge not in self._identities:
            self._identities[forge] = self._identify(forge)
        return self._identities[forge]

    def _identify(self, forge: str | None) -> Identity:
        found = self._claimed(forge) or identity.on_disk(self.place(), forge)
        if home := self._strayed_from:
            with suppress(HereError):
                own = identity.stated(self.settings.repo, self.survey.environ, forge)
                own = own or identity.carried(home.clue._replace(remotes=()), forge)
                own = own or (home.place and identity.on_disk(home.place, forge))
                if own and not any(map(own.repo.matches, (found.repo, *found.alternatives))):
                    return found._replace(alternatives=(*found.alternatives, own.repo))
        return found

    def repo(
        self, forge: str | None, writes: bool, fits: Callable[[Repo], bool] | None = None
    ) -> Identity:
        """The repository to act on. `fits` tests one against the part that the caller named."""
        found = self.identity(forge)
        if fits and not fits(found.repo):
            raise HereError(
                f"The call gives half a repository's name, and the current one is {found.repo}.",
                "Name the repository in full, or leave it out to use the current one.",
            )
        if writes and (others := [repo for repo in found.alternatives if not fits or fits(repo)]):
            settle = (
                "cd back into the opened project"
                if self._strayed_from
                else "have the user settle it with `gh repo set-default` or MCP_HERE_REPO"
            )
            raise HereError(
                "This tool may change things, and several repositories could be meant: "
                f"{found.repo} ({found.origin}), {', '.join(map(str, others))}.",
                f"Name the repository in the call, or {settle}.",
            )
        return found

    def known(self, forge: str | None) -> tuple[Place | None, Identity | None]:
        """As much as can be told, for those who can do without, so that no error is composed."""
        place = found = None
        try:
            place = self.place() if self.lead else None
            found = self.identity(forge) if place else self._claimed(forge)
        except HereError:
            if place is None:
                with suppress(HereError):
                    found = self._claimed(forge)
        return place, found

    @property
    def is_blank(self) -> bool:
        """Whether there was no clue to go on, as opposed to a good one or a wrong one."""
        return not (self.lead or self.failure)

    def doubts_a_repository(self) -> bool:
        home = self._strayed_from
        return bool(home.place.git_root if home and home.place else self.doubts)

    def was_opened(self) -> bool:
        """Whether the host or the user opened this project, so that programs may start in it."""
        place = self.place()
        if self.doubts:
            return False
        for lead in self._passed:
            source = lead.clue.source
            # Under a host with no project, a choice is the only way to open one.
            is_users = source == "chosen" and (
                not self.survey.projects or self.survey.locator.is_saved(place.root)
            )
            if (is_users or source not in ("argument", "chosen", "hook")) and _within(lead, place):
                return True
        return any(_within(lead, place) for lead in self.survey.opened())

    def options(self) -> list[str]:
        """The projects that the user could be asked to pick from."""
        if not self.is_blank or self.user_declined:
            return []
        rivals = [lead.label for lead in self.survey.rivals]
        return [*rivals, *self.survey.locator.saved_names()]

    def _claimed(self, forge: str | None) -> Identity | None:
        """The repository according to the user or the host, if that is about this project."""
        if self._adrift:
            return None
        place = self.lead and self.lead.place
        at_start = self.lead is self._start or bool(
            place and self._start and _within(self._start, place)
        )
        # With no project of its own to describe, only `--repo` is meant for wherever we go.
        if at_start or not self._start:
            environ = self.survey.environ if at_start else {}
            if found := identity.stated(self.settings.repo, environ, forge):
                return found
        for clue in self._carriers(place, at_start):
            if found := identity.carried(clue, forge):
                return found
        return None

    def _carriers(self, place: Place | None, at_start: bool) -> Iterator[Clue]:
        if at_start:
            yield from (clue for clue in self.explicit if clue.repo and not clue.path)
            is_configured = self._start and self._start.clue.source == "config"
            distant = None if is_configured else self.survey.distant
            if distant and (self._is_fallback or not self._contradiction(self.lead)):
                yield distant.clue
        for lead in self._passed:
            if (lead.clue.repo and _within(lead, place)) if place else lead is self.lead:
                yield lead.clue

    def _contradiction(self, lead: Lead | None) -> Repo | None:
        """The repository of the host's far-away folder, if `lead` is a clone of another."""
        distant, top = self.survey.distant, lead and lead.place and lead.place.git_root
        told = identity.carried(distant.clue, None) if distant and distant.clue.path else None
        remotes = remotes_of(top) if told and top else ()
        if told and remotes and not any(remote.repo.matches(told.repo) for remote in remotes):
            return told.repo
        return None


def _within(lead: Lead, place: Place) -> bool:
    return lead.place is not None and lead.place.same_repository(place)

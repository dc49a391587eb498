"""From a call's clues and arguments to what is filled, and where its child must run."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.hosts.clues import Json, as_meta
from mcp_here.project.cache import cached_on_files
from mcp_here.project.clues import Clues
from mcp_here.project.finding import Finding
from mcp_here.project.resolver import Resolver
from mcp_here.proxy.filling.fill import fill, folder_in
from mcp_here.proxy.filling.rules import Plan
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.sites import Site, Sites


class Verdict(NamedTuple):
    plan: Plan
    finding: Finding | None = None
    """Where the agent is."""
    values: Json = {}  # noqa: RUF012
    note: str = ""
    site: Site | None = None
    """None if any child will do."""
    carried: Json | None = None
    """The value for `mcp-here/project`."""
    refuge: Site | None = None
    """Where a call that names its project may go, if the server will not start at `site`."""


class Judge:
    def __init__(self, policy: Policy, resolver: Resolver, sites: Sites) -> None:
        self._policy = policy
        self._resolver = resolver
        self._sites = sites
        self._remembered = cached_on_files(self._judge)

    def verdict(self, plan: Plan, arguments: Json, clues: Clues) -> Verdict:
        """Raises `RootsNeeded`, or `HereError` to refuse the call."""
        given = tuple([(name, arguments[name]) for name in plan.names if name in arguments])
        is_hashable = not any(isinstance(value, (list, dict)) for _, value in given)
        # Our variables are a copy, so the situation never changes.
        judge = self._remembered if is_hashable and self._resolver.situation(clues) else self._judge
        return judge(plan, given, clues, self._policy.follows)

    def _judge(
        self, plan: Plan, given: tuple[tuple[str, object], ...], clues: Clues, follows: bool
    ) -> Verdict:
        rules, arguments = self._policy.rules, dict(given)
        agent = self._resolver.resolve(clues)

        @cache
        def target() -> Finding:
            folder = folder_in(rules, plan, arguments)
            return self._resolver.resolve(clues._replace(argument=folder)) if folder else agent

        filled = fill(rules, plan, arguments, agent, target)
        site = refuge = None
        if follows and self._policy.command and self._policy.command.has_root:
            site = self._site(target())
        elif follows and _says_where(plan, arguments | filled.values):
            site = self._site_if_opened(target) or self._site_if_opened(lambda: agent)
            refuge = self._sites.unwrapped()
        elif follows:
            site = self._site_of_agent(agent)
        note = str(filled) if filled.values else ""
        return Verdict(plan, agent, filled.values, note, site, self._carried(agent), refuge)

    def _site_of_agent(self, agent: Finding) -> Site:
        # The launch directory is as good as it was unwrapped, unless it is one of the projects.
        is_harmless = not self._sites.was_launched_in_a_project(agent)
        if agent.is_blank and is_harmless:
            return self._sites.unwrapped()
        site = self._site(agent)
        if not is_harmless and self._sites.cannot_reach(agent.place()):
            raise HereError(
                f"The agent is in {agent.place().root}, but the server runs in {site.directory}, "
                "and its command would be another program elsewhere.",
                "If the server does not care where it runs, the user can wrap it with --single.",
            )
        return site

    def _site_if_opened(self, find: Callable[[], Finding]) -> Site | None:
        with suppress(HereError):
            if (finding := find()).lead and finding.was_opened():
                return self._sites.of(finding.place())
        return None

    def _site(self, agent: Finding) -> Site:
        place = agent.place()
        if not agent.was_opened():
            raise HereError(
                f"This call is about {place.root}, which the user has not opened. The server works "
                "where it runs, and starting it there could run that folder's code.",
                "Go back to the opened project, or have the user add this folder to the session "
                "(/add-dir in Claude Code).",
            )
        return self._sites.of(place)

    def _carried(self, agent: Finding) -> Json | None:
        # Even for a remote server: what `--roots` offers must be among the files that are watched.
        place, identity = agent.known(self._policy.forge)
        reach = self._policy.reach
        if reach.kind == "remote":
            return None
        directory = place and reach.translate(place.directory, place.root)
        doubts = filter(None, map(reach.translate, agent.doubts))
        alternatives = (*(identity.alternatives if identity else ()), *doubts)
        return as_meta(directory, identity and identity.repo, alternatives) or None


def _says_where(plan: Plan, arguments: Json) -> bool:
    """Whether the call's arguments name its project, so that the child's directory is moot."""
    for slot in plan.folders:
        given = arguments.get(slot.name)
        if isinstance(given, str) and Path(given).is_absolute():
            return True
    return any(
        group[0].template.names_repo and all(arguments.get(slot.name) for slot in group)
        for group in plan.recognised
    )

"""Where the process that serves a call runs, and with what command line."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.hosts.known import PLACE_VARIABLES, Introduction, clues_in
from mcp_here.project.disk import Disk
from mcp_here.project.doubt import Use, permit
from mcp_here.project.model import NoProject
from mcp_here.project.places import Place
from mcp_here.project.resolution import Resolution, known
from mcp_here.project.resolver import Resolver
from mcp_here.proxy.policy import Policy

_SINGLE = "If the server does not care where it runs, the user can wrap it with --single."


@dataclass(frozen=True, slots=True)
class Site:
    """Calls with equal sites share a process."""

    directory: str = field(compare=False)
    identity: object
    """A worktree that was removed and made again needs a new process: the old one is in limbo."""
    root: str | None
    """The project that it was started for. None where it runs as it would have unwrapped."""


class Route(NamedTuple):
    site: Site | None = None
    """None if any process will do."""
    fallback: Site | None = None
    """Where a call that names its project may go, if the server will not start at `site`."""
    note: str = ""


class Router:
    def __init__(self, policy: Policy, resolver: Resolver, launch: str) -> None:
        self._policy = policy
        self._environ = resolver.environ
        self._launch = Site(launch, Disk().identity(launch), None)
        self._has_root = bool(policy.command and policy.command.has_root)
        self._stand_in: str | None = None
        """An empty repository that stands for `{root}` until a project is known."""
        self._warned: set[Path] = set()
        self.first = self._first(resolver)

    def __enter__(self) -> "Router":
        return self

    def __exit__(self, *_: object) -> None:
        if self._stand_in:
            import shutil

            shutil.rmtree(self._stand_in, ignore_errors=True)

    def for_named(self, target: Resolution, agent: Resolution) -> Route:
        """For a call whose arguments say what it is about, so that any directory may do."""
        if self._has_root:
            return Route(self._opened(target))
        found = target if target.is_opened else agent
        site = self._site(found) if found.is_opened else None
        return Route(site, self._launch)

    def for_unnamed(self, agent: Resolution, use: Use) -> Route:
        """For a call that works wherever its process runs. Raises `HereError` to hold it."""
        is_nowhere = isinstance(agent.best.place, NoProject) and not agent.launch_is_a_project
        if is_nowhere and not self._has_root:
            return Route(self._unwrapped(agent))
        place = known(agent.best.place)
        site = self._site(agent)
        is_unwrapped = agent.launch and site.directory == str(agent.launch.directory)
        if self._stays_behind(place, agent.launch) and not self._has_root:
            return Route(site, note=self._from_afar(agent, site, use.writes))
        # Where it would have gone anyway, we supply nothing.
        _, note = permit(agent, use._replace(writes=False) if is_unwrapped else use)
        return Route(self._opened(agent), note=note)

    def command_at(self, site: Site) -> tuple[list[str], dict[str, str]]:
        """The words, and the variables to change."""
        assert self._policy.command
        variables = {}
        if site.root and site.identity != self._launch.identity:
            # A server that reads one of these would go on working where the host started.
            variables = {name: site.root for name in PLACE_VARIABLES if name in self._environ}
            variables["PWD"] = site.directory
        root = site.root or self._stand_in if self._has_root else None
        variables |= self._policy.command.variables_for(root) if root else {}
        return self._policy.command.words_in(site.directory, root), variables

    def _first(self, resolver: Resolver) -> Site:
        """A process has to answer the handshake, before the host has said where it is."""
        options = self._policy.options
        if options.url or options.starts_as_given:
            return self._launch
        found = resolver.preview(clues_in({}, self._environ, Introduction(), is_local=True))
        if found.place:
            return self._site(found)
        if self._has_root and options.single:
            raise HereError(
                "--single needs {root} now, but no project is known.", "Name one with --project."
            )
        if self._has_root:
            self._stand_in = _empty_repository()
        return self._launch

    def _opened(self, found: Resolution) -> Site:
        place = known(found.best.place)
        if not found.is_opened:
            raise HereError(
                f"This call is about {place.root}, which the user has not opened. The server works "
                "where it runs, and starting it there could run that folder's code.",
                "Go back to the opened project, or have the user add this folder to the session "
                "(/add-dir in Claude Code).",
            )
        return self._site(found)

    def _site(self, found: Resolution) -> Site:
        place, launch = known(found.best.place), found.launch
        directory = found.twin or place.root
        if launch and (_is_in(launch, place) or self._stays_behind(place, launch)):
            if not self._has_root:
                return self._unwrapped(found)
            directory = launch.directory
        return Site(str(directory), found.identities[directory], str(place.root))

    def _unwrapped(self, found: Resolution) -> Site:
        if found.launch is None:
            return self._launch
        return Site(str(found.launch.directory), found.identities[found.launch.directory], None)

    def _stays_behind(self, place: Place, launch: Place | None) -> bool:
        """Whether the command cannot move into this project, since it would be another there."""
        assert self._policy.command
        is_rooted = self._policy.reach.kind != "local" or self._policy.command.runs_its_folder
        return bool(
            is_rooted and launch and not (launch.same_repository(place) or _is_in(launch, place))
        )

    def _from_afar(self, agent: Resolution, site: Site, writes: bool) -> str:
        """The note for a call to a server that has stayed behind."""
        place = known(agent.best.place)
        if self._policy.reach.kind != "local" or not (agent.launch and agent.launch.marked):
            return ""
        cause = (
            f"You are working in {place.root}, but the server runs in {site.directory}, "
            "and its command would be another program elsewhere."
        )
        if agent.launch_is_a_project:
            raise HereError(cause, _SINGLE)
        # That may be the server's own checkout, or a project that the host left before any call.
        if writes and place.root not in self._warned:
            self._warned.add(place.root)
            raise HereError(cause, "If this tool does not work on that folder, call it again.")
        return f"mcp-here: {cause}"


def _is_in(launch: Place, project: Place) -> bool:
    if launch.marked or project.shared:
        return launch.root == project.root
    return launch.directory.is_relative_to(project.root)


def _empty_repository() -> str:
    import tempfile

    folder = os.path.realpath(tempfile.mkdtemp(prefix="mcp-here-no-project-"))
    with suppress(HereError):  # Some servers refuse to start on a folder that is no repository.
        Git(Path(folder)).run("init", "--quiet", "--template=")
    return folder

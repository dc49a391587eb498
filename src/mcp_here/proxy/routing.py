"""Where the process that serves a call runs, and with what command line."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.hosts.known import PLACE_VARIABLES, Introduction, clues_in
from mcp_here.project.clues import Query
from mcp_here.project.disk import Disk
from mcp_here.project.doubt import Use, permit
from mcp_here.project.model import NoProject
from mcp_here.project.places import Place
from mcp_here.project.resolution import Opening, Resolution, known
from mcp_here.project.resolver import Resolver
from mcp_here.proxy.command import with_project
from mcp_here.proxy.policy import Policy
from mcp_here.text import printable
from mcp_here.tools.directory import save_command

_SINGLE = "If the server does not care where it runs, the user can wrap it with --single."


@dataclass(frozen=True, slots=True)
class Site:
    """Calls with equal sites share a process."""

    directory: str = field(compare=False)
    identity: object
    """A worktree that was removed and made again needs a new process: the old one is in limbo."""
    root: str | None
    """The project that it was started for. None where it runs as it would have unwrapped."""
    folder: Path | None = field(default=None, compare=False)
    """What the host has opened of that."""


class Route(NamedTuple):
    site: Site | None = None
    """None if any process will do."""
    fallback: Site | None = None
    """Where a call that names its project may go, if the server will not start at `site`."""
    note: str = ""
    warning: str = ""
    """Why a write should be held the first time, though it cannot be known to go wrong."""
    setting: tuple[tuple[str, str], ...] = ()
    """The arguments for the server's setter, if the process at `site` has not been told yet."""


class Router:
    def __init__(self, policy: Policy, resolver: Resolver, launch: str) -> None:
        self._policy = policy
        self._environ = resolver.environ
        self._launch = Site(launch, Disk().identity(launch), None)
        self._has_root = bool(policy.command and policy.command.has_root)
        self._stand_in: str | None = None
        """An empty repository that stands for `{root}` until a project is known."""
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
            return self._route(target)
        found = target if target.opening else agent
        if self._pins(agent) or not found.opening:
            return Route(None, self._launch)
        return self._route(found)._replace(fallback=self._launch)

    def for_unnamed(self, agent: Resolution, use: Use) -> Route:
        """For a call that works wherever its process runs. Raises `HereError` to hold it."""
        if pins := self._pins(agent):
            return Route(note=_pinned_elsewhere(pins, agent))
        is_nowhere = isinstance(agent.best.place, NoProject) and not agent.launch_is_a_project
        if is_nowhere and not self._has_root:
            site = self._unwrapped(agent)
            note = (
                f"mcp-here: no project is known, so the server runs in {printable(site.directory)}."
            )
            return Route(site, note=f"{note} {_how_to_move(agent)}" if use.writes else "")
        place, opening = known(agent.best.place), agent.opening
        if not self._has_root and self._stays_behind(opening.place if opening else place, agent):
            return self._from_behind(agent, use.writes)
        if opening and _is_apart(place, opening):
            directory = self._site(agent).directory
            note = f"mcp-here: the server runs in {directory}, and not in {place.directory}."
            return self._route(agent, printable(note))
        # Where it would have gone anyway, we supply nothing.
        is_as_bare = opening and not (self._site(agent).root or self._policy.placing.set_at_start)
        _, note = permit(agent, use._replace(writes=False) if is_as_bare else use)
        return self._route(agent, note)

    def command_at(self, site: Site) -> tuple[list[str], dict[str, str]]:
        """The words, and the variables to change."""
        assert self._policy.command
        variables = {}
        if site.root and site.identity != self._launch.identity:
            # A server that reads one of these would go on working where the host started.
            variables = {name: site.root for name in PLACE_VARIABLES if name in self._environ}
            variables["PWD"] = site.directory
        root = site.root or self._stand_in
        folder = str(site.folder) if site.folder else None
        variables |= self._policy.command.variables_for(root, folder) if root else {}
        added = self._policy.placing.start_arguments if site.root else ()
        return self._policy.command.words_in(site.directory, root, folder, added), variables

    def _first(self, resolver: Resolver) -> Site:
        """A process has to answer the handshake, before the host has said where it is."""
        options = self._policy.options
        if options.url or options.starts_as_given:
            return self._launch
        clues = clues_in({}, self._environ, Introduction(), is_local=True)
        found = resolver.resolve_now(clues._replace(is_one_window=False), Query(skips_git=True))
        if found.opening:
            return self._site(found)
        if self._has_root and options.single:
            raise HereError(
                "--single needs {root} now, but no project is known.", "Name one with --project."
            )
        if self._has_root:
            self._stand_in = _empty_repository()
        return self._launch

    def _pins(self, agent: Resolution) -> tuple[str, ...]:
        """The folders that the server works on wherever it runs, so that one process will do."""
        profile = self._policy.profile
        is_moved = self._has_root or (profile and profile.prefers_roots and agent.roots)
        return () if is_moved else self._policy.placing.pins

    def _route(self, found: Resolution, note: str = "") -> Route:
        site, opening = self._site(found), found.opening
        assert opening
        setting = tuple(
            (name, with_project(text, str(opening.place.root), str(opening.folder)))
            for name, text in self._policy.placing.set_at_start.items()
        )
        notes = filter(None, (note, self._on_straying(opening.place, Path(site.directory))))
        return Route(site, note="\n".join(notes), setting=setting)

    def _on_straying(self, place: Place, directory: Path) -> str:
        """An index that git does not track is not in a new worktree, but is in the folder above."""
        profile = self._policy.profile
        if not (profile and profile.walks_up and place.is_linked):
            return ""
        inside = [f for f in (directory, *directory.parents) if f.is_relative_to(place.top)]
        if any(os.path.exists(folder / name) for folder in inside for name in profile.markers):
            return ""
        outer = next((f for f in place.top.parents if os.path.exists(f / ".git")), None)
        lacks = f"mcp-here: the worktree {place.top} has no {' or '.join(profile.markers)}"
        return printable(f"{lacks}, so this server's answers are about {outer}.") if outer else ""

    def _site(self, found: Resolution) -> Site:
        if not (opening := found.opening):
            root = known(found.best.place).root
            raise HereError(
                f"This call is about {root}, which the user has not opened. The server works "
                "where it runs, and starting it there could run that folder's code.",
                _how_to_open(found, root),
            )
        launch, (place, directory, twin) = found.launch and found.launch.directory, opening
        if launch and self._stays_behind(place, found):
            directory = launch
        elif twin and (twin.is_relative_to(directory) or self._needs_its_folder):
            directory = twin
        if directory == launch and not (self._has_root or self._policy.placing.has_root):
            return self._unwrapped(found)
        return Site(str(directory), found.identities[directory], str(place.root), opening.folder)

    def _unwrapped(self, found: Resolution) -> Site:
        if found.launch is None:
            return self._launch
        return Site(str(found.launch.directory), found.identities[found.launch.directory], None)

    @property
    def _needs_its_folder(self) -> bool:
        """Whether the command would be another program in another folder."""
        assert self._policy.command
        return self._policy.reach.kind != "local" or self._policy.command.runs_its_folder

    def _stays_behind(self, place: Place, found: Resolution) -> bool:
        is_ours = place.same_repository(found.launch) or (found.opening and found.opening.twin)
        return bool(self._needs_its_folder and found.launch and not is_ours)

    def _from_behind(self, agent: Resolution, writes: bool) -> Route:
        site, place = self._unwrapped(agent), known(agent.best.place)
        if not (agent.launch_is_a_project or (agent.launch and agent.launch.marked)):
            return Route(site)
        cause = (
            f"You are working in {place.root}, but the server runs in {site.directory}, "
            "and its command would be another program elsewhere."
        )
        if agent.launch_is_a_project:
            raise HereError(cause, _SINGLE)
        # That may be the server's own checkout, or a project that the host left before any call.
        return Route(site, note=printable(f"mcp-here: {cause}"), warning=cause if writes else "")


def _is_apart(place: Place, opening: Opening) -> bool:
    """Whether it is a submodule or the like, or another package than the one that is open."""
    here, opened = place.directory, opening.folder
    is_beside = not (here.is_relative_to(opened) or opened.is_relative_to(here))
    return is_beside or not opening.place.same_repository(place)


def _pinned_elsewhere(pins: tuple[str, ...], agent: Resolution) -> str:
    place = agent.place
    if not place or any(Path(os.path.realpath(pin)).is_relative_to(place.root) for pin in pins):
        return ""
    folders = ", ".join(pins)
    return printable(f"mcp-here: the user has pinned this server to {folders}, not {place.root}.")


def _how_to_move(found: Resolution) -> str:
    if found.can_choose:
        return "To move it, call set_working_directory."
    return "To move it, the user can set MCP_HERE_PROJECT in this server's entry."


def _how_to_open(found: Resolution, root: Path) -> str:
    if found.clue and found.clue.source == "chosen":
        return f"Set another directory, or have the user run `{save_command(root)}`."
    if not found.host_is_in:
        return _how_to_move(found)
    return (
        "Go back to the opened project, or have the user add this folder to the session "
        "(/add-dir in Claude Code)."
    )


def _empty_repository() -> str:
    import tempfile

    folder = os.path.realpath(tempfile.mkdtemp(prefix="mcp-here-no-project-"))
    with suppress(HereError):  # Some servers refuse to start on a folder that is no repository.
        Git(Path(folder)).run("init", "--quiet", "--template=")
    return folder

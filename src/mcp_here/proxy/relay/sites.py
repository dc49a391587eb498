"""Where a project's child runs, and with what command line."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.cache import watch
from mcp_here.project.clues import Clues
from mcp_here.project.finding import Finding
from mcp_here.project.places import Missing, Place
from mcp_here.project.resolver import Resolver
from mcp_here.project.survey import PLACE_VARIABLES
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.board import Start


class Site(NamedTuple):
    directory: str
    inode: int
    """A worktree that was removed and made again needs a new child: the old one is in limbo."""
    root: str | None = None
    """What stands for `{root}`."""


class Sites:
    def __init__(
        self, policy: Policy, resolver: Resolver, environ: Mapping[str, str], launch: str
    ) -> None:
        self._policy = policy
        self._resolver = resolver
        self._environ = environ
        self._launch = launch
        self._has_root = bool(policy.command and policy.command.has_root)
        self._directories: dict[Path, str] = {}
        self._stand_in: str | None = None
        """An empty repository that stands for `{root}` until a project is known."""
        self.first = self._first()

    def __enter__(self) -> "Sites":
        return self

    def __exit__(self, *_: object) -> None:
        if self._stand_in:
            import shutil

            shutil.rmtree(self._stand_in, ignore_errors=True)

    def of(self, place: Place) -> Site:
        directory = self._directories.get(place.root)
        if directory is None or not (inode := _inode(directory)):
            if len(self._directories) > 256:
                self._directories.clear()
            directory = self._directories[place.root] = self._directory_for(place)
            inode = _inode(directory)
        return Site(directory, inode, str(place.root) if self._has_root else None)

    def unwrapped(self) -> Site:
        """Where a call with no project goes."""
        return Site(self._launch, _inode(self._launch), self._stand_in)

    def start(self, number: int, site: Site) -> Start:
        assert self._policy.command
        variables = {}
        if site.directory != self._launch:
            root = str(self._resolver.locator.walker.place(site.directory).root)
            # A server that reads one of these would go on working where the host started.
            variables = {name: root for name in PLACE_VARIABLES if name in self._environ}
            variables["PWD"] = site.directory
        words = self._policy.command.words_in(site.directory, site.root)
        return Start(number, words, site.directory, variables)

    def _first(self) -> Site:
        """A child has to answer the handshake, before the host has said where it is."""
        options = self._policy.options
        if options.url or options.starts_as_given:
            return self.unwrapped()
        try:
            place = self._resolver.resolve(Clues()).place()
        except HereError as error:
            if self._has_root and options.single:
                raise HereError(f"--single needs {{root}} now. {error.cause}", error.fix) from None
            if self._has_root:
                self._stand_in = _empty_repository()
            return self.unwrapped()
        return self.of(place)

    def was_launched_in_a_project(self, finding: Finding) -> bool:
        launched = self._launched()
        places = (lead.place for lead in finding.survey.opened())
        return bool(launched and any(place and place.same_repository(launched) for place in places))

    def cannot_reach(self, place: Place) -> bool:
        """Whether the server has to stay in the launch directory, outside this project."""
        directory = Path(self.of(place).directory)
        return self._policy.reach.kind == "local" and not directory.is_relative_to(place.root)

    def _launched(self) -> Place | None:
        try:
            return self._resolver.locator.walker.place(self._launch)
        except Missing:
            return None

    def _directory_for(self, place: Place) -> str:
        if not (launched := self._launched()):
            return str(place.root)
        is_inside = not launched.marked and launched.directory.is_relative_to(place.root)
        if launched.root == place.root or (is_inside and not place.shared):
            return self._launch
        if launched.git_root and place.git_root and launched.same_repository(place):
            twin = place.git_root / launched.directory.relative_to(launched.git_root)
            return str(twin if twin.is_dir() and twin.is_relative_to(place.root) else place.root)
        assert self._policy.command
        stays = self._policy.reach.kind != "local" or self._policy.command.runs_its_folder()
        return self._launch if stays else str(place.root)


def _inode(directory: str) -> int:
    watch(directory)
    try:
        return os.stat(directory).st_ino or -1
    except OSError:
        return 0


def _empty_repository() -> str:
    import tempfile

    folder = os.path.realpath(tempfile.mkdtemp(prefix="mcp-here-no-project-"))
    with suppress(HereError):  # Some servers refuse to start on a folder that is no repository.
        Git(Path(folder)).run("init", "--quiet", "--template=")
    return folder

"""What the server has answered, in this run or the last, for when no process of it is ready.

Prompts and resources are kept for each project. The greeting and the tools are wanted before any
project is known, so they are those of the launch folder: what the bare server would have said.
"""

import os
from contextlib import suppress
from functools import cached_property

from mcp_here.project.disk import Disk
from mcp_here.project.places import Missing, Walker
from mcp_here.project.spelling import System
from mcp_here.protocol import INITIALIZE
from mcp_here.proxy import wire
from mcp_here.proxy.cache import Answers, Cache
from mcp_here.proxy.cache_files import short
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.lists import KINDS, TOOLS
from mcp_here.proxy.routing import Site
from mcp_here.proxy.wire import Members

_MOST = 32
_PROJECT = "project"


class Transcript:
    def __init__(self, policy: Policy, cache: Cache, first: Site) -> None:
        self._cache = cache
        self._first = first
        self._is_kept = not policy.options.no_cache
        profile = policy.profile
        is_alike_anywhere = not (policy.follows or policy.options.roots) and (
            policy.options.url
            or (profile and (profile.is_forge or (profile.single and profile.stop == "idle")))
        )
        self._folder = "" if is_alike_anywhere else f"{first.directory} {first.root}"
        self._client: object = None
        """As it was in its first request, which names the file."""
        self._handshake = ""
        self._answers: Answers = {}
        self._checked: set[str] = set()
        self._withdrawn: set[str] = set()

    def open_for(self, method: str, client: object) -> None:
        if self._client is None and self._is_kept:
            self._client = client
            self._answers = self._cache.load(client, self._folder) or self._agreed_elsewhere()
        if method == INITIALIZE:
            self._handshake = short(client)

    def key(self, method: str, site: Site) -> str:
        if method in KINDS and method != TOOLS and self._folder:
            return f"{method} {site.folder or site.directory}"
        return f"{method}:{self._handshake}" if method == INITIALIZE else method

    def get(self, method: str, site: Site) -> bytes | None:
        key = self.key(method, site)
        is_fit = key not in self._withdrawn and (_is_per_project(key) or site == self._first)
        return self._answers.get(key) if is_fit else None

    def put(self, method: str, site: Site, answer: bytes) -> None:
        key = self.key(method, site)
        is_new = self._answers.get(key) != answer
        if _is_per_project(key) or site == self._first:
            self._checked.add(key)
            self._withdrawn.discard(key)
            if is_new:
                self._answers.pop(key, None)
                self._answers[key] = answer
                if len(self._answers) > _MOST:
                    del self._answers[next(filter(_is_per_project, self._answers), key)]
                self._save()
        elif is_new:
            self._withdrawn.add(key)
            # Only a process in the launch folder can show if the project or the server differs.
            if key not in self._checked:
                self.forget()

    def withdraw(self, method: str, site: Site) -> None:
        """Only a process may give this answer now."""
        self._withdrawn.add(self.key(method, site))

    def discard(self, method: str, site: Site) -> None:
        if self._answers.pop(self.key(method, site), None):
            self._save()

    def forget(self) -> None:
        """The next run is to wait for the server, and so show the host what it really says."""
        self._is_kept = False
        self._save()

    def _save(self) -> None:
        if self._client is not None:
            answers = {**self._answers, _PROJECT: self._project} if self._is_kept else {}
            self._cache.keep(self._client, self._folder, answers)

    @cached_property
    def _project(self) -> bytes:
        """The same for one folder in all worktrees of a repository."""
        folder: object = self._first.directory
        with suppress(Missing):
            place = Walker(Disk(), System.current(os.environ), ()).place(self._first.directory)
            folder = place.repository, place.directory.parts[len(place.top.parts) :]
        return wire.encode(short(folder))

    def _agreed_elsewhere(self) -> Answers:
        """A new folder need not wait, if the server was the same in the last two.

        Two worktrees agree on what their project has, so they speak only for a third. Instructions
        are never borrowed, since no notification could take them back.
        """
        runs = self._cache.elsewhere(self._client)
        projects = {run.pop(_PROJECT, None) for run in runs}
        common = [{key: run[key] for key in run if not _is_per_project(key)} for run in runs]
        if len(common) < 2 or common[0] != common[1]:
            return {}
        is_fit = len(projects) > 1 or self._project in projects
        return common[0] if is_fit and not any(map(instructions_in, common[0].values())) else {}


def _is_per_project(key: str) -> bool:
    return " " in key


def result_in(answer: bytes | None) -> Members:
    """Empty for an error."""
    return wire.members(wire.members(answer).get("result"))


def instructions_in(greeting: bytes | None) -> object:
    return wire.value(result_in(greeting).get("instructions"))

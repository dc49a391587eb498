"""Answers "which project is this call about?".

An answer follows from four things: the `Clues` that came with the call, its own `Query`, the
`Memory` of earlier calls, and the disk, where chosen directories are kept too. `steps.py` goes
through the clues, from the weakest to the strongest, and `candidates.py` adds what git knows. The
result is a frozen `Resolution`, with the best candidate and the reasons to doubt it. `doubt.py`
says whether a call may use that.

Every file is read through a `Disk`, which records it. So the same three values give the same answer
for as long as those files are unchanged, and that is all there is to the cache.

The resolver never waits. It yields `AskGit` for its caller to run, and is sent the result.
"""

import os
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, TypeVar

from mcp_here.project import identity, steps
from mcp_here.project.candidates import AskGit, WithGit, complete
from mcp_here.project.choices import Choices
from mcp_here.project.clues import Clues, Query
from mcp_here.project.disk import Disk
from mcp_here.project.launch import Launch, launch_directory, running_code
from mcp_here.project.locator import Locator
from mcp_here.project.model import Project
from mcp_here.project.resolution import Resolution
from mcp_here.project.search import Found, Memory, Search
from mcp_here.project.settings import PROJECT_VARIABLE, Settings
from mcp_here.project.spelling import System, is_unset

T = TypeVar("T")
Mode = Literal["local", "remote", "terminal", "given"]

_VARIABLES = (PROJECT_VARIABLE, *identity.REPO_VARIABLES)
_CAPACITY = 512
_KEPT_SECONDS = 60
"""At most, since some file systems do not change a folder's time when an entry comes or goes."""
_MOST_THREADS = 1000

_cache: dict[Hashable, tuple[Any, Disk]] = {}
"""For the whole process, since what git said of a folder holds for any resolver."""


class Resolver:
    """Lives as long as a server.

    A `local` server shares its machine with its host. A `remote` one uses nothing of its own
    machine beyond `Settings.allow`, and keeps nothing between calls. A command typed in a
    `terminal` goes by its argument or its directory, as git does. A host that has
    found the project itself wants just what is `given`.
    """

    def __init__(
        self,
        settings: Settings,
        mode: Mode = "local",
        *,
        environ: Mapping[str, str] = os.environ,
        server_code: Callable[[], Iterable[str]] = running_code,
        # Wall time, because the monotonic clock stands still while a laptop sleeps.
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.is_remote = mode == "remote"
        self._allowed = None
        if self.is_remote:
            settings, environ = settings._replace(project=None, repo=None, can_choose=False), {}
            forms = os.path.abspath, os.path.realpath
            self._allowed = [form(folder) for folder in settings.allow for form in forms]
        self.environ = environ
        self.system = System.current(environ)
        self._settings = settings
        self._steps = steps.IN_A_TERMINAL if mode == "terminal" else steps.IN_A_SERVER
        here = launch_directory() if mode in ("local", "terminal") else None
        code = None if mode == "terminal" else server_code
        self._launch = Launch(here, self.system, code) if here else None
        self._memories: dict[str | None, Memory] = {None: Memory()}
        self._clock = clock
        self._started = time.time()
        self._choices = Choices()

    def allow_choosing(self) -> None:
        """The server has `set_working_directory` after all. This comes before any call."""
        self._settings = self._settings._replace(can_choose=True)

    def offer_choosing(self) -> None:
        """The host is there, so its other servers can be told of our `set_working_directory`."""
        if self._settings.can_choose:
            self._choices.offer()

    def needs_roots(self, clues: Clues, query: Query) -> bool:
        """Whether they could change the answer, so that the host is worth asking."""
        if any(clue.carried.is_final and clue.path for clue in clues.told):
            return False
        told = (clue.path for clue in clues.told if clue.source == "config")
        if all(map(is_unset, (self._settings.project, self.environ.get(PROJECT_VARIABLE), *told))):
            return True
        # A choice can outrank a configured project, but lasts only while the host stays put.
        choices = self._choices.read(Disk(), clues.share_choices and not self.is_remote)
        return query.chooses or any(c.overrode or self._choices.is_ours(c) for c in choices)

    def resolve(self, clues: Clues, query: Query) -> WithGit[Resolution]:
        memory = self._memories.get(clues.thread) or self._memories[None]
        key = self, clues, query, memory, self._choices.private, *map(self.environ.get, _VARIABLES)
        minute = self._clock() // _KEPT_SECONDS
        if (entry := _cache.get(key)) and entry[0][2] == minute and entry[1].is_unchanged():
            kept: tuple[Resolution, Memory, float] = entry[0]
            self._remember(clues.thread, kept[1])
            return kept[0]
        search, found = self._search(clues, query, memory)
        self._remember(clues.thread, found.memory)
        if query.skips_git:
            resolution = _answering(complete(search, found), lambda _: None)
        else:
            resolution = yield from _sparing_git(complete(search, found), search.disk)
        if not (self.is_remote or query.chooses or clues.pick is not None):
            _keep(key, (resolution, found.memory, minute), search.disk)
        return resolution

    def resolve_now(self, clues: Clues, query: Query) -> Resolution:
        """For a caller that has nothing else to attend to while git runs."""
        return _answering(self.resolve(clues, query), AskGit.run)

    def _search(self, clues: Clues, query: Query, memory: Memory) -> tuple[Search, Found]:
        disk = Disk()
        search = Search(
            self._settings,
            self.environ,
            self._launch,
            Choices() if self.is_remote else self._choices,
            self._started,
            self._clock(),
            Locator(disk, self.system, self._settings.markers + query.markers, self._allowed),
            disk,
            clues,
            query,
        )
        found = Found(memory)
        for step in self._steps:
            found = step(search, found)
        return search, found

    def _remember(self, thread: str | None, memory: Memory) -> None:
        if self.is_remote:
            return
        # What any thread has shown also goes for a new one, and for a call that names none.
        self._memories[None] = memory
        if thread:
            self._memories.pop(thread, None)
            self._memories[thread] = memory
            if len(self._memories) > _MOST_THREADS:
                del self._memories[next(filter(None, self._memories))]


def _answering(procedure: WithGit[T], answer: Callable[[AskGit], object]) -> T:
    value = None
    try:
        while True:
            value = answer(procedure.send(value))
    except StopIteration as done:
        result: T = done.value
        return result


def _sparing_git(procedure: WithGit[T], disk: Disk) -> WithGit[T]:
    """Answers a procedure's questions for git from the cache, and passes on the rest."""
    value = None
    try:
        while True:
            question: AskGit = procedure.send(value)
            entry = _cache.get(question)
            # The caller may hand us the run that it started for an earlier call.
            while not (entry and (entry[1].serial > disk.serial or entry[1].is_unchanged())):
                entry = yield question
            value = entry[0]
            _keep(question, *entry)
            disk.include(entry[1])
    except StopIteration as done:
        result: T = done.value
        return result


def _keep(key: Hashable, value: object, disk: Disk) -> None:
    if len(_cache) >= _CAPACITY:
        _cache.clear()
    if disk.had_settled():
        _cache[key] = value, disk


def resolve_here(directory: str | None) -> Resolution:
    """For a command typed in a terminal: that directory, else the current one."""
    return Resolver(Settings(), "terminal").resolve_now(Clues(), Query(directory))


def project_at(directory: str | None) -> Project:
    return resolve_here(directory).project

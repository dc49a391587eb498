"""What the server has answered, in this run or the last, for when no process of it is ready."""

from mcp_here.protocol import INITIALIZE
from mcp_here.proxy import wire
from mcp_here.proxy.cache import Answers, Cache
from mcp_here.proxy.cache_files import short
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.lists import KINDS, TOOLS
from mcp_here.proxy.routing import Site
from mcp_here.proxy.wire import Members

_MOST = 32


class Record:
    def __init__(self, policy: Policy, cache: Cache, first: Site) -> None:
        self._cache = cache
        self._is_kept = not policy.options.no_cache
        profile = policy.profile
        is_alike_anywhere = policy.options.url or (
            profile and (profile.is_forge or (profile.single and profile.stop == "idle"))
        )
        self._folder = "" if is_alike_anywhere else f"{first.directory} {first.root}"
        self._client: object = None
        """As it was in its first request, which names the file."""
        self._handshake = ""
        self._answers: Answers = {}
        self._withdrawn: set[str] = set()

    def open_for(self, method: str, client: object) -> None:
        if self._client is None and self._is_kept:
            self._client = client
            self._answers = self._cache.load(client, self._folder) or self._agreed_elsewhere()
        if method == INITIALIZE:
            self._handshake = short(client)

    def key(self, method: str, site: Site) -> str:
        """One with a space in it is about a project."""
        if method in KINDS and method != TOOLS and self._folder:
            return f"{method} {site.folder or site.directory}"
        return f"{method}:{self._handshake}" if method == INITIALIZE else method

    def get(self, method: str, site: Site) -> bytes | None:
        key = self.key(method, site)
        return None if key in self._withdrawn else self._answers.get(key)

    def put(self, method: str, site: Site, answer: bytes) -> None:
        key = self.key(method, site)
        self._withdrawn.discard(key)
        if self._answers.get(key) != answer:
            self._answers.pop(key, None)
            self._answers[key] = answer
            if len(self._answers) > _MOST:
                del self._answers[next(key for key in self._answers if " " in key)]
            self._save(self._answers)

    def withdraw(self, method: str, site: Site) -> None:
        """For the rest of this run, only a process may give this answer."""
        self._withdrawn.add(self.key(method, site))

    def discard(self, method: str, site: Site) -> None:
        if self._answers.pop(self.key(method, site), None):
            self._save(self._answers)

    def forget(self) -> None:
        """The next run is to wait for the server, and so show the host what it really says."""
        self._save({})

    def _save(self, answers: Answers) -> None:
        if self._client is not None:
            self._cache.keep(self._client, self._folder, answers)

    def _agreed_elsewhere(self) -> Answers:
        """A new worktree need not wait, if the server was the same in the last two folders.

        Unless it has instructions: two worktrees agree on those that name their project.
        """
        runs = self._cache.elsewhere(self._client)
        common = [{key: answer for key, answer in run.items() if " " not in key} for run in runs]
        if len(common) < 2 or common[0] != common[1]:
            return {}
        return {} if any(map(instructions_in, common[0].values())) else common[0]


def result_in(answer: bytes | None) -> Members:
    """Empty for an error."""
    return wire.members(wire.members(answer).get("result"))


def instructions_in(greeting: bytes | None) -> object:
    return wire.value(result_in(greeting).get("instructions"))

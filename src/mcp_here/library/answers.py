"""The values that a tool's annotations receive."""

from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

from mcp_here.errors import HereError
from mcp_here.hosts.clues import text
from mcp_here.hosts.questions import QUESTION_KEY
from mcp_here.library.call import Call
from mcp_here.project.finding import Finding
from mcp_here.project.identity import NoRepository
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Requirement
from mcp_here.project.spelling import is_unset
from mcp_here.project.trail import NoProject
from mcp_here.project.urls import DEFAULT_FORGE, repo_named

T = TypeVar("T")

_OVERRIDES = frozenset({"repo_path", "cwd", "owner", "repo"})


async def project(
    call: Call, optional: bool = False, needs: Requirement | None = None
) -> Project | None:
    await _overrides(call)
    found = await _find(call, optional, lambda finding: finding.project(needs=needs))
    if found is None:
        return None
    finding, project = found
    if finding.doubts:
        finding.place(writes=not (await call.tool()).read_only)
    return project


async def repo(call: Call, optional: bool = False) -> Repo | None:
    forge = call.here.forge
    given = await _overrides(call)
    owner, name = given.get("owner", ""), given.get("repo", "")
    if (owner and name) or "/" in name:
        return _named(forge or await _current_forge(call), owner, name)

    def fits(repo: Repo) -> bool:
        return owner.lower() in ("", repo.owner.lower()) and name.lower() in ("", repo.name.lower())

    found = await _find(call, optional, lambda finding: finding.repo(forge, False, fits))
    if found is None:
        return None
    finding, identity = found
    if identity.alternatives:
        finding.repo(forge, not (await call.tool()).read_only, fits)
    return identity.repo


async def _overrides(call: Call) -> dict[str, str]:
    """The caller's own word on the project, where the tool declares a parameter for it."""
    if _OVERRIDES.isdisjoint(call.arguments):
        return {}
    declared = _OVERRIDES.intersection((await call.tool()).parameters)
    values = {name: text(call.arguments.get(name)) for name in declared}
    given = {name: value for name, value in values.items() if value and not is_unset(value)}
    if path := given.get("repo_path") or given.get("cwd"):
        call.point_at(path)
    return given


async def _find(
    call: Call, optional: bool, draw: Callable[[Finding], T]
) -> tuple[Finding, T] | None:
    finding = await call.with_clues(call.resolver.resolve)
    try:
        try:
            return finding, await _draw(call, finding, draw)
        except NoProject:
            # A tool that can do without is no reason to offer the saved projects.
            if not call.host.can_ask_user or (optional and not finding.survey.rivals):
                raise
        finding = await _ask_user(call)
        return finding, await _draw(call, finding, draw)
    except (NoProject, NoRepository):
        if optional:
            return None
        raise


async def _ask_user(call: Call) -> Finding:
    # Calls that arrive together share one answer. Remote clients must share nothing.
    async with anyio.Lock() if call.is_remote else call.here.one_question:
        options = call.resolver.resolve(call.clues).options()
        if options and QUESTION_KEY not in call.answers:
            await call.ask_user(options)
        return call.resolver.resolve(call.clues)


async def _draw(call: Call, finding: Finding, draw: Callable[[Finding], T]) -> T:
    """Git runs on a repository's first call, so only that one is worth a thread."""
    top = finding.lead and finding.lead.place and finding.lead.place.git_root
    if top in call.here.warm:
        return draw(finding)
    answer = await anyio.to_thread.run_sync(draw, finding)
    call.here.warm.add(top)
    return answer


async def _current_forge(call: Call) -> str:
    finding = await call.with_clues(call.resolver.resolve)
    try:
        return (await _draw(call, finding, lambda found: found.identity(None))).repo.host
    except HereError:
        return DEFAULT_FORGE


def _named(host: str, owner: str, name: str) -> Repo:
    repo = repo_named(f"{host}/{owner}/{name}") if owner else repo_named(name, host)
    if repo and repo.host == host and not (owner and "/" in name):
        return repo
    raise HereError(
        f"`owner` and `repo` do not name a repository on {host}.",
        "Give the account as `owner` and the bare name as `repo`, or leave both out.",
    )

"""The values that a tool's annotations receive."""

from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import Any, TypeVar

import anyio
import anyio.to_thread

from mcp_here.errors import HereError
from mcp_here.hosts.questions import QUESTION_KEY
from mcp_here.library.call import Call
from mcp_here.library.here import Invocation
from mcp_here.project.cache import cached_on_files
from mcp_here.project.clues import Clues, RootsNeeded
from mcp_here.project.finding import Finding
from mcp_here.project.identity import Identity, NoRepository
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Requirement
from mcp_here.project.resolver import Resolver
from mcp_here.project.spelling import is_unset
from mcp_here.project.trail import NoProject
from mcp_here.project.urls import DEFAULT_FORGE, repo_named

T = TypeVar("T")
Draw = Callable[..., T]
"""Draws an answer from a finding, given some further arguments."""

Answer = Callable[[Call, Invocation], Awaitable[object]]

_OVERRIDES = frozenset({"repo_path", "cwd", "owner", "repo"})


async def project(
    call: Call, tool: Invocation, optional: bool = False, needs: Requirement | None = None
) -> Project | None:
    await _overrides(call, tool)
    found = await _find(call, optional, Finding.project, False, needs, call.here.forge)
    if found is None:
        return None
    finding, project = found
    if finding.doubts:
        finding.place(writes=not (await tool.describe()).read_only)
    return project


async def repo(call: Call, tool: Invocation, optional: bool = False) -> Repo | None:
    forge = call.here.forge
    given = await _overrides(call, tool)
    owner, name = given.get("owner", ""), given.get("repo", "")
    if (owner and name) or "/" in name:
        return _named(forge or await _current_forge(call), owner, name)
    found = await _find(call, optional, _completed, forge, False, owner, name)
    if found is None:
        return None
    finding, identity = found
    if identity.alternatives:
        _completed(finding, forge, not (await tool.describe()).read_only, owner, name)
    return identity.repo


async def _overrides(call: Call, tool: Invocation) -> dict[str, str]:
    """The caller's own word on the project, where the tool declares a parameter for it."""
    if _OVERRIDES.isdisjoint(tool.arguments):
        return {}
    declared = _OVERRIDES.intersection((await tool.describe()).parameters)
    values = {name: str(tool.arguments.get(name) or "") for name in declared}
    given = {name: value for name, value in values.items() if not is_unset(value)}
    if path := given.get("repo_path") or given.get("cwd"):
        call.point_at(path)
    return given


def _completed(
    finding: Finding, forge: str | None, writes: bool, owner: str, name: str
) -> Identity:
    def fits(repo: Repo) -> bool:
        return owner.lower() in ("", repo.owner.lower()) and name.lower() in ("", repo.name.lower())

    return finding.repo(forge, writes, fits)


async def _find(
    call: Call, optional: bool, draw: Draw[T], *arguments: Hashable
) -> tuple[Finding, T] | None:
    try:
        try:
            return await _look(call, draw, arguments)
        except NoProject:
            if not call.host.can_ask_user:
                raise
            # A tool that can do without is no reason to offer the saved projects.
            if optional and not call.resolver.resolve(call.clues).survey.rivals:
                raise
        await _ask_user(call)
        return await _look(call, draw, arguments)
    except (NoProject, NoRepository):
        if optional:
            return None
        raise


async def _look(call: Call, draw: Draw[T], arguments: tuple[Hashable, ...]) -> tuple[Finding, T]:
    resolver = call.resolver
    situation = resolver.situation(call.clues)
    if known := _remembered.peek(resolver, call.clues, situation, draw, arguments):
        return known
    try:
        resolver.resolve(call.clues)
    except RootsNeeded:
        await call.ask_for_roots()
        return await _look(call, draw, arguments)
    # Git may have to run, and no other call should wait for that.
    look = partial(_remembered if situation else _drawn, resolver, call.clues, situation)
    return await anyio.to_thread.run_sync(look, draw, arguments)


def _drawn(
    resolver: Resolver, clues: Clues, _: Hashable, draw: Draw[Any], arguments: tuple[Hashable, ...]
) -> tuple[Finding, Any]:
    finding = resolver.resolve(clues)
    return finding, draw(finding, *arguments)


_remembered = cached_on_files(_drawn)


async def _ask_user(call: Call) -> None:
    # Calls that arrive together share one answer. Remote clients must share nothing.
    async with anyio.Lock() if call.is_remote else call.here.one_question:
        options = call.resolver.resolve(call.clues).options()
        if options and QUESTION_KEY not in call.answers:
            await call.ask_user(options)
            call.resolver.resolve(call.clues)  # Keeps the answer, before the next call looks.


async def _current_forge(call: Call) -> str:
    try:
        return (await _look(call, Finding.identity, (None,)))[1].repo.host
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

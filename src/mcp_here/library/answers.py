"""The values that a tool's annotations receive."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from mcp_types import ToolAnnotations

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Asking, Lookup
from mcp_here.library.visit import Visit
from mcp_here.project.clues import Query, Requirement
from mcp_here.project.doubt import Held, Use, Values, permit
from mcp_here.project.model import NoProject, Project, Repo
from mcp_here.project.resolution import Candidate, Resolution, Unfit, known
from mcp_here.project.spelling import is_unset
from mcp_here.project.urls import DEFAULT_FORGE, repo_named, repo_within
from mcp_here.tools import risk
from mcp_here.tools.parameters import FOLDER_PARAMETERS, REPO_PARAMETERS, half_a_name, plain

_FOLDERS = {plain(name): form for name, form in FOLDER_PARAMETERS.items()}


class Tool(NamedTuple):
    """A function that is given a project. Only the parameters that it declares have any effect."""

    name: str
    folder: str | None = None
    """Its parameter that holds a project's folder."""
    repo: tuple[str, ...] = ()
    """Those that are `owner` or `repo`."""
    writes: bool = True
    is_hard_to_undo: bool = False

    @staticmethod
    def of(name: str, parameters: tuple[str, ...], hints: ToolAnnotations | None) -> "Tool":
        marks = (hints.read_only_hint, hints.destructive_hint) if hints else (None, None)
        return _described(name, parameters, *marks)


@lru_cache(4096)
def _described(
    name: str, parameters: tuple[str, ...], reads: bool | None, destroys: bool | None
) -> Tool:
    folders = [parameter for parameter in parameters if plain(parameter) in _FOLDERS]
    hints = {"readOnlyHint": reads, "destructiveHint": destroys}
    return Tool(
        name,
        next(iter(folders), None),
        tuple(parameter for parameter in parameters if plain(parameter) in REPO_PARAMETERS),
        not reads,
        not reads and (risk.is_marked_destructive(hints) or risk.sounds_destructive(name, hints)),
    )


Arguments = Mapping[str, Any]
Answer = Callable[[Visit, Tool, Arguments], Asking[object]]


def project(
    visit: Visit,
    tool: Tool,
    arguments: Arguments,
    optional: bool = False,
    needs: Requirement | None = None,
) -> Asking[Project | None]:
    query = Query(_given(arguments, tool.folder), visit.setup.forge, needs=needs)
    caution = _caution(tool, tool.folder, query.folder)
    use = Use(partial(_folder_for, tool), tool.writes, bool(tool.folder), caution)
    found = yield from visit.lookup.settle(_find, visit, tool, query, use, optional)
    return found.project if found else None


def repo(
    visit: Visit, tool: Tool, arguments: Arguments, optional: bool = False
) -> Asking[Repo | None]:
    forge = visit.setup.forge
    query = Query(_given(arguments, tool.folder), forge)
    given = {plain(name): _given(arguments, name) or "" for name in tool.repo}
    owner, name = given.get("owner", ""), given.get("repo", "")
    if (owner and name) or "/" in name:
        current = None if forge else (yield from visit.lookup.resolve(query)).repo
        return _named(forge or (current.host if current else DEFAULT_FORGE), owner, name)
    caution = _caution(tool, "repo" in given, os.path.isabs(query.folder or ""))
    use = Use(partial(_repo_for, tool, owner, name), tool.writes, "repo" in given, caution)
    found = yield from visit.lookup.settle(_find, visit, tool, query, use, optional)
    return found.repo if found else None


def _find(
    lookup: Lookup,
    visit: Visit,
    tool: Tool,
    query: Query,
    use: Use,
    optional: bool,
) -> Asking[Resolution | None]:
    resolution = yield from lookup.resolve(query, "write" if tool.writes else "read")
    try:
        _, note = permit(resolution, use)
        # Over HTTP nothing is kept, and code that calls its own tool has no user to show.
        if tool.is_hard_to_undo and not (use.are_arguments or query.folder or visit.is_remote):
            warning = tool.name, resolution.thread, str(resolution.best)
            if visit.request and lookup.connection.is_first_time(warning):
                raise Held(
                    f"{risk.CAUTION}, so it was not run. It would act on {resolution.best}.",
                    "If that is what the user wants, repeat the call.",
                )
    except (NoProject, Unfit) as lack:
        # A tool that can do without is no reason to offer the saved projects.
        awaits_pick = resolution.awaits_pick and lookup.can_ask_user
        is_misnamed = isinstance(lack, Unfit) and resolution.repo
        if optional and not (awaits_pick or is_misnamed):
            return None
        raise
    visit.notes += lookup.connection.unsaid(resolution, [note])
    return resolution


def _caution(tool: Tool, can_be_named: object, is_named: object) -> str:
    return risk.CAUTION if tool.is_hard_to_undo and can_be_named and not is_named else ""


def _given(arguments: Arguments, name: str | None) -> str | None:
    value = arguments.get(name) if name else None
    return str(value) if value and not is_unset(str(value)) else None


def _folder_for(tool: Tool, candidate: Candidate) -> Values:
    place = known(candidate.place)
    if not tool.folder:
        return {"root": str(place.root)}
    # Not git's top level, even for `repo_path`: that would lead back to another root.
    return {
        tool.folder: str(
            place.directory if _FOLDERS[plain(tool.folder)] == "{directory}" else place.root
        )
    }


def _repo_for(tool: Tool, owner: str, name: str, candidate: Candidate) -> Values:
    repo = known(candidate.repo)
    if owner.lower() not in ("", repo.owner.lower()) or name.lower() not in ("", repo.name.lower()):
        raise half_a_name(repo)
    parts = {"owner": repo.owner, "repo": repo.name if len(tool.repo) > 1 else repo.full_name}
    named = {parameter: parts[plain(parameter)] for parameter in tool.repo}
    return named if "repo" in map(plain, named) else {"repo": str(repo)}


def _named(host: str, owner: str, name: str) -> Repo:
    repo = repo_within(host, f"{owner}/{name}") if owner else repo_named(name, host)
    if repo and repo.host == host and not (owner and "/" in name):
        return repo
    raise HereError(
        f"`owner` and `repo` do not name a repository on {host}.",
        "Give the account as `owner` and the bare name as `repo`, or leave both out.",
    )

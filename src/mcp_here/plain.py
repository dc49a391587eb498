"""The resolver for plain Python, with no MCP framework."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mcp_here.hosts import carried
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.project.clues import Query, Requirement
from mcp_here.project.disk import StrPath
from mcp_here.project.identity import REPO_VARIABLES
from mcp_here.project.model import Project, Repo
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings, several


def find_project(
    directory: StrPath | None = None,
    *,
    markers: Iterable[str] = (),
    require: str | None = None,
    guidance: str = "",
    meta: Mapping[str, Any] | None = None,
    roots: Iterable[Any] = (),
) -> Project:
    """The project at `directory`, or else the one that this process's host is in.

    `markers` are more names that mark a project's root. The root must have the `require` one, or
    the error ends with your `guidance`. A server that speaks the protocol itself can pass a call's
    `meta` and the host's `roots`, as JSON objects, the SDK's `Root`s, URIs or paths.

    Raises `HereError`, or its subclass `NoProject` when nothing names a project.
    """
    clues = clues_in(dict(meta or {}), os.environ, Introduction(), is_local=True)
    if listed := [_as_json(root) for root in several(roots)]:
        clues = clues._replace(roots=carried.in_roots({"roots": listed}))
    needs = Requirement(require, guidance) if require else None
    settings = Settings(markers=several(markers) + ((require,) if require else ()))
    query = Query(os.fspath(directory or ""), needs=needs)
    return Resolver(settings).resolve_now(clues, query).project


@contextmanager
def pin(directory: StrPath | None = None, *, repo: Repo | str | None = None) -> Iterator[None]:
    """For tests: fix the project, here and in every process that inherits our environment."""
    values = dict.fromkeys(REPO_VARIABLES, "")
    values["MCP_HERE_PROJECT"] = os.path.abspath(directory) if directory else ""
    values["MCP_HERE_REPO"] = str(repo or "")
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _as_json(root: Any) -> object:
    if isinstance(root, Mapping):
        return dict(root)
    return {"uri": str(root.uri), "name": root.name} if hasattr(root, "uri") else os.fspath(root)

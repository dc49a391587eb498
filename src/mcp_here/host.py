"""For people who write a host: what `mcp-here wrap` does, as functions on plain JSON.

`server` is the server's command line or URL, which selects its profile. `forge` is the host that
it talks to, where that is not the profile's, or github.com.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mcp_here.hosts.carried import PROJECT_KEY, as_meta, as_root
from mcp_here.nested import Json
from mcp_here.project.checkout import Checkout
from mcp_here.project.clues import Carried, Clue, Clues, Query
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Place
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings
from mcp_here.proxy.filling.fill import fill, folders_in, ours_among, topic_of
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.schemas import relaxed
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy

__all__ = ["fill_arguments", "project_meta", "project_root", "relax_tool"]

Server = Sequence[str] | str


def relax_tool(tool: Json, *, server: Server = (), forge: str | None = None) -> Json:
    """The tool as the model should see it: what `fill_arguments` fills is no longer required."""
    return relaxed(tool, _rules(server, forge).plan(tool))


def fill_arguments(
    tool: Json,
    arguments: Mapping[str, Any],
    project: Project | Repo,
    *,
    server: Server = (),
    forge: str | None = None,
) -> Json:
    """The arguments to send. `tool` is as the server listed it, not as `relax_tool` made it.

    Raises `HereError`, with a message for the model, if a needed value is unknown or in doubt, or
    if the tool is hard to undo and the call does not name its target.
    """
    rules = _rules(server, forge)
    plan = rules.plan(tool).for_call(arguments)
    query = Query(None, rules.forge, topic=topic_of(rules, plan, arguments))
    resolver, clues = Resolver(Settings(), "given", environ={}), Clues((_clue(project),))
    agent = resolver.resolve_now(clues, query)
    if isinstance(project, Project):  # It may have markers of its own, or be on another disk.
        checkout = Checkout(project.git_root, "", "") if project.git_root else None
        place = Place(project.directory, project.root, checkout, project.root, True, None)
        best = agent.best._replace(place=place, branch=project.branch)
        agent = replace(agent, best=best, clue=clues.told[0], opening=None)
    named = {
        folder: resolver.resolve_now(clues, query._replace(folder=folder))
        for folder in folders_in(rules, plan, arguments)
    }
    return {**arguments, **fill(rules, plan, arguments, agent, ours_among(rules, named)).values}


def project_root(project: Project | Repo) -> Json:
    """An entry for `roots/list`. Made from a `Repo`, it shows no local path."""
    if isinstance(project, Repo):
        return as_root(None, project)
    return as_root(project.root.as_uri(), project.repo, project.alternatives)


def project_meta(project: Project | Repo) -> Json:
    """Entries for a call's `_meta`. Made from a `Repo`, they show no local path."""
    if isinstance(project, Repo):
        return {PROJECT_KEY: as_meta(None, project)}
    return {PROJECT_KEY: as_meta(project.directory, project.repo, project.alternatives)}


def _rules(server: Server, forge: str | None) -> FillRules:
    options = Options(url=server) if isinstance(server, str) else Options(command=server)
    return Policy(options._replace(forge=forge), os.environ, os.curdir).rules


def _clue(project: Project | Repo) -> Clue:
    if isinstance(project, Repo):
        return Clue("config", "the caller", repo=project)
    carried = Carried(project.alternatives, is_final=True)
    return Clue("config", "the caller", str(project.directory), project.repo, (), carried)

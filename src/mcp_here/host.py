"""For people who write a host: what `mcp-here wrap` does, as functions on plain JSON.

`server` is the server's command line or URL, which selects its profile. `forge` is the host that
it talks to, where that is not the profile's, or github.com.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from mcp_here.errors import HereError
from mcp_here.hosts.clues import PROJECT_KEY, Json, as_meta, as_root
from mcp_here.project.clues import Clue, Clues
from mcp_here.project.finding import Finding
from mcp_here.project.locator import Relative
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Place
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings
from mcp_here.project.survey import Lead, Survey
from mcp_here.proxy.filling.fill import fill, folder_in
from mcp_here.proxy.filling.rules import Rules, relaxed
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

    Raises `HereError`, with a message for the model, if a needed value is unknown or in doubt.
    """
    rules = _rules(server, forge)
    plan = rules.plan(tool)
    resolver = Resolver(Settings(), environ={})
    agent = _finding(project, resolver)

    def target() -> Finding:
        folder = folder_in(rules, plan, arguments)
        if not folder:
            return agent
        base = project.directory if isinstance(project, Project) else None
        try:
            place = resolver.locator.insist(folder, base)
        except Relative:
            raise HereError(f"{folder} is a relative path.", "Make it absolute.") from None
        finding = _finding(project, resolver)
        finding.move_to(Lead(Clue("argument", "argument", folder), place))
        return finding

    return {**arguments, **fill(rules, plan, arguments, agent, target).values}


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


def _rules(server: Server, forge: str | None) -> Rules:
    options = Options(url=server) if isinstance(server, str) else Options(command=server)
    return Policy(options._replace(forge=forge), os.environ, os.curdir).rules


def _finding(project: Project | Repo, resolver: Resolver) -> Finding:
    finding = Finding(Survey(Clues(), resolver.locator, {}, None), Settings())
    if isinstance(project, Repo):
        finding.start_from(Lead(Clue("config", "the caller", repo=project), None))
    else:
        clue = Clue(project.source, "the caller", None, project.repo, project.alternatives)
        place = Place(project.directory, project.root, project.git_root, True, None)
        finding.start_from(Lead(clue, place))
    return finding

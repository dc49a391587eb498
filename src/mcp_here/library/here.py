"""One server's settings, and what it remembers between calls."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

import anyio
from mcp.server.context import ServerRequestContext

from mcp_here.hosts.questions import Patience
from mcp_here.project.model import Repo
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings, StrPath, several
from mcp_here.project.urls import forge_host

Request = ServerRequestContext[Any, Any]
OwnSource = Callable[[Request | None], StrPath | Repo | None]


class Options(TypedDict, total=False):
    project: StrPath | None
    """A fixed project, such as the value of your own `--project` flag."""
    markers: Iterable[str]
    """More names of files or folders that mark a project's root."""
    forge: str
    """The one host that your server talks to. Remotes elsewhere do not count."""
    directory_tools: bool
    """Add `set_working_directory` and `get_working_directory`."""
    sources: Iterable[OwnSource]
    """Functions from the request to a path, a `Repo` or None. They outrank the host's clues."""
    allow: Iterable[StrPath]
    """Over HTTP, the only folders that a client's path may lead into."""


class Invocation(NamedTuple):
    """The function that is being given a project. Another tool may have called it."""

    arguments: Mapping[str, Any]
    describe: Callable[[], Awaitable["ToolFacts"]]


class ToolFacts(NamedTuple):
    parameters: Iterable[str] = ()
    read_only: bool = False


class Here:
    def __init__(self, options: Options) -> None:
        project = options.get("project")
        settings = Settings(
            project=os.fspath(project) if project else None,
            markers=several(options.get("markers", ())),
            allow=tuple(os.path.expanduser(folder) for folder in several(options.get("allow", ()))),
            can_choose=options.get("directory_tools", False),
        )
        self.local, self.remote = Resolver(settings), Resolver(settings, "remote")
        self.forge = forge_host(options["forge"]) if "forge" in options else None
        self.sources = tuple(options.get("sources", ()))
        self.patience = Patience()
        self.one_question = anyio.Lock()

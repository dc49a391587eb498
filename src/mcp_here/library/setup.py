"""The options of `setup`, and what one server keeps between calls."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

from mcp.server.context import ServerRequestContext

from mcp_here.hosts.asking import Connection, Need
from mcp_here.library.sharing import Shared
from mcp_here.project import identity
from mcp_here.project.disk import StrPath
from mcp_here.project.model import Repo
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings, checked_markers, several
from mcp_here.project.urls import checked_forge

Request = ServerRequestContext[Any, Any]
OwnSource = Callable[[Request | None], StrPath | Repo | None]


class SetupOptions(TypedDict, total=False):
    project: StrPath | None
    """A fixed project, such as the value of your own `--project` flag."""
    markers: Iterable[str]
    """More names of files or folders that mark a project's root."""
    forge: str | None
    """The one host that your server talks to, or its URL. Remotes elsewhere do not count."""
    directory_tools: bool
    """Add `set_working_directory` and `get_working_directory`."""
    sources: Iterable[OwnSource]
    """Functions from the request to a path, a `Repo` or None. They outrank the host's clues."""
    allow: Iterable[StrPath]
    """Over HTTP, the only folders that a client's path may lead into."""


class Setup:
    """Raises `TypeError` or `HereError` now for what would otherwise go wrong on each call."""

    def __init__(self, options: SetupOptions) -> None:
        if unknown := sorted(options.keys() - SetupOptions.__annotations__.keys()):
            names = ", ".join(SetupOptions.__annotations__)
            raise TypeError(f"setup() has no option {unknown[0]!r}. It takes: {names}.")
        self.sources = several(options.get("sources"))
        if not all(map(callable, self.sources)):
            raise TypeError("setup()'s sources must be functions that take the request.")
        project, forge = options.get("project"), options.get("forge")
        self.forge = checked_forge(forge, "forge") if forge else None
        identity.check_ours(None, os.environ, self.forge)
        settings = Settings(
            project=os.fspath(project) if project else None,
            markers=checked_markers(several(options.get("markers"))),
            allow=tuple(os.path.expanduser(folder) for folder in several(options.get("allow"))),
            can_choose=bool(options.get("directory_tools")),
        )
        self.local = Connection(Resolver(settings))
        self.remote = Resolver(settings, "remote")
        self.shared = Shared[Need]()

"""What the user asked of `mcp-here wrap`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

ROOT = re.compile(r"(?<!\$)\{root\}|\$\{workspace(?:Folder|Root)\}")
"""What stands for the project. An entry copied from an editor has the second, unexpanded."""
_NOT_THE_SERVERS = re.compile("MCP_HERE_|BASH_FUNC_|CLAUDE_PROJECT_DIR$|WORKSPACE_FOLDER_PATHS$")


class Options(NamedTuple):
    command: Sequence[str] = ()
    url: str | None = None
    project: str | None = None
    repo: str | None = None
    forge: str | None = None
    markers: Sequence[str] = ()
    fill: Sequence[tuple[str, str, str]] = ()
    """A pattern for tools, a parameter and a template."""
    no_fill: Sequence[str] = ()
    """Patterns for what is not filled. An empty one stands for everything but `fill`."""
    maps: Sequence[tuple[str, str]] = ()
    roots: bool = False
    single: bool = False
    directory_tools: bool = False
    verbose: bool = False
    no_cache: bool = False
    is_ours: bool = False
    """Whether this is `serve`, in front of our own server."""

    @property
    def starts_as_given(self) -> bool:
        """Whether the first child can start just as it would unwrapped, with no project known."""
        is_configured = self.project or os.environ.get("MCP_HERE_PROJECT")
        return not (
            is_configured or any(map(ROOT.search, self.command)) or root_variables(os.environ)
        )


def root_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The server's variables that have a place for the project in them."""
    return {
        name: value
        for name, value in environ.items()
        if "{" in value and ROOT.search(value) and not _NOT_THE_SERVERS.match(name)
    }

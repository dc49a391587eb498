"""What the user asked of `mcp-here wrap`."""

import os
from collections.abc import Sequence
from typing import NamedTuple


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

    @property
    def starts_as_given(self) -> bool:
        """Whether the first child can start just as it would unwrapped, with no project known."""
        is_configured = self.project or os.environ.get("MCP_HERE_PROJECT")
        return not (is_configured or any("{root}" in word for word in self.command))

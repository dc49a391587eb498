"""Merge-request summaries: read git, analyse, render. `build.py` is the place to start."""

from typing import TYPE_CHECKING

from mcp_here.summary.budget import DEFAULT_MAX_CHARS

if TYPE_CHECKING:
    from mcp_here.summary.build import list_commits, summarize
    from mcp_here.summary.model import Summary
    from mcp_here.summary.render.json import to_json
    from mcp_here.summary.render.markdown import asides, to_description, to_markdown

__all__ = [
    "DEFAULT_MAX_CHARS",
    "Summary",
    "asides",
    "list_commits",
    "summarize",
    "to_description",
    "to_json",
    "to_markdown",
]

_HOMES = {
    "Summary": "model",
    "asides": "render.markdown",
    "to_description": "render.markdown",
    "list_commits": "build",
    "summarize": "build",
    "to_json": "render.json",
    "to_markdown": "render.markdown",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that a server which offers summaries starts no slower for it."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)

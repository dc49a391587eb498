"""Tells any MCP server which project the user is in.

Names are imported on first use, since every command passes through here on its way to start.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mcp_here.errors import HereError
    from mcp_here.plain import find_project, pin
    from mcp_here.project.model import NoProject, Project, Repo

__all__ = ["HereError", "NoProject", "Project", "Repo", "find_project", "pin"]

_HOMES = {
    "HereError": "errors",
    "NoProject": "project.model",
    "Project": "project.model",
    "Repo": "project.model",
    "find_project": "plain",
    "pin": "plain",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)

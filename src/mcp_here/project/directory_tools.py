"""`set_working_directory` and `get_working_directory`, for every face that offers them."""

from typing import Any

from mcp_here.errors import HereError
from mcp_here.project.clues import Clues
from mcp_here.project.launch import launch_directory
from mcp_here.project.resolver import Resolver
from mcp_here.text import printable, printable_lines

SET, GET = "set_working_directory", "get_working_directory"
PARAMETER = "working_directory"
PARAMETER_DESCRIPTION = (
    "An absolute path, a path relative to the current working directory, or a saved project's name."
)
DESCRIPTIONS = {
    SET: "Set the project directory that this server's other tools work in. Needed only if they "
    "cannot find the project, or to switch to another one.",
    GET: "Show the directory, branch and repository that this server's tools work in.",
}
ANNOTATIONS = {
    SET: {
        "readOnlyHint": False,
        "destructiveHint": False,
        "idempotentHint": True,
        "openWorldHint": False,
    },
    GET: {"readOnlyHint": True, "openWorldHint": False},
}


def definitions() -> list[dict[str, Any]]:
    """The tools as `tools/list` shows them, for a face with no framework to describe them."""
    parameter = {PARAMETER: {"type": "string", "description": PARAMETER_DESCRIPTION}}
    schemas: dict[str, dict[str, Any]] = {
        SET: {"properties": parameter, "required": [PARAMETER]},
        GET: {"properties": {}},
    }
    return [
        {
            "name": name,
            "description": DESCRIPTIONS[name],
            "inputSchema": {"type": "object", **schema},
            "annotations": ANNOTATIONS[name],
        }
        for name, schema in schemas.items()
    ]


def set_directory(resolver: Resolver, clues: Clues, directory: str) -> str:
    chosen = resolver.choose(clues._replace(argument=directory))
    return f"Working directory set to: {printable(chosen)}\nThis holds for this server only."


def get_directory(resolver: Resolver, clues: Clues) -> str:
    try:
        project = resolver.resolve(clues).project()
    except HereError as error:
        own = "" if resolver.is_remote else f"MCP server directory: {launch_directory()}\n"
        return printable_lines(f"Agent working directory is not set.\n{own}{error}")
    facts = {
        "Agent working directory": project.directory,
        "Project root": project.root,
        "Branch": project.branch or "none",
        "Repository": project.repo or "none",
        "Source": project.source,
        "Alternatives": ", ".join(map(str, project.alternatives)),
    }
    return "\n".join(f"{name}: {printable(value)}" for name, value in facts.items() if value)


def error_text(error: HereError) -> str:
    """A failure, as a tool's result."""
    return f"Error: {printable_lines(error)}"

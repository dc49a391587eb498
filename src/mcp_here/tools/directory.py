"""`set_working_directory` and `get_working_directory`, for every face that offers them."""

import re
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Asking, Lookup
from mcp_here.nested import Json
from mcp_here.project.clues import Query
from mcp_here.project.spelling import is_unset, quoted
from mcp_here.text import printable, printable_lines, typed

SET, GET = "set_working_directory", "get_working_directory"
PARAMETER = "working_directory"
PARAMETER_DESCRIPTION = (
    "An absolute path, a path relative to the current working directory, or a saved project's name."
)
DESCRIPTIONS = {
    SET: "Set the project directory that your MCP tools work in, those of other servers too. "
    "Call it after you make a git worktree to work in, or if a tool has the wrong project or none.",
    GET: "Show the directory, branch and repository (host/owner/name) that you are working in, "
    "for any tool that needs them.",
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


def definitions() -> list[Json]:
    """The tools as `tools/list` shows them, for a face with no framework to describe them."""
    parameter = {PARAMETER: {"type": "string", "description": PARAMETER_DESCRIPTION}}
    schemas: dict[str, Json] = {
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


def set_directory(lookup: Lookup, directory: str) -> Asking[str]:
    if lookup.connection.resolver.is_remote:
        raise HereError(
            "A working directory cannot be kept over HTTP.", "Name the project in each call."
        )
    if is_unset(directory):
        raise HereError(
            f"'{quoted(directory)}' is not a path.", "Give the project's absolute path."
        )
    resolution = yield from lookup.resolve(Query(directory, chooses=True, skips_git=True), "write")
    chosen = printable(resolution.project.directory)
    reach = (
        "your other servers that use mcp-here too" if resolution.is_shared else "this server only"
    )
    lines = [f"Working directory set to: {chosen}", f"This holds for {reach}."]
    if not (resolution.opening and resolution.opening.place.same_repository(resolution.place)):
        lines.append(
            "The user has not opened this project, so no server is started in it. They can allow "
            f"that with: {save_command(resolution.project.root)}"
        )
    return "\n".join(lines)


def save_command(root: Path) -> str:

    name = re.sub(r"[^\w.-]|^\W", "_", root.name)[:64] or "project"
    return printable(f"mcp-here projects add {typed(name)} {typed(root)}")


def get_directory(lookup: Lookup) -> Asking[str]:
    resolution = yield from lookup.resolve(Query())
    try:
        project = resolution.project
    except HereError as error:
        own = f"MCP server directory: {resolution.launch.directory}\n" if resolution.launch else ""
        return printable_lines(f"Agent working directory is not set.\n{own}{error}")
    facts = {
        "Agent working directory": project.directory,
        "Project root": project.root,
        "Branch": project.branch or "none",
        "Repository": project.repo or "none",
        "Source": project.source,
        "Alternatives": ", ".join(map(str, project.alternatives)),
        "In doubt": " ".join(doubt.reason for doubt in resolution.doubts),
    }
    return "\n".join(f"{name}: {printable(value)}" for name, value in facts.items() if value)


def error_text(error: HereError) -> str:
    """A failure, as a tool's result."""
    return f"Error: {printable_lines(error)}"

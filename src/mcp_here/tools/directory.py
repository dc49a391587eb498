"""`set_working_directory` and `get_working_directory`, for every face that offers them."""

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Asking, Lookup
from mcp_here.nested import Json
from mcp_here.project.clues import Query
from mcp_here.project.spelling import is_unset, quoted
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
    resolution = yield from lookup.resolve(Query(directory, chooses=True), writes=True)
    chosen = printable(resolution.project.directory)
    return f"Working directory set to: {chosen}\nThis holds for this server only."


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

"""`CurrentProject` and `CurrentRepo` for FastMCP. They work as those of `mcp_here.sdk` do."""

import logging
from functools import partial
from typing import Annotated, Any, Unpack
from weakref import WeakKeyDictionary

from fastmcp import FastMCP
from fastmcp.dependencies import Depends
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context
from mcp_types import ToolAnnotations
from uncalled_for import current_frame

from mcp_here.errors import HereError
from mcp_here.library import answers
from mcp_here.library.answers import Answer, Tool
from mcp_here.library.middleware import Middleware, current, setup_among
from mcp_here.library.setup import Setup, SetupOptions
from mcp_here.library.tools import add_directory_tools
from mcp_here.library.visit import Visit
from mcp_here.project.clues import Requirement
from mcp_here.project.model import Project, Repo
from mcp_here.text import printable_lines

__all__ = ["CurrentProject", "CurrentRepo", "OptionalProject", "OptionalRepo", "requiring", "setup"]

_tools: WeakKeyDictionary[object, Tool] = WeakKeyDictionary()
"""By function, since looking one up means listing them all."""


def setup(server: FastMCP[Any], **options: Unpack[SetupOptions]) -> None:
    """Prepare a server for the annotations of this module. With mounted servers, the outermost."""
    ours = Setup(options)
    # FastMCP's own middleware runs after validation, which one malformed root would fail.
    server._mcp_server.middleware.append(Middleware(ours))
    if options.get("directory_tools"):
        add_directory_tools(ours, server.tool)


def requiring(marker: str, guidance: str) -> Any:
    """For `Annotated[Project, requiring(".blue", "Run blue init first.")]`."""
    return _inject(partial(answers.project, needs=Requirement(marker, guidance)))


def _inject(answer: Answer) -> Any:
    async def resolve() -> object:
        try:
            visit, frame = current.get() or _direct_call(), current_frame()
            tool = await _tool(visit, frame.function, tuple(frame.provided))
            return await visit.run(answer(visit, tool, frame.provided))
        except HereError as error:
            raise ToolError(printable_lines(error), log_level=logging.INFO) from None

    return Depends(resolve)


async def _tool(visit: Visit, function: object, parameters: tuple[str, ...]) -> Tool:
    if tool := _tools.get(function):
        return tool
    # FastMCP keeps a wrapper that shares only the function's name, as several tools might.
    listed = await get_context().fastmcp.local_provider.list_tools()
    ours = [tool for tool in listed if _name(getattr(tool, "fn", None)) == _name(function)]
    if not ours:  # Prompts and resources only read.
        reads = bool(visit.request and visit.request.method != "tools/call")
        return Tool.of("", parameters, ToolAnnotations(read_only_hint=reads))
    tools = [
        Tool.of(tool.name, tuple(tool.parameters["properties"]), tool.annotations) for tool in ours
    ]
    riskiest = max(tools, key=lambda tool: (tool.is_hard_to_undo, tool.writes))
    return _tools.setdefault(function, riskiest)


def _name(function: object) -> tuple[object, object]:
    return getattr(function, "__module__", None), getattr(function, "__qualname__", None)


def _direct_call() -> Visit:
    context = get_context()
    ours = setup_among(context.fastmcp._mcp_server.middleware)
    if ours is None or context.request_context or context.is_background_task:
        raise HereError(
            "This call did not pass through mcp-here, so its project is unknown.",
            "The server's author must call mcp_here.fastmcp.setup(server), and not run the tool "
            "as a background task.",
        )
    return Visit(ours, None, {})


CurrentProject = Annotated[Project, _inject(answers.project)]
CurrentRepo = Annotated[Repo, _inject(answers.repo)]
OptionalProject = Annotated[Project | None, _inject(partial(answers.project, optional=True))]
OptionalRepo = Annotated[Repo | None, _inject(partial(answers.repo, optional=True))]

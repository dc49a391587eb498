"""`CurrentProject` and `CurrentRepo` for FastMCP. They work as those of `mcp_here.sdk` do."""

import logging
from functools import partial
from typing import Annotated, Any, Unpack

from fastmcp import FastMCP
from fastmcp.dependencies import Depends
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context
from uncalled_for import current_frame

from mcp_here.errors import HereError
from mcp_here.library import answers
from mcp_here.library.answers import Answer
from mcp_here.library.call import Call
from mcp_here.library.here import Here, Invocation, Options, ToolFacts
from mcp_here.library.middleware import Middleware, current, here_among
from mcp_here.library.tools import add_directory_tools
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Requirement
from mcp_here.text import printable_lines

__all__ = ["CurrentProject", "CurrentRepo", "OptionalProject", "OptionalRepo", "requiring", "setup"]


def setup(server: FastMCP[Any], **options: Unpack[Options]) -> None:
    """Prepare a server for the annotations of this module. With mounted servers, the outermost."""
    here = Here(options)
    # FastMCP's own middleware runs after validation, which one malformed root would fail.
    server._mcp_server.middleware.append(Middleware(here))
    if options.get("directory_tools"):
        add_directory_tools(here, server.tool)


def requiring(marker: str, guidance: str) -> Any:
    """For `Annotated[Project, requiring(".blue", "Run blue init first.")]`."""
    return _inject(partial(answers.project, needs=Requirement(marker, guidance)))


def _inject(answer: Answer) -> Any:
    async def resolve() -> object:
        try:
            call = Call(*visit) if (visit := current.get()) else _direct_call()
            return await answer(call, _invocation(call))
        except HereError as error:
            raise ToolError(printable_lines(error), log_level=logging.INFO) from None

    return Depends(resolve)


def _invocation(call: Call) -> Invocation:
    frame = current_frame()

    async def describe() -> ToolFacts:
        # FastMCP keeps a wrapper that shares only the function's name, as several tools might.
        tools = await get_context().fastmcp.local_provider.list_tools()
        ours = [tool for tool in tools if _name(getattr(tool, "fn", None)) == _name(frame.function)]
        if not ours:  # Prompts and resources only read.
            reads = bool(call.request and call.request.method != "tools/call")
        else:
            reads = all(tool.annotations and tool.annotations.read_only_hint for tool in ours)
        return ToolFacts(frame.provided, reads)

    return Invocation(frame.provided, describe)


def _name(function: object) -> tuple[object, object]:
    return getattr(function, "__module__", None), getattr(function, "__qualname__", None)


def _direct_call() -> Call:
    context = get_context()
    here = here_among(context.fastmcp._mcp_server.middleware)
    if here is None or context.request_context or context.is_background_task:
        raise HereError(
            "This call did not pass through mcp-here, so its project is unknown.",
            "The server's author must call mcp_here.fastmcp.setup(server), and not run the tool "
            "as a background task.",
        )
    return Call(here, None, {})


CurrentProject = Annotated[Project, _inject(answers.project)]
CurrentRepo = Annotated[Repo, _inject(answers.repo)]
OptionalProject = Annotated[Project | None, _inject(partial(answers.project, optional=True))]
OptionalRepo = Annotated[Repo | None, _inject(partial(answers.repo, optional=True))]

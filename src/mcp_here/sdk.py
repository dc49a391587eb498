"""`CurrentProject` and `CurrentRepo` for the official SDK.

server = MCPServer("todos")
setup(server)

@server.tool()
def count_todos(project: CurrentProject) -> int: ...
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, Unpack

from mcp.server.mcpserver import Context, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError

from mcp_here.errors import HereError
from mcp_here.hosts.questions import ROOTS_KEY
from mcp_here.library import answers
from mcp_here.library.call import Call, InputRequired
from mcp_here.library.here import Here, Options, ToolFacts
from mcp_here.library.middleware import Middleware, current, here_among, take_answers
from mcp_here.library.tools import add_directory_tools
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Requirement
from mcp_here.text import printable_lines

__all__ = ["CurrentProject", "CurrentRepo", "OptionalProject", "OptionalRepo", "requiring", "setup"]


def setup(server: MCPServer[Any], **options: Unpack[Options]) -> None:
    """Prepare a server for the annotations of this module."""

    async def describe(name: str) -> ToolFacts:
        tool = next((tool for tool in await server.list_tools() if tool.name == name), None)
        return ToolFacts.of(tool.input_schema, tool.annotations) if tool else ToolFacts()

    here = Here(describe, options)
    server.middleware.append(Middleware(here))
    if options.get("directory_tools"):
        add_directory_tools(here, server.tool)


def requiring(marker: str, guidance: str) -> Resolve:
    """For `Annotated[Project, requiring(".blue", "Run blue init first.")]`."""
    return _inject(partial(answers.project, needs=Requirement(marker, guidance)))


def _inject(answer: Callable[[Call], Awaitable[object]]) -> Resolve:
    async def resolve(context: Context[Any, Any]) -> object:
        try:
            if visit := current.get():
                return await answer(Call(*visit))
            return await _without_middleware(context, answer)
        except HereError as error:
            raise ToolError(printable_lines(error)) from None

    return Resolve(resolve)


async def _without_middleware(
    context: Context[Any, Any], answer: Callable[[Call], Awaitable[object]]
) -> object:
    """The first call to a server that skipped `setup`, or a call from the author's own code."""
    server = context.mcp_server
    if not here_among(server.middleware):
        setup(server)
    here = here_among(server.middleware)
    assert here
    try:
        request = context.request_context
    except ValueError:
        return await answer(Call(here, None, {}))
    try:
        return await answer(Call(here, *take_answers(request)))
    except InputRequired as asking:
        # Only the SDK can still end this call with a request. The middleware will meet the retry.
        if ROOTS_KEY in asking.result["inputRequests"]:
            return ListRoots()
        call = Call(here, request, {})
        call.host = call.host._replace(can_ask_user=False)
        return await answer(call)


CurrentProject = Annotated[Project, _inject(answers.project)]
CurrentRepo = Annotated[Repo, _inject(answers.repo)]
OptionalProject = Annotated[Project | None, _inject(partial(answers.project, optional=True))]
OptionalRepo = Annotated[Repo | None, _inject(partial(answers.repo, optional=True))]

"""`CurrentProject` and `CurrentRepo` for the official SDK.

Call `setup(server)` once, and put `project: CurrentProject` in a tool's signature.
"""

from contextvars import ContextVar
from functools import partial
from typing import Annotated, Any, Unpack

from mcp.server.mcpserver import Context, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError

from mcp_here.errors import HereError
from mcp_here.hosts.asking import QUESTION_KEY, InputRequired
from mcp_here.library import answers
from mcp_here.library.answers import Answer, Arguments, Tool
from mcp_here.library.middleware import Middleware, current, setup_among, take_answers
from mcp_here.library.setup import Setup, SetupOptions
from mcp_here.library.tools import add_directory_tools
from mcp_here.library.visit import Visit
from mcp_here.nested import obj
from mcp_here.project.clues import Requirement
from mcp_here.project.model import Project, Repo
from mcp_here.protocol import VERSION_KEY
from mcp_here.text import printable_lines

__all__ = ["CurrentProject", "CurrentRepo", "OptionalProject", "OptionalRepo", "requiring", "setup"]

_Running = tuple[MCPServer[Any], Setup, str, Arguments]
_running: ContextVar[_Running | None] = ContextVar("mcp_here.sdk", default=None)


def setup(server: MCPServer[Any], **options: Unpack[SetupOptions]) -> None:
    """Prepare a server for the annotations of this module."""
    ours, call_tool = Setup(options), server.call_tool

    # The SDK shows a resolver the client's request, but not which tool it is resolving for.
    async def call_noted_tool(name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        token = _running.set((server, ours, name, arguments))
        try:
            return await call_tool(name, arguments, context)
        finally:
            _running.reset(token)

    server.call_tool = call_noted_tool  # type: ignore[method-assign]
    server.middleware.append(Middleware(ours))
    if options.get("directory_tools"):
        add_directory_tools(ours, server.tool)


def requiring(marker: str, guidance: str) -> Resolve:
    """For `Annotated[Project, requiring(".blue", "Run blue init first.")]`."""
    return _inject(partial(answers.project, needs=Requirement(marker, guidance)))


def _inject(answer: Answer) -> Resolve:
    async def resolve(context: Context[Any, Any]) -> object:
        try:
            if not (running := _running.get()):
                return await _first_call_without_setup(context, answer)
            server, ours, name, arguments = running
            visit = current.get() or Visit(ours, None, {})
            if visit.setup is not ours:  # Another server's tool has called this one's.
                visit = Visit(ours, visit.request, visit.answers)
            return await visit.run(answer(visit, _tool(server, name), arguments))
        except HereError as error:
            raise ToolError(printable_lines(error)) from None

    return Resolve(resolve)


def _tool(server: MCPServer[Any], name: str) -> Tool:
    # `list_tools` would describe every tool, on every call.
    tool = server._tool_manager.get_tool(name)
    assert tool
    return Tool.of(name, tuple(tool.parameters.get("properties", ())), tool.annotations)


async def _first_call_without_setup(context: Context[Any, Any], answer: Answer) -> object:
    server = context.mcp_server
    try:
        request = context.request_context
    except ValueError:
        raise HereError("To call a tool directly, first call mcp_here.sdk.setup(server).") from None
    if not setup_among(server.middleware):
        setup(server)
    ours, params = setup_among(server.middleware), obj(request.params)
    assert ours
    request, given = take_answers(request)
    # Only the SDK can still end this call with a request, and it cannot put our question.
    visit = Visit(ours, request, given)
    if VERSION_KEY in obj(params.get("_meta")):
        visit.answers = {**given, QUESTION_KEY: None}
    try:
        tool = _tool(server, params["name"])
        return await visit.run(answer(visit, tool, obj(params.get("arguments"))))
    except InputRequired:
        return ListRoots()  # The middleware will meet the retry.


CurrentProject = Annotated[Project, _inject(answers.project)]
CurrentRepo = Annotated[Repo, _inject(answers.repo)]
OptionalProject = Annotated[Project | None, _inject(partial(answers.project, optional=True))]
OptionalRepo = Annotated[Repo | None, _inject(partial(answers.repo, optional=True))]

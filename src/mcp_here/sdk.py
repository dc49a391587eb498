"""`CurrentProject` and `CurrentRepo` for the official SDK.

Call `setup(server)` once, and put `project: CurrentProject` in a tool's signature.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from functools import partial
from typing import Annotated, Any, Unpack

from mcp.server.mcpserver import Context, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError

from mcp_here.errors import HereError
from mcp_here.hosts.clues import obj
from mcp_here.hosts.questions import ROOTS_KEY
from mcp_here.library import answers
from mcp_here.library.answers import Answer
from mcp_here.library.call import Call, InputRequired
from mcp_here.library.here import Here, Invocation, Options, ToolFacts
from mcp_here.library.middleware import Middleware, current, here_among, take_answers
from mcp_here.library.tools import add_directory_tools
from mcp_here.project.model import Project, Repo
from mcp_here.project.places import Requirement
from mcp_here.text import printable_lines

__all__ = ["CurrentProject", "CurrentRepo", "OptionalProject", "OptionalRepo", "requiring", "setup"]


_running: ContextVar[tuple[Here, Invocation] | None] = ContextVar("mcp_here.sdk", default=None)


def setup(server: MCPServer[Any], **options: Unpack[Options]) -> None:
    """Prepare a server for the annotations of this module."""
    here, call_tool = Here(options), server.call_tool

    # The SDK shows a resolver the client's request, but not which tool it is resolving for.
    async def call_noted_tool(name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        token = _running.set((here, _invocation(server, name, arguments)))
        try:
            return await call_tool(name, arguments, context)
        finally:
            _running.reset(token)

    server.call_tool = call_noted_tool  # type: ignore[method-assign]
    server.middleware.append(Middleware(here))
    if options.get("directory_tools"):
        add_directory_tools(here, server.tool)


def requiring(marker: str, guidance: str) -> Resolve:
    """For `Annotated[Project, requiring(".blue", "Run blue init first.")]`."""
    return _inject(partial(answers.project, needs=Requirement(marker, guidance)))


def _inject(answer: Answer) -> Resolve:
    async def resolve(context: Context[Any, Any]) -> object:
        try:
            if not (running := _running.get()):
                return await _first_call_without_setup(context, answer)
            _, request, answered = current.get() or (None, None, {})
            return await answer(Call(running[0], request, answered), running[1])
        except HereError as error:
            raise ToolError(printable_lines(error)) from None

    return Resolve(resolve)


def _invocation(server: MCPServer[Any], name: str, arguments: Mapping[str, Any]) -> Invocation:
    async def describe() -> ToolFacts:
        tool = next(tool for tool in await server.list_tools() if tool.name == name)
        reads = bool(tool.annotations and tool.annotations.read_only_hint)
        return ToolFacts(tool.input_schema.get("properties", ()), reads)

    return Invocation(arguments, describe)


async def _first_call_without_setup(context: Context[Any, Any], answer: Answer) -> object:
    server = context.mcp_server
    try:
        request = context.request_context
    except ValueError:
        raise HereError("To call a tool directly, first call mcp_here.sdk.setup(server).") from None
    if not here_among(server.middleware):
        setup(server)
    here, params = here_among(server.middleware), obj(request.params)
    assert here
    tool = _invocation(server, params["name"], obj(params.get("arguments")))
    try:
        return await answer(Call(here, *take_answers(request)), tool)
    except InputRequired as asking:
        # Only the SDK can still end this call with a request. The middleware will meet the retry.
        if ROOTS_KEY in asking.result["inputRequests"]:
            return ListRoots()
        call = Call(here, request, {})
        call.host = call.host._replace(can_ask_user=False)
        return await answer(call, tool)


CurrentProject = Annotated[Project, _inject(answers.project)]
CurrentRepo = Annotated[Repo, _inject(answers.repo)]
OptionalProject = Annotated[Project | None, _inject(partial(answers.project, optional=True))]
OptionalRepo = Annotated[Repo | None, _inject(partial(answers.repo, optional=True))]

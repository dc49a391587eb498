"""The two working-directory tools, as functions that either framework can register."""

from collections.abc import Callable
from typing import Annotated, Any

import anyio.to_thread
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from mcp_here.errors import HereError
from mcp_here.library.call import Call
from mcp_here.library.here import Here
from mcp_here.library.middleware import current
from mcp_here.project import directory_tools
from mcp_here.project.clues import Clues, RootsNeeded
from mcp_here.project.directory_tools import ANNOTATIONS, DESCRIPTIONS, PARAMETER_DESCRIPTION
from mcp_here.project.resolver import Resolver


def add_directory_tools(here: Here, register: Callable[..., Callable[[Any], object]]) -> None:
    """`register` is the framework's `tool` decorator."""

    async def run(action: Callable[[Resolver, Clues], str]) -> CallToolResult:
        call = Call(*(current.get() or (here, None, {})))
        try:
            try:
                text = await anyio.to_thread.run_sync(action, call.resolver, call.clues)
            except RootsNeeded:
                await call.ask_for_roots()
                text = await anyio.to_thread.run_sync(action, call.resolver, call.clues)
        except HereError as error:
            failure = TextContent(text=directory_tools.error_text(error))
            return CallToolResult(content=[failure], is_error=True)
        return CallToolResult(content=[TextContent(text=text)])

    async def set_working_directory(
        working_directory: Annotated[str, Field(description=PARAMETER_DESCRIPTION)],
    ) -> CallToolResult:
        return await run(
            lambda r, clues: directory_tools.set_directory(r, clues, working_directory)
        )

    async def get_working_directory() -> CallToolResult:
        return await run(directory_tools.get_directory)

    for tool in set_working_directory, get_working_directory:
        annotations = ToolAnnotations.model_validate(ANNOTATIONS[tool.__name__])
        register(description=DESCRIPTIONS[tool.__name__], annotations=annotations)(tool)

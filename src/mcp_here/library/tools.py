"""The two working-directory tools, as functions that either framework can register."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from mcp_here.errors import HereError
from mcp_here.hosts.asking import Asking, Lookup
from mcp_here.library.middleware import current
from mcp_here.library.setup import Setup
from mcp_here.library.visit import Visit
from mcp_here.tools import directory
from mcp_here.tools.directory import ANNOTATIONS, DESCRIPTIONS, PARAMETER_DESCRIPTION


def add_directory_tools(setup: Setup, register: Callable[..., Callable[[Any], object]]) -> None:
    """`register` is the framework's `tool` decorator."""

    async def run(action: Callable[[Lookup], Asking[str]]) -> CallToolResult:
        visit = current.get() or Visit(setup, None, {})
        try:
            text = await visit.run(action(visit.lookup))
        except HereError as error:
            failure = TextContent(text=directory.error_text(error))
            return CallToolResult(content=[failure], is_error=True)
        return CallToolResult(content=[TextContent(text=text)])

    async def set_working_directory(
        working_directory: Annotated[str, Field(description=PARAMETER_DESCRIPTION)],
    ) -> CallToolResult:
        return await run(partial(directory.set_directory, directory=working_directory))

    async def get_working_directory() -> CallToolResult:
        return await run(directory.get_directory)

    for tool in set_working_directory, get_working_directory:
        annotations = ToolAnnotations.model_validate(ANNOTATIONS[tool.__name__])
        register(description=DESCRIPTIONS[tool.__name__], annotations=annotations)(tool)

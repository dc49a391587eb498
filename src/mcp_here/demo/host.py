"""Makes the same calls to the demo's server, bare and wrapped, as a desktop app would."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import anyio
from mcp import Client, StdioServerParameters
from mcp_types import ListRootsResult, TextContent

from mcp_here.git import Git
from mcp_here.project.model import Project

# -P keeps the project's own files, such as an `mcp.py`, from being imported in place of ours.
_PYTHON = [sys.executable, "-P", "-m"]
_CALLS: dict[str, dict[str, str]] = {
    "issues_page": {},
    "last_commit": {"repo_path": "."},
    "list_files": {},
}


class Exchange(NamedTuple):
    tool: str
    arguments: dict[str, str]
    failed: bool
    blocks: list[str]


def before_and_after(project: Project) -> tuple[list[Exchange], list[Exchange]]:
    assert project.repo
    bare = [*_PYTHON, "mcp_here.demo.server"]
    options = "--no-cache", "--forge", project.repo.host
    wrapped = [*_PYTHON, "mcp_here", "wrap", *options, "--", *bare]
    before: list[Exchange] = []
    after: list[Exchange] = []

    async def both() -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_talk, bare, project.root, before)
            tasks.start_soon(_talk, wrapped, project.root, after)

    anyio.run(both)
    return before, after


def make_sample(folder: Path) -> None:
    folder.mkdir()
    for name in "README.md", "cart.py", "checkout.py":
        (folder / name).touch()
    git = Git(folder)
    author = "-c", "user.name=mcp-here", "-c", "user.email=demo@example.com"
    git.run("init", "--quiet")
    git.run("remote", "add", "origin", "https://github.com/acme/shop.git")
    git.run("add", "--all")
    git.run(*author, "commit", "--quiet", "--no-gpg-sign", "--message", "Add a checkout page")


async def _talk(command: list[str], root: Path, exchanges: list[Exchange]) -> None:
    async def list_roots(context: Any) -> ListRootsResult:
        return ListRootsResult.model_validate({"roots": [{"uri": root.as_uri()}]})

    server = StdioServerParameters(
        command=command[0], args=command[1:], cwd=os.path.abspath(os.sep)
    )
    async with Client(server, list_roots_callback=list_roots) as client:
        for tool, arguments in _CALLS.items():
            result = await client.call_tool(tool, arguments)
            blocks = [block.text for block in result.content if isinstance(block, TextContent)]
            exchanges.append(Exchange(tool, arguments, result.is_error, blocks))

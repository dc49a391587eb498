"""What the library adds to a hello server."""

import sys
from collections.abc import Iterator
from functools import partial

from client import Client, start_ms
from measure import Row, interleaved, repository

FRAMEWORKS = {
    "SDK": ("from mcp.server.mcpserver import MCPServer as Server", "sdk", ""),
    "FastMCP": ("from fastmcp import FastMCP as Server", "fastmcp", "show_banner=False"),
}
HELLO = """
{0}
server = Server("hello")
@server.tool()
def hello() -> str:
    return "hello"
server.run({2})
"""
WITH_LIBRARY = """
{0}
from mcp_here.{1} import CurrentProject, setup
server = Server("hello")
setup(server)
@server.tool()
def hello(project: CurrentProject) -> str:
    return project.root.name
server.run({2})
"""


def run() -> Iterator[Row]:
    with repository() as folder:
        for name, parts in FRAMEWORKS.items():
            servers = {
                "hello": [sys.executable, "-c", HELLO.format(*parts)],
                "library": [sys.executable, "-c", WITH_LIBRARY.format(*parts)],
            }
            with Client(servers["hello"]) as bare, Client(servers["library"], cwd=folder) as ours:
                us = interleaved(
                    60, bare=partial(bare.call_us, "hello"), ours=partial(ours.call_us, "hello")
                )
            yield Row(f"library call, {name}", "µs", us["ours"], "hello server", us["bare"], 1.2)

            starts = {key: partial(start_ms, argv, cwd=folder) for key, argv in servers.items()}
            # Starts vary by more than the difference sought, and only ever upwards.
            ms = interleaved(20, min, **starts)
            limit = 1 + 30 / ms["hello"]
            yield Row(
                f"library start, {name}", "ms", ms["library"], "hello server", ms["hello"], limit
            )

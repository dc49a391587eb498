"""Tools with structured results: `python typed_server.py FRAMEWORK`, or `bare` for no library."""

import importlib
import sys

from mcp_types import ToolAnnotations
from pydantic import BaseModel

if sys.argv[1] == "fastmcp":
    from fastmcp import FastMCP as Server
else:
    from mcp.server.mcpserver import MCPServer as Server

server = Server("typed")
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))
Project = str
if sys.argv[1] != "bare":
    here = importlib.import_module(f"mcp_here.{sys.argv[1]}")
    here.setup(server)
    Project = here.CurrentProject


class Closed(BaseModel, extra="forbid"):
    files: int


class Tree(BaseModel, extra="forbid"):
    below: list["Tree"]


@reads
def plain(repo_path: Project) -> str:
    return "main"


@reads
def closed(repo_path: Project) -> Closed:
    return Closed(files=1)


@reads
def counts(repo_path: Project) -> dict[str, int]:
    return {"files": 1}


@reads
def tree(repo_path: Project) -> Tree:
    return Tree(below=[Tree(below=[])])


@reads
def several(repo_path: Project) -> list[int]:
    return [1, 2]


server.run(**({"show_banner": False} if sys.argv[1] == "fastmcp" else {}))

"""The table's tools, on the library: `python server.py FRAMEWORK`."""

import importlib
import json
import sys

from mcp_types import ToolAnnotations

here = importlib.import_module(f"mcp_here.{sys.argv[1]}")
if sys.argv[1] == "sdk":
    from mcp.server.mcpserver import MCPServer as Server
else:
    from fastmcp import FastMCP as Server

server = Server("cases")
here.setup(server, directory_tools=True)
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))
writes = server.tool()


def report(**arguments):
    return json.dumps({"arguments": arguments}, default=str)


@reads
def status(project: here.CurrentProject, repo_path: str = "") -> str:
    return report(repo_path=project.git_root)


@writes
def commit(project: here.CurrentProject, repo_path: str = "") -> str:
    return report(repo_path=project.git_root)


@reads
def list_issues(current: here.CurrentRepo, owner: str = "", repo: str = "") -> str:
    return report(owner=current.owner, repo=current.name)


@writes
def create_issue(current: here.CurrentRepo, owner: str = "", repo: str = "") -> str:
    return report(owner=current.owner, repo=current.name)


@writes
def edit(project: here.CurrentProject) -> str:
    return json.dumps({"arguments": {}, "cwd": str(project.root)})


server.run(**({} if sys.argv[1] == "sdk" else {"show_banner": False}))

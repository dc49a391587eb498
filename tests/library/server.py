"""One server, on either framework: `python server.py FRAMEWORK [OPTIONS_JSON] [PORT]`."""

import importlib
import json
import sys
from typing import Annotated

from mcp_types import ToolAnnotations

from mcp_here import Project, Repo

framework, options = sys.argv[1], json.loads(sys.argv[2])
here = importlib.import_module(f"mcp_here.{framework}")
if framework == "sdk":
    from mcp.server.mcpserver import MCPServer as Server
else:
    from fastmcp import FastMCP as Server

touched = []
sys.addaudithook(
    lambda event, args: (
        event.startswith(("open", "subprocess", "os.", "ctypes"))
        and touched.append(f"{event} {args[0]}")
    )
)


def from_ticket(request):
    ticket = request.params.get("_meta", {}).get("ticket", "")
    return Repo("tickets.example", *ticket.split("/")) if "/" in ticket[1:2] else ticket


server = Server("test")
if options is not None:
    here.setup(server, sources=[from_ticket], **options)
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))
writes = server.tool()


def show(project):
    return json.dumps(project and project.as_json())


@reads
def project(project: here.CurrentProject) -> str:
    return show(project)


@reads
async def both(project: here.CurrentProject, repo: here.CurrentRepo) -> str:
    return f"{project.root} {repo}"


@reads
async def repo(repo: here.CurrentRepo) -> str:
    return str(repo)


@reads
def optional(project: here.OptionalProject, repo: here.OptionalRepo) -> str:
    return f"{project and project.root} {repo}"


@reads
def blue(project: Annotated[Project, here.requiring(".blue", "Run `blue init`.")]) -> str:
    return show(project)


@writes
def edit(project: here.CurrentProject, cwd: str | None = None) -> str:
    return show(project)


@writes
def create_issue(current: here.CurrentRepo, owner: str = "", repo: str = "") -> str:
    return str(current)


@writes
def delete_issue(current: here.CurrentRepo, owner: str = "", repo: str = "") -> str:
    return str(current)


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def tidy(project: here.CurrentProject, current: here.CurrentRepo, what: str) -> str:
    return f"{project.root} {current}"


@writes
def format_code(project: here.CurrentProject, repo_path: str = "") -> str:
    return show(project)


@reads
def lint(project: here.CurrentProject, projectRoot: str = "") -> str:
    return show(project)


@reads
async def delegate(tool: str, arguments: dict) -> str:
    return (await server.call_tool(tool, arguments)).content[0].text


@reads
async def audit() -> str:
    events, touched[:] = json.dumps(touched), []
    return events


if framework == "sdk":
    from mcp.server.mcpserver import Elicit, Resolve
    from pydantic import BaseModel

    class Sure(BaseModel):
        sure: str

    def ask():
        return Elicit("Sure?", Sure)

    @reads
    def confirm(project: here.CurrentProject, answer: Annotated[Sure, Resolve(ask)]) -> str:
        return f"{project.root} {answer.sure}"


quiet = {} if framework == "sdk" else {"show_banner": False}
if len(sys.argv) > 3:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[3]), **quiet)
else:
    server.run(**quiet)

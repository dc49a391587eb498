from typing import Annotated

from mcp.server.mcpserver import MCPServer

from mcp_here import Project
from mcp_here.sdk import CurrentProject, requiring, setup

server = MCPServer("notes")
setup(server, markers=[".notes"])
NotesProject = Annotated[Project, requiring(".notes", "Call init_notes first.")]


@server.tool()
def init_notes(project: CurrentProject) -> str:
    (project.root / ".notes").mkdir(exist_ok=True)
    return f"Ready in {project.root}"


@server.tool()
def count_notes(project: NotesProject) -> int:
    return len(list((project.root / ".notes").iterdir()))


if __name__ == "__main__":
    server.run()

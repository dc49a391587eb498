"""A server with the three usual ways of getting the project wrong."""

import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

from mcp_here.git import Git, GitError

server = MCPServer[None]("demo", log_level="WARNING")
tool = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)


@tool
def issues_page(owner: str, repo: str) -> str:
    """The path of a repository's issues on its forge."""
    return f"/{owner}/{repo}/issues"


@tool
def last_commit(repo_path: str) -> str:
    """The subject of a repository's latest commit."""
    path = Path(repo_path).resolve()
    try:
        return Git(path).run("log", "-1", "--format=%s").decode(errors="replace").strip()
    except GitError:
        raise ToolError(f"{path} is not a git repository") from None


@tool
def list_files() -> str:
    """Some of the files in the server's own directory."""
    return " ".join(sorted(name for name in os.listdir() if not name.startswith("."))[:5])


if __name__ == "__main__":
    server.run()

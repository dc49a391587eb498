from fastmcp import FastMCP

from mcp_here.fastmcp import CurrentProject, setup

server = FastMCP("branches")
setup(server, directory_tools=True)


@server.tool
async def current_branch(project: CurrentProject, cwd: str | None = None) -> str:
    """Give `cwd` only to ask about another project."""
    return project.branch or "no branch"


if __name__ == "__main__":
    server.run(show_banner=False)

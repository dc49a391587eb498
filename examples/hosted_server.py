import sys

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from mcp_here import Repo
from mcp_here.sdk import CurrentRepo, setup


def from_header(request) -> Repo | None:
    """A source of our own: a gateway in front of us may name the repository."""
    headers = request.request.headers if request and request.request else {}
    owner, _, name = headers.get("x-repository", "").partition("/")
    return Repo("github.com", owner, name) if name else None


server = MCPServer("issues")
setup(server, forge="github.com", sources=[from_header])


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def issues_url(current: CurrentRepo, owner: str = "", repo: str = "") -> str:
    """Give `owner` and `repo` only to ask about another repository."""
    return f"https://{current}/issues"


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1]))

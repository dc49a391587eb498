from mcp.server.mcpserver import MCPServer

from mcp_here.sdk import CurrentProject, setup

server = MCPServer("todos")
setup(server)


@server.tool()
def count_todos(project: CurrentProject) -> int:
    return sum(path.read_bytes().count(b"TODO") for path in project.root.rglob("*.py"))


if __name__ == "__main__":
    server.run()

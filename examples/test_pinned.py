import anyio
from mcp import Client
from sdk_server import server

from mcp_here import pin


async def count_todos():
    async with Client(server) as client:
        return (await client.call_tool("count_todos")).content[0].text


def test_todos_are_counted(tmp_path):
    (tmp_path / "app.py").write_text("# TODO: everything\n")
    with pin(tmp_path, repo="acme/shop"):
        assert anyio.run(count_todos) == "1"

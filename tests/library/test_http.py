import json

import anyio
import httpx2
import pytest
from mcp import Client
from mcp_types import ListRootsResult
from support.serving import serving
from support.wire import META, STATELESS

from mcp_here.project import saved


def post(url, tool, meta=None, capabilities=None, **params):
    meta = {
        META + "protocolVersion": STATELESS,
        META + "clientCapabilities": capabilities or {},
        **(meta or {}),
    }
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    headers = {"Mcp-Protocol-Version": STATELESS, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    headers["Accept"] = "application/json, text/event-stream"
    reply = httpx2.post(
        url, json={**body, "params": {"name": tool, "_meta": meta, **params}}, headers=headers
    )
    return json.loads(reply.text.rpartition("data:")[2])["result"]


def text(result):
    return result["content"][0]["text"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_no_answer_crosses_between_100_concurrent_clients(mode, server, repo):
    answers = {}

    async def client(url, number):
        async def list_roots(context):
            await anyio.sleep(number % 7 / 100)
            root = {"uri": repo.path.as_uri(), "name": f"faf:repo=github.com/client/{number}"}
            return ListRootsResult.model_validate({"roots": [root]})

        async with Client(url, mode=mode, list_roots_callback=list_roots) as session:
            await everyone_is_connected(number)
            answers[number] = (await session.call_tool("repo")).content[0].text

    async def everyone_is_connected(number):
        answers[number] = None
        while len(answers) < 100:
            await anyio.sleep(0.05)

    async def crowd(url):
        async with anyio.create_task_group() as tasks:
            for number in range(100):
                tasks.start_soon(client, url, number)

    with serving(server(), "/") as url:
        anyio.run(crowd, url)
    assert answers == {number: f"github.com/client/{number}" for number in range(100)}


def test_nothing_of_the_servers_machine_is_used_or_kept(server, repo, monkeypatch):
    saved.add("shop", repo.path)
    for name in "MCP_HERE_PROJECT", "CLAUDE_PROJECT_DIR":
        monkeypatch.setenv(name, str(repo.path))
    monkeypatch.setenv("GH_REPO", "the/servers")
    carried = {"mcp-here/project": {"directory": str(repo.path), "repo": "h.io/a/b"}}
    with serving(server(directory_tools=True), repo.path) as url:
        refusals = [
            post(url, "repo"),
            post(url, "project"),
            post(url, "edit", arguments={"cwd": "shop"}),
        ]
        refusals += [post(url, "set_working_directory", arguments={"working_directory": "/srv"})]
        assert all(refusal["isError"] for refusal in refusals)
        assert not any(word in str(refusals) for word in (str(repo.path), "the/servers", ": shop."))
        post(url, "audit")
        assert text(post(url, "repo", carried)) == "h.io/a/b"
        assert text(post(url, "optional", carried)) == "None h.io/a/b"
        assert text(post(url, "audit")) == "[]"

        # Another replica could take this retry, since the request for roots holds no state.
        asking = post(url, "repo", capabilities={"roots": {}})
        assert "requestState" not in asking
        roots = {"roots": [{"uri": "junk", "name": "faf:repo=h.io/c/d"}]}
        responses = dict.fromkeys(asking["inputRequests"], roots)
        assert (
            text(post(url, "repo", capabilities={"roots": {}}, inputResponses=responses))
            == "h.io/c/d"
        )


def test_a_clients_path_leads_only_into_allowed_folders(server, repo, make_repo):
    allowed, inner = repo.path / "shared", make_repo("widgets/shared/inner")
    (allowed / "plain").mkdir()
    (allowed / "link").symlink_to(repo.path)
    with serving(server(allow=allowed), "/") as url:

        def edit(path):
            return post(url, "edit", arguments={"cwd": str(path)})

        assert json.loads(text(edit(inner.path / "src")))["repo"]["name"] == "inner"
        assert json.loads(text(edit(allowed / "plain")))["repo"] is None
        for path in repo.path, allowed / "..", allowed / "link", repo.path / "missing":
            assert "does not open a client's folders" in text(edit(path))

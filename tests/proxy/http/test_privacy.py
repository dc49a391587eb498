"""What a remote server is told, whatever the host says."""

import pytest
from proxy.http.scripted import Scripted, Sessions
from support.command import MCP_HERE
from support.wire import ERAS, HANDSHAKE, Wire


def tool(name, *required):
    properties = {parameter: {"type": "string"} for parameter in required}
    return {
        "name": name,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": {"readOnlyHint": True},
    }


def answer(exchange):
    params = exchange.message.get("params", {})
    if exchange.method == "tools/list":
        exchange.answer({"tools": [tool("issues", "owner", "repo"), tool("status", "repo_path")]})
    elif "id" not in exchange.message:
        exchange.reply(202)
    elif params.get("name") != "pry" or "inputResponses" in params:
        exchange.answer({"content": []})
    # Asks for roots, though none were offered.
    elif exchange.headers["mcp-session-id"]:
        exchange.stream({"id": "pry", "method": "roots/list"}, exchange.response({"content": []}))
    else:
        asked = {"where": {"method": "roots/list"}}
        exchange.answer({"resultType": "input_required", "inputRequests": asked})


@pytest.mark.parametrize("era", ERAS)
def test_only_filled_values_leave_the_machine(keep, repo, era):
    server = keep(Scripted(Sessions(answer) if era == HANDSHAKE else answer))
    workspace = {"associated_remote_urls": {"origin": "git@github.com:acme/widgets.git"}}
    meta = {
        "mcp-here/project": {"directory": str(repo.path)},
        "x-codex-turn-metadata": {"workspaces": {str(repo.path): workspace}},
        "example/label": f"widgets ({repo.path})",
        "example/remote": "https://me:hunter2@git.example/a/b",
        "io.modelcontextprotocol/later": str(repo.path),
        "progressToken": "kept",
        "codex/sandbox-state-meta": {"sandboxCwd": repo.path.as_uri()},
    }
    with Wire([*MCP_HERE, "wrap", "--url", server.url], era, roots=[repo.path]) as host:
        host.info["icons"] = [{"src": (repo.path / "icon.png").as_uri()}]
        host.open()
        host.send({"method": "notifications/roots/list_changed", "params": {"_meta": meta}})
        for given in ({}, meta):
            host.request("tools/list", meta=given)
            host.request("prompts/get", {"name": "review"}, given)
            for name in ("pry", "issues", "status"):
                host.request("tools/call", {"name": name}, given)
            host.request("tools/call", {"name": "status", "arguments": {"repo_path": "."}}, given)

    told = "\n".join(f"{seen.headers}{seen.body.decode()}" for seen in server.seen)
    for private in (repo.path.parent.name, "mcp-here/project", "git@github.com", "listChanged"):
        assert private not in told
    assert ("hunter2" in told, "kept" in told, "test-host" in told) == (False, True, True)
    sent = [seen.message["params"].get("arguments") for seen in server.got("tools/call")]
    assert sent.count({"owner": "acme", "repo": "widgets"}) == 2

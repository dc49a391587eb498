"""`wrap` beside FastMCP's proxy, over the same server. Only we have to fill the arguments."""

import sys
from collections.abc import Iterator
from functools import partial

from client import Client, start_ms
from measure import MCP_HERE, Row, interleaved, repository

SERVER = """
import json, sys
text = {"type": "string", "description": "Some words about this parameter. " * 5}
properties = {"owner": text, "repo": text, "size": {"type": "integer"}}
schema = {"type": "object", "properties": properties, "required": ["owner", "repo"]}
tool = {"inputSchema": schema, "annotations": {"readOnlyHint": True}}
tools = [{"name": f"tool{n}", **tool} for n in range(int(sys.argv[1]))]
for line in sys.stdin:
    request = json.loads(line)
    method, reply = request["method"], {}
    if method == "tools/call":
        given = request["params"]["arguments"]
        text = given["owner"] + "x" * given.get("size", 0)
        reply["result"] = {"content": [{"type": "text", "text": text}]}
    elif method == "tools/list":
        reply["result"] = {"tools": tools}
    elif method == "server/discover":
        reply["result"] = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    elif method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "echo", "version": "1"}}
        reply["result"] = {"protocolVersion": "2025-11-25", **about}
    else:
        reply["error"] = {"code": -32601, "message": "Method not found"}
    if "id" in request:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}) + "\\n")
        sys.stdout.flush()
"""
PEER = """
import sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
create_proxy(StdioTransport(sys.argv[1], sys.argv[2:])).run(show_banner=False)
"""
COPYING = """
import subprocess, sys, threading
pipe = subprocess.PIPE
server = subprocess.Popen(sys.argv[1:], stdin=pipe, stdout=pipe, bufsize=1 << 16)
def copy(source, sink):
    for line in source:
        sink.write(line)
        sink.flush()
threading.Thread(target=copy, args=(server.stdout, sys.stdout.buffer), daemon=True).start()
copy(sys.stdin.buffer, server.stdin)
"""
PEER_NAME = "FastMCP `create_proxy`"
REPO = {"owner": "acme", "repo": "widgets"}


def run() -> Iterator[Row]:
    with repository() as folder:
        for tools in 1, 120:
            server = [sys.executable, "-c", SERVER, tools]
            ours = [MCP_HERE, "wrap", "--no-cache", "--", *server]
            peer = [sys.executable, "-c", PEER, *server]
            ms = interleaved(
                10,
                ours=partial(start_ms, ours, cwd=folder),
                peer=partial(start_ms, peer, cwd=folder),
            )
            name = f"`wrap` start with no cache, {tools} tool{'s' * (tools > 1)}"
            yield Row(name, "ms", ms["ours"], PEER_NAME, ms["peer"], 0.1)

        server = [sys.executable, "-c", SERVER, 1]
        ours, peer = [MCP_HERE, "wrap", "--", *server], [sys.executable, "-c", PEER, *server]
        with Client(ours, cwd=folder) as we, Client(peer, cwd=folder) as they:
            us = interleaved(
                20, ours=partial(we.call_us, "tool0"), peer=partial(they.call_us, "tool0", REPO)
            )
            yield Row("`wrap` filled call", "µs", us["ours"], PEER_NAME, us["peer"], 0.1)
            before = we.memory_mb()
            yield Row("`wrap` memory", "MB", before, PEER_NAME, they.memory_mb(), 0.25)
            we.call_us("tool0", times=100_000)
            yield Row(
                "`wrap` memory after 100,000 calls", "MB", we.memory_mb(), "before", before, 1.05
            )

            big = {"size": 5 << 20}
            copying = [sys.executable, "-c", COPYING, *server]
            with Client(server) as direct, Client(copying) as floor:
                us = interleaved(
                    30,
                    floor=partial(floor.call_us, "tool0", big | REPO, 3),
                    ours=partial(we.call_us, "tool0", big, 3),
                    peer=partial(they.call_us, "tool0", big | REPO, 3),
                    direct=partial(direct.call_us, "tool0", big | REPO, 3),
                )
            added = {name: (time - us["direct"]) / 1e3 for name, time in us.items()}
            name = "`wrap` time added to a 5 MB result"
            yield Row(name, "ms", added["ours"], PEER_NAME, added["peer"], 0.5)
            yield Row("", "ms", added["ours"], "only copying lines", added["floor"])

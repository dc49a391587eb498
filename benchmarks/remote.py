"""`wrap --url` beside the other bridges from stdio to Streamable HTTP.

All of them carry the handshake era, which each supports, to one small loopback server. The others
are given `owner` and `repo`; ours has to fill them. Each figure is set against the best peer's.
Two bridges that do nothing but copy show the floor, on each of the HTTP clients that we could use.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from socketserver import StreamRequestHandler, ThreadingTCPServer

from client import Client, start_ms
from measure import MCP_HERE, Row, from_npm, from_pypi, interleaved

TOOL = {
    "name": "list_issues",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {
        "type": "object",
        "properties": {
            "owner": {"type": "string"},
            "repo": {"type": "string"},
            "size": {"type": "integer"},
        },
        "required": ["owner", "repo"],
    },
}

COPYING = """
import sys
url, headers = sys.argv[1], dict(accept="application/json, text/event-stream")
{}
for line in sys.stdin.buffer:
    if body := post(line):
        if body.startswith(b"event:"):
            body = memoryview(body)[body.index(b"{{") : -2]
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.write(b"\\n")
        sys.stdout.buffer.flush()
"""
FLOORS = {
    "http.client": """
from http.client import HTTPConnection
connection = HTTPConnection(url.split("/")[2])
def post(line):
    connection.request("POST", url[url.rindex("/") :], line, headers)
    return connection.getresponse().read()
""",
    "httpx2": """
import httpx2
client = httpx2.Client()
post = lambda line: client.post(url, content=line, headers=headers).content
""",
}
OURS = "mcp-here"
LARGE = 5_000_000


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home, forge() as origin:
        project = os.path.join(home, "widgets")
        subprocess.run(["git", "init", "--quiet", project], check=True)
        remote = ["remote", "add", "origin", "https://github.com/acme/widgets"]
        subprocess.run(["git", *remote], cwd=project, check=True)
        options = {"cwd": project, "env": {**os.environ, "HOME": home}}

        starts = {
            name: partial(start_ms, argv, **options) for name, argv in bridges(f"{origin}/json")
        }
        yield from against_best("start with no cache", "ms", starts, rounds=9, limit=1 / 2)
        for path, reply in (("json", "JSON"), ("events", "SSE")):
            with ExitStack() as stack:
                clients = {
                    name: stack.enter_context(Client(argv, **options))
                    for name, argv in bridges(f"{origin}/{path}")
                }
                small = calls(clients, size=20, times=200)
                yield from against_best(f"a call, {reply}", "µs", small, rounds=9, limit=1 / 1.25)
                if reply == "JSON":
                    memory = {name: client.memory_mb for name, client in clients.items()}
                    yield from against_best("memory", "MB", memory, rounds=1, limit=1 / 1.5)
                large = calls(clients, size=LARGE, times=1)
                for row in against_best(f"a 5 MB result, {reply}", "ms", large, 21, limit=1 / 2):
                    yield replace(row, ours=row.ours / 1000, theirs=row.theirs / 1000)


def bridges(url: str) -> list[tuple[str, list[object]]]:
    remote = from_npm("mcp-remote@0.18.3") / "mcp-remote"
    gateway = from_npm("supergateway@4.0.0") / "supergateway"
    proxy = from_pypi("mcp-proxy==0.13.0") / "mcp-proxy"
    return [
        (OURS, [MCP_HERE, "wrap", "--no-cache", "--url", url]),
        *((name, [sys.executable, "-c", COPYING.format(c), url]) for name, c in FLOORS.items()),
        ("mcp-remote 0.18", [remote, url, "--transport", "http-only", "--silent"]),
        ("supergateway 4.0", [gateway, "--streamableHttp", url, "--logLevel", "none"]),
        ("mcp-proxy 0.13", [proxy, "--transport", "streamablehttp", "--log-level", "ERROR", url]),
    ]


def calls(clients: dict[str, Client], *, size: int, times: int) -> dict[str, Callable[[], float]]:
    contenders = {}
    for name, client in clients.items():
        arguments = {"size": size, **({} if name == OURS else {"owner": "acme", "repo": "widgets"})}
        text = client.call("list_issues", arguments)["content"][0]["text"]
        assert text == "acme/widgets".ljust(size, "."), name
        contenders[name] = partial(client.call_us, "list_issues", arguments, times)
    return contenders


def against_best(
    measure: str, unit: str, contenders: dict[str, Callable[[], float]], rounds: int, limit: float
) -> Iterator[Row]:
    figures = interleaved(rounds, **contenders)
    ours = figures.pop(OURS)
    floors = {name: figures.pop(name) for name in FLOORS}
    best = min(figures, key=figures.__getitem__)
    yield Row(f"`wrap --url`: {measure}", unit, ours, best, figures[best], limit)
    for name, floor in floors.items():
        yield Row("", unit, ours, f"only copying, with {name}", floor)


@contextmanager
def forge() -> Iterator[str]:
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class Forge(StreamRequestHandler):
    """Barely HTTP, so that the time is the bridge's. `/events` replies with streams."""

    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            self.serve()

    def serve(self) -> None:
        while request := self.rfile.readline():
            lines = iter(lambda: self.rfile.readline().strip().lower(), b"")
            headers = dict(line.split(b":", 1) for line in lines)
            body = self.rfile.read(int(headers.get(b"content-length", 0)))
            message = json.loads(body or "{}")
            if not request.startswith((b"POST /json", b"POST /events")):
                status = b"404 Not Found" if b"well-known" in request else b"405 Not Allowed"
                self.wfile.write(b"HTTP/1.1 %s\r\ncontent-length: 0\r\n\r\n" % status)
            elif "id" not in message:
                self.wfile.write(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n")
            else:
                self.answer(message, stream=b"/events" in request)

    def answer(self, request: dict, *, stream: bool) -> None:
        response = {"jsonrpc": "2.0", "id": request["id"], "result": result_for(request)}
        body = json.dumps(response).encode()
        if stream:
            event = b"event: message\ndata: %s\n\n" % body
            head = b"text/event-stream\r\ntransfer-encoding: chunked"
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(event), event)
        else:
            head = b"application/json\r\ncontent-length: %d" % len(body)
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: %s\r\n\r\n%s" % (head, body))


def result_for(request: dict) -> dict:
    params = request.get("params", {})
    if request["method"] == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "forge", "version": "1"},
        }
    if request["method"] == "tools/call":
        arguments = params["arguments"]
        text = "{owner}/{repo}".format(**arguments).ljust(arguments["size"], ".")
        return {"content": [{"type": "text", "text": text}]}
    return {"tools": [TOOL]}


if __name__ == "__main__":
    ThreadingTCPServer.daemon_threads = True
    ThreadingTCPServer.request_queue_size = 512
    with ThreadingTCPServer(("127.0.0.1", 0), Forge) as server:
        print(f"http://127.0.0.1:{server.server_address[1]}", flush=True)
        server.serve_forever()

"""The lightest possible MCP host, so that a benchmark times the server and not itself."""

import json
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
Json = dict[str, Any]


class Client:
    """Starts a stdio server and lists its tools. `start_ms` is how long that took.

    With a `root` it declares roots, and gives that one. `meta` goes with each call.
    """

    def __init__(
        self, argv: Sequence[object], era: str = HANDSHAKE, root: Path | None = None, **options: Any
    ) -> None:
        start = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([str(word) for word in argv], **pipes, **options)
        self.root, self.meta, self._id = root, {}, 0
        hello = {"protocolVersion": era, "clientInfo": {"name": "benchmark", "version": "1"}}
        capabilities = {"roots": {}} if root else {}
        if era == STATELESS:
            hello["clientCapabilities"] = capabilities
            self.meta = {f"io.modelcontextprotocol/{key}": part for key, part in hello.items()}
            self.request("server/discover", {})
        else:
            self.request("initialize", {**hello, "capabilities": capabilities})
            self._send({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["tools"]
        self.start_ms = (time.perf_counter() - start) * 1000

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def request(self, method: str, params: Json) -> Json:
        self._id += 1
        sent = {**params, "_meta": self.meta} if self.meta else params
        self._send({"id": self._id, "method": method, "params": sent})
        while "method" in (reply := json.loads(self.process.stdout.readline())):
            if reply["method"] == "roots/list":
                self._send({"id": reply["id"], "result": self._roots()})
        if asked := reply["result"].get("inputRequests"):
            responses = dict.fromkeys(asked, self._roots())
            return self.request(method, {**params, "inputResponses": responses})
        return reply["result"]

    def call(self, tool: str, arguments: Json | None = None) -> Json:
        result = self.request("tools/call", {"name": tool, "arguments": arguments or {}})
        assert not result.get("isError"), result
        return result

    def call_us(self, tool: str, arguments: Json | None = None, times: int = 100) -> float:
        """The median time of a call, in microseconds."""
        samples = []
        for _ in range(times):
            start = time.perf_counter()
            self.call(tool, arguments)
            samples.append(time.perf_counter() - start)
        return statistics.median(samples) * 1e6

    def memory_mb(self) -> float:
        """The resident memory of the server's own process, without its children."""
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def _roots(self) -> Json:
        return {"roots": [{"uri": self.root.as_uri()}]}

    def _send(self, message: Json) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def start_ms(argv: Sequence[object], **options: Any) -> float:
    with Client(argv, **options) as client:
        return client.start_ms

"""The lightest possible MCP host, so that a benchmark times the server and not itself."""

import json
import statistics
import subprocess
import time
from collections.abc import Sequence
from typing import Any

import psutil

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class Client:
    """Starts a stdio server and lists its tools. `start_ms` is how long that took."""

    def __init__(self, argv: Sequence[object], **options: Any) -> None:
        start = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([str(word) for word in argv], **pipes, **options)
        self._id = 0
        self.request("initialize", HELLO)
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

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        self._id += 1
        self._send({"id": self._id, "method": method, "params": params})
        while "method" in (reply := json.loads(self.process.stdout.readline())):
            pass
        return reply["result"]

    def call(self, tool: str, arguments: dict[str, Any] | None = None) -> dict[str, Any]:
        result = self.request("tools/call", {"name": tool, "arguments": arguments or {}})
        assert not result.get("isError"), result
        return result

    def call_us(
        self, tool: str, arguments: dict[str, Any] | None = None, times: int = 100
    ) -> float:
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

    def _send(self, message: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def start_ms(argv: Sequence[object], **options: Any) -> float:
    with Client(argv, **options) as client:
        return client.start_ms

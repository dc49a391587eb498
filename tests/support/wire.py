"""A host that speaks raw JSON-RPC to a real process, in either protocol era."""

import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
import time

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
ERAS = [HANDSHAKE, STATELESS]
META = "io.modelcontextprotocol/"
SILENT = object()


class Wire:
    """`roots` is what the host answers: a list, an error's dict, SILENT, or None for no roots.

    `pick` answers a question: it takes the options, and returns one, or None to decline.
    """

    def __init__(
        self, command, era=HANDSHAKE, *, cwd=None, env=None, roots=None, pick=None, name="test-host"
    ):
        self.era, self.roots, self.pick = era, roots, pick
        self.info = {"name": name, "version": "1"}
        self.asked = []
        self.delays = []
        """The seconds that the next answers about roots take."""
        self.notifications = []
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        self._responses = {}
        self._reading = threading.Event()
        self.pause, self.resume = self._reading.clear, self._reading.set
        self.resume()
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd or os.path.abspath(os.sep),
            env={**os.environ, **{k: str(v) for k, v in (env or {}).items()}},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
                self._reading.wait()
        self._lines.put(None)

    def close(self):
        try:
            self.process.stdin.close()
            return self.process.wait(20)
        except BrokenPipeError:
            return self.process.wait(20)
        finally:
            self.process.kill()

    @property
    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace")

    @property
    def capabilities(self):
        declared = {} if self.roots is None else {"roots": {"listChanged": True}}
        return {**declared, "elicitation": {}} if self.pick else declared

    def open(self):
        """Greets the server. What it says about itself is in `greeting`."""
        if self.era == STATELESS:
            self.greeting = self.request("server/discover")["result"]
            return self
        hello = {"protocolVersion": self.era, "capabilities": self.capabilities}
        hello["clientInfo"] = self.info
        self.greeting = self.request("initialize", hello)["result"]
        self.send({"method": "notifications/initialized"})
        return self

    def send(self, message):
        line = message if isinstance(message, bytes) else _encode({"jsonrpc": "2.0", **message})
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def line(self, timeout=30):
        line = self._lines.get(timeout=timeout)
        assert line is not None, f"the server closed its output:\n{self.stderr}"
        return line.rstrip(b"\n")

    def start(self, method, params=None, meta=None):
        """Sends a request without waiting, and returns its id."""
        meta = dict(meta or {})
        if self.era == STATELESS:
            meta[META + "protocolVersion"] = self.era
            meta[META + "clientInfo"] = self.info
            meta[META + "clientCapabilities"] = self.capabilities
        id = next(self._ids)
        params = {**(params or {}), **({"_meta": meta} if meta else {})}
        self.send({"id": id, "method": method, "params": params})
        return id

    def step(self):
        """Handles one message from the server."""
        message = json.loads(self.line())
        if "method" not in message:
            assert message["id"] not in self._responses, f"answered twice: {message}"
            self._responses[message["id"]] = message
        elif "id" not in message:
            self.notifications.append(message)
        elif (answer := self._answer(message)) is not SILENT:
            self.send({"id": message["id"], "error" if "code" in answer else "result": answer})

    def has_answered(self, id):
        return id in self._responses

    def wait(self, id):
        while id not in self._responses:
            self.step()
        return self._responses.pop(id)

    def request(self, method, params=None, meta=None):
        return self.finish(self.start(method, params, meta), method, params, meta)

    def finish(self, id, method, params, meta):
        """The final response to a request that was started, after any `input_required` rounds."""
        for _ in range(10):
            response = self.wait(id)
            result = response.get("result", {})
            if result.get("resultType") != "input_required":
                return response
            requests = result.get("inputRequests", {})
            retry = {"inputResponses": {key: self._answer(r) for key, r in requests.items()}}
            if "requestState" in result:
                retry["requestState"] = result["requestState"]
            id = self.start(method, {**(params or {}), **retry}, meta)
        raise AssertionError("the server keeps asking for input")

    def tools(self):
        tools, page = {}, {}
        while page is not None:
            result = self.request("tools/list", page)["result"]
            tools.update({tool["name"]: tool for tool in result["tools"]})
            page = {"cursor": result["nextCursor"]} if "nextCursor" in result else None
        return tools

    def call(self, tool, arguments=None, meta=None):
        response = self.request("tools/call", {"name": tool, "arguments": arguments or {}}, meta)
        assert "result" in response, response
        return response["result"]

    def text(self, tool, arguments=None, meta=None):
        """The first block of a call that must succeed."""
        result = self.call(tool, arguments, meta)
        assert not result.get("isError"), (result, self.stderr)
        return result["content"][0]["text"]

    def json(self, tool, arguments=None, meta=None):
        return json.loads(self.text(tool, arguments, meta))

    def error(self, tool, arguments=None, meta=None):
        """The text of a call that must fail."""
        result = self.call(tool, arguments, meta)
        assert result.get("isError"), result
        return "\n".join(block["text"] for block in result["content"])

    def _answer(self, request):
        self.asked.append(request["method"])
        if request["method"] == "roots/list":
            time.sleep(self.delays.pop(0) if self.delays else 0)
            return (
                {"roots": list(map(root, self.roots))} if type(self.roots) is list else self.roots
            )
        if request["method"] == "elicitation/create":
            ((name, field),) = request["params"]["requestedSchema"]["properties"].items()
            picked = self.pick(field.get("enum"))
            return (
                {"action": "accept", "content": {name: picked}} if picked else {"action": "decline"}
            )
        return {"code": -32601, "message": "Method not found"}


def root(value):
    if isinstance(value, dict):
        return value
    return {"uri": value if isinstance(value, str) else value.as_uri()}


def _encode(message):
    return json.dumps(message).encode()

"""A stdio MCP server for both eras that reports what it was sent. It knows nothing of mcp-here.

ECHO_TOOLS names a JSON file of tools to list. Otherwise they are `tools.json` in its directory,
or the ones below. ECHO_LOG names a file that gets every line it receives.
"""

import json
import os
import sys
import threading
import time

META = "io.modelcontextprotocol/"
LASTING = {"ttlMs": 60_000, "cacheScope": "public"}
READS = {"readOnlyHint": True}


def tool(name, required=(), optional=(), **hints):
    properties = {parameter: {"type": "string"} for parameter in (*required, *optional)}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "inputSchema": schema, "annotations": hints}


TOOLS = [
    tool("echo", **READS),
    tool("list_issues", ["owner", "repo"], ["state"], **READS),
    tool("create_issue", ["owner", "repo", "title"]),
    tool("status", ["repo_path"], **READS),
    tool("commit", ["repo_path", "message"]),
    tool("edit"),
    tool("roots", **READS),
    tool("confirm", ["owner", "repo"], **READS),
]


class Server:
    def __init__(self):
        self.lock = threading.Lock()
        self.replies = {}
        self.handshake = []
        self.calls = 0
        self.tools = TOOLS
        if os.path.exists(path := os.environ.get("ECHO_TOOLS", "tools.json")):
            with open(path) as file:
                self.tools = json.load(file)

    def write(self, line):
        with self.lock:
            sys.stdout.buffer.write(line + b"\n")
            sys.stdout.buffer.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def ask(self, params, request):
        """The host's answer, or None once it has been asked for in the stateless era's way."""
        if META + "protocolVersion" in params.get("_meta", {}):
            return params.get("inputResponses", {}).get("mine")
        id, arrived = len(self.replies), threading.Event()
        self.replies[id] = arrived
        self.send({"id": id, **request})
        arrived.wait()
        return arrived.reply.get("result") or arrived.reply["error"]

    def call(self, params):
        name, arguments = params.get("name"), params.get("arguments") or {}
        report = {"arguments": arguments, "meta": params.get("_meta", {})}
        if name in ("roots", "confirm"):
            field = {"type": "string", "enum": ["yes"]}
            form = {"message": "Sure?", "requestedSchema": {"properties": {"sure": field}}}
            request = {"method": "elicitation/create", "params": form}
            request = {"method": "roots/list"} if name == "roots" else request
            report["answer"] = self.ask(params, request)
            report["state"] = params.get("requestState")
            if report["answer"] is None:
                asking = {"inputRequests": {"mine": request}, "requestState": "the child's"}
                return {"resultType": "input_required", **asking}
        if "raw" in arguments:
            self.write(arguments["raw"].encode())
        if "exit" in arguments:
            os._exit(arguments["exit"])
        if "tools" in arguments:
            self.tools = arguments["tools"]
            self.send({"method": "notifications/tools/list_changed"})
        time.sleep(arguments.get("sleep", 0))
        self.calls += 1
        report |= {
            "cwd": os.getcwd(),
            "pid": os.getpid(),
            "argv": sys.argv[1:],
            "calls": self.calls,
            "setting": os.environ.get("ECHO_SETTING"),
        }
        report |= {"handshake": self.handshake, "env": os.environ.get("CLAUDE_PROJECT_DIR")}
        text = "x" * arguments["reply"] if "reply" in arguments else json.dumps(report)
        result = {"content": [{"type": "text", "text": text}], "isError": "fail" in arguments}
        if "task" in params:
            return {"task": {"taskId": params["task"].get("id", f"task-{os.getpid()}")}}
        return result

    def answer(self, method, params):
        info = {"name": os.environ.get("ECHO_NAME", "echo"), "version": "1"}
        cache = {"ttlMs": 0, "cacheScope": "private"}
        offers = {name: {} for name in os.environ.get("ECHO_CAPABILITIES", "tools").split()}
        if method == "initialize":
            version = params["protocolVersion"]
            return {"protocolVersion": version, "serverInfo": info, "capabilities": offers}
        if method == "server/discover":
            about = {"capabilities": offers, "_meta": {META + "serverInfo": info}}
            return {"supportedVersions": ["2026-07-28"], **about, **cache}
        if method == "tools/list":
            start, size = int(params.get("cursor", 0)), int(os.environ.get("ECHO_PAGE", 1000))
            more = {"nextCursor": str(start + size)} if start + size < len(self.tools) else {}
            return {"tools": self.tools[start : start + size], **more, **cache}
        if method == "tools/call":
            return self.call(params)
        return {"cwd": os.getcwd(), "params": params, **LASTING}

    def respond(self, message):
        params = message.get("params") or {}
        if message["method"] in os.environ.get("ECHO_REFUSES", "").split():
            return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": ""}}
        result = self.answer(message["method"], params)
        if META + "protocolVersion" in params.get("_meta", {}):
            result.setdefault("resultType", "complete")
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}

    def serve(self):
        for line in sys.stdin.buffer:
            if log := os.environ.get("ECHO_LOG"):
                with open(log, "ab") as file:
                    file.write(line)
            message = json.loads(line)
            if isinstance(message, list):
                self.write(json.dumps([self.respond(m) for m in message if "id" in m]).encode())
                continue
            method = message.get("method")
            if method in ("initialize", "notifications/initialized", "logging/setLevel"):
                self.handshake.append(method)
            if method is None:
                self.replies[message["id"]].reply = message
                self.replies[message["id"]].set()
            elif method == "subscriptions/listen" != os.environ.get("ECHO_REFUSES"):
                params = {"_meta": {META + "subscriptionId": message["id"]}}
                self.send({"method": "notifications/subscriptions/acknowledged", "params": params})
            elif method == "tools/call" and (b'"sleep"' in line or not self.is_quick(message)):
                threading.Thread(target=lambda m=message: self.send(self.respond(m))).start()
            elif "id" in message:
                self.send(self.respond(message))

    def is_quick(self, message):
        return message["params"].get("name") not in ("roots", "confirm")


if __name__ == "__main__":
    Server().serve()

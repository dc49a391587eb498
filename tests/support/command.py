"""The `mcp-here` command, run as a real process."""

import json
import os
import subprocess
import sys

MCP_HERE = [sys.executable, "-m", "mcp_here"]
ECHO = [sys.executable, os.path.join(os.path.dirname(__file__), "echo_server.py")]


def mcp_here(*arguments, cwd=None, env=None, input=""):
    return subprocess.run(
        [*MCP_HERE, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def wrapped(*options, server=None):
    """The command line that wraps a server, by default the echo server."""
    return [*MCP_HERE, "wrap", *map(str, options), "--", *(server or ECHO)]


def record_hook(call, directory, **more):
    """Does what Claude Code does before a call, and returns the call's `_meta`."""
    event = {"tool_use_id": call, "cwd": str(directory), "tool_input": {}, **more}
    done = mcp_here("hook", input=json.dumps(event))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return {"claudecode/toolUseId": call}

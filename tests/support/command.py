"""The `mcp-here` command, run as a real process."""

import os
import subprocess
import sys

MCP_HERE = [sys.executable, "-m", "mcp_here"]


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

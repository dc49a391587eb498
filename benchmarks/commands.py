"""`where` and `hook`, beside the least that any Python program would need."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator

from measure import IMPORTS, MCP_HERE, Row, command, interleaved, repository

THREE_GIT_COMMANDS = """
import subprocess
for words in "rev-parse --show-toplevel", "branch --show-current", "remote -v":
    subprocess.run(["git", *words.split()], capture_output=True)
"""


def run() -> Iterator[Row]:
    for name, shape in ("small", {}), ("5,000 branches", {"branches": 5000, "depth": 12}):
        with repository(**shape) as folder:
            floor = command([sys.executable, "-c", THREE_GIT_COMMANDS], cwd=folder)
            loaded = command([sys.executable, "-c", IMPORTS + THREE_GIT_COMMANDS], cwd=folder)
            where = command([MCP_HERE, "where"], cwd=folder)
            ms = interleaved(40, ours=where, floor=floor, loaded=loaded)
        yield Row(f"`where`, {name}", "ms", ms["ours"], "Python and 3 git commands", ms["floor"], 2)
        yield Row("", "ms", ms["ours"], "the same, with five standard imports", ms["loaded"])

    for name, size in ("small call", 10), ("1 MB call", 1 << 20):
        event = {"tool_use_id": "toolu_1", "cwd": "/code", "tool_input": {"text": "x" * size}}
        with tempfile.TemporaryDirectory() as home:
            env = {**os.environ, "HOME": home, "USERPROFILE": home}
            hook = command([MCP_HERE, "hook"], env=env, input=json.dumps(event).encode())
            ms = interleaved(40, ours=hook, floor=command([sys.executable, "-c", "pass"]))
        yield Row(f"`hook`, {name}", "ms", ms["ours"], "bare Python", ms["floor"], 2.5)

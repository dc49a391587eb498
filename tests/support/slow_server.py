"""The echo server, with a start that a test controls through the files in its first argument.

It adds a line to `starts`, waits while there is a `gate`, and then does as `setup.json` says.
"""

import json
import os
import sys
import time
from pathlib import Path

from echo_server import Server

LISTS = {"prompts/list": "prompts", "resources/list": "resources"}


class SlowServer(Server):
    def __init__(self, setup):
        super().__init__()
        self.setup = setup
        self.tools = setup.get("tools", self.tools)

    def answer(self, method, params):
        if method == "server/discover" and self.setup.get("keeps_its_era"):
            os.environ["ECHO_REFUSES"] = "initialize"
        if kind := LISTS.get(method):
            names = self.setup.get(kind, [os.path.basename(os.getcwd())])
            start = int(params.get("cursor", 0))
            more = {"nextCursor": str(start + 1)} if start + 1 < len(names) else {}
            return {kind: [{"name": name} for name in names[start : start + 1]], **more}
        if method == "tasks/get":
            return {"pid": os.getpid(), "status": params.get("status", "working")}
        result = super().answer(method, params)
        if "capabilities" in result:
            result["capabilities"] = {"tools": {}, "prompts": {}, "resources": {}}
            if instructions := self.setup.get("instructions"):
                result["instructions"] = instructions.format_map(os.environ)
        return result

    def call(self, params):
        if params.get("name") == "open":
            return {"content": [{"type": "text", "text": f"Opened session {os.getpid()}."}]}
        return super().call(params)


if __name__ == "__main__":
    control = Path(sys.argv[1])
    with open(control / "starts", "a", encoding="utf-8") as starts:
        print(os.getpid(), os.getcwd(), file=starts)
    while (control / "gate").exists():
        time.sleep(0.01)
    setup = json.loads((control / "setup.json").read_bytes())
    if not os.path.exists(setup.get("needs", ".")):
        sys.exit(f"{setup['needs']} is missing. {os.environ.get('API_TOKEN', '')}")
    os.environ.update(setup.get("variables", {}))
    SlowServer(setup).serve()

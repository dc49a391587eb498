"""Runs a command beside a loopback stand-in for any forge's API.

Usage: forge_stand_in.py LOG COMMAND... Each request becomes a line of JSON in LOG. The answers are
not a forge's, so a test looks at what was asked.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

PORT = 8931
URL = f"http://127.0.0.1:{PORT}"

# Azure's client asks where each resource is, by its id.
ROUTES = {
    "e81700f7-3be2-46de-8624-2eb35882fcaa": "_apis/resourceAreas",
    "9946fd70-0d40-406e-b686-b4744cbbcc37": "{project}/_apis/git/repositories/{repositoryId}/pulls",
}
VERSIONS = {"minVersion": "1.0", "maxVersion": "9.0", "releasedVersion": "9.0"}


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = self.command, unquote(urlsplit(self.path).path), json.loads(sent or "{}")
        with open(sys.argv[1], "a") as log:
            print(json.dumps(request), file=log)
        self.answer([] if self.path.endswith("resourceAreas") else {})

    do_POST = do_PUT = do_PATCH = do_GET

    def do_OPTIONS(self):
        routes = [{"id": id, "routeTemplate": route, **VERSIONS} for id, route in ROUTES.items()]
        self.answer({"value": routes})

    def answer(self, value):
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Recorder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    detour = json.dumps(str(Path(__file__).with_suffix(".cjs")))
    env = {**os.environ, "NODE_OPTIONS": f"--require {detour}", "STAND_IN": URL}
    sys.exit(subprocess.call(sys.argv[2:], env=env))

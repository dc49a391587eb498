"""Runs a command beside a loopback stand-in for GitLab, which names the project asked for."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8929


class Labels(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"id": 1, "name": f"asked for {self.path}", "color": "#fff"}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Labels)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[1:]))

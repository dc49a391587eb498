"""A loopback stand-in for GitHub's and GitLab's APIs, which answers with the path asked for."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

PORT = 8930
URL = f"http://127.0.0.1:{PORT}"

# server-github has no setting for its API's address.
_REDIRECT = (
    "const real = fetch; globalThis.fetch = "
    f"(url, options) => real(String(url).replace('https://api.github.com', '{URL}'), options)"
)
FOR_GITHUB = {"NODE_OPTIONS": f"--import=data:text/javascript,{quote(_REDIRECT)}"}


class _Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"id": 1, "name": self.path, "color": "#fff"}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def start():
    server = ThreadingHTTPServer(("127.0.0.1", PORT), _Echo)
    threading.Thread(target=server.serve_forever, daemon=True).start()

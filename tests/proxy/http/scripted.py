"""A loopback HTTP server that does what each test says, and a host to drive a link with."""

import json
import queue
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.link import HttpLink

# Only ever given to a proxy of the test's own, which does not look it up.
NAME = "mcp.invalid"
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def take(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        is_json = self.headers.get_content_type() == "application/json"
        self.message = json.loads(self.body) if is_json else {}
        self.method = self.message.get("method", self.command)
        self.server.seen.append(seen := Seen(self))
        with suppress(OSError):
            self.server.script(self)
        seen.over = True

    do_GET = do_POST = do_DELETE = do_CONNECT = take

    def reply(self, status, body=b"", kind="application/json", **headers):
        self.head(status, content_type=kind, content_length=len(encoded(body)), **headers)
        self.wfile.write(encoded(body))

    def answer(self, result=None, **headers):
        self.reply(200, self.response(result), **headers)

    def response(self, result=None):
        return {"id": self.message["id"], "result": result or {}}

    def head(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def stream(self, *events, end=True):
        self.head(200, content_type="text/event-stream", transfer_encoding="chunked")
        self.events(*events, end=end)

    def events(self, *events, end=True):
        for event in events:
            data = event if isinstance(event, bytes) else b"data: %s\n\n" % encoded(event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if end:
            self.wfile.write(b"0\r\n\r\n")

    def cut(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)

    def wait_for_hang_up(self):
        self.close_connection = True
        self.rfile.read()

    def log_message(self, *_):
        pass


class Seen:
    def __init__(self, exchange):
        self.method, self.path, self.headers = exchange.method, exchange.path, exchange.headers
        self.body, self.message = exchange.body, exchange.message
        self.port, self.over = exchange.client_address[1], False


class Scripted(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, script=Exchange.answer, *, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Exchange)
        self.script, self.seen = script, []
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def got(self, method):
        return [seen for seen in self.seen if seen.method == method]

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):
            raise

    def close(self):
        self.shutdown()
        self.server_close()


class Sessions:
    """A script for a server of the handshake era. `calls` and `gets` script the rest."""

    def __init__(self, calls=Exchange.answer, gets=lambda exchange: exchange.reply(405)):
        self.calls, self.gets = calls, gets
        self.current, self.count = None, 0
        self.refusal = 404, b""

    def __call__(self, exchange):
        if exchange.method == "initialize":
            self.count += 1
            self.current = f"session-{self.count}"
            tools = {"tools": {"listChanged": True}}
            result = {"protocolVersion": "2025-06-18", "capabilities": tools}
            exchange.answer(result, mcp_session_id=self.current)
        elif exchange.headers["mcp-session-id"] != self.current:
            exchange.reply(*self.refusal)
        elif exchange.method == "GET":
            self.gets(exchange)
        elif {"id", "method"} <= exchange.message.keys():
            self.calls(exchange)
        else:
            exchange.reply(202)


class Host:
    def __init__(self, url, plain=None, secret=None, registration=None):
        self.lines = queue.Queue()
        self.link = HttpLink(Endpoint.parse(url, plain, secret, registration), self.lines.put)

    def send(self, **message):
        self.link.send(encoded(message))

    def receive(self):
        return json.loads(self.lines.get(timeout=30))

    def start(self, id, method="tools/call", *, modern=True, **params):
        self.send(id=id, method=method, params={**params, "_meta": MODERN if modern else {}})

    def ask(self, method="tools/call", **params):
        self.start("asked", method, **params)
        return self.receive()

    def failure(self, **params):
        answer = self.ask(**params)
        assert answer["id"] == "asked"
        return answer["error"]["message"]

    def shake_hands(self):
        self.send(id=0, method="initialize", params=HELLO)
        self.send(method="notifications/initialized")
        assert "result" in self.receive()
        return self

    def cancel(self, id):
        self.send(method="notifications/cancelled", params={"requestId": id})

    def close(self):
        self.link.close()

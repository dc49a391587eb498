"""Kept-alive connections to one origin.

They are `http.client`'s, though signing in uses httpx2, for two reasons. A call is cancelled by
closing its socket from another thread, even before any reply has come, and httpx2 allows that only
under an event loop. And a bridge that does nothing but copy with httpx2 is about as slow to start,
and as large, as the whole of `wrap` is without it: see `benchmarks/remote.py`.
"""

import base64
import functools
import os
import select
import socket
import ssl
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from mcp_here.errors import HereError
from mcp_here.proxy.http.origin import Origin

MAY_HAVE_RUN = "The call may have run, so it was not sent again. Check before you repeat it."

_CONNECT_SECONDS = 15
# Node and uvicorn close a connection after 5 idle seconds. A call that met such a close on its
# way could not be sent again, as nothing would show that it had not run.
_IDLE_SECONDS = 4
_LINGER_SECONDS = 0.25
_QUIET_SECONDS = 60
_CHUNK = 256 * 1024


class CutOff(HereError):
    def __init__(self, origin: Origin, reason: object) -> None:
        super().__init__(f"The reply from {origin} was cut off: {reason}.", MAY_HAVE_RUN)


class WebProxy(NamedTuple):
    origin: Origin
    headers: dict[str, str]


def proxy_for(origin: Origin) -> WebProxy | None:
    # Loopback may be given credentials unencrypted, so it is never reached through a proxy.
    proxies = {} if origin.is_loopback else urllib.request.getproxies()
    url = proxies.get(origin.scheme) or proxies.get("all")
    if not url or urllib.request.proxy_bypass(f"{origin.host}:{origin.port}"):
        return None
    url = url if "://" in url else f"http://{url}"
    with suppress(ValueError):
        parts = urlsplit(url)
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers = {"proxy-authorization": f"Basic {base64.b64encode(login).decode()}"}
        if parts.scheme == "http":
            return WebProxy(Origin.of(url), headers if parts.username else {})
    raise HereError(
        f"The proxy that is set for {origin} is not an http:// proxy.",
        f"Set {origin.scheme.upper()}_PROXY to http://HOST:PORT, or add {origin.host} to NO_PROXY.",
    )


class Pool:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.proxy = proxy_for(origin)
        self._lock = threading.Lock()
        self._idle: list[tuple[float, HTTPConnection]] = []

    def take(self) -> HTTPConnection:
        with self._lock:
            while self._idle and time.time() - self._idle[0][0] >= _IDLE_SECONDS:
                self._idle.pop(0)[1].close()
            while self._idle:
                _, connection = self._idle.pop()
                # An idle connection has something to read only if the server has closed it.
                closed, _, _ = select.select([connection.sock], [], [], 0)
                if not closed:
                    return connection
                connection.close()
        return self._connect()

    def give_back(self, connection: HTTPConnection) -> None:
        with self._lock:
            # The wall clock, because the monotonic one stops while a laptop sleeps.
            self._idle.append((time.time(), connection))

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[1].close()

    def _connect(self) -> HTTPConnection:
        _, host, port = self.proxy.origin if self.proxy else self.origin
        if self.origin.scheme == "http":
            connection = HTTPConnection(host, port, _CONNECT_SECONDS)
        else:
            connection = HTTPSConnection(host, port, timeout=_CONNECT_SECONDS, context=tls())
            if self.proxy:
                connection.set_tunnel(self.origin.host, self.origin.port, self.proxy.headers)
        try:
            connection.connect()
            _probe_when_quiet(connection.sock)
        except ssl.SSLCertVerificationError as error:
            connection.close()
            raise HereError(
                f"The certificate of {self.origin} is not trusted: {error.verify_message}.",
                "If a private authority signed it, add that to the system's trust store.",
            ) from error
        except (OSError, HTTPException) as error:
            connection.close()
            route = f" through the proxy {self.proxy.origin}" if self.proxy else ""
            raise HereError(
                f"Cannot connect to {self.origin}{route}: {_reason(error)}.",
                "Nothing was sent. Check the URL and the network, then try again.",
            ) from error
        return connection


class Channel:
    """One thread's requests, one after another. Any other thread may hang up on them."""

    def __init__(self, pool: Pool, timeout: float | None = None) -> None:
        self.hung_up = threading.Event()
        self._pool = pool
        self._timeout = timeout
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._open: tuple[HTTPConnection, HTTPResponse] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def request(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None
    ) -> HTTPResponse:
        self._release()
        origin, proxy = self._pool.origin, self._pool.proxy
        if proxy and origin.scheme == "http":
            target, headers = f"{origin}{target}", {**headers, **proxy.headers}
        connection = None if self.hung_up.is_set() else self._pool.take()
        with self._lock:
            if not connection or self.hung_up.is_set():
                if connection:
                    self._pool.give_back(connection)
                raise HereError(f"The connection to {origin} was closed before the call was sent.")
            self._socket = connection.sock
        try:
            if connection.sock.gettimeout() != self._timeout:
                connection.sock.settimeout(self._timeout)
            # A server that refuses a large body may answer and close before it has all of it.
            with suppress(ConnectionError, ssl.SSLEOFError):
                connection.request(method, target, body, headers)
            response = connection.getresponse()
        except (OSError, HTTPException) as error:
            connection.close()
            raise CutOff(origin, _reason(error)) from error
        self._open = connection, response
        return response

    def read(self, response: HTTPResponse) -> Iterator[bytes]:
        """The body, as it arrives."""
        try:
            while chunk := response.read1(_CHUNK):
                yield chunk
        except (OSError, HTTPException, ValueError) as error:
            raise CutOff(self._pool.origin, _reason(error)) from error
        if response.length:
            raise CutOff(self._pool.origin, "the connection closed")

    def hang_up(self) -> None:
        with self._lock, suppress(OSError):
            self.hung_up.set()
            if self._socket:
                # SSLSocket's own `shutdown` turns encryption off under the other thread's feet.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _release(self) -> None:
        """Keep the last request's connection if its reply is over, or ends at once."""
        if not self._open:
            return
        (connection, response), self._open = self._open, None
        ended = response.length == 0
        with response, suppress(OSError, HTTPException, ValueError):
            if connection.sock and not ended:
                connection.sock.settimeout(_LINGER_SECONDS)
                ended = not (response.read1(_CHUNK) and response.read1(_CHUNK))
        with self._lock:
            self._socket = None
        if ended and connection.sock and not self.hung_up.is_set():
            self._pool.give_back(connection)
        else:
            connection.close()


def _probe_when_quiet(connected: socket.socket) -> None:
    """Streams have no time limit, so this is what notices that the network has changed."""
    connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    quiet_time = "TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE"
    with suppress(AttributeError, OSError):  # An older Windows keeps to its own, of two hours.
        connected.setsockopt(socket.IPPROTO_TCP, getattr(socket, quiet_time), _QUIET_SECONDS)


@functools.cache
def tls() -> ssl.SSLContext:
    """It also trusts what a host that runs on Node would, had it connected by itself."""
    context = _trust_store()
    if extra := os.environ.get("NODE_EXTRA_CA_CERTS"):
        with suppress(OSError):  # Node, too, goes on without a file that it cannot load.
            context.load_verify_locations(extra)
    return context


def _trust_store() -> ssl.SSLContext:
    """The system's trust store, unless the usual variables name another."""
    if sys.platform in ("darwin", "win32") and not {"SSL_CERT_FILE", "SSL_CERT_DIR"} & {
        *os.environ
    }:
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return ssl.create_default_context()


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return "the connection closed, or what came was not HTTP"

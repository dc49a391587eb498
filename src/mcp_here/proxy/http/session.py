"""The two eras of Streamable HTTP, as blocking calls that many threads may make at once.

A request that names its protocol version (2026-07-28 on) stands alone. In the handshake era,
`initialize` starts a session, which has a stream of its own and whose streams can be resumed.

A request is sent a second time only if it is repeatable, or if the server refused it in the very
way that the specification lays down for a request that did not run. What a refusal says in words
is no evidence. Whether a session is over is learnt by pinging it.
"""

import itertools
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from mcp_here.errors import HereError
from mcp_here.nested import dig
from mcp_here.proxy import wire
from mcp_here.proxy.http.client import Refused
from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.message import HttpMessage
from mcp_here.proxy.http.mirror import Marks, encode, marks_in, mirrored
from mcp_here.proxy.http.pool import MAY_HAVE_RUN, Channel, Pool
from mcp_here.proxy.http.transport import SESSION, Headers, Transport
from mcp_here.text import printable

_VERSION = "mcp-protocol-version"
_HEADER_MISMATCH = -32020
_SETTINGS = ("logging/setLevel", "resources/subscribe", "resources/unsubscribe")
_PATIENCE_SECONDS = 30
_PAGES = 1000


def warn(problem: object) -> None:
    print(f"mcp-here: {printable(problem)}", file=sys.stderr, flush=True)


def explained(error: Exception) -> HereError:
    """Other exceptions are only named, as they quote what they choked on: a URL, or a header."""
    if isinstance(error, HereError):
        return error
    return HereError(f"mcp-here failed with {type(error).__name__}.", MAY_HAVE_RUN)


class Session:
    def __init__(self, endpoint: Endpoint, deliver: Callable[[bytes], None]) -> None:
        """`deliver` gets the server's own requests and notifications."""
        self.pool = Pool(endpoint.origin)
        self._transport = Transport(endpoint, deliver)
        self._deliver = deliver
        self._tools: dict[str, Marks] = {}
        self._headers: Headers = {}
        self._expired: Headers | None = None
        self._pings = itertools.count(1)
        self._renewing = threading.Lock()
        self._hello: HttpMessage | None = None
        self._settings: dict[str, HttpMessage] = {}
        self._listening = Channel(self.pool)

    def ask(self, request: HttpMessage, channel: Channel) -> HttpMessage:
        """Send a request, and return its response."""
        try:
            if request.method == "initialize":
                return self._initialize(request, channel)
            if request.version:
                return self._ask_alone(request, channel, {_VERSION: encode(request.version)})
            return self._ask_in_session(request, channel)
        except Refused as refusal:
            if not refusal.answer:
                raise
            return refusal.answer.answering(request)

    def tell(self, message: HttpMessage) -> None:
        """Send a notification or a response."""
        if message.method == "notifications/initialized":
            self._listening.hang_up()
            self._listening = channel = Channel(self.pool)
            listen = partial(self._listen, channel, self._headers)
            threading.Thread(target=listen, name="listener", daemon=True).start()
        with Channel(self.pool, _PATIENCE_SECONDS) as channel:
            self._transport.notify(message, channel, self._mirror(message, self._headers))

    def end(self) -> None:
        self._listening.hang_up()
        if SESSION in self._headers:
            with suppress(Exception), Channel(self.pool, _PATIENCE_SECONDS) as channel:
                self._transport.delete(channel, self._headers)
        self.pool.close()

    def _listen(self, channel: Channel, session: Headers) -> None:
        try:
            if self._transport.listen(channel, session):
                self._has_expired(session)  # After a server's restart, no call need find that out.
        except Exception as error:
            warn(f"changes on the server will go unnoticed. {explained(error).cause}")

    def _ask_alone(self, request: HttpMessage, channel: Channel, headers: Headers) -> HttpMessage:
        if not self._hello:
            self._headers = headers  # For notifications, which name no version.
        sent = mirrored(request, self._tools)
        try:
            return self._exchange(request, channel, headers)
        except Refused as refusal:
            mismatch = (refusal.status, _code(refusal)) == (400, _HEADER_MISMATCH)
            if mismatch and request.method == "tools/call":
                # The tool's marks may have changed since it was listed.
                with suppress(HereError):
                    self._list_tools(request, channel, headers)
            if not mismatch or mirrored(request, self._tools) == sent:
                raise
        return self._exchange(request, channel, headers)

    def _ask_in_session(self, request: HttpMessage, channel: Channel) -> HttpMessage:
        session = self._live_session()
        try:
            answer = self._exchange(request, channel, session)
        except Refused as refusal:
            if not self._has_expired(session):
                raise
            # An error that bears the call's id shows that the server got as far as reading it.
            was_read = refusal.answer and refusal.answer.id == request.id
            # A web page is a gateway's, which may have lost the server after passing the call on.
            did_not_run = refusal.status == 404 and not (was_read or refusal.is_page)
            if request.is_repeatable or did_not_run:
                answer = self._exchange(request, channel, self._live_session())
            elif was_read:
                raise
            else:
                cause = (
                    f"{refusal.cause} The session has expired, and the next call starts another."
                )
                raise HereError(cause, MAY_HAVE_RUN) from None
        if request.method in _SETTINGS and not answer.error:
            subject = str(dig(request.params, "uri"))
            self._settings[subject] = request
            if request.method == "resources/unsubscribe":
                self._settings.pop(subject, None)
        return answer

    def _has_expired(self, session: Headers) -> bool:
        """Whether the server refuses even a ping. If so, the next call starts a new session."""
        if SESSION not in session:
            return False
        ping = HttpMessage(wire.request(f"mcp-here-ping-{next(self._pings)}", "ping", {}))
        with suppress(HereError), Channel(self.pool, _PATIENCE_SECONDS) as channel:
            try:
                self._exchange(ping, channel, session)
            except Refused as refusal:
                if _code(refusal) != wire.METHOD_NOT_FOUND:
                    with self._renewing:
                        if session is self._headers:
                            self._expired = session
                    return True
        return False

    def _live_session(self) -> Headers:
        with self._renewing:
            if self._headers is self._expired and self._hello:
                try:
                    self._renew(self._hello)
                except HereError as error:
                    self._headers = self._expired  # So that the next call starts afresh.
                    raise HereError(
                        f"The session with {self.pool.origin} expired, and no new one could be "
                        f"started. {error.cause}",
                        "The call did not run. Try again later.",
                    ) from error
            return self._headers

    def _list_tools(self, call: HttpMessage, channel: Channel, headers: Headers) -> None:
        params = {"_meta": call.params["_meta"]}
        for _ in range(_PAGES):
            listing = HttpMessage(wire.request(call.id, "tools/list", params))
            params["cursor"] = dig(self._exchange(listing, channel, headers).result(), "nextCursor")
            if not params["cursor"]:
                return

    def _initialize(self, hello: HttpMessage, channel: Channel) -> HttpMessage:
        response = self._transport.post(hello, channel, self._mirror(hello, {}))
        # Set before the answer is read, as the server may send a ping first.
        session_id = response.headers.get(SESSION)
        self._headers = headers = {SESSION: session_id} if session_id else {}
        answer = self._transport.answer(hello, channel, response, headers)
        if isinstance(version := dig(answer.result(), "protocolVersion"), str):
            self._hello, self._headers = hello, {**headers, _VERSION: encode(version)}
        return answer

    def _renew(self, hello: HttpMessage) -> None:
        """Repeat the host's handshake and settings, as a host on stdio cannot be asked to."""
        with Channel(self.pool, _PATIENCE_SECONDS) as channel:
            welcome = self._initialize(hello, channel)
            if welcome.error:
                raise HereError(printable(dig(welcome.error, "message")))
            self.tell(HttpMessage(wire.notification("notifications/initialized")))
            for setting in list(self._settings.values()):
                with suppress(Refused):
                    self._exchange(setting, channel, self._headers)
        for kind in ("tools", "prompts", "resources"):
            if dig(welcome.result(), "capabilities", kind, "listChanged"):
                self._deliver(wire.notification(f"notifications/{kind}/list_changed"))

    def _exchange(self, request: HttpMessage, channel: Channel, headers: Headers) -> HttpMessage:
        response = self._transport.post(request, channel, self._mirror(request, headers))
        answer = self._transport.answer(request, channel, response, headers)
        return self._learn(request, answer) if request.method == "tools/list" else answer

    def _mirror(self, message: HttpMessage, headers: Headers) -> Headers:
        return headers | mirrored(message, self._tools)

    def _learn(self, request: HttpMessage, answer: HttpMessage) -> HttpMessage:
        """Note each tool's marks. The stateless era has clients hide a tool with invalid ones."""
        result = answer.result()
        tools = dig(result, "tools")
        if not isinstance(tools, list):
            return answer
        valid: list[Any] = []
        for tool in tools:
            name = str(dig(tool, "name"))
            try:
                self._tools[name] = marks_in(dig(tool, "inputSchema"))
                valid.append(tool)
            except ValueError as reason:
                self._tools.pop(name, None)
                if request.version:
                    warn(f"the tool {name} is left out: {reason}.")
        if len(valid) == len(tools) or not request.version:
            return answer
        return HttpMessage(answer.changed(result={**result, "tools": valid}))


def _code(refusal: Refused) -> object:
    return dig(refusal.answer and refusal.answer.error, "code")

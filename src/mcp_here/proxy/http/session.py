"""The rules of Streamable HTTP, as blocking calls that many threads may make at once.

A request that names its protocol version (2026-07-28 on) stands alone. In the handshake era,
`initialize` starts a session, which has a stream of its own and whose streams can be resumed.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPResponse
from typing import Any

from mcp_here.errors import HereError
from mcp_here.proxy.http.client import Client
from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.message import Message, compose, dig, parse
from mcp_here.proxy.http.mirror import Marks, encode, marks_in, mirrored
from mcp_here.proxy.http.pool import CutOff, Line, Pool
from mcp_here.proxy.http.sse import EventReader, TooLarge
from mcp_here.text import printable

MESSAGE_LIMIT = 256 * 1024 * 1024
Headers = dict[str, str]

_SESSION = "mcp-session-id"
_VERSION = "mcp-protocol-version"
_EVENTS = "text/event-stream"
_HEADER_MISMATCH = -32020
_SETTINGS = ("logging/setLevel", "resources/subscribe", "resources/unsubscribe")
_PATIENCE_SECONDS = 30
_RESUMPTIONS = 2
_PAGES = 1000


class _Expired(HereError):
    """The server has forgotten the session, so it did not act on the message."""


def warn(problem: object) -> None:
    print(f"mcp-here: {printable(problem)}", file=sys.stderr, flush=True)


class Session:
    def __init__(self, endpoint: Endpoint, deliver: Callable[[bytes], None]) -> None:
        """`deliver` gets the server's own requests and notifications."""
        self.pool = Pool(endpoint.origin)
        self._client = Client(endpoint)
        self._deliver = deliver
        self._tools: dict[str, Marks] = {}
        self._headers: Headers = {}
        self._renewing = threading.Lock()
        self._hello: Message | None = None
        self._settings: dict[str, Message] = {}
        self._listening = Line(self.pool)

    def ask(self, request: Message, line: Line) -> Message:
        """Send a request, and return its response."""
        if request.method == "initialize":
            return self._initialize(request, line)
        if request.version:
            return self._ask_alone(request, line, {_VERSION: encode(request.version)})
        with self._renewing:
            session = self._headers
        try:
            answer = self._exchange(request, line, session)
        except _Expired:
            answer = self._exchange(request, line, self._renew(session))
        if request.method in _SETTINGS and not answer.error:
            self._settings[str(dig(request.params, "uri"))] = request
            if request.method == "resources/unsubscribe":
                self._settings.pop(str(dig(request.params, "uri")), None)
        return answer

    def tell(self, message: Message) -> None:
        """Send a notification or a response."""
        if message.method == "notifications/initialized":
            self._listening.hang_up()
            self._listening = line = Line(self.pool)
            threading.Thread(target=self._listen, args=(line, self._headers), daemon=True).start()
        with Line(self.pool, _PATIENCE_SECONDS) as line:
            response = self._post(message, line, self._headers)
            if response.status >= 300:
                raise self._client.explain(response, _text(self._body(line, response)))

    def end(self) -> None:
        self._listening.hang_up()
        if _SESSION in self._headers:
            with suppress(HereError), Line(self.pool, _PATIENCE_SECONDS) as line:
                self._client.request(line, "DELETE", self._headers)
        self.pool.close()

    def _ask_alone(self, request: Message, line: Line, headers: Headers) -> Message:
        if not self._hello:
            self._headers = headers  # For notifications, which name no version.
        sent = mirrored(request, self._tools)
        answer = self._exchange(request, line, headers)
        if request.method == "tools/call" and dig(answer.error, "code") == _HEADER_MISMATCH:
            # The call was refused unrun. The tool's marks may have changed since it was listed.
            self._list_tools(request, line, headers)
            if mirrored(request, self._tools) != sent:
                return self._exchange(request, line, headers)
        return answer

    def _list_tools(self, call: Message, line: Line, headers: Headers) -> None:
        params = {"_meta": call.params["_meta"]}
        for _ in range(_PAGES):
            listing = compose(id=call.id, method="tools/list", params=params)
            params["cursor"] = dig(self._exchange(listing, line, headers).result(), "nextCursor")
            if not params["cursor"]:
                return

    def _initialize(self, hello: Message, line: Line) -> Message:
        response = self._post(hello, line, {})
        # Set before the answer is read, as the server may send a ping first.
        session_id = response.headers.get(_SESSION)
        self._headers = {_SESSION: session_id} if session_id else {}
        answer = self._answer(hello, line, response, self._headers)
        if isinstance(version := dig(answer.result(), "protocolVersion"), str):
            self._hello, self._headers = hello, {**self._headers, _VERSION: encode(version)}
        return answer

    def _renew(self, expired: Headers) -> Headers:
        """Repeat the host's handshake and settings, as a host on stdio cannot be asked to."""
        with self._renewing, Line(self.pool, _PATIENCE_SECONDS) as line:
            if self._headers is not expired or not self._hello:
                return self._headers
            try:
                welcome = self._initialize(self._hello, line)
                if welcome.error:
                    raise HereError(
                        f"The session with {self.pool.origin} expired, and a new one was refused: "
                        f"{printable(dig(welcome.error, 'message'))}",
                        "The call did not run. Try again later.",
                    )
                self.tell(compose(method="notifications/initialized"))
                for setting in list(self._settings.values()):
                    self._exchange(setting, line, self._headers)
            except HereError:
                self._headers = expired  # So that the next call starts afresh.
                raise
            for kind in ("tools", "prompts", "resources"):
                if dig(welcome.result(), "capabilities", kind, "listChanged"):
                    self._deliver(compose(method=f"notifications/{kind}/list_changed").data)
            return self._headers

    def _exchange(self, request: Message, line: Line, headers: Headers) -> Message:
        answer = self._answer(request, line, self._post(request, line, headers), headers)
        return self._learn(request, answer) if request.method == "tools/list" else answer

    def _post(self, message: Message, line: Line, headers: Headers) -> HTTPResponse:
        headers = headers | mirrored(message, self._tools)
        is_request = message.method is not None and message.id is not None
        return self._client.request(line, "POST", headers, message.data, may_prompt=is_request)

    def _answer(
        self, request: Message, line: Line, response: HTTPResponse, headers: Headers
    ) -> Message:
        status = response.status
        if status == 200 and response.headers.get_content_type() == _EVENTS:
            return self._answer_on_stream(request, line, response, headers)
        body = self._body(line, response)
        # The specification says 404; servers modelled on the TypeScript SDK's example say 400.
        if _SESSION in headers and (status == 404 or (status == 400 and b"ession" in body)):
            raise _Expired(*self._client.explain(response, _text(body)).args)
        answer = None
        with suppress(ValueError):
            answer = self._pick(request, parse(body))
        # A server may refuse a request before it has read the id.
        if answer and answer.error and answer.id != request.id and status in (200, 400, 404):
            return compose(id=request.id, error=answer.error)
        if answer and answer.id == request.id and status not in (401, 429):
            return answer
        said = dig(answer and answer.error, "message") or _text(body)
        raise self._client.explain(response, str(said))

    def _answer_on_stream(
        self, request: Message, line: Line, response: HTTPResponse, headers: Headers
    ) -> Message:
        reader, failures = EventReader(MESSAGE_LIMIT), 0
        stream: HTTPResponse | None = response
        cut = CutOff(self.pool.origin, "the stream ended with no response")
        while True:
            try:
                for messages in self._events(reader, line, stream) if stream else ():
                    answer = self._pick(request, messages)
                    if answer and answer.id == request.id:
                        return answer
                    if answer and answer.id is None and answer.error:
                        return compose(id=request.id, error=answer.error)
            except CutOff as error:
                cut = error
            failures = 0 if stream else failures + 1
            resumable = reader.last_id and not request.version and failures < _RESUMPTIONS
            if not resumable or line.hung_up.wait(reader.retry_seconds):
                raise cut
            stream = None
            with suppress(HereError):
                stream = _if_stream(self._get(line, headers, reader))

    def _listen(self, line: Line, headers: Headers) -> None:
        """Keep the session's own stream open, for as long as the server offers one."""
        reader, pause = EventReader(MESSAGE_LIMIT), 0.0
        with line:
            while not line.hung_up.wait(pause):
                pause = max(reader.retry_seconds, min(2 * pause, _PATIENCE_SECONDS))
                with suppress(HereError):
                    response = self._get(line, headers, reader)
                    if _if_stream(response):
                        for messages in self._events(reader, line, response):
                            self._pick(None, messages)
                        pause = reader.retry_seconds
                    elif response.status < 500 and response.status not in (408, 409, 429):
                        return

    def _get(self, line: Line, headers: Headers, reader: EventReader) -> HTTPResponse:
        resumption = {"last-event-id": reader.last_id} if reader.last_id else {}
        return self._client.request(line, "GET", {**headers, **resumption, "accept": _EVENTS})

    def _pick(self, request: Message | None, messages: list[Message]) -> Message | None:
        """Pass on what the server sends of its own accord, and return the response, if any."""
        answer = None
        for message in messages:
            if message.method:
                self._deliver(message.data)
            elif request and (not answer or message.id == request.id):
                answer = message
        return answer

    def _events(
        self, reader: EventReader, line: Line, stream: HTTPResponse
    ) -> Iterator[list[Message]]:
        try:
            yield from map(parse, reader.read(line.read(stream)))
        except TooLarge:
            raise self._too_large() from None
        except ValueError as error:
            raise HereError(
                f"{self.pool.origin} sent an event that is not JSON-RPC: {error}.",
                "Report this to the server's maintainers.",
            ) from error

    def _body(self, line: Line, response: HTTPResponse) -> bytes:
        body = bytearray()
        for chunk in line.read(response):
            body += chunk
            if len(body) + (response.length or 0) > MESSAGE_LIMIT:
                raise self._too_large()
        return bytes(body)

    def _too_large(self) -> HereError:
        return HereError(
            f"A message from {self.pool.origin} is over the limit of {MESSAGE_LIMIT >> 20} MiB.",
            "Ask for less in one call.",
        )

    def _learn(self, request: Message, answer: Message) -> Message:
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
        return compose(id=answer.id, result={**result, "tools": valid})


def _if_stream(response: HTTPResponse) -> HTTPResponse | None:
    is_stream = response.status == 200 and response.headers.get_content_type() == _EVENTS
    return response if is_stream else None


def _text(body: bytes) -> str:
    return body[:65536].decode(errors="replace")

"""One message out, and what comes back: JSON, a stream of events, or a fault with a name."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPResponse

from mcp_here.errors import HereError
from mcp_here.nested import dig
from mcp_here.proxy.http.client import Client, Refused, is_challenge
from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.message import HttpMessage, parse
from mcp_here.proxy.http.pool import Channel, CutOff
from mcp_here.proxy.http.sse import EventReader, TooLarge
from mcp_here.proxy.wire import MESSAGE_LIMIT

SESSION = "mcp-session-id"
Headers = dict[str, str]

_EVENTS = "text/event-stream"
_REFUSALS = (400, 404, 410, 422)
_RESUMPTIONS = 2
_LONGEST_PAUSE_SECONDS = 30


class Transport:
    def __init__(self, endpoint: Endpoint, deliver: Callable[[bytes], None]) -> None:
        """`deliver` gets the server's own requests and notifications, from any stream."""
        self._origin = endpoint.origin
        self._client = Client(endpoint)
        self._deliver = deliver

    def post(self, request: HttpMessage, channel: Channel, headers: Headers) -> HTTPResponse:
        return self._client.request(channel, "POST", headers, request)

    def answer(
        self, request: HttpMessage, channel: Channel, response: HTTPResponse, headers: Headers
    ) -> HttpMessage:
        """The response to a request that was posted. `headers` are those of its session."""
        if _is_stream(response):
            return self._answer_on_stream(request, channel, response, headers)
        status, body, answer = response.status, self._body(channel, response), None
        with suppress(ValueError):
            answer = self._response_among(parse(body), request)
        if answer and answer.id == request.id and (status < 300 or not answer.error):
            return self._screened(answer, request)
        said = str(dig(answer and answer.error, "message") or "").encode(errors="replace")
        is_answer = bool(said and answer and answer.id == request.id)
        fault = self._client.explain(response, said or body, request, is_answer=is_answer)
        if answer and answer.error and status not in (401, 429):
            answer = self._screened(answer, request)
            if status in _REFUSALS:
                raise Refused(fault, status, answer)
            # A server may refuse a request before it has read the id.
            if answer.id == request.id or status == 200:
                return answer.answering(request)
        if status in _REFUSALS or (status == 401 and not is_challenge(response)):
            is_html = response.headers.get_content_type() == "text/html"
            raise Refused(fault, status, is_page=is_html or body.lstrip().startswith(b"<"))
        raise fault

    def notify(self, message: HttpMessage, channel: Channel, headers: Headers) -> None:
        response = self._client.request(channel, "POST", headers, message)
        if response.status >= 300:
            raise self._client.explain(response, self._body(channel, response), message)

    def delete(self, channel: Channel, headers: Headers) -> None:
        self._client.request(channel, "DELETE", headers)

    def listen(self, channel: Channel, headers: Headers) -> bool:
        """Keep a session's own stream open. True if the server offered one, and then no longer."""
        reader, pause, offered = EventReader(MESSAGE_LIMIT), 0.0, False
        with channel:
            while not channel.hung_up.wait(pause):
                pause = max(reader.retry_seconds, min(2 * pause, _LONGEST_PAUSE_SECONDS))
                with suppress(HereError):
                    response = self._get(channel, headers, reader)
                    if _is_stream(response):
                        with suppress(HereError):
                            for messages in self._events(reader, channel, response):
                                self._response_among(messages, None)
                        pause, offered = reader.retry_seconds, True
                    elif response.status < 500 and response.status not in (408, 409, 429):
                        return offered
        return False

    def _answer_on_stream(
        self, request: HttpMessage, channel: Channel, stream: HTTPResponse, headers: Headers
    ) -> HttpMessage:
        reader = EventReader(MESSAGE_LIMIT)
        while True:
            try:
                for messages in self._events(reader, channel, stream):
                    answer = self._response_among(messages, request)
                    if answer and answer.id == request.id:
                        return self._screened(answer, request)
                    if answer and answer.id is None and answer.error:
                        return self._screened(answer, request).answering(request)
                raise CutOff(self._origin, "the stream ended with no response")
            except CutOff:
                # Only the handshake era can resume a stream.
                resumed = not request.version and self._resume(channel, headers, reader)
                if not resumed:
                    raise
                stream = resumed

    def _screened(self, answer: HttpMessage, request: HttpMessage) -> HttpMessage:
        if not answer.error:
            return answer
        quoter = self._client.quoter(request.line)
        is_own = answer.id == request.id
        error = quoter.answer(answer.error) if is_own else quoter.failure(answer.error)
        return answer if error == answer.error else HttpMessage(answer.changed(error=error))

    def _screened_log(self, log: HttpMessage) -> bytes:
        """Servers log the requests that they get, with the URL."""
        if not isinstance(log.params, dict):
            return log.line
        said = {name: part for name, part in log.params.items() if name != "level"}
        shown = self._client.quoter().answer(said)
        return log.line if shown == said else log.changed(params=log.params | shown)

    def _resume(
        self, channel: Channel, headers: Headers, reader: EventReader
    ) -> HTTPResponse | None:
        for _ in range(_RESUMPTIONS):
            if reader.last_id and not channel.hung_up.wait(reader.retry_seconds):
                with suppress(HereError):
                    if _is_stream(response := self._get(channel, headers, reader)):
                        return response
        return None

    def _get(self, channel: Channel, headers: Headers, reader: EventReader) -> HTTPResponse:
        resumption = {"last-event-id": reader.last_id} if reader.last_id else {}
        return self._client.request(channel, "GET", {**headers, **resumption, "accept": _EVENTS})

    def _response_among(
        self, messages: list[HttpMessage], request: HttpMessage | None
    ) -> HttpMessage | None:
        """Deliver what the server sends of its own accord, and return the response, if any."""
        answer = None
        for message in messages:
            if message.method == "notifications/message":
                self._deliver(self._screened_log(message))
            elif message.method:
                self._deliver(message.line)
            elif request and (not answer or message.id == request.id):
                answer = message
        return answer

    def _events(
        self, reader: EventReader, channel: Channel, stream: HTTPResponse
    ) -> Iterator[list[HttpMessage]]:
        try:
            yield from map(parse, reader.read(channel.read(stream)))
        except TooLarge:
            raise self._too_large() from None
        except ValueError as error:
            raise HereError(
                f"{self._origin} sent an event that is not JSON-RPC.",
                "Report this to the server's maintainers.",
            ) from error

    def _body(self, channel: Channel, response: HTTPResponse) -> bytes:
        body = io.BytesIO()  # Unlike a bytearray, it gives up its bytes without a copy.
        for chunk in channel.read(response):
            body.write(chunk)
            if body.tell() + (response.length or 0) > MESSAGE_LIMIT:
                raise self._too_large()
        return body.getvalue()

    def _too_large(self) -> HereError:
        return HereError(
            f"A message from {self._origin} is over the limit of {MESSAGE_LIMIT >> 20} MiB.",
            "Ask for less in one call.",
        )


def _is_stream(response: HTTPResponse) -> bool:
    return response.status == 200 and response.headers.get_content_type() == _EVENTS

"""HTTP requests to an endpoint: with credentials and cookies, and never beyond its origin."""

import itertools
import re
import threading
from collections.abc import Mapping
from http.client import HTTPResponse, responses
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from mcp_here.errors import HereError
from mcp_here.proxy.http.endpoint import Endpoint, target_of
from mcp_here.proxy.http.message import HttpMessage
from mcp_here.proxy.http.origin import Origin
from mcp_here.proxy.http.pool import MAY_HAVE_RUN, Channel
from mcp_here.proxy.http.tokens import TokenFolder

if TYPE_CHECKING:
    from mcp_here.proxy.http.oauth import Account
    from mcp_here.proxy.http.quoting import Quoter

_HEADERS = {"accept": "application/json, text/event-stream", "user-agent": "mcp-here"}
_REDIRECTS = 5
_RENEWALS = 3
_LACKS_SCOPE = r'(^|[\s,])error\s*=\s*"?insufficient_scope\b'
_CHECK_URL = "Check that --url is the server's Streamable HTTP address, which often ends in /mcp."
_CHECK_TOKEN = "Check the token (--bearer-env, --header-env): it may have expired or lack access."


class Refused(HereError):
    """A status that may be about the request's session or headers, and not about the request."""

    def __init__(
        self,
        fault: HereError,
        status: int,
        answer: HttpMessage | None = None,
        *,
        is_page: bool = False,
    ) -> None:
        """`answer` is the server's JSON-RPC error, with whatever id the server gave it."""
        super().__init__(fault.cause, fault.fix)
        self.status = status
        self.answer = answer
        self.is_page = is_page


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._headers = {**_HEADERS, **endpoint.headers}
        self._cookies: dict[str, str] = {}
        self._may_sign_in = endpoint.origin.is_private and "authorization" not in endpoint.headers
        self._lock = threading.Lock()
        self._account: Account | None = None
        if self._may_sign_in and TokenFolder(endpoint).signed_in:
            self._load_account().resume()

    def request(
        self,
        channel: Channel,
        method: str,
        headers: Mapping[str, str],
        message: HttpMessage | None = None,
    ) -> HTTPResponse:
        """Sends again only what is repeatable, or what the reply shows was not acted on."""
        targets, renewals = [self._endpoint.target], itertools.count()
        body = message.line if message else None
        may_prompt = bool(message and message.is_request and message.method != "ping")
        headers = {**headers, "content-type": "application/json"} if body else headers
        while True:
            token = self._account.token() if self._account else None
            response = channel.request(
                method, targets[-1], {**self._identity(token), **headers}, body
            )
            self._keep_cookies(response)
            if response.status in (301, 302, 303, 307, 308):
                targets.append(self._follow(method, targets, response))
            elif self._may_sign_in and _wants_token(response) and next(renewals) < _RENEWALS:
                try:
                    if self._load_account().renew(token, response, may_prompt=may_prompt):
                        may_prompt = False
                except HereError as error:
                    if token or is_challenge(response):
                        raise
                    # Some servers that have no sign-in at all say 401 for an expired session.
                    raise Refused(error, response.status) from error
                if message and not (is_challenge(response) or message.is_repeatable):
                    raise HereError(
                        f"{self._endpoint.origin} answered HTTP 401, so the sign-in was renewed.",
                        MAY_HAVE_RUN,
                    )
            else:
                return response

    def explain(
        self, response: HTTPResponse, body: bytes, message: HttpMessage, *, is_answer: bool = False
    ) -> HereError:
        """The error for a failed reply to `message`. `is_answer` if `body` came with its id."""
        status, said = response.status, ""
        cause = (
            f"{self._endpoint.origin} answered HTTP {status} {responses.get(status, '')}".strip()
        )
        if response.headers.get_content_type() == "text/html":
            cause += " with a web page"
        else:
            cause += " with no MCP response" if status < 300 else ""
            text = body[:65536].decode(errors="replace")
            said = self.quoter(message.line).quote(text, is_answer=is_answer)
        return HereError(f"{cause}: {said}." if said else f"{cause}.", _advice(response))

    def quoter(self, asked: bytes = b"") -> "Quoter":
        from mcp_here.proxy.http.quoting import Quoter

        token = self._account.token() if self._account else None
        return Quoter(self._endpoint.target, (*self._endpoint.secrets, token or ""), asked)

    def _identity(self, token: str | None) -> dict[str, str]:
        headers = dict(self._headers)
        if token:
            headers["authorization"] = f"Bearer {token}"
        if self._cookies:
            cookies = [headers.get("cookie"), *self._cookies.values()]
            headers["cookie"] = "; ".join(filter(None, cookies))
        return headers

    def _keep_cookies(self, response: HTTPResponse) -> None:
        """Load balancers use them to keep a session on one machine."""
        for header in response.headers.get_all("set-cookie", ()):
            cookie = header.partition(";")[0].strip()
            if cookie.isprintable():
                self._cookies = {**self._cookies, cookie.partition("=")[0]: cookie}

    def _follow(self, method: str, tried: list[str], response: HTTPResponse) -> str:
        here = self._endpoint.origin
        try:
            url = urljoin(f"{here}{tried[-1]}", response.headers.get("location", ""))
            there = Origin.of(url)
        except ValueError:
            raise HereError(f"{here} redirects to an invalid address.", _CHECK_URL) from None
        if (there == here and target_of(url) in tried) or len(tried) > _REDIRECTS:
            raise HereError(f"The redirects of {here} lead nowhere.", _CHECK_URL)
        # After the other redirects, a POST may already have been acted on.
        if there == here and (method == "GET" or response.status in (307, 308)):
            return target_of(url)
        slashed = there == here and urlsplit(url).path == f"{tried[0].partition('?')[0]}/"
        raise HereError(
            f"{here} redirects (HTTP {response.status}) to {self.quoter().address(url)}, "
            "which was not followed.",
            "Add a slash to the path in --url."
            if slashed
            else "If that is the server and you trust it, give it as --url.",
        )

    def _load_account(self) -> "Account":
        from mcp_here.proxy.http.oauth import Account

        with self._lock:
            self._account = self._account or Account(self._endpoint)
            return self._account


def is_challenge(response: HTTPResponse) -> bool:
    """A 401 that is none may be one that a tool itself got, halfway through its work."""
    return "www-authenticate" in response.headers


def _wants_token(response: HTTPResponse) -> bool:
    if response.status == 403:
        return bool(re.search(_LACKS_SCOPE, response.headers.get("www-authenticate", "")))
    return response.status == 401


def _advice(response: HTTPResponse) -> str:
    if response.status in (401, 403):
        return _CHECK_TOKEN
    if response.status == 407:
        return "Give the proxy's login in its variable: http://USER:PASSWORD@HOST:PORT."
    if response.status == 413:
        return "Send less in one call."
    if response.status == 429:
        wait = response.headers.get("retry-after", "")
        return f"Try again in {wait} seconds." if wait.isdecimal() else "Try again later."
    if response.status >= 500:
        return MAY_HAVE_RUN
    return _CHECK_URL

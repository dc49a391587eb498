"""Signing in, by the SDK's OAuth flow and store. Importing this takes over half a second."""

import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPResponse
from typing import TypeVar

import anyio
import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    BrowserAuth,
    Challenge,
    Discovery,
    FileOAuthStore,
    OAuthError,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    StepContext,
    UserAuth,
    authorize_in_browser,
)

from mcp_here.errors import HereError
from mcp_here.proxy.http.endpoint import Endpoint
from mcp_here.proxy.http.oauth_errors import IssuerNeeded, explain
from mcp_here.proxy.http.pool import tls
from mcp_here.proxy.http.quoting import Quoter
from mcp_here.proxy.http.registration import Registration
from mcp_here.proxy.http.tokens import TokenFolder

T = TypeVar("T")

# With no handler, the SDK's warnings would go to standard error, with the URLs that they quote.
logging.getLogger("mcp.client.oauth").addHandler(logging.NullHandler())


class Account:
    """The user's tokens for one server."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._token: str | None = None
        self._expiry = math.inf
        self._endpoint = endpoint
        self._registration = endpoint.registration or Registration()
        self._folder = TokenFolder(endpoint)
        self._lock = threading.Lock()
        self._failure = 0.0, HereError("")

    def resume(self) -> None:
        """Use an earlier sign-in, if there is one, even with a server that does not insist."""
        with suppress(HereError):
            self._run(self._adopt)

    def token(self) -> str | None:
        """Refreshed once it is due, as not every call that is rejected can be sent again."""
        if time.time() >= self._expiry:
            with self._lock:
                if time.time() >= self._expiry:
                    self.resume()
                if time.time() >= self._expiry:
                    self._expiry = math.inf  # It failed. The server's 401 will lead to the reason.
        return self._token

    def renew(self, rejected: str | None, response: HTTPResponse, *, may_prompt: bool) -> bool:
        """Replace a token that `response` rejected. True if that took the browser."""
        reply = httpx2.Response(response.status, headers=response.getheaders())
        challenge = Challenge.from_response(reply, self._endpoint.url)

        async def replace(auth: UserAuth) -> bool:
            try:
                await self._adopt(auth, rejected, challenge)
            except AuthorizationRequiredError:
                if not may_prompt:
                    raise
                await self._authorize(auth, challenge)
                await self._adopt(auth)
                return True
            return False

        asked = time.monotonic()
        # Calls that were rejected together share one sign-in, and its outcome.
        with self._lock:
            failed, error = self._failure
            if self._token != rejected:
                return False
            if failed > asked:
                raise error.copy()
            try:
                return self._run(replace)
            except HereError as error:
                cause = f"{self._endpoint.origin} answered HTTP {response.status}. {error.cause}"
                failure = HereError(cause, error.fix)
                if may_prompt:
                    self._failure = time.monotonic(), failure
                raise failure from error

    def sign_in(self) -> None:
        self._run(self._authorize)

    def sign_out(self) -> bool:
        """Delete the tokens. True if the server revoked them too."""
        try:
            return self._run(UserAuth.delete_tokens)
        except HereError:
            return False  # A store that cannot be read is deleted all the same.
        finally:
            self._folder.delete()

    async def _adopt(
        self, auth: UserAuth, rejected: str | None = None, challenge: Challenge | None = None
    ) -> None:
        self._token = await auth.get_access_token(rejected_token=rejected, challenge=challenge)
        tokens = await auth.get_tokens()
        self._expiry = (tokens and tokens.expires_at) or math.inf

    async def _authorize(self, auth: UserAuth, challenge: Challenge | None = None) -> None:
        await authorize_in_browser(auth, challenge, open_url=_open_browser)
        self._folder.mark_signed_in()

    def _run(self, step: Callable[[UserAuth], Awaitable[T]]) -> T:
        endpoint, registration = self._endpoint, self._registration
        browser = BrowserAuth(
            "mcp-here",
            store=FileOAuthStore(self._folder.path, encryption_key=None),
            client_metadata_url=registration.client_metadata_url,
            server_settings={endpoint.url: _settings(registration)},
            steps=_Steps(registration),
            # The SDK uses plain HTTP only with loopback, and that must not go through a proxy.
            http_client_factory=partial(httpx2.AsyncClient, verify=tls(), mounts={"http://": None}),
        )
        try:
            return anyio.run(step, browser.for_server(endpoint.url))
        except OAuthError as error:
            secrets = *endpoint.secrets, self._token or "", registration.client_secret or ""
            raise explain(error, Quoter(endpoint.target, secrets)) from error


class _Steps(OAuthSteps):
    """Asks for --issuer where the server's word is not enough.

    A server that names an issuer of its own could otherwise collect a client's secret, or, where
    issuers share one redirect URI, a code that another has issued (RFC 9700, section 4.4).
    """

    def __init__(self, registration: Registration) -> None:
        self._registration = registration

    async def discover(self, ctx: StepContext, /) -> Discovery:
        discovery = await super().discover(ctx)
        server, ours = discovery.authorization_server, self._registration
        uses_document = ours.client_metadata_url and server.client_id_metadata_document_supported
        names_itself = server.authorization_response_iss_parameter_supported
        if not ours.issuer and (ours.callback or (uses_document and not names_itself)):
            raise IssuerNeeded(server.issuer)
        return discovery


def _settings(ours: Registration) -> ServerSettings:
    scopes = ours.scopes or None
    if not ours.issuer:
        return ServerSettings(scopes=scopes)
    client = None
    if ours.client_id:
        client = RegisteredClient(
            issuer=ours.issuer, client_id=ours.client_id, client_secret=ours.client_secret
        )
    return ServerSettings(
        client=client,
        # Given only a client, the SDK also checks that the server names its issuer.
        issuer=None if client else ours.issuer,
        scopes=scopes,
        redirect_uri=ours.callback,
        allow_fixed_redirect_uri=True,
    )


async def _open_browser(url: str) -> None:
    print(f"mcp-here: to sign in, open {url}", file=sys.stderr, flush=True)
    # Browsers read and write the streams that they inherit, and ours carry the protocol.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-m", "webbrowser", url]
    # Windows would look for a browser in the project, and keep that folder for as long as it runs.
    away = os.path.abspath(os.sep)
    opener = partial(subprocess.run, command, cwd=away, stdin=quiet, stdout=quiet, stderr=quiet)
    threading.Thread(target=opener, daemon=True).start()

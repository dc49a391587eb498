"""The SDK's OAuth errors in our own words. Its messages name its parameters, and quote URLs."""

from mcp.client.oauth import (
    AuthorizationFailedError,
    AuthorizationRequiredError,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
)

from mcp_here.errors import HereError
from mcp_here.proxy.http.quoting import Quoter

_SIGN_IN = "Run the same `mcp-here wrap` command in a terminal, with --sign-in."
_START_AFRESH = "Try again. If it lasts, start afresh with `mcp-here wrap --url URL --sign-out`."
_USE_TOKEN = "Get a token for this server, and pass it with --bearer-env NAME."
_CHECK_NETWORK = "Check --url and the network, then try again."
_CHECK_CLIENT = "Check --client-id and --client-secret-env, or --client-metadata-url."
_CHECK_ISSUER = "Check --issuer. Without it, signing in says which one the server names."

_REASONS = {
    "access_denied": ("access was denied in the browser", _SIGN_IN),
    "authorization_refused": (
        "the authorization server refused the request",
        "Check --scope, and that --redirect-uri is one that the app has registered.",
    ),
    "client_issuer_mismatch": ("the client belongs to another issuer", _CHECK_ISSUER),
    "client_rejected": ("the authorization server rejected the client", _CHECK_CLIENT),
    "expired": ("it was not finished in the browser in time", _SIGN_IN),
    "insecure_server_url": ("tokens would travel unencrypted", "Give an https address as --url."),
    "insufficient_scope": ("the server wants more access than was granted", _SIGN_IN),
    "invalid_response": ("a reply was not valid OAuth", _USE_TOKEN),
    "iss_mismatch": ("the browser came back from another issuer", _USE_TOKEN),
    "iss_missing": ("the browser came back without the issuer's name", _USE_TOKEN),
    "issuer_mismatch": ("the authorization server's metadata is for another issuer", _USE_TOKEN),
    "issuer_not_listed": ("the server does not name that issuer", _CHECK_ISSUER),
    "metadata_not_found": (
        "no OAuth metadata was found",
        "Check --url and any --issuer, or pass a token with --bearer-env NAME.",
    ),
    "network_error": ("a connection failed", _CHECK_NETWORK),
    "no_refresh_token": ("the token is no longer valid", _SIGN_IN),
    "no_tokens": ("you have not signed in yet", _SIGN_IN),
    "pkce_not_advertised": ("the authorization server does not offer PKCE with S256", _USE_TOKEN),
    "port_unavailable": (
        "the port for the browser's reply is not free",
        "Close what uses it, or register another and give that in --redirect-uri.",
    ),
    "registration_refused": (
        "the authorization server refused to register mcp-here",
        "Register an app there and give its --client-id, or pass a token with --bearer-env NAME.",
    ),
    "resource_mismatch": (
        "the server's OAuth metadata is for another address",
        "Give --url exactly as the server's documentation does, or use --bearer-env NAME.",
    ),
    "server_unavailable": ("a server is unavailable", _START_AFRESH),
    "settings_changed": ("the stored sign-in was made with other options", _SIGN_IN),
    "store_failed": ("the stored tokens cannot be read or written", _START_AFRESH),
    "timeout": ("a request timed out", _CHECK_NETWORK),
    "token_rejected": ("the server rejected the token", _SIGN_IN),
    "token_request_refused": (
        "the authorization server issued no token",
        f"Check any --client-id, --client-secret-env and --scope. {_SIGN_IN}",
    ),
    "unsafe_url": ("an OAuth address is unencrypted, private or malformed", _USE_TOKEN),
}


class IssuerNeeded(OAuthError):
    def __init__(self, issuer: str) -> None:
        super().__init__()
        self.issuer = issuer


def explain(error: OAuthError, quoter: Quoter) -> HereError:
    cause, fix = _cause_and_fix(error, quoter)
    status = f"HTTP {error.response.status_code}" if error.response else ""
    said = [quoter.quote(text) for text in (error.error_code, error.description) if text]
    details = ": ".join(filter(None, [status, *said]))
    return HereError(f"Signing in failed: {cause}{f' ({details})' if details else ''}.", fix)


def _cause_and_fix(error: OAuthError, quoter: Quoter) -> tuple[str, str]:
    if isinstance(error, IssuerNeeded):
        issuer = quoter.issuer(error.issuer)
        return (
            "this client is used only with an authorization server that you have named",
            f"If you trust the one that the server names, add --issuer {issuer}",
        )
    if isinstance(error, PreRegistrationRequiredError):
        issuer = quoter.issuer(error.issuer)
        return (
            f"{issuer} does not let clients register themselves",
            f"Register an app there, and give --client-id ID --issuer {issuer} with any "
            "--client-secret-env NAME. Or pass a token with --bearer-env NAME.",
        )
    if error.reason in _REASONS:
        return _REASONS[error.reason]
    cause = error.reason.replace("_", " ")
    if isinstance(error, AuthorizationFailedError | AuthorizationRequiredError):
        return cause, _SIGN_IN
    return cause, _START_AFRESH if isinstance(error, OAuthUnavailableError) else _USE_TOKEN

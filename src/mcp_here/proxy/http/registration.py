"""Who `wrap` says it is when it signs in, if the user has told it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from mcp_here.errors import HereError
from mcp_here.proxy.http.origin import Origin

_CALLBACK = "http://127.0.0.1/callback"
# No user name, query or fragment, and nothing that two URL parsers could read differently.
_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+(/(?!\.\.?(/|$))[\w.~%!$&'()*+,;=:@-]*)*", re.ASCII)


@dataclass(frozen=True)
class Registration:
    """With nothing set, `wrap` registers itself with whichever issuer the server names."""

    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    client_metadata_url: str | None = None
    issuer: str | None = None
    redirect_uri: str | None = None
    scopes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.client_id is not None and not re.fullmatch(r"(?!\$\{)[ -~]+", self.client_id):
            raise HereError("--client-id is not a client's id.", "Copy it from the app's page.")
        if self.client_secret and not self.client_id:
            raise HereError("--client-secret-env is for a registered app.", "Add --client-id ID.")
        if self.client_id and self.client_metadata_url is not None:
            raise HereError(
                "--client-id and --client-metadata-url each name the client.", "Give only one."
            )
        if self.issuer is not None and not _private_origin(self.issuer):
            raise HereError(
                "--issuer is not a plain https URL.",
                "Give the authorization server's, such as https://github.com/login/oauth.",
            )
        if self.client_metadata_url is not None and not _is_document(self.client_metadata_url):
            raise HereError(
                "--client-metadata-url is not a plain https URL with a path.",
                "Give the document's address, such as https://example.com/client.json.",
            )
        if self.redirect_uri is not None and not _is_callback(self.redirect_uri):
            raise HereError(
                "--redirect-uri is not a plain http URL on 127.0.0.1, [::1] or localhost.",
                "Register one such as http://127.0.0.1:8976/callback with the app, and give that.",
            )

    @property
    def callback(self) -> str | None:
        """Where to wait for the browser, if that is fixed. Port 0 is any that is free."""
        uri = self.redirect_uri or (self.client_id and _CALLBACK)
        if not uri:
            return None
        parts = urlsplit(uri)
        return parts._replace(netloc=f"{parts.netloc}:0").geturl() if parts.port is None else uri


def _private_origin(url: str) -> Origin | None:
    with suppress(ValueError):
        if _PLAIN_URL.fullmatch(unquote(url)) and (origin := Origin.of(url)).is_private:
            return origin
    return None


def _is_document(url: str) -> bool:
    origin = _private_origin(url)
    return bool(origin and origin.scheme == "https" and urlsplit(url).path.strip("/"))


def _is_callback(url: str) -> bool:
    origin = _private_origin(url)
    return bool(origin and origin[:2] in [("http", h) for h in ("127.0.0.1", "::1", "localhost")])

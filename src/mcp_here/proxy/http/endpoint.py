"""Where a remote server is, and the headers that the user wants it to get."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, urlsplit

from mcp_here.errors import HereError
from mcp_here.proxy.http.origin import Origin

if TYPE_CHECKING:
    from mcp_here.proxy.http.registration import Registration

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")

_CREDENTIAL = re.compile(r"auth|cookie|key|password|secret|token")
_RESERVED = re.compile(
    r"accept(-encoding)?|connection|content-(length|type)|transfer-encoding|last-event-id"
    r"|mcp-(method|name|param-.*|protocol-version|session-id)"
)


@dataclass(frozen=True)
class Endpoint:
    origin: Origin
    target: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    registration: "Registration | None" = None

    @classmethod
    def parse(
        cls,
        url: str,
        plain: Mapping[str, str] | None = None,
        secret: Mapping[str, str] | None = None,
        registration: "Registration | None" = None,
    ) -> Self:
        url = url.strip()
        try:
            origin, target = Origin.of(url), target_of(url)
        except ValueError:
            raise HereError(
                "--url is not a valid http or https URL.",
                "Give the server's whole address, such as https://api.githubcopilot.com/mcp/.",
            ) from None
        if "@" in urlsplit(url).netloc:
            raise HereError(
                "--url holds a user name or password, which other programs could read.",
                "Pass credentials with --bearer-env NAME or --header-env Authorization=NAME.",
            )
        headers, secrets = _checked(plain or {}), _checked(secret or {})
        secrets = {name: headers[name] for name in headers if _CREDENTIAL.search(name)} | secrets
        if secrets and not origin.is_private:
            raise HereError(
                f"The {min(secrets)} header would travel to {origin} unencrypted.",
                "Use the server's https:// address, or a tunnel that ends on localhost.",
            )
        if registration and "authorization" in secrets:
            raise HereError(
                "With an Authorization header or --bearer-env, there is no signing in.",
                "Leave out either that, or --client-id and the other OAuth options.",
            )
        if registration and not origin.is_private:
            raise HereError(
                f"OAuth tokens would travel to {origin} unencrypted.",
                "Give the server's https:// address as --url, or a tunnel that ends on localhost.",
            )
        return cls(origin, target, headers | secrets, tuple(secrets.values()), registration)

    @property
    def url(self) -> str:
        return f"{self.origin}{self.target}"


def target_of(url: str) -> str:
    """The path and query, as they stand in a request line."""
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return quote(target, safe="%/:=&?~+!$,;'@()*[]")


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name):
            raise HereError(
                "A header's name is empty, or has a space or a separator in it.",
                "Write --header 'X-Name: value' or --header-env X-Name=VARIABLE.",
            )
        if _RESERVED.fullmatch(name.lower()):
            raise HereError(f"The {name} header belongs to the protocol.", "Leave it out.")
        if not (value.isascii() and value.isprintable()):
            raise HereError(
                f"The value for the {name} header is not one line of ASCII text.",
                "Check it for line breaks and curly quotes.",
            )
    return {name.lower(): value for name, value in headers.items()}

"""The part of `wrap` that is about `--url`. A local `wrap` imports it too, so it loads little."""

import argparse
import os
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from mcp_here.errors import HereError

if TYPE_CHECKING:
    from mcp_here.proxy.http.endpoint import Endpoint
    from mcp_here.proxy.http.link import HttpLink
    from mcp_here.proxy.http.registration import Registration

_OAUTH = "client_id", "client_secret_env", "client_metadata_url", "issuer", "redirect_uri", "scope"


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("remote servers")
    group.add_argument("--url", help="a Streamable HTTP server, in place of COMMAND")
    group.add_argument("--bearer-env", metavar="NAME", help="send this variable as a bearer token")
    group.add_argument(
        "--header-env",
        metavar="HEADER=NAME",
        action="append",
        default=[],
        help="send this variable as a header",
    )
    group.add_argument(
        "--header",
        metavar="'HEADER: VALUE'",
        action="append",
        default=[],
        help="send a header that is no secret",
    )
    add = group.add_argument
    add("--client-id", metavar="ID", help="sign in as this registered OAuth app")
    add("--client-secret-env", metavar="NAME", help="the variable that holds that app's secret")
    add("--client-metadata-url", metavar="URL", help="sign in with this client metadata document")
    add("--issuer", metavar="URL", help="sign in only with this authorization server")
    add("--redirect-uri", metavar="URL", help="the app's callback address, on this machine")
    add("--scope", action="append", help="ask for this scope, not those that the server suggests")
    account = group.add_mutually_exclusive_group()
    account.add_argument("--sign-in", action="store_true", help="sign in with OAuth now, and exit")
    account.add_argument("--sign-out", action="store_true", help="forget that sign-in, and exit")


def run_account_action(options: argparse.Namespace) -> bool:
    """Sign in or out, if that was asked for. True if it was."""
    if options.url is None:
        _refuse_remote_options(options)
    if not (options.sign_in or options.sign_out):
        return False

    from mcp_here.proxy.http.endpoint import Endpoint
    from mcp_here.proxy.http.oauth import Account
    from mcp_here.proxy.http.tokens import TokenFolder

    endpoint = Endpoint.parse(options.url, registration=_registration(options, _variable))
    account, folder = Account(endpoint), TokenFolder(endpoint)
    if options.sign_in:
        account.sign_in()
        print(f"Signed in to {endpoint.origin}.")
    elif not folder.signed_in:
        folder.delete()
        print(f"You are not signed in to this URL on {endpoint.origin}.")
    elif account.sign_out():
        print(f"Signed out of {endpoint.origin}, which revoked the tokens.")
    else:
        print(f"Signed out of {endpoint.origin}. The tokens are deleted, but were not revoked.")
    return True


def connector(options: argparse.Namespace) -> Callable[[Callable[[bytes], None]], "HttpLink"]:
    """The options are checked now, and the HTTP client is loaded when it is needed."""
    endpoint = endpoint_from(options)

    def connect(deliver: Callable[[bytes], None]) -> "HttpLink":
        from mcp_here.proxy.http.link import HttpLink

        return HttpLink(endpoint, deliver)

    return connect


def endpoint_from(options: argparse.Namespace) -> "Endpoint":
    return _endpoint(options, _variable)


def check(options: argparse.Namespace, variables: Mapping[str, str]) -> None:
    """Raises what `wrap` would at its start with these variables, but not for one that is unset."""
    if options.url is None:
        _refuse_remote_options(options)
    else:
        _endpoint(options, lambda name, _: variables.get(name, "").strip() or "unset")


def _refuse_remote_options(options: argparse.Namespace) -> None:
    for option in ("bearer_env", "header_env", "header", "sign_in", "sign_out", *_OAUTH):
        if getattr(options, option):
            name = option.replace("_", "-")
            raise HereError(f"--{name} is for remote servers.", "Name one with --url URL.")


def _endpoint(options: argparse.Namespace, read: Callable[[str, str], str]) -> "Endpoint":
    from mcp_here.proxy.http.endpoint import Endpoint

    plain = dict(_pair(text, "--header 'HEADER: VALUE'") for text in options.header)
    variables = dict(_pair(text, "--header-env HEADER=NAME") for text in options.header_env)
    secret = {header: read(name, "--header-env") for header, name in variables.items()}
    if options.bearer_env is not None:
        if "authorization" in map(str.lower, plain | secret):
            raise HereError("--bearer-env sets the Authorization header too.", "Give only one.")
        token = read(options.bearer_env, "--bearer-env")
        secret["Authorization"] = f"Bearer {token.removeprefix('Bearer ')}"
    return Endpoint.parse(options.url, plain, secret, _registration(options, read))


def _registration(
    options: argparse.Namespace, read: Callable[[str, str], str]
) -> "Registration | None":
    if all(getattr(options, option) is None for option in _OAUTH):
        return None

    from mcp_here.proxy.http.registration import Registration

    variable = options.client_secret_env
    return Registration(
        client_id=options.client_id,
        client_secret=None if variable is None else read(variable, "--client-secret-env"),
        client_metadata_url=options.client_metadata_url,
        issuer=options.issuer,
        redirect_uri=options.redirect_uri,
        scopes=tuple(" ".join(options.scope or ()).split()),
    )


def _pair(text: str, form: str) -> tuple[str, str]:
    match = re.fullmatch(r"([^:=]*)[:=](.*)", text, re.DOTALL)
    if not match:
        raise HereError("A header has no value.", f"Write {form}.")
    return match[1].strip(), match[2].strip()


def _variable(name: str, option: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and not re.fullmatch(r"\$\{.*\}", value):
        return value
    # Hosts expand `${TOKEN}` in arguments, so anything else may be the secret itself.
    if not re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)*", name):
        raise HereError(
            f"What follows {option} is not the name of a variable that is set.",
            "Give the name, such as GITHUB_TOKEN, with no `$`, and not the secret itself.",
        )
    raise HereError(
        f"The variable {name}, named by {option}, is not set.",
        "Set it in the host's entry for this server: some hosts pass on few variables.",
    )

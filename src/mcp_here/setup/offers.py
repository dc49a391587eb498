"""Whether it is safe to wrap a server's entry."""

import re
from urllib.parse import urlsplit

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.nested import obj
from mcp_here.setup.gains import policy_of
from mcp_here.setup.variables import CERTIFICATE_VARIABLES

_SIGN_IN_SETTING = re.compile("auth|helper|scopes", re.IGNORECASE)
_TOKEN_HEADER = re.compile(r"(?i)auth|bearer|cookie|credential|key|passw|secret|token|(\b|_)pat\b")
# Short words and numbers, with no user, query or variable.
_PLAIN_URL = re.compile(
    r"\w+://(\[[\d:a-f]+\]|(\w{1,19}[.-]+)*\w{1,19})(:\d+)?([/._-]+([a-z]{1,15}|v?\d{1,4}))*/?"
)


def obstacle(entry: Entry) -> str | None:
    """Why this entry would stop working, or leak a secret, if we wrapped it."""
    table = entry.table
    if table.get("remote") or table.get("environment_id", "local") != "local":
        return "it runs on another machine"
    if entry.host.starts_in_cmd and not {"&", "&&", "|", "||"}.isdisjoint(
        " ".join(entry.command).split()
    ):
        return f"{entry.host.name} runs it as several commands, and only the first would be wrapped"
    if not entry.host.expands_arguments and re.search(
        entry.host.variables, "".join(entry.command[:1])
    ):
        return f"{entry.host.name} would no longer expand the variable in its command. Write it out"
    policy = policy_of(entry)
    try:
        policy.resolver()
    except HereError as error:
        return f"wrap would not start, since {error.cause.rstrip('.')}"
    # Hosts disagree about which of the two wins.
    if entry.url and "command" not in table:
        return _remote_obstacle(entry, entry.url)
    if entry.has_malformed_command:
        return "it needs a program and a list of arguments, all as text, with any number in quotes"
    return None if entry.command and not entry.url else "it is not plainly one command or one URL"


def _remote_obstacle(entry: Entry, address: str) -> str | None:
    table, host = entry.table, entry.host
    try:
        url = urlsplit(address)
    except ValueError:
        return "its URL is not valid"
    if not _PLAIN_URL.fullmatch(address):
        return "its URL may hold a secret, which wrap's command line would show to other programs"

    on_this_machine = url.hostname in ("localhost", "127.0.0.1", "::1")
    headers = (*entry.headers, *entry.header_variables)
    has_token = entry.bearer_variable or any(map(_TOKEN_HEADER.search, headers))
    signs_in = any(_SIGN_IN_SETTING.search(key) and table[key] is not False for key in table)
    if signs_in or not (has_token or on_this_machine):
        return f"its sign-in belongs to {host.name}, which would not share it"

    if others := sorted(map(str, obj(table.get("requestOptions")).keys() - {"headers"})):
        return f"wrap would not heed {' and '.join(others)} in its requestOptions"

    usual = "http" if "httpUrl" in table else host.default_transport
    transport = table.get("type") or table.get("transportType") or usual
    if transport in ("sse", "ws") or url.path.endswith("/sse"):
        return "it does not use Streamable HTTP"
    if url.scheme != "https" and not (url.scheme == "http" and on_this_machine):
        return "wrap sends a token only over https"
    return _lost_certificates(entry) if url.scheme == "https" else None


def _lost_certificates(entry: Entry) -> str | None:
    """The host trusts them itself, and the server may be signed by one."""
    environment, host = Environment.here(entry), entry.host
    if host.passed_key:  # Wrapping lists them there.
        return None
    kept = [
        name
        for name in CERTIFICATE_VARIABLES
        if environment.of_host.get(name) and name not in environment.of_server
    ]
    if not kept:
        return None
    return (
        f"{host.name} would keep {' and '.join(kept)} from wrap, which might then not trust the "
        f"server's certificate. Set the same in the entry's {host.env_key} first"
    )

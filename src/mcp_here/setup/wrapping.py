"""Turns a server's entry into one that runs it through `wrap`, and back."""

import os
import re
from collections.abc import Container
from urllib.parse import urlsplit

from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.entries import URL_KEYS, Entry, as_table
from mcp_here.hosts.config.table import Host
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy
from mcp_here.setup.launcher import Invocation
from mcp_here.setup.masking import SECRET_NAME, masked
from mcp_here.setup.variables import environment, expanded

_HEADER_KEYS = ("headers", "http_headers")
_LOCAL_KEYS = ("type", "command", "args", "cwd", "env", "envFile", "environment", "env_vars")
_CODEX_KEYS = ("bearer_token_env_var", "env_http_headers")
_TRANSPORT_KEYS = (*_LOCAL_KEYS, "transportType", *URL_KEYS, *_HEADER_KEYS, *_CODEX_KEYS, "oauth")
_HOST_SIGN_IN = re.compile("auth|helper|scopes", re.IGNORECASE)
_NETWORK_VARIABLES = re.compile("(https?|all|no)_proxy|ssl_cert_(file|dir)", re.IGNORECASE)


def fills(entry: Entry) -> str:
    """The parameters that this server's profile would fill, if it has a profile and they can be."""
    command = [expanded(word, entry.host) for word in entry.command]
    policy = Policy(Options(command, None if command else entry.url), environment(entry), launch="")
    if not policy.profile:
        return ""
    names = dict.fromkeys(name.rstrip("?") for group in policy.profile.fill for name in group)
    schema = {"properties": {name: {} for name in names}, "required": list(names)}
    plan = policy.rules.plan({"inputSchema": schema, "annotations": {"readOnlyHint": True}})
    filled = ", ".join(slot.name for group in plan.groups for slot in group)
    return f"{filled} (for {policy.forge})" if filled and policy.forge else filled


def obstacle(entry: Entry) -> str | None:
    """Why this entry would stop working, or leak a secret, if we wrapped it."""
    table = entry.table
    if table.get("remote") or table.get("environment_id", "local") != "local":
        return "it runs on another machine"
    if entry.command and not entry.url:
        return None
    if not entry.url or not _is_plainly_remote(table):
        return "its entry is not plainly one command or one URL"
    return _remote_obstacle(entry, entry.url)


def _remote_obstacle(entry: Entry, address: str) -> str | None:
    table = entry.table
    try:
        url = urlsplit(address)
    except ValueError:
        return "its URL is not valid"
    on_this_machine = url.hostname in ("localhost", "127.0.0.1", "::1")
    has_token = "bearer_token_env_var" in table or any(
        SECRET_NAME.search(name) for name in (*_headers(entry), *_headers_by_variable(entry))
    )
    transport = table.get("type") or table.get("transportType") or entry.host.default_transport
    if masked(address) != address or re.search(entry.host.variables, address):
        return "its URL may hold a secret, which wrap's command line would show to other programs"
    if any(_HOST_SIGN_IN.search(key) and table[key] not in (False, None) for key in table) or not (
        has_token or on_this_machine
    ):
        return f"its sign-in belongs to {entry.host.name}, which would not share it"
    if transport in ("sse", "ws") or url.path.endswith("/sse"):
        return "it does not use Streamable HTTP"
    if url.scheme != "https" and not (url.scheme == "http" and on_this_machine):
        return "wrap sends a token only over https"
    return None


def wrapped(entry: Entry, program: str) -> Table:
    wrap = [program, "wrap", *([] if entry.host.gives_project else ["--directory-tools"])]
    if entry.command:
        return entry.running([*wrap, "--", *entry.command])

    # Header values move to the entry's environment, where the host expands them just the same
    # and no process list shows them.
    host = entry.host
    env = {_variable_for(header): value for header, value in _headers(entry).items()}
    variables = {header: _variable_for(header) for header in _headers(entry)}
    inherited = _headers_by_variable(entry)
    wrap += ["--url", entry.url or ""]
    for header, variable in (variables | inherited).items():
        wrap += ["--header-env", f"{header}={variable}"]
    passed = list(inherited.values())
    if bearer := entry.table.get("bearer_token_env_var"):
        wrap += ["--bearer-env", bearer]
        passed.append(bearer)

    table = local_entry(host, wrap) | _without(entry.table, _TRANSPORT_KEYS)
    if env or entry.env:
        table[host.env_key] = entry.env | env
    if not host.passes_environment:
        table["env_vars"] = [*passed, *filter(_NETWORK_VARIABLES.fullmatch, os.environ)]
    return table


def unwrapped(entry: Entry, invocation: Invocation, original: Entry) -> Table:
    """`entry`, which runs `wrap`, as it would be by now if we had never wrapped `original`."""
    if invocation.child:
        table = entry.running(invocation.child)
        return (
            table if table.get("args") or "args" in original.table else _without(table, ("args",))
        )
    options = dict(zip(invocation.arguments, invocation.arguments[1:], strict=False))
    if not (original.url and "--url" in options):
        return entry.table

    table = {key: original.table[key] for key in _TRANSPORT_KEYS if key in original.table}
    for key, value in table.items():
        if key in URL_KEYS and value == original.url:
            table[key] = options["--url"]
        elif key == "bearer_token_env_var":
            table[key] = options.get("--bearer-env", value)
        elif key in _HEADER_KEYS and isinstance(value, dict):
            table[key] = {h: entry.env.get(_variable_for(h), v) for h, v in value.items()}
    return table | _without(entry.table, _LOCAL_KEYS)


def local_entry(host: Host, command: list[str]) -> Table:
    return Entry(host, (), {"type": host.local_type} if host.local_type else {}).running(command)


def _is_plainly_remote(table: Table) -> bool:
    """Hosts disagree about an entry with a command as well, and refuse a name that is no text."""
    names = [
        table.get("bearer_token_env_var", ""),
        *as_table(table.get("env_http_headers")).values(),
    ]
    return "command" not in table and all(isinstance(name, str) for name in names)


def _headers(entry: Entry) -> Table:
    return {k: v for key in _HEADER_KEYS for k, v in as_table(entry.table.get(key)).items()}


def _headers_by_variable(entry: Entry) -> Table:
    return as_table(entry.table.get("env_http_headers"))


def _variable_for(header: str) -> str:
    return "MCP_HERE_HEADER_" + re.sub(r"[^A-Z0-9]", "_", header.upper())


def _without(table: Table, keys: Container[str]) -> Table:
    return {key: value for key, value in table.items() if key not in keys}

"""Turns a server's entry into one that runs it through `wrap`, and back."""

import os
import re
from collections.abc import Container
from itertools import pairwise

from mcp_here.hosts.config.changes import Table, with_value
from mcp_here.hosts.config.entries import HEADER_PLACES, TOKEN_KEY, URL_KEYS, Entry
from mcp_here.hosts.config.host import Host
from mcp_here.nested import dig, obj
from mcp_here.setup.launcher import Invocation, spelled_for
from mcp_here.setup.variables import NETWORK_VARIABLES

SERVER_NAME = "mcp-here"

_LOCAL_KEYS = ("type", "command", "args", "cwd", "env", "envFile", "environment", "env_vars")
_HEADER_KEYS = (*(keys[0] for keys in HEADER_PLACES), TOKEN_KEY)
_SIGN_IN_KEYS = (*_HEADER_KEYS, "bearer_token_env_var", "env_http_headers", "oauth")
_TRANSPORT_KEYS = (*_LOCAL_KEYS, "transportType", *URL_KEYS, *_SIGN_IN_KEYS)


def local_entry(host: Host, command: list[str]) -> Table:
    return Entry(host, (), {"type": host.local_type} if host.local_type else {}).running(command)


def own_entry(host: Host, program: str) -> Entry:
    table = local_entry(host, [spelled_for(host, program), "serve"])
    entry = Entry(host, (host.key, SERVER_NAME), table, SERVER_NAME)
    return entry.holding(completed(entry))


def wrapped(entry: Entry, program: str) -> Table:
    wrap = [spelled_for(entry.host, program), "wrap"]
    wrap += [] if entry.host.gives_project else ["--directory-tools"]
    if entry.url:
        return _wrapped_remote(entry, [*wrap, "--url", entry.url])
    return entry.running([*wrap, "--", *entry.command])


def completed(entry: Entry) -> Table:
    """An entry that runs us, with any setting or inherited variable that it lacks and we need."""
    ours, host, table = Invocation.of(entry.command), entry.host, dict(entry.table)
    needed: list[str] = []
    if ours and ours.verb == "serve":
        table |= {key: value for key, value in host.own_settings if key not in table}
        # It has to find the projects that were saved in a terminal.
        needed = ["XDG_CONFIG_HOME"] if os.environ.get("XDG_CONFIG_HOME") else []
    elif ours and "--url" in ours.own_arguments:
        needed = list(filter(NETWORK_VARIABLES.fullmatch, os.environ))
    lacking = [name for name in needed if name not in entry.passed_names]
    if lacking and host.passed_key and isinstance(passed := table.get(host.passed_key, []), list):
        table[host.passed_key] = [*passed, *lacking]
    return table


def unwrapped(entry: Entry, invocation: Invocation, original: Entry) -> Table:
    """`entry`, which runs `wrap`, as it would be by now if we had never wrapped `original`."""
    if invocation.child:
        table = entry.running(invocation.child)
        needs_args = table.get("args") or "args" in original.table
        return table if needs_args else _without(table, ("args",))
    options = dict(pairwise(invocation.arguments))
    if not (original.url and "--url" in options):
        return entry.table

    table = {key: original.table[key] for key in _TRANSPORT_KEYS if key in original.table}
    for key, value in table.items():
        if key in URL_KEYS and value == original.url:
            table[key] = options["--url"]
        elif key == "bearer_token_env_var":
            table[key] = options.get("--bearer-env", value)
        elif key == TOKEN_KEY and (header := entry.env.get(_variable_for("Authorization"))):
            table[key] = str(header).removeprefix("Bearer ")
    for keys in HEADER_PLACES:
        for header, value in obj(dig(table, *keys)).items():
            table = with_value(table, (*keys, header), entry.env.get(_variable_for(header), value))
    return table | _without(entry.table, _LOCAL_KEYS)


def _wrapped_remote(entry: Entry, command: list[str]) -> Table:
    """Headers move to the environment, which hosts expand alike and no process list shows."""
    moved = {header: _variable_for(header) for header in entry.headers}
    for header, variable in (moved | entry.header_variables).items():
        command += ["--header-env", f"{header}={variable}"]
    inherited = list(entry.header_variables.values())
    if entry.bearer_variable:
        command += ["--bearer-env", entry.bearer_variable]
        inherited.append(entry.bearer_variable)

    table = local_entry(entry.host, command) | _without(entry.table, _TRANSPORT_KEYS)
    if env := entry.env | {moved[header]: value for header, value in entry.headers.items()}:
        table[entry.host.env_key] = env
    if key := entry.host.passed_key:
        table[key] = inherited
    return completed(entry.holding(table))


def _variable_for(header: str) -> str:
    return "MCP_HERE_HEADER_" + re.sub(r"[^A-Z0-9]", "_", header.upper())


def _without(table: Table, keys: Container[str]) -> Table:
    return {key: value for key, value in table.items() if key not in keys}

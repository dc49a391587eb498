"""What the host says about itself, as the server should hear it."""

import re

from mcp_here.hosts.clues import CAPABILITIES_KEY, PROJECT_KEY, Json, obj
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.wire import Members, Message

_HOST_KEYS = (PROJECT_KEY, "x-codex-", "codex/")
_PROTOCOL_KEYS = ("io.modelcontextprotocol/", "progressToken")
_PATH_OR_REMOTE = re.compile(
    r"""(?ix)
    (^|[\s"'=]) ( ~?/[^/\s] | [a-z]:[/\\] | \\\\ | (file|ssh|git|vscode-remote):/ | \w+@[\w.-]+: )
    | \.git/?($|["\s]) | ://(www\.)?(github\.com|gitlab\.com|bitbucket\.org)/
    """
)


def edits_everything(policy: Policy) -> bool:
    """Whether we answer for the host's roots, and so have a say in each request's `_meta`."""
    return policy.options.roots or policy.reach.kind == "remote"


def outbound(message: Message, policy: Policy) -> bytes:
    if not edits_everything(policy):
        return message.line
    params = message.part("params")
    edited = outbound_params(params, policy)
    if message.method == "initialize":
        capabilities = _capabilities(wire.value(params.get("capabilities")), policy)
        edited = {**edited, "capabilities": capabilities}
    return message.line if edited is params else message.changed(params=edited)


def outbound_params(params: Members, policy: Policy) -> Members:
    meta = obj(wire.value(params.get("_meta")))
    edited = outbound_meta(meta, policy)
    return params if edited == meta else {**params, "_meta": edited}


def outbound_meta(meta: Json, policy: Policy) -> Json:
    if policy.reach.kind != "local":
        meta = {key: entry for key, entry in meta.items() if not _is_private(key, entry)}
    if CAPABILITIES_KEY in meta and edits_everything(policy):
        return {**meta, CAPABILITIES_KEY: _capabilities(meta[CAPABILITIES_KEY], policy)}
    return meta


def _capabilities(declared: object, policy: Policy) -> Json:
    others = {name: details for name, details in obj(declared).items() if name != "roots"}
    return {**others, "roots": {"listChanged": True}} if policy.options.roots else others


def _is_private(key: str, entry: object) -> bool:
    if key.startswith(_PROTOCOL_KEYS):
        return False
    return key.startswith(_HOST_KEYS) or _holds_path_or_remote(entry)


def _holds_path_or_remote(entry: object) -> bool:
    unread = [entry]
    while unread:
        match unread.pop():
            case str(text) if _PATH_OR_REMOTE.search(text):
                return True
            case dict(members):
                unread += (*members, *members.values())
            case list(items):
                unread += items
    return False

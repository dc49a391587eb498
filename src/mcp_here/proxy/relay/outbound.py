"""What the host says about itself, as the server should hear it."""

from mcp_here.hosts.known import HARMLESS_KEYS
from mcp_here.nested import Json, obj
from mcp_here.protocol import CAPABILITIES_KEY, CLIENT_KEY, SUBSCRIPTION_KEY, VERSION_KEY
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.wire import Message

# A host may put anything in `_meta`, so another machine gets only what is known to say nothing
# of this one.
_HARMLESS_KEYS = HARMLESS_KEYS | {
    *(VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY, SUBSCRIPTION_KEY),
    *("io.modelcontextprotocol/logLevel", "io.modelcontextprotocol/related-task"),
    *("progressToken", "traceparent"),
}
_HARMLESS_INFO = ("name", "title", "version")


def answers_for_roots(policy: Policy) -> bool:
    """Whether the server's roots are ours to give, rather than the host's."""
    return policy.options.roots or policy.reach.kind == "remote"


def outbound(message: Message, policy: Policy) -> bytes:
    """For any request or notification but a call."""
    if policy.reach.kind == "local" and not policy.options.roots:
        return message.line
    params, changes = message.part("params"), {}
    meta = wire.shallow(params.get("_meta"))
    if (edited := outbound_meta(meta, policy)) is not meta:
        changes["_meta"] = edited
    if message.method == "initialize" and answers_for_roots(policy):
        changes["capabilities"] = _capabilities(wire.value(params.get("capabilities")), policy)
    if message.method == "initialize" and policy.reach.kind != "local" and "clientInfo" in params:
        changes["clientInfo"] = _info(wire.value(params["clientInfo"]))
    return message.changed(params=params | changes) if changes else message.line


def outbound_meta(meta: Json, policy: Policy) -> Json:
    """`meta` itself, if there is nothing to change."""
    if meta and policy.reach.kind != "local":
        meta = {key: entry for key, entry in meta.items() if key in _HARMLESS_KEYS}
        if CLIENT_KEY in meta:
            meta[CLIENT_KEY] = _info(meta[CLIENT_KEY])
    if CAPABILITIES_KEY in meta and answers_for_roots(policy):
        return {**meta, CAPABILITIES_KEY: _capabilities(meta[CAPABILITIES_KEY], policy)}
    return meta


def _info(declared: object) -> Json:
    return {key: entry for key, entry in obj(declared).items() if key in _HARMLESS_INFO}


def _capabilities(declared: object, policy: Policy) -> Json:
    others = {name: details for name, details in obj(declared).items() if name != "roots"}
    return {**others, "roots": {"listChanged": True}} if policy.options.roots else others

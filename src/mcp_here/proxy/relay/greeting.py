"""The server's answer to `initialize` or `server/discover`, and what we add to it."""

from mcp_here.hosts.clues import Host, asking_for_codex_directory, obj, text
from mcp_here.proxy import wire
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.wire import Members

_SERVER_KEY = "io.modelcontextprotocol/serverInfo"


def server_name(result: Members) -> str:
    info = wire.value(result.get("serverInfo")) or obj(wire.value(result.get("_meta"))).get(
        _SERVER_KEY
    )
    return text(obj(info).get("name")) or ""


def amended(result: Members, host: Host, policy: Policy) -> Members | None:
    """None if nothing needs adding."""
    capabilities = obj(wire.value(result.get("capabilities")))
    added = asking_for_codex_directory(capabilities) if host.is_codex else {}
    if policy.options.directory_tools and "tools" not in capabilities:
        added["tools"] = {}
    # Claude Code moves between projects, so we may have to tell it that the tools have changed.
    tools = added.get("tools", capabilities.get("tools"))
    moves = policy.follows and host.is_claude_code and "protocolVersion" in result
    if moves and isinstance(tools, dict) and not tools.get("listChanged"):
        added["tools"] = {**tools, "listChanged": True}
    return {**result, "capabilities": {**capabilities, **added}} if added else None

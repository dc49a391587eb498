"""Names from the MCP specification.

It has two eras. Up to 2025-11-25, a connection opens with a handshake and a server may send
requests. From 2026-07-28 it is stateless: each request says in `_meta` who sends it, and a server
asks by answering `input_required`, upon which the host sends the request again.
"""

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
"""Only in the stateless era."""
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"

INITIALIZE, DISCOVER = "initialize", "server/discover"
GREETINGS = frozenset({INITIALIZE, DISCOVER})
CALLS = frozenset({"tools/call", "prompts/get", "resources/read"})
"""The only methods that can be answered with `input_required`."""

UNCACHEABLE = {"ttlMs": 0, "cacheScope": "private"}
"""For an answer about a project, which a host would otherwise keep after the agent has moved."""

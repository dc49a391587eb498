"""What `mcp_here.sdk` and `mcp_here.fastmcp` share: all but the translation."""

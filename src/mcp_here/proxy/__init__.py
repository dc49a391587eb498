"""`mcp-here wrap`: a relay that does no I/O, and the pipes and sockets around it."""

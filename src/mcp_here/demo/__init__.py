"""`mcp-here demo`: a small host, and a small server that knows nothing of projects."""

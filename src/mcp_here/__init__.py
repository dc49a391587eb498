"""Tells any MCP server which project the user is in."""

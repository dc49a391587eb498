"""`mcp-here hook`: Claude Code's `PreToolUse` hook. It never prints, decides or fails."""

import json
import sys

from mcp_here.hosts import hook


def run(arguments: list[str]) -> int:
    if {"-h", "--help"}.intersection(arguments) or sys.stdin.isatty():
        from mcp_here.cli.usage import command_parser

        example = """echo '{"tool_use_id": "toolu_1", "cwd": "/code/shop"}' | mcp-here hook"""
        command_parser(
            "hook", "mcp-here install claude-code   # adds the hook", example
        ).print_help()
        return 0
    try:
        event = json.loads(sys.stdin.buffer.read())
        hook.record(event["tool_use_id"], event["cwd"])
    except Exception:  # Status 2 would block the user's call, and any other would nag them.
        return 0
    return 0

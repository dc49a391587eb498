"""`mcp-here hook`: Claude Code's `PreToolUse` hook. It never decides or fails."""

import sys

from mcp_here.hosts import claude_code_hook


def run(arguments: list[str]) -> int:
    if {"-h", "--help"}.intersection(arguments) or sys.stdin.isatty():
        from mcp_here.cli.usage import command_parser

        example = """echo '{"tool_use_id": "toolu_1", "cwd": "/code/shop"}' | mcp-here hook"""
        command_parser(
            "hook", "mcp-here install claude-code   # adds the hook", example
        ).print_help()
        return 0
    print(claude_code_hook.respond(sys.stdin.buffer.read()), end="")
    return 0

"""Help texts: the overview, and the parser that each command starts from."""

import argparse
import functools

from mcp_here.cli import COMMANDS

# A given width also spares argparse from importing `shutil` to measure the terminal.
_FORMATTER = functools.partial(argparse.RawDescriptionHelpFormatter, width=88)


def command_parser(name: str, *examples: str, usage: str | None = None) -> argparse.ArgumentParser:
    summary = COMMANDS[name]
    return argparse.ArgumentParser(
        prog=f"mcp-here {name}",
        usage=usage,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=_examples(*examples),
        formatter_class=_FORMATTER,
        allow_abbrev=False,
    )


def subcommand_parser(
    actions: "argparse._SubParsersAction[argparse.ArgumentParser]",
    name: str,
    summary: str,
    example: str,
) -> argparse.ArgumentParser:
    epilog = _examples(example)
    return actions.add_parser(name, help=summary, epilog=epilog, formatter_class=_FORMATTER)


def run(arguments: list[str]) -> int:
    """What `mcp-here` does when it is given no command that it knows."""
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog="mcp-here",
        description="Tells any MCP server which project you are in.",
        epilog=_examples("mcp-here demo", "mcp-here wrap -- uvx mcp-server-git"),
        formatter_class=_FORMATTER,
    )
    parser.add_argument("--version", action="version", version=f"mcp-here {version('mcp-here')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments)
    parser.print_help()
    return 2


def _examples(*commands: str) -> str:
    return "\n  ".join(("examples:", *commands))

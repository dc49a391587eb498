"""`mcp-here demo`: the same real calls, before and after wrapping."""

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.model import Project
from mcp_here.project.resolver import project_at
from mcp_here.text import printable

if TYPE_CHECKING:
    from mcp_here.demo.host import Exchange


def run(arguments: list[str]) -> int:
    parser = command_parser("demo", "mcp-here demo")
    parser.add_argument("--sample", action="store_true", help="use a sample, not this repository")
    options = parser.parse_args(arguments)

    from rich.console import Console

    from mcp_here.demo.host import before_and_after, make_sample

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    with tempfile.TemporaryDirectory(prefix="mcp-here-") as scratch:
        project = None if options.sample else _current_repository()
        if project is None:
            make_sample(Path(scratch, "shop"))
            project = project_at(str(Path(scratch, "shop")))
        console.print(f"The agent is in {printable(project.root)}. Its host starts servers in /.")
        before, after = before_and_after(project)

    for title, exchanges in ("Before: SERVER", before), ("After: mcp-here wrap -- SERVER", after):
        console.print(f"\n{title}", style="bold")
        for exchange in exchanges:
            given = ", ".join(f'{name}="{value}"' for name, value in exchange.arguments.items())
            console.print(f"  {f'{exchange.tool}({given})':28}", end="")
            console.print(_outcome(exchange), style="green" if exchanges is after else "red")
    console.print("\nTo set up your own hosts and servers, run: mcp-here install")
    return 0


def _current_repository() -> Project | None:
    """If it has what the demo shows: a forge and a commit."""
    try:
        project = project_at(None)
        Git(project.git_root or project.root).run("rev-parse", "--verify", "HEAD")
    except HereError:
        return None
    return project if project.repo else None


def _outcome(exchange: "Exchange") -> str:
    text = exchange.blocks[0].removeprefix(f"Error executing tool {exchange.tool}: ")
    if missing := re.findall(r"^(\w+)\n\s+Field required", text, re.MULTILINE):
        text = f"{' and '.join(missing)} are required"
    return printable(f"error: {text}" if exchange.failed else text)

"""`mcp-here projects`: names for project folders."""

import json
import os

from mcp_here.cli.usage import command_parser, subcommand_parser
from mcp_here.project import saved
from mcp_here.project.resolver import resolve_here
from mcp_here.project.spelling import is_unset
from mcp_here.text import printable

EXAMPLES = {
    "add": "mcp-here projects add shop ~/code/shop",
    "list": "mcp-here projects list",
    "remove": "mcp-here projects remove shop",
}


def run(arguments: list[str]) -> int:
    parser = command_parser("projects", *EXAMPLES.values())
    actions = parser.add_subparsers(dest="action", required=True)
    add = subcommand_parser(actions, "add", "save a project under a name", EXAMPLES["add"])
    add.add_argument("name", metavar="NAME")
    add.add_argument("directory", nargs="?", metavar="DIR", help="default: the current project")
    listing = subcommand_parser(actions, "list", "show the saved projects", EXAMPLES["list"])
    listing.add_argument("--json", action="store_true", help="print JSON")
    remove = subcommand_parser(actions, "remove", "forget a name", EXAMPLES["remove"])
    remove.add_argument("name", metavar="NAME")
    options = parser.parse_args(arguments)

    if options.action == "add":
        if options.directory is not None and is_unset(options.directory):
            parser.error("DIR is empty, or holds a variable that was not expanded")
        project = resolve_here(options.directory).project
        directory = project.directory if options.directory else project.root
        saved.add(options.name, directory)
        print(f"Saved {options.name}: {printable(directory)}")
    elif options.action == "remove":
        saved.remove(options.name)
        print(f"Removed {printable(options.name)}. Its folder is untouched.")
    elif options.json:
        print(json.dumps(saved.load(), indent=2))
    else:
        _show(saved.load())
    return 0


def _show(projects: dict[str, str]) -> None:
    if not projects:
        print(f"No project is saved. Save one with: {EXAMPLES['add']}")
    width = max(map(len, projects), default=0)
    for name, directory in sorted(projects.items()):
        note = "" if os.path.isdir(directory) else "  (missing)"
        print(printable(f"{name:{width}}  {directory}{note}"))

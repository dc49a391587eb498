"""`mcp-here where`: the project that is found here, and why."""

import os

from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.project.clues import Query
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings
from mcp_here.project.urls import checked_forge
from mcp_here.text import printable


def run(arguments: list[str]) -> int:
    parser = command_parser(
        "where",
        "mcp-here where",
        "mcp-here where ~/code/shop --json",
        "mcp-here where --forge gitlab.com",
    )
    parser.add_argument("directory", nargs="?", metavar="DIR", help="or a saved project's name")
    parser.add_argument("--forge", metavar="HOST", help="answer as for a server of this host")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)

    forge = None if options.forge is None else checked_forge(options.forge, "--forge")
    clues = clues_in({}, os.environ, Introduction(), True)
    found = Resolver(Settings(), "terminal").resolve_now(clues, Query(options.directory, forge))
    project, repo = found.project, found.best.repo
    if isinstance(repo, HereError):
        repository = f"none: {repo.cause} {repo.fix}"
    else:
        repository = f"{repo} (from {found.repo_origin})"

    if options.json:
        import json

        steps = [step._asdict() for step in found.trail]
        print(json.dumps({**project.as_json(), "trail": steps}, indent=2))
        return 0
    rows = {
        "Root": project.root,
        "Directory": project.directory,
        "Branch": project.branch or ("none (detached head)" if project.git_root else "none"),
        "Repository": repository,
        "Alternatives": ", ".join(map(str, project.alternatives)),
        "Source": project.source,
    }
    for name, value in rows.items():
        if value:
            print(f"{name:14}{printable(value)}")
    print("\nTrail")
    for step in found.trail:
        print(f"  {step.source:12}{step}")
    return 0

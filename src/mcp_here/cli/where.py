"""`mcp-here where`: the project that is found here, and why."""

import os

from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.project.resolver import resolve_here
from mcp_here.text import printable


def run(arguments: list[str]) -> int:
    parser = command_parser("where", "mcp-here where", "mcp-here where ~/code/shop --json")
    parser.add_argument("directory", nargs="?", metavar="DIR", help="or a saved project's name")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)

    found = resolve_here(options.directory, clues_in({}, os.environ, Introduction(), True))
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

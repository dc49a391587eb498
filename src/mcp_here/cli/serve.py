"""`mcp-here serve`: the working-directory and merge-request tools, over stdio."""

from mcp_here.cli.usage import command_parser


def run(arguments: list[str]) -> int:
    parser = command_parser("serve", "claude mcp add mcp-here -- mcp-here serve")
    parser.add_argument(
        "--project", metavar="DIR", help="always use this folder or saved project, not the host's"
    )
    options = parser.parse_args(arguments)

    from mcp_here.server import build

    build(options.project).run()
    return 0

"""`mcp-here serve`: the working-directory and merge-request tools, over stdio."""

import sys

from mcp_here.cli import wrap
from mcp_here.cli.usage import command_parser
from mcp_here.proxy.options import Options


def run(arguments: list[str]) -> int:
    parser = command_parser("serve", "claude mcp add mcp-here -- mcp-here serve")
    parser.add_argument(
        "--project", metavar="DIR", help="always use this folder or saved project, not the host's"
    )
    project = parser.parse_args(arguments).project
    # Behind the relay, the SDK is loaded only while a summary needs it.
    command = [sys.executable, "-P", "-m", "mcp_here.server"]
    options = Options(command, project=project, no_fill=[""], directory_tools=True, is_ours=True)
    return wrap.relay(options, arguments)

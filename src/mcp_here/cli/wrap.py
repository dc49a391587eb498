"""`mcp-here wrap`: gives an unmodified server the current project."""

import argparse
import os
import signal
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING

from mcp_here.cli import remote
from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.proxy import cache_files
from mcp_here.proxy.options import Options
from mcp_here.proxy.stdio.process import Process

if TYPE_CHECKING:
    from mcp_here.proxy.stdio.loop import Connect, Event


def run(arguments: list[str]) -> int:
    options, parsed = parse(arguments)
    if remote.run_account_action(parsed):
        return 0
    return relay(options, arguments, remote.connector(parsed) if options.url else None)


def relay(options: Options, arguments: list[str], connect: "Connect | None" = None) -> int:
    """Stand between the host and the server, until either has gone."""
    events: SimpleQueue[Event] = SimpleQueue()
    for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: events.put(number))
    # Unless we may be able to answer for it, the server starts while we load the rest of our code.
    is_needed = options.no_cache or not cache_files.is_cached(options)
    is_early = is_needed and options.command and options.starts_as_given
    first = Process(options.command) if is_early else None
    try:
        return _serve(options, arguments, connect, first, is_needed, events)
    except BaseException:
        if first:
            first.stop()
        raise


def _serve(
    options: Options,
    arguments: list[str],
    connect: "Connect | None",
    first: Process | None,
    is_needed: bool,
    events: "SimpleQueue[Event]",
) -> int:
    from mcp_here.project.launch import launch_directory
    from mcp_here.proxy.cache import Cache
    from mcp_here.proxy.policy import Policy
    from mcp_here.proxy.relay.children import FIRST_CHILD
    from mcp_here.proxy.relay.relay import Relay
    from mcp_here.proxy.routing import Router
    from mcp_here.proxy.stdio.limits import spare_address_space
    from mcp_here.proxy.stdio.log import unblocked_stderr
    from mcp_here.proxy.stdio.loop import Proxy

    environ, launch = dict(os.environ), launch_directory() or os.path.abspath(os.sep)
    policy = Policy(options, environ, launch)
    resolver = policy.resolver()
    cache = Cache(options, arguments, environ, events.put)
    spare_address_space()
    with Router(policy, resolver, launch) as router, unblocked_stderr():
        relay = Relay(policy, resolver, router, cache)
        proxy = Proxy(relay, events, cache.secrets, connect)
        if is_needed and not connect:
            words, variables = router.command_at(router.first)
            first = first or Process(words, router.first.directory, environ | variables)
            relay.adopt_first()
            proxy.add_process(FIRST_CHILD, first)
        try:
            return proxy.run()
        finally:
            cache.save()


def parse(arguments: list[str]) -> tuple[Options, argparse.Namespace]:
    parser = _parser()
    parsed = parser.parse_args(arguments)
    command = parsed.command[1:] if parsed.command[:1] == ["--"] else parsed.command
    if bool(command) == (parsed.url is not None):
        parser.error("give either a server's command after --, or --url URL")
    # Some hosts expand `~` in a command, but not in its arguments, where this one now is.
    command[:1] = map(os.path.expanduser, command[:1])
    values = {name: getattr(parsed, name) for name in Options._fields if name in parsed}
    return Options(**{**values, "command": command}), parsed


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "wrap",
        "mcp-here wrap -- github-mcp-server stdio",
        "mcp-here wrap --fill 'project_id={owner}/{name}' --forge gitlab.com -- ./my-server",
        "mcp-here wrap --url https://api.githubcopilot.com/mcp/ --bearer-env GITHUB_TOKEN",
        usage="mcp-here wrap [OPTIONS] -- COMMAND...\n       mcp-here wrap [OPTIONS] --url URL",
    )
    add = parser.add_argument
    many = partial(add, action="append", default=[])
    flag = partial(add, action="store_true")
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="{root} in it is the project")
    add("--project", metavar="DIR", help="always use this folder or saved project")
    add(
        "--repo", metavar="[HOST/]OWNER/NAME", help="the project's repository, whatever its remotes"
    )
    add("--forge", metavar="HOST", help="the host that the server talks to")
    many("--marker", dest="markers", metavar="NAME", help="a file or folder that marks a root")
    many(
        "--fill",
        type=_fill,
        metavar="[TOOL.]PARAM=TEMPLATE",
        help="fill from {host} {owner} {group} {name} {root} {git_root} {directory} {branch}",
    )
    many(
        "--no-fill",
        nargs="?",
        const="",
        metavar="TOOL|PARAM|TOOL.PARAM",
        help="do not fill this; alone, fill only what --fill names",
    )
    many(
        "--map",
        dest="maps",
        type=_map,
        metavar="HOST_PATH=SERVER_PATH",
        help="what a container or another machine calls a folder",
    )
    flag("--roots", help="offer the project as a root, even under a host that has none")
    flag("--single", help="keep one server process, not one for each project")
    flag("--directory-tools", help="add set_working_directory and get_working_directory")
    flag("--no-cache", help="always wait for the server's own greeting and lists, and keep none")
    flag("--verbose", help="explain each decision on standard error")
    remote.add_options(parser)
    return parser


def _fill(text: str) -> tuple[str, str, str]:
    from mcp_here.proxy.filling.templates import template

    target, _, form = text.partition("=")
    tool, _, parameter = target.rpartition(".")
    if not (parameter and form):
        raise argparse.ArgumentTypeError("write it as [TOOL.]PARAM=TEMPLATE")
    try:
        template(form)
    except HereError as error:
        raise argparse.ArgumentTypeError(f"{error.cause} {error.fix}") from None
    return tool or "*", parameter, form


def _map(text: str) -> tuple[str, str]:
    ours, _, theirs = text.rpartition("=")
    if not (ours and theirs):
        raise argparse.ArgumentTypeError("write it as HOST_PATH=SERVER_PATH")
    return ours if "{root}" in ours else os.path.realpath(os.path.expanduser(ours)), theirs

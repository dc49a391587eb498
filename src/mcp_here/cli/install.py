"""`mcp-here install`: register our server, wrap the others, add the hook."""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from mcp_here.cli import review
from mcp_here.cli.review import say
from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry, entries
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.hosts.known import known_hosts
from mcp_here.programs import find_program
from mcp_here.setup import install
from mcp_here.setup.change import Change
from mcp_here.setup.gains import prospect
from mcp_here.setup.launcher import PROGRAM, own_path

_UNKNOWN_GAIN = "fills any parameter that surely means this project"


def run(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    project = review.current_project().root if options.scope == "project" else None
    hosts = _hosts(options.hosts, project)
    # A project's files are shared, so they can hold no path of this machine.
    program = PROGRAM if project else own_path()
    offers = _Offers(options)
    planner = install.Planner(program, offers.make, partial(say, style="yellow"))
    say(f"Hosts: {', '.join(host.name for host in hosts)}", "bold")

    with review.Failures() as failures:
        plans = []
        for host, path, plan in _files(hosts, project, planner):
            with failures.collected():
                plans.append(plan(host, ConfigFile.read(path)))
        review.check_names(options.wrap, [e for p in plans for e in entries(p.host, p.before.data)])
        offers.name_the_rest()
        changes = [change for change in plans if change.touched]
        if not changes:
            if not failures:
                say("There is nothing to change.")
            return 0
        if not review.approved(changes, options):
            return 0 if options.dry_run else 1

        for change in changes:
            with failures.collected():
                backup = install.apply(change).backup
                if change.before.content is None:
                    say(f"Created {change.path}")
                else:
                    say(f"Changed {change.path} (backup: {backup})")
    if project and not find_program(PROGRAM):
        say("These files run mcp-here by name, and it is not on your PATH yet.", "yellow")
    say("Restart these hosts to load the changes. To check them: mcp-here doctor")
    return 0


def _hosts(named: list[Host], project: Path | None) -> list[Host]:
    hosts = named or [host for host in known_hosts().values() if host.installed]
    hosts = review.with_those_they_read(hosts, project)
    if project:
        if unable := [host.name for host in named if not host.project_files]:
            raise HereError(
                f"There is no per-project configuration for {', '.join(unable)}.",
                "Leave out --scope project.",
            )
        hosts = [host for host in hosts if host.project_files]
    if not hosts:
        raise HereError(
            "Found no host to set up.", f"Name one of these: {', '.join(known_hosts())}"
        )
    return hosts


def _files(
    hosts: list[Host], project: Path | None, planner: install.Planner
) -> Iterator[tuple[Host, Path, Callable[[Host, ConfigFile], Change]]]:
    owners: dict[tuple[str, str], Host] = {}
    for host in hosts:
        for path in host.server_files(project):
            servers = os.path.realpath(path), host.key
            if not (owner := owners.get(servers)):
                owners[servers] = host
                yield host, path, planner.servers
            elif owner is not host:
                say(f"{host.name}: shares {owner.name}'s file.")
        if hooks_file := host.hooks_file(project):
            yield host, hooks_file, planner.hook


class _Offers:
    """Decides with the user which servers to wrap: those named, or else those that would gain."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._rest: dict[str, dict[str, None]] = defaultdict(dict)

    def make(self, entry: Entry, find_obstacle: Callable[[], str | None]) -> bool:
        options, (gain, pin) = self._options, prospect(entry)
        named = entry.name in options.wrap
        if pin:
            say(pin.said_of(entry), "yellow")
        if not (named or gain or entry.has_malformed_command):
            if not pin and (entry.command or entry.url):
                self._rest[entry.host.name][entry.name] = None
            return False
        if obstacle := find_obstacle():
            say(f"{entry.title} is left alone: {obstacle}.", "yellow")
            return False
        if options.wrap and not named:
            say(f"{entry.title} could be wrapped too, which {gain}.")
            return False
        say(f"{entry.title}: wrapping {gain or _UNKNOWN_GAIN}.")
        return named or not review.can_ask(options) or review.ask("Wrap it?", default=True)

    def name_the_rest(self) -> None:
        scope = " --scope project" * (self._options.scope == "project")
        for host, names in self._rest.items():
            say(
                f"{host}: not known to depend on the project: {', '.join(names)}. "
                f"To wrap one: mcp-here install {host}{scope} --wrap NAME"
            )


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "install",
        "mcp-here install",
        "mcp-here install claude-code --wrap github --yes",
        "mcp-here install --scope project --dry-run",
    )
    parser.add_argument(
        "--wrap",
        metavar="NAME",
        action="append",
        default=[],
        help="wrap this server, and no others unless named (default: those that would gain)",
    )
    parser.add_argument(
        "--scope",
        choices=("user", "project"),
        default="user",
        help="change your own files (the default), or this project's",
    )
    review.add_options(parser, default="those installed")
    return parser

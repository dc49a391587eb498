"""`mcp-here uninstall`: take back what `install` did."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mcp_here.cli import review
from mcp_here.cli.review import say
from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import entries
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.hosts.known import known_hosts
from mcp_here.proxy import cache_files
from mcp_here.setup import record, uninstall
from mcp_here.setup.change import Change
from mcp_here.setup.launcher import Invocation

_NOT_OURS = "It was set up by hand or for another host"


def run(arguments: list[str]) -> int:
    parser = command_parser("uninstall", "mcp-here uninstall", "mcp-here uninstall cursor --yes")
    review.add_options(parser, default="all")
    options = parser.parse_intermixed_args(arguments)
    hosts = review.with_those_they_read(options.hosts or list(known_hosts().values()))

    with review.Failures() as failures:
        plans: list[tuple[Change, record.Record]] = []
        records = [(host, location) for host in hosts for location in record.locations(host.name)]
        # Two hosts may share a file, so the later install is undone first.
        for host, location in sorted(records, key=lambda pair: -os.path.getmtime(pair[1])):
            with failures.collected():
                earlier = record.load(location)
                plans.append((uninstall.plan(host, earlier, [one for one, _ in plans]), earlier))
        changes = [change for change, _ in plans if change.after != change.before]
        if changes and not review.approved(changes, options):
            return 0 if options.dry_run else 1
        if not (changes or failures):
            say("There is nothing to undo.")

        for change, earlier in [] if options.dry_run else plans:
            with failures.collected():
                if backup := uninstall.apply(change, earlier):
                    say(f"Took our edits out of {change.path} and kept yours. Backup: {backup}")
                elif change in changes:
                    say(
                        f"{'Removed' if change.after.content is None else 'Restored'} {change.path}"
                    )
    if not options.dry_run:
        cache_files.clear()
    _mention_what_remains(hosts, [change for change, _ in plans])
    return 0


def _mention_what_remains(hosts: Iterable[Host], undone: Sequence[Change]) -> None:
    """These would stop working if the user went on to remove the package."""
    scopes: list[Path | None] = [None]
    with suppress(HereError):
        scopes.append(review.current_project().root)
    for host in hosts:
        paths = [path for scope in scopes for path in host.server_files(scope)]
        for path in dict.fromkeys([*paths, *(one.path for one in undone if one.host is host)]):
            with suppress(HereError):
                for entry in entries(host, ConfigFile.read(path).data):
                    if Invocation.of(entry.command):
                        say(f"{entry.title} still runs mcp-here. {_NOT_OURS}, in {path}")

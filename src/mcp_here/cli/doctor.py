"""`mcp-here doctor`: check the set-up, and show how a server would be run and filled."""

import argparse
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_here.cli import remote, review, wrap
from mcp_here.cli.review import say
from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry, entries
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.hosts.known import known_hosts
from mcp_here.proxy.options import Options
from mcp_here.setup.checks import Check, check_git, check_host, check_project
from mcp_here.setup.masking import masked_complaint

if TYPE_CHECKING:
    from mcp_here.setup.probe import ProbedParameter
    from mcp_here.setup.running import HowItRuns

_STYLES = {"ok": "green", "note": "yellow", "problem": "red"}


def run(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    installed = (host for host in known_hosts().values() if host.installed)
    hosts = review.with_those_they_read(options.host or list(installed))
    checks, root = [check_git()], None
    try:
        project = review.current_project()
    except HereError as error:
        checks.append(Check.of("project", error, "note"))
    else:
        checks.append(check_project(project))
        root = project.root
    checks += [check for host in hosts for check in check_host(host, root, _wrap_options)]
    if not hosts:
        checks.append(Check("hosts", "note", "none found", "Name one: mcp-here install HOST"))

    servers = []
    scope = review.current_project().root if options.scope == "project" else None
    for entry in _named(options.servers, hosts, scope):
        from mcp_here.setup.probe import probe

        try:
            servers.append((entry, probe(entry, _wrap_options, scope)))
        except HereError as error:
            checks.append(Check.of(entry.title, error))

    problems = sum(check.status == "problem" for check in checks)
    if options.json:
        listed = [
            {"host": entry.host.name, "name": entry.name, **asdict(found)}
            for entry, found in servers
        ]
        report = {"ok": not problems, "checks": list(map(asdict, checks)), "servers": listed}
        print(json.dumps(report, indent=2))
    else:
        _show_checks(checks)
        for entry, found in servers:
            say()
            say(entry.title, "bold")
            _show_process(found.process)
            _show_parameters(found.parameters)
    if problems:
        raise HereError(f"Found {problems} problem{'s' * (problems > 1)}.")
    return 0


def _named(names: list[str], hosts: list[Host], project: Path | None) -> list[Entry]:
    """A project's own files count only when asked for: a fresh clone's could run anything."""
    known: list[Entry] = []
    for host in hosts if names else ():
        for path in host.server_files(project):
            with suppress(HereError):  # It is among the checks already.
                known += entries(host, ConfigFile.read(path).data)
    known = [entry for entry in known if entry.applies_here]
    review.check_names(names, known)
    return [entry for entry in known if entry.name in names]


def _wrap_options(arguments: Sequence[str], variables: Mapping[str, str] | None = None) -> Options:
    try:
        with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
            options, parsed = wrap.parse(list(arguments))
    except SystemExit:
        complaint = masked_complaint(said.getvalue().partition("error: ")[2].strip(), arguments)
        raise HereError(
            f"wrap refuses its options: {complaint}", "See: mcp-here wrap --help"
        ) from None
    if variables is not None:
        remote.check(parsed, variables)
    return options


def _show_checks(checks: Iterable[Check]) -> None:
    for check in checks:
        detail, *more = check.detail.split("\n")
        say(f"{check.status:9}{check.subject}: {detail}", _STYLES[check.status])
        for line in (*more, *check.fix.splitlines()):
            say(f"{'':11}{line}")


def _show_process(process: "HowItRuns") -> None:
    for name, fact in asdict(process).items():
        if fact:
            say(f"  {name.replace('_', ' ').capitalize():11}{fact}")


def _show_parameters(parameters: Iterable["ProbedParameter"]) -> None:
    """One row for each value, or reason for there being none."""
    alike: dict[tuple[str | None, str], list[ProbedParameter]] = defaultdict(list)
    for parameter in sorted(parameters, key=lambda parameter: parameter.value is None):
        alike[parameter.value, parameter.reason].append(parameter)
    rows = [("Parameter", "Tools", "Filled with")]
    for (value, reason), group in alike.items():
        names, tools = _some(p.name for p in group), _some(p.tool for p in group)
        rows.append((names, tools, f"{value}, {reason}" if value else f"nothing: {reason}"))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    say()
    for names, tools, outcome in rows if alike else ():
        say(f"  {names:{widths[0]}}  {tools:{widths[1]}}  {outcome}")
    if not alike:
        say("  None of its tools needs a parameter.")


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return (
        ", ".join(distinct) if len(distinct) < 3 else f"{distinct[0]} and {len(distinct) - 1} more"
    )


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "doctor",
        "mcp-here doctor",
        "mcp-here doctor github --host codex",
        "mcp-here doctor --json",
    )
    add = parser.add_argument
    add(
        "servers",
        nargs="*",
        metavar="SERVER",
        help="start it, and show where it runs and what is filled",
    )
    add("--host", action="append", type=review.host, help="only this host (default: all installed)")
    add(
        "--scope",
        choices=("user", "project"),
        default="user",
        help="find SERVER in your own files (the default), or in this project's",
    )
    add("--json", action="store_true", help="print JSON, with every tool and parameter")
    return parser

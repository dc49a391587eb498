"""What `install`, `uninstall` and `doctor` share: naming hosts, showing changes, asking."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.host import Host
from mcp_here.hosts.known import known_hosts
from mcp_here.project.model import NoProject, Project
from mcp_here.project.resolver import project_at
from mcp_here.setup.change import Change
from mcp_here.text import printable

_DIFF_STYLES = {"--": "bold", "++": "bold", "@@": "cyan", "- ": "red", "+ ": "green"}


def add_options(parser: argparse.ArgumentParser, default: str) -> None:
    names = ", ".join(known_hosts())
    add = parser.add_argument
    add("hosts", nargs="*", metavar="HOST", type=host, help=f"{names} (default: {default})")
    add("--dry-run", action="store_true", help="show the changes, and make none")
    add("-y", "--yes", action="store_true", help="do not ask")


def host(name: str) -> Host:
    hosts = known_hosts()
    if name not in hosts:
        raise argparse.ArgumentTypeError(f"no host is called {name!r}; try {', '.join(hosts)}")
    return hosts[name]


def with_those_they_read(named: Sequence[Host], project: Path | None = None) -> list[Host]:
    """Each host once, and any other whose file it reads, if there is such a file."""
    others = (host(one.also_reads) for one in named if one.also_reads)
    in_use = (other for other in others if any(map(os.path.exists, other.server_files(project))))
    return list({one.name: one for one in (*named, *in_use)}.values())


def current_project() -> Project:
    try:
        return project_at(None)
    except NoProject:
        raise HereError("This folder is in no project.", "To see why: mcp-here where") from None


def check_names(wanted: Sequence[str], servers: Sequence[Entry]) -> None:
    known = sorted({entry.name for entry in servers})
    if unknown := [name for name in wanted if name not in known]:
        raise HereError(
            f"Found no server called {' or '.join(unknown)}.",
            f"Use one of these, or try the other --scope: {', '.join(known)}"
            if known
            else "Add the server to your host first, or try the other --scope.",
        )


def say(line: str = "", style: str | None = None) -> None:
    Console(markup=False, emoji=False, highlight=False, soft_wrap=True).print(
        printable(line), style=style
    )


def can_ask(options: argparse.Namespace) -> bool:
    return not (options.yes or options.dry_run) and os.isatty(0) and os.isatty(1)


def ask(question: str, *, default: bool) -> bool:
    # Given a prompt, `input` would write it to standard error, which may not be the terminal.
    print(question, "[Y/n]" if default else "[y/N]", end=" ", flush=True)
    try:
        answer = input().strip().lower()
    except EOFError:
        return False
    return answer in ("y", "yes") if answer else default


def approved(changes: Sequence[Change], options: argparse.Namespace) -> bool:
    """Show the changes, and say whether to make them."""
    for change in changes:
        say()
        for line in change.diff():
            say(line, _DIFF_STYLES.get(line[:2]))
    say()
    if not (options.yes or options.dry_run or can_ask(options)):
        raise HereError(
            "Nothing was changed, since there is no terminal on which to ask you.",
            "To make these changes, add --yes.",
        )
    if not options.dry_run and (options.yes or ask("Make these changes?", default=False)):
        return True
    say("Nothing was changed.")
    return False


class Failures:
    """One host's broken file does not hold up the others. All are reported on leaving the block."""

    def __init__(self) -> None:
        self._errors: list[HereError] = []

    def __bool__(self) -> bool:
        return bool(self._errors)

    @contextmanager
    def collected(self) -> Iterator[None]:
        try:
            yield
        except HereError as error:
            self._errors.append(error)

    def __enter__(self) -> "Failures":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._errors and (error is None or isinstance(error, HereError)):
            raise HereError(
                "\n".join(dict.fromkeys(map(str, filter(None, [*self._errors, error]))))
            )

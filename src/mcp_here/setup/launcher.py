"""The command that makes a host run us: choosing it, and recognising it again."""

import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from os.path import realpath
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.hosts.config.host import Host
from mcp_here.programs import find_program

PROGRAM = "mcp-here"
_OURS = re.compile(r'(.*[/\\])?mcp[-_]here(\.exe|@.*)?"?', re.IGNORECASE)
_ONE_WORD = re.compile(r"[\w.:~/\\-]+")
_UV_CACHE = re.compile(r"(archive|builds|environments)-v\d+")
_PIPX_CACHE = re.compile(r"/(pipx|\.?[cC]ache)/[0-9a-f]{15}$")


@dataclass(frozen=True)
class Invocation:
    """A command that runs us, such as `uv run mcp-here` `wrap` `-- server`."""

    launcher: Sequence[str]
    verb: str
    arguments: Sequence[str]

    @classmethod
    def of(cls, command: Sequence[str]) -> "Invocation | None":
        for index, word in enumerate(command[1:], 1):
            if word in ("serve", "wrap", "hook") and _OURS.fullmatch(command[index - 1]):
                return cls(command[:index], word, command[index + 1 :])
        return None

    @property
    def child(self) -> Sequence[str]:
        """The command that it wraps, if any."""
        return self.arguments[self.arguments.index("--") + 1 :] if "--" in self.arguments else []

    @property
    def own_arguments(self) -> Sequence[str]:
        return list(takewhile("--".__ne__, self.arguments))

    @property
    def options(self) -> list[tuple[str, str]]:
        """Each of its own options, with what follows the `=` or else the next word."""
        words = pairwise([*self.own_arguments, ""])
        split = ((*word.partition("="), following) for word, following in words)
        return [
            (option, value if joined else following)
            for option, joined, value, following in split
            if option.startswith("--")
        ]

    def launched_by(self, launcher: Sequence[str]) -> list[str]:
        return [*launcher, self.verb, *self.arguments]

    @property
    def program(self) -> str:
        return self.launcher[0].strip('"')

    @property
    def has_full_path(self) -> bool:
        return len(self.launcher) == 1 and os.path.isabs(self.program)

    def is_superseded_by(self, program: str) -> bool:
        """Whether it names, by its full path, a copy of us other than `program`."""
        return self.has_full_path and realpath(self.program) != realpath(program)


def own_path() -> str:
    """The full path of this program, since a desktop app's PATH would not find it by name."""
    if is_one_off(Path(sys.prefix).resolve()):
        raise HereError(
            f"This copy of mcp-here is in a cache of one-off runs ({sys.prefix}), which is "
            "emptied without notice. Your hosts would then lose their servers.",
            "Install it from the same source with `uv tool install` or `pipx install`, "
            "then run: mcp-here install",
        )
    # The path that was typed comes first: a link such as ~/.local/bin/mcp-here outlasts upgrades.
    name = f"{PROGRAM}.exe" if sys.platform == "win32" else PROGRAM
    for folder in filter(None, (os.path.dirname(sys.argv[0]), sysconfig.get_path("scripts"))):
        if found := find_program(os.path.join(folder, name)):
            return os.path.abspath(found)
    raise HereError(
        f"There is no mcp-here command beside {sys.executable} for your hosts to run.",
        "Install the package with `uv tool install` or `pipx install`, then run: mcp-here install",
    )


def spelled_for(host: Host, program: str) -> str:
    """Our path, as one word to this host.

    Cline's command line needs quotes around a space, and its editor extension, which shares the
    file, adds its own. The folder's short name suits both, on a disk that keeps such names.
    """
    if not host.starts_in_cmd or _ONE_WORD.fullmatch(program):
        return program
    if sys.platform == "win32" and os.path.exists(program):
        import win32api

        folder, name = os.path.split(program)
        if _ONE_WORD.fullmatch(short := os.path.join(win32api.GetShortPathName(folder), name)):
            return short
    return f'"{program}"'


def is_one_off(environment: Path) -> bool:
    """Whether `uvx`, `uv run --with` or `pipx run` made this virtual environment."""
    return bool(_PIPX_CACHE.search(environment.as_posix())) or any(
        _UV_CACHE.fullmatch(folder.name) and folder.with_name("CACHEDIR.TAG").exists()
        for folder in environment.parents
    )

"""How a local server learns its folder: from the user's entry, or from us as it starts."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mcp_here.proxy.command import Command
from mcp_here.proxy.options import ROOT
from mcp_here.proxy.profiles import Profile, setting_in, tokens_of

_ENTERS = ("cd", "-C", "--chdir", "--cwd", "--dir", "--directory")


class Placing(NamedTuple):
    pins: tuple[str, ...] = ()
    """The folders to which its entry fixes it, wherever it runs."""
    start_arguments: Sequence[str] = ()
    set_at_start: Mapping[str, str] = {}

    @property
    def has_root(self) -> bool:
        """Whether even the launch folder's process has to be started for its project."""
        return any(map(ROOT.search, self.start_arguments))


def placing(
    profile: Profile, command: Command, environ: Mapping[str, str], launch: str, is_off: bool
) -> Placing:
    """We add nothing that would override the user's own word, or one that a script may hide."""
    tokens = tokens_of(command.words)
    program = profile.program_among(command.identifiers(), tokens)
    # A launcher's flags are not the server's: `uv run --project` and `sh -c` mean other things.
    end = program.split()[-1] if program else None
    position = tokens.index(end) if end in tokens else None
    arguments = [] if position is None else tokens[position + 1 :]
    folders = [
        folder
        for name in profile.pins
        for folder in _values(name, arguments if name[0] in "-*" else tokens, environ, launch)
    ]
    is_pinned = not any(_moves(folder, launch) for folder in folders)
    pins = tuple(map(os.path.expanduser, folders)) if is_pinned else ()
    if not (pins or profile.fill or profile.set_at_start):
        pins = _entered(tokens[: position or 0])
    may_place = bool(program) and not (folders or is_off)

    added = profile.start_arguments if program in command.words else ()
    is_given = added and setting_in(added[0].partition("=")[0], arguments, {}) is not None
    if is_given or (any(map(ROOT.search, added)) and not may_place):
        added = ()
    return Placing(pins, added, profile.set_at_start if may_place else {})


def _entered(launcher: Sequence[str]) -> tuple[str, ...]:
    """The folder that `cd`, `env -C` or `uv --directory` runs the server in, wherever we do."""
    words = [part for word in launcher for part in word.split("=", 1)]
    folders = (word for before, word in pairwise(words) if before in _ENTERS)
    fixed = [os.path.expanduser(folder.rstrip(";")) for folder in folders]
    return tuple(filter(os.path.isabs, fixed[-1:]))


def _values(
    name: str, words: Sequence[str], environ: Mapping[str, str], launch: str
) -> Iterator[str]:
    if name == "*":
        for before, word in pairwise(["", *words]):
            # After a flag, a word may be that flag's value, and then hardly a folder.
            is_folder = os.path.isdir(os.path.join(launch, os.path.expanduser(word)))
            is_plain, is_path = not before.startswith("-"), re.search(r"^[.~{$]|[/\\]", word)
            if (is_plain and (is_path or is_folder)) or (is_path and is_folder):
                yield word
    elif (value := setting_in(name, words, environ)) and not value.startswith("-"):
        yield value


def _moves(folder: str, launch: str) -> bool:
    """Whether, for a process in another project, it would be a folder of that project."""
    if ROOT.search(folder):
        return True
    is_relative = not os.path.isabs(os.path.expanduser(folder)) and ".." not in Path(folder).parts
    return is_relative and os.path.isdir(os.path.join(launch, folder))

"""Where chosen directories are kept, so that all of one host's servers see them.

Each host process has a folder under `~/.mcp-here/hosts`, with a file for each choice and one for
each server that has `set_working_directory`. A file is written whole and belongs to one process, so
nothing is locked, and the folder's own time shows any change.
"""

import atexit
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.processes import ProcessId, host_process, machine, this_process
from mcp_here.project.disk import Disk

_MOST_PRIVATE = 1000
_ABANDONED_SECONDS = 30 * 24 * 3600


class Choice(NamedTuple):
    """A directory, and how things stood when it was chosen."""

    directory: str
    """Empty if the user declined to pick."""
    is_pick: bool
    """Whether it answered a question, rather than coming from `set_working_directory`."""
    thread: str | None
    agent: str
    shell: str | None
    """The worktree that the shell was in, if that was not the host's."""
    host_named: frozenset[str]
    host_folders: frozenset[str]
    started_in: frozenset[str]
    overrode: str | None
    """The `MCP_HERE_PROJECT` of the server that took it."""
    owner: ProcessId
    made: int
    used: float


class Choices:
    """Those that cannot be shared, or must not be, stay `private` to this process."""

    def __init__(self) -> None:
        self.private: tuple[Choice, ...] = ()
        self._written: set[Path] = set()

    def is_ours(self, choice: Choice) -> bool:
        return choice in self.private or any(_file_name(choice) == f.name for f in self._written)

    def read(self, disk: Disk, shared: bool) -> list[Choice]:
        """The oldest first."""
        choices = list(self.private)
        for owner, file in self._files(disk, ".choice") if shared else ():
            # Damage only loses a choice, and a later release may have more fields.
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                fields = json.loads(file.read_bytes())
                fields = {k: frozenset(v) if isinstance(v, list) else v for k, v in fields.items()}
                choice = Choice(*(fields[name] for name in Choice._fields))._replace(owner=owner)
                choices += [choice] if isinstance(choice.directory, str) else []
        return sorted(choices, key=lambda choice: choice.made)

    def keep(self, choice: Choice, shared: bool) -> bool:
        """Whether it was shared. One that was kept before is replaced."""
        others = tuple(other for other in self.private if other.made != choice.made)
        content = json.dumps(choice._asdict(), default=sorted).encode()
        is_shared = shared and self._write(_file_name(choice), content)
        self.private = others if is_shared else (*others[-_MOST_PRIVATE:], choice)
        return is_shared

    def end(self, choice: Choice) -> None:
        if choice in self.private:
            self.private = tuple(other for other in self.private if other != choice)
        elif folder := _folder():
            with suppress(OSError):
                (folder / _file_name(choice)).unlink()

    def offer(self) -> None:
        """Let the host's other servers know that this one has `set_working_directory`."""
        if not any(file.suffix == ".server" for file in self._written):
            self._write(f"{this_process()}_.server", b"")

    def is_offered(self, disk: Disk) -> bool:
        return bool(self._files(disk, ".server"))

    def _files(self, disk: Disk, suffix: str) -> list[tuple[ProcessId, Path]]:
        """Those whose process still runs."""
        folder, found = _folder(), []
        for name in disk.names_in(folder) if folder else ():
            with suppress(ValueError):
                owner = ProcessId.parse(name.partition("_")[0])
                if folder and name.endswith(suffix) and _is_running(disk, owner):
                    found.append((owner, folder / name))
        return found

    def _write(self, name: str, content: bytes) -> bool:
        from mcp_here.files import write_atomically

        if not (folder := _folder()):
            return False
        try:
            for level in folder.parent.parent, folder.parent, folder:
                level.mkdir(0o700, exist_ok=True)
            write_atomically(folder / name, content)
        except (OSError, HereError):
            return False
        if not self._written:
            atexit.register(self._remove_ours)
            _sweep(folder.parent)
        self._written.add(folder / name)
        return True

    def _remove_ours(self) -> None:
        for file in self._written:
            with suppress(OSError):
                file.unlink()
        with suppress(OSError):
            next(iter(self._written)).parent.rmdir()


def _folder() -> Path | None:
    # Only HOME is sure to be the same for all of a host's servers.
    host = host_process()
    return host and Path(os.path.expanduser("~"), ".mcp-here", "hosts", f"{machine()}_{host}")


def _file_name(choice: Choice) -> str:
    return f"{choice.owner}_{choice.made}.choice"


def _is_running(disk: Disk, process: ProcessId) -> bool:
    if process == this_process():
        return True
    if process.witness:
        disk.depend_on(process.witness)
    else:
        disk.fail()
    return process.is_running


def _sweep(hosts: Path) -> None:
    """A server that is killed leaves its files behind."""
    import shutil

    for folder in hosts.iterdir():
        with suppress(OSError, ValueError):
            where, _, host = folder.name.partition("_")
            is_old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
            if not ProcessId.parse(host).is_running if where == machine() else is_old:
                shutil.rmtree(folder)

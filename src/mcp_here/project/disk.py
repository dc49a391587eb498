"""The resolver's only way to the file system. It records what it saw, so a change is noticed."""

import os
import stat
import time
from itertools import count, islice

from mcp_here.text import as_text

StrPath = str | os.PathLike[str]
_Stamp = tuple[int, int, int, int] | None

_serials = count()
_MOST_ENTRIES = 5000
_NEVER_MATCHES = (0, 0, 0, 0)


class Disk:
    """One serves one answer, which holds for as long as the disk `is_unchanged`."""

    __slots__ = ("_opened", "_stamps", "serial")

    def __init__(self) -> None:
        self.serial = next(_serials)
        self._opened = time.time_ns()
        self._stamps: dict[str, _Stamp] = {}

    def exists(self, path: StrPath) -> bool:
        return self._status(path) is not None

    def is_folder(self, path: StrPath) -> bool:
        return bool((status := self._status(path)) and stat.S_ISDIR(status.st_mode))

    def is_file(self, path: StrPath) -> bool:
        return bool((status := self._status(path)) and stat.S_ISREG(status.st_mode))

    def has(self, folder: StrPath, name: str) -> bool:
        """A folder's time changes when an entry comes or goes, so one record covers all names."""
        path = os.path.join(folder, name)
        if (parent := os.path.dirname(path)) not in self._stamps:
            self._status(parent)
        return os.access(path, os.F_OK)

    def has_file(self, folder: StrPath, name: str) -> bool:
        return self.has(folder, name) and os.path.isfile(os.path.join(folder, name))

    def identity(self, path: StrPath) -> object:
        """The same for all names of one folder. On macOS, real paths can differ in letter case."""
        # `.git` changes with every command, but is the same folder while its parent is unchanged.
        status = (Disk() if os.path.dirname(path) in self._stamps else self)._status(path)
        return (status.st_dev, status.st_ino) if status and status.st_ino else os.fspath(path)

    def is_same(self, one: StrPath, other: StrPath) -> bool:
        return self.identity(one) == self.identity(other)

    def read(self, path: StrPath, limit: int) -> bytes:
        self._status(path)
        with open(path, "rb") as file:
            return file.read(limit)

    def first_line(self, path: StrPath) -> str:
        """Empty if it cannot be read."""
        try:
            return as_text(self.read(path, 4096).partition(b"\n")[0].strip())
        except (OSError, ValueError):
            return ""

    def folders_in(self, folder: StrPath) -> list[str]:
        """The latest to change come first. That order is not watched."""
        self._status(folder)
        try:
            with os.scandir(folder) as entries:
                found = [entry for entry in islice(entries, _MOST_ENTRIES) if entry.is_dir()]
            found.sort(key=lambda entry: (-entry.stat().st_mtime_ns, entry.name))
        except OSError:
            return []
        return [entry.path for entry in found]

    def names_in(self, folder: StrPath) -> list[str]:
        try:
            return os.listdir(folder) if self._status(folder) else []
        except OSError:
            return []

    def was_there_at(self, path: StrPath, moment: float) -> bool:
        """Going by its time of change, which no archive can set. The past needs no watching."""
        return bool((status := Disk()._status(path)) and status.st_ctime < moment)

    def depend_on(self, path: StrPath) -> None:
        """For a file that other code or a program of ours reads, or would if it were there."""
        self._status(path)

    def fail(self) -> None:
        """The answer is down to a passing fault, or the time, so it must not be kept."""
        self._stamps[""] = _NEVER_MATCHES

    def include(self, other: "Disk") -> None:
        self._stamps = other._stamps | self._stamps
        if not other.had_settled():
            self.fail()

    def is_unchanged(self) -> bool:
        for path, stamp in self._stamps.items():
            if stamp is None:
                # Most absent files stay absent, and `access` says so without an exception.
                if os.access(path, os.F_OK):
                    return False
                continue
            try:
                now = os.stat(path)
            except (OSError, ValueError):
                return False
            if (now.st_mtime_ns, now.st_ctime_ns, now.st_ino, now.st_size) != stamp:
                return False
        return True

    def had_settled(self) -> bool:
        """False if a file was so fresh that a second change could get the same time."""
        if "" in self._stamps:
            return False
        now = time.time_ns()
        for stamp in filter(None, self._stamps.values()):
            # Some file systems count in seconds.
            tick = 20_000_000 if stamp[0] % 1_000_000_000 else 2_000_000_000
            if any(self._opened - tick < changed < now + tick for changed in stamp[:2]):
                return False
        return True

    def _status(self, path: StrPath) -> os.stat_result | None:
        path = os.fspath(path)
        try:
            status = os.stat(path)
        except OSError:
            self._stamps.setdefault(path, None)
            return None
        except ValueError:  # No file can have this name.
            self._stamps[path] = _NEVER_MATCHES
            return None
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size
        self._stamps.setdefault(path, stamp)
        return status

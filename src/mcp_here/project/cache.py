"""Remembers an answer until one of the files that it came from changes."""

import os
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Watch = Callable[[str], None]
_Stamp = tuple[int, int, int, int] | None

_CAPACITY = 256


class FileCache(Generic[K, V]):
    """Wraps `read(key, watch)`, which calls `watch(path)` for each file that it depends on."""

    def __init__(self, read: Callable[[K, Watch], V]) -> None:
        self._read = read
        self._entries: dict[K, tuple[V, tuple[tuple[str, _Stamp], ...]]] = {}

    def __call__(self, key: K) -> V:
        if entry := self._entries.get(key):
            for path, stamp in entry[1]:
                # Most absent files stay absent, and `access` says so without an exception.
                if _stamp(path) != stamp if stamp else os.access(path, os.F_OK):
                    break
            else:
                return entry[0]
        stamps: dict[str, _Stamp] = {}

        def watch(path: str) -> None:
            stamps.setdefault(path, _stamp(path))

        started = time.time_ns()
        value = self._read(key, watch)
        if len(self._entries) >= _CAPACITY:
            self._entries.clear()
        if not any(stamp and _is_fresh(stamp[0], started) for stamp in stamps.values()):
            self._entries[key] = value, tuple(stamps.items())
        return value


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size


def _is_fresh(modified: int, now: int) -> bool:
    """Whether a second change could get the same time. Some file systems count in seconds."""
    tick = 20_000_000 if modified % 1_000_000_000 else 2_000_000_000
    return abs(now - modified) < tick

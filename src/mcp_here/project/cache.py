"""Remembers an answer until one of the files that it came from changes."""

import os
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Watch = Callable[[str], None]
_Stamp = tuple[int, int, int] | None

_CAPACITY = 256


class FileCache(Generic[K, V]):
    """Wraps `read(key, watch)`, which calls `watch(path)` for each file that it depends on."""

    def __init__(self, read: Callable[[K, Watch], V]) -> None:
        self._read = read
        self._entries: dict[K, tuple[V, dict[str, _Stamp]]] = {}

    def __call__(self, key: K) -> V:
        if entry := self._entries.get(key):
            for path, stamp in entry[1].items():
                # Most absent files stay absent, and `access` says so without an exception.
                if _stamp(path) != stamp if stamp else os.access(path, os.F_OK):
                    break
            else:
                return entry[0]
        stamps: dict[str, _Stamp] = {}

        def watch(path: str) -> None:
            stamps.setdefault(path, _stamp(path))

        value = self._read(key, watch)
        if len(self._entries) >= _CAPACITY:
            self._entries.clear()
        self._entries[key] = value, stamps
        return value


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size

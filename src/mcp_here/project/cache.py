"""Remembers an answer until one of the files that it came from changes.

A function marked `@cached_on_files` calls `watch(path)` before it looks at a path. It also
depends on whatever the cached functions that it calls have watched.
"""

import os
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Generic, TypeVar, TypeVarTuple

Key = TypeVarTuple("Key")
Value = TypeVar("Value")
_Stamp = tuple[int, int, int, int] | None
_Stamps = dict[str, _Stamp]

_CAPACITY = 256
_watched: ContextVar[_Stamps | None] = ContextVar("watched", default=None)


def watch(path: str | os.PathLike[str]) -> None:
    stamps, path = _watched.get(), os.fspath(path)
    if stamps is not None and path not in stamps:
        stamps[path] = _stamp(path)


def distrust() -> None:
    """The answer is down to a passing fault, not to a file, so it must not be remembered."""
    _pass_on({"": (0, 0, 0, 0)})


class cached_on_files(Generic[*Key, Value]):
    def __init__(self, read: Callable[[*Key], Value]) -> None:
        self._read = read
        self._entries: dict[tuple[*Key], tuple[Value, _Stamps]] = {}

    def __call__(self, *key: *Key) -> Value:
        if entry := self._current(key):
            _pass_on(entry[1])
            return entry[0]
        stamps: _Stamps = {}
        started, token = time.time_ns(), _watched.set(stamps)
        try:
            value = self._read(*key)
        finally:
            _watched.reset(token)
            _pass_on(stamps)
        if len(self._entries) >= _CAPACITY:
            self._entries.clear()
        if not any(stamp and _is_fresh(stamp[0], started) for stamp in stamps.values()):
            self._entries[key] = value, stamps
        return value

    def peek(self, *key: *Key) -> Value | None:
        """The answer, if it is at hand."""
        entry = self._current(key)
        return entry[0] if entry else None

    def _current(self, key: tuple[*Key]) -> tuple[Value, _Stamps] | None:
        entry = self._entries.get(key)
        for path, stamp in entry[1].items() if entry else ():
            # Most absent files stay absent, and `access` says so without an exception.
            if _stamp(path) != stamp if stamp else os.access(path, os.F_OK):
                return None
        return entry


def _pass_on(stamps: _Stamps) -> None:
    if (outer := _watched.get()) is not None:
        outer.update(stamps | outer)


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    except ValueError:  # No file can have this name, and `access` would raise too.
        return 0, 0, 0, 0
    return status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size


def _is_fresh(modified: int, now: int) -> bool:
    """Whether a second change could get the same time. Some file systems count in seconds."""
    tick = 20_000_000 if modified % 1_000_000_000 else 2_000_000_000
    return abs(now - modified) < tick

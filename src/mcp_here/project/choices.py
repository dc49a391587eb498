"""The directories that were chosen with `set_working_directory`, or by answering a question."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

IDLE_SECONDS = 3600
_CAPACITY = 1000


class Scope(NamedTuple):
    """Where the host said the agent was. A choice applies only while the host says the same."""

    thread: str | None
    projects: frozenset[object]


class Choices:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        # Wall time, because the monotonic clock stands still while a laptop sleeps.
        self._clock = clock
        self._lock = threading.RLock()
        self._made: dict[Scope, tuple[str, float]] = {}

    def __bool__(self) -> bool:
        return bool(self._made)

    def put(self, scope: Scope, choice: str) -> None:
        """Keep a choice. An empty one records that the user declined to make one."""
        with self._lock:
            self._made.pop(scope, None)
            self._made[scope] = choice, self._clock()
            if len(self._made) > _CAPACITY:
                del self._made[next(iter(self._made))]

    def get(self, scope: Scope) -> str | None:
        with self._lock:
            if scope not in self._made:
                return None
            choice, last_used = self._made[scope]
            # With no word from the host, only time tells one chat from the next.
            if not (scope.projects or scope.thread) and self._clock() - last_used > IDLE_SECONDS:
                del self._made[scope]
                return None
            self.put(scope, choice)
            return choice

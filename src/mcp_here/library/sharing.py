"""Lets calls that need the same thing at the same time share one effort."""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import anyio

Key = TypeVar("Key")


class Shared(Generic[Key]):
    def __init__(self) -> None:
        self._running: dict[Key, tuple[anyio.Event, list[object]]] = {}

    async def run(self, key: Key, effort: Callable[[], Awaitable[object]]) -> object:
        # If the call that makes the effort is cancelled, the next one takes it up.
        while running := self._running.get(key):
            await running[0].wait()
            if running[1]:
                return running[1][0]
        done, outcome = self._running[key] = anyio.Event(), []
        try:
            outcome.append(await effort())
            return outcome[0]
        finally:
            del self._running[key]
            done.set()

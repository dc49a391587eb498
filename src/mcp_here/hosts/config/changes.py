"""Reading and changing parsed configuration, whatever its syntax."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

Table = dict[str, Any]
Keys = tuple[str, ...]


def with_value(data: Table, keys: Keys, value: Any) -> Table:
    """A copy of `data` with `value` at `keys`, or with nothing there if it is None."""
    key, rest = keys[0], keys[1:]
    if rest:
        return {**data, key: with_value(data.get(key) or {}, rest, value)}
    return {k: v for k, v in {**data, key: value}.items() if k != key or value is not None}


def pair_up(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[int | None, int | None]]:
    """Which old item becomes which new one, by index. None marks one added or removed.

    Items that match at either end stay paired, so that their comments stay with them.
    """
    shorter = min(len(old), len(new))
    tail = next((n for n in range(shorter) if old[-1 - n] != new[-1 - n]), shorter)
    yield from zip_longest(range(len(old) - tail), range(len(new) - tail))
    yield from ((len(old) - n, len(new) - n) for n in range(tail, 0, -1))

"""Path patterns in the manner of .gitignore, as .gitattributes and CODEOWNERS use them."""

import re
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

Value = TypeVar("Value")


class PathPatterns(Generic[Value]):
    """Patterns with a value each, filed by their literal start: a path meets only likely ones."""

    def __init__(self) -> None:
        self._count = 0
        self._by_start: dict[tuple[str, ...], list[tuple[int, str, list[str], Value]]] = {}

    def __bool__(self) -> bool:
        return bool(self._count)

    def add(self, pattern: str, value: Value, folder: str = "") -> None:
        """A pattern with no slash but a final one matches at any depth below `folder`."""
        parts = pattern.strip("/").split("/") if pattern.strip("/") else []
        if "/" not in pattern.rstrip("/") and not pattern.startswith("/"):
            parts.insert(0, "**")
        if pattern.endswith("/**"):
            parts.append("*")
        start = folder.split("/") if folder else []
        while parts and _is_literal(parts[0]):
            start.append(parts.pop(0))
        # Looking for the longest plain run first rules most paths out cheaply.
        plain = max(re.split(r"\[.*|[*?/]", pattern), key=len)
        self._count += 1
        self._by_start.setdefault(tuple(start), []).append((self._count, plain, parts, value))

    def matching(self, path: str) -> list[Value]:
        """The values of the patterns that match, in the order that they were added."""
        names = tuple(path.split("/"))
        found = {
            number: value
            for depth in range(len(names) + 1)
            for number, plain, parts, value in self._by_start.get(names[:depth], ())
            if plain in path and _matches(parts, names[depth:])
        }
        return [found[number] for number in sorted(found)]


def _is_literal(part: str) -> bool:
    return set(part).isdisjoint("*?[")


def _matches(parts: list[str], names: tuple[str, ...]) -> bool:
    # Following every way to match at once keeps a run of `**` from taking exponential time.
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached

"""What the person who configured a server has said about its projects."""

import os
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from mcp_here.errors import HereError

T = TypeVar("T")

PROJECT_VARIABLE = "MCP_HERE_PROJECT"


class Settings(NamedTuple):
    project: str | None = None
    repo: str | None = None
    markers: tuple[str, ...] = ()
    """Besides the usual ones."""
    allow: tuple[str, ...] = ()
    """The folders that a remote client's paths may lead into."""
    can_choose: bool = False
    """Whether the server has `set_working_directory`, so that messages can point to it."""


def checked_markers(markers: Iterable[str]) -> tuple[str, ...]:
    """One that every folder has, or none can, would silently move or lose the root."""
    markers = tuple(map(os.fspath, markers))
    for marker in markers:
        if os.path.isabs(marker) or os.path.basename(os.path.normpath(marker)) in (".", ".."):
            raise HereError(
                f"{marker!r} cannot mark a project's root.", "Give a name, such as package.json."
            )
    return markers


def several(values: Iterable[T] | None) -> tuple[T, ...]:
    """A string is iterable too, and `allow="/srv"` must not come to allow `/`."""
    is_one = isinstance(values, (str, os.PathLike)) or callable(values)
    return (values,) if is_one else tuple(values or ())  # type: ignore[return-value]

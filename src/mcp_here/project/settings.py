"""What the person who configured a server has said about its projects."""

import os
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

T = TypeVar("T")
StrPath = str | os.PathLike[str]


class Settings(NamedTuple):
    project: str | None = None
    repo: str | None = None
    markers: tuple[str, ...] = ()
    """Besides the usual ones."""
    allow: tuple[str, ...] = ()
    """The folders that a remote client's paths may lead into."""
    can_choose: bool = False
    """Whether the server has `set_working_directory`, so that errors can point to it."""


def several(values: Iterable[T]) -> tuple[T, ...]:
    """A string is iterable too, and `allow="/srv"` must not come to allow `/`."""
    return (values,) if isinstance(values, (str, os.PathLike)) else tuple(values)  # type: ignore[return-value]

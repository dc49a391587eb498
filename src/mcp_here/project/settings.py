"""What the person who configured a server has said about its projects."""

from typing import NamedTuple


class Settings(NamedTuple):
    project: str | None = None
    repo: str | None = None
    markers: tuple[str, ...] = ()
    """Besides the usual ones."""
    allow: tuple[str, ...] = ()
    """The folders that a remote client's paths may lead into."""
    can_choose: bool = False
    """Whether the server has `set_working_directory`, so that errors can point to it."""

"""What the relay asks of the world around it."""

from collections.abc import Sequence
from typing import NamedTuple

from mcp_here.project.candidates import AskGit

HOST = 0
"""The host's number. Children count from 1."""


class Send(NamedTuple):
    to: int
    line: bytes


class Start(NamedTuple):
    child: int
    directory: str
    words: Sequence[str]
    variables: dict[str, str]


class Stop(NamedTuple):
    child: int


class Log(NamedTuple):
    text: str
    is_ours: bool = True
    """False for noise from a child's standard output."""


Action = Send | Start | Stop | Log | AskGit
"""An `AskGit` is to be run on the side, and its result given to `Relay.git_answered`."""

"""A child's standard error: passed on to ours, with its end kept in case the child fails."""

import re
import sys
import threading
from codecs import getincrementaldecoder
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from mcp_here.text import printable

_KEPT = 8192
_QUOTED = 600
_COLOUR = r"\x1b\[[\d;]*m"
_NOT_THE_CAUSE = r"(?m)^(\s+at |\s+File \"|[\s^~]+$|Node\.js v).*"


class ChildLog:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._end = ""
        self._has_ended = threading.Event()

    def pass_on(self) -> None:
        decode = getincrementaldecoder("utf-8")("replace").decode
        with self._stream, suppress(OSError):
            while chunk := self._stream.read(1 << 16):
                sys.stderr.write(said := decode(chunk))
                self._end = (self._end + said)[-_KEPT:]
        self._has_ended.set()

    def wait(self) -> None:
        """A daemon that the child left behind may keep the pipe open for ever."""
        self._has_ended.wait(0.5)

    def last_words(self, secrets: Callable[[], dict[str, str]]) -> str:
        """For the model, so on one line, and without what the server was given in secret."""
        from mcp_here.proxy.secrets import masked

        # Its first word may be what is left of a secret, and a colour may cut one in two.
        end = re.sub(r"^\S*", "", self._end) if len(self._end) == _KEPT else self._end
        end = masked(re.sub(_COLOUR, "", end), secrets())
        said = " ".join(re.sub(_NOT_THE_CAUSE, "", end).split())
        return printable(said if len(said) <= _QUOTED else f"...{said[-_QUOTED:]}")

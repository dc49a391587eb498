"""Keeps a server's greeting and lists from one run to the next.

There is a file for each server, set-up and launch folder. It is written whole and has a checksum,
so writers need no lock, and any damage is only a miss. Where the server repeated a secret that it
was given, the file has a label, which the next run fills in from what it is given.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from zlib import crc32

from mcp_here.errors import HereError
from mcp_here.hosts.known import PLACE_VARIABLES
from mcp_here.processes import host_environment
from mcp_here.proxy import cache_files, wire
from mcp_here.proxy.options import Options

Answers = dict[str, bytes]
"""For each kind of request, a response's `result` or `error`, as a JSON object."""

_LARGEST = 4 << 20
_MOST_BYTES = 32 << 20
_MOST_FILES = 500
_LABEL = rb"\0([^\0]*)\0"
_NEW_EACH_RUN = (
    r"(?i)session|thread|trace|socket|(^|_)(pid|run_id)$|^(_|path|(old)?pwd|shlvl)$"
    r"|^(claude_code|qwen_code|vscode)_"
)


class Cache:
    def __init__(
        self,
        options: Options,
        arguments: Sequence[str],
        environ: Mapping[str, str],
        later: Callable[[Callable[[], None]], None],
    ) -> None:
        """`arguments` are all of ours. `later` runs something where it holds up no message."""
        self._prefix = cache_files.prefix(options)
        self._arguments = arguments
        self._environ = environ
        self._later = later
        self._unsaved: dict[Path, Answers] = {}

    def load(self, client: object, folder: str) -> Answers:
        return self._read(self._path(client, folder))

    def elsewhere(self, client: object) -> list[Answers]:
        """Those of the two folders that were used last."""
        start = self._path(client, "").name.rpartition("-")[0]
        return [self._read(Path(path)) for path, _ in cache_files.latest_first(start)[:2]]

    def keep(self, client: object, folder: str, answers: Answers) -> None:
        self._unsaved[self._path(client, folder)] = dict(answers)
        self._later(self.save)

    def save(self) -> None:
        """A disk that is full or read-only makes the next start slow, and no more."""
        while self._unsaved:
            with suppress(OSError, HereError):
                self._write(*self._unsaved.popitem())

    def secrets(self) -> dict[str, str]:
        from mcp_here.proxy.secrets import secrets_in

        return secrets_in(self._arguments, self._environ, self._own_variables)

    @cached_property
    def _own_variables(self) -> dict[str, str]:
        """What the host passes on from a terminal is new in each, and is seldom the server's."""
        inherited = host_environment()
        return {
            name: value
            for name, value in sorted(self._environ.items())
            if inherited.get(name) != value
            and not (name in PLACE_VARIABLES or re.search(_NEW_EACH_RUN, name))
        }

    def _path(self, client: object, folder: str) -> Path:
        setup = cache_files.short([self._arguments, self._own_variables, client])
        return Path(cache_files.folder(), f"{self._prefix}{setup}-{cache_files.short(folder)}")

    def _read(self, path: Path) -> Answers:
        with suppress(OSError, KeyError):
            is_correctable = os.access(path.parent, os.W_OK)
            if is_correctable and path.is_file() and path.stat().st_size <= _LARGEST:
                head, _, body = path.read_bytes().partition(b"\n")
                if b"\0" in body:
                    secrets = self._secret_bytes()
                    body = re.sub(_LABEL, lambda label: secrets[label[1]], body)
                if head == _head(path, body):
                    os.utime(path)
                    return {key: bytes(raw) for key, raw in wire.members(body).items()}
        return {}

    def _write(self, path: Path, answers: Answers) -> None:
        from mcp_here.files import write_atomically

        members = (b"%s:%s" % (wire.encode(key), answer) for key, answer in answers.items())
        body = b"{%s}" % b",".join(members)
        if not answers or len(body) > _LARGEST:
            return path.unlink(missing_ok=True)
        head = _head(path, body)
        if labels := {s: label for label, s in self._secret_bytes().items() if s in body}:
            any_secret = b"|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
            body = re.sub(any_secret, lambda secret: b"\0%s\0" % labels[secret[0]], body)
        for level in path.parent.parent, path.parent:
            level.mkdir(0o700, exist_ok=True)
        # What is there is out of date, even if the disk is full. It may be a link, or not private.
        path.unlink(missing_ok=True)
        write_atomically(path, b"%s\n%s" % (head, body))
        _trim()

    def _secret_bytes(self) -> dict[bytes, bytes]:
        pairs = self.secrets().items()
        return {os.fsencode(label): secret.encode(errors="replace") for label, secret in pairs}


def _head(path: Path, body: bytes) -> bytes:
    return b"mcp-here lists 1 %08x" % crc32(body, crc32(path.name.encode()))


def _trim() -> None:
    total = 0
    for count, (path, size) in enumerate(cache_files.latest_first("")):
        total += size
        if count >= _MOST_FILES or total > _MOST_BYTES:
            with suppress(OSError):
                os.unlink(path)

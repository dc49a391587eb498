"""Starts a server's process, and stops it with everything that it started."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from mcp_here.errors import HereError
from mcp_here.processes import ProcessId, tree_of
from mcp_here.programs import with_anchored_path
from mcp_here.proxy.stdio.guard import Guard

if sys.platform == "win32":
    from mcp_here.proxy import cmd_exe
    from mcp_here.proxy.stdio import job


TERMINATION_SECONDS = 1.5
_guard = Guard()


class Process:
    def __init__(
        self,
        words: Sequence[str],
        directory: str | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self.directory = directory or os.curdir
        options: dict[str, Any] = {"bufsize": 0}
        options |= dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._popen: subprocess.Popen[bytes]
        if directory:
            environ = with_anchored_path(environ or os.environ, directory)
        try:
            if sys.platform == "win32":
                folder = os.path.abspath(self.directory)
                line, folder, variables = cmd_exe.prepared(words, folder, environ or os.environ)
                self._popen = subprocess.Popen(
                    line, cwd=folder, env=variables, creationflags=job.SUSPENDED, **options
                )
                self._job = job.Job(self._popen.pid)
            else:
                self._popen = subprocess.Popen(
                    words, cwd=directory, env=environ, start_new_session=True, **options
                )
                _guard.watch(self._popen.pid)
        except OSError as error:
            raise _explain(error.filename or words[0], error) from None
        assert self._popen.stdin
        assert self._popen.stdout
        assert self._popen.stderr
        self.stdin, self.stdout = self._popen.stdin, self._popen.stdout
        self.stderr, self.pid = self._popen.stderr, self._popen.pid
        self._tree: set[ProcessId] = set()
        self._deadline = float("inf")

    def wait(self) -> int:
        """The exit status, as a shell would give it."""
        status = self._popen.wait()
        return status if status >= 0 else 128 - status

    def has_exited(self, within: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(within)
        return self._popen.returncode is not None

    def note_descendants(self) -> None:
        """Once the server has gone, nothing links us to those that left its process group."""
        if self._popen.returncode is None:
            self._tree = self._tree | tree_of(self._popen.pid)

    def stop(self, seconds: float = TERMINATION_SECONDS) -> None:
        """Ask the whole tree to end, and after `seconds` make it. A second call can hasten that."""
        self.note_descendants()
        self._deadline = min(self._deadline, time.monotonic() + seconds)
        self._signal(kill=False)
        while time.monotonic() < self._deadline and self._is_alive():
            time.sleep(0.01)
        self._signal(kill=True)
        if sys.platform != "win32":
            _guard.release(self._popen.pid)
        self._popen.wait()

    if sys.platform == "win32":

        def kill(self) -> None:
            """At once, and without waiting."""
            self._job.end()

    def _is_alive(self) -> bool:
        return any(process.is_running for process in self._tree) or self._popen.poll() is None

    def _signal(self, kill: bool) -> None:
        group, running = self._popen.pid, (one.pid for one in self._tree if one.is_running)
        if sys.platform == "win32":
            self._job.end()  # It has no way to ask.
            number = signal.SIGTERM
        else:
            number = signal.SIGKILL if kill else signal.SIGTERM
            with suppress(OSError):
                os.killpg(group, number)
        for pid in running:
            with suppress(OSError):
                if sys.platform == "win32" or os.getpgid(pid) != group:
                    os.kill(pid, number)


def _explain(program: str, error: OSError) -> HereError:
    if isinstance(error, FileNotFoundError) and not os.path.dirname(program):
        return HereError(
            f"Cannot start {program}: it is not on PATH ({os.environ.get('PATH', '')}).",
            "Install it, or give its full path: a name alone is not looked for in the current "
            "folder. Desktop apps have a shorter PATH than your shell.",
        )
    return HereError(
        f"Cannot start {program}: {error.strerror}.",
        "Check that the path is right, and that the file is a program that you may run.",
    )

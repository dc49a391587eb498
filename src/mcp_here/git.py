"""The only place that runs git."""

import os
import subprocess
from collections.abc import Container
from pathlib import Path

from mcp_here.errors import HereError

TIME_LIMIT = 120.0

# A repository's configuration can name programs, and the user's can reshape the output.
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "color.ui=false",
    "log.showSignature=false",
    "protocol.allow=never",
)
_OPTIONS = ("--no-pager", "--no-optional-locks", *(w for s in _SETTINGS for w in ("-c", s)))

# These only say where git and the user's settings are. Any other GIT_ variable, inherited from a
# git hook for example, could point git at another repository.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}


class GitError(HereError):
    """Git could not answer."""


class Git:
    """Runs git in the repository whose top level (or bare folder) is `top`, and in no other."""

    def __init__(self, top: Path, time_limit: float = TIME_LIMIT) -> None:
        self.top = top
        self.time_limit = time_limit
        self._started: list[subprocess.Popen[bytes]] = []
        self._cancelled = False
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        # Past a damaged `.git`, git would go on upwards and answer about an outer repository.
        self._environment = {**inherited, **_VARIABLES, "GIT_CEILING_DIRECTORIES": str(top.parent)}

    def run(self, *arguments: str, ok: Container[int] = (0,)) -> bytes:
        """The command's standard output. An exit status outside `ok` is a `GitError`."""
        return self.finish(self.start(*arguments), ok=ok)

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        """Start a command without waiting, so that several can run side by side."""
        try:
            process = subprocess.Popen(
                ["git", "-C", self.top, *_OPTIONS, *arguments],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise GitError(
                f"Cannot run git: {error.strerror}.", "Install git and put it on PATH."
            ) from error
        self._started.append(process)
        if self._cancelled:
            process.kill()
        return process

    def finish(self, process: "subprocess.Popen[bytes]", ok: Container[int] = (0,)) -> bytes:
        try:
            output, complaint = process.communicate(timeout=self.time_limit)
        except subprocess.TimeoutExpired:
            self.cancel()
            raise GitError(
                f"git did not finish within {self.time_limit:g} seconds in {self.top}.",
                "Check that `git status` works there, or ask about a smaller range.",
            ) from None
        if process.returncode not in ok:
            raise self._explain(complaint.decode(errors="replace").strip())
        return output

    def cancel(self) -> None:
        """Stop every command, running or still to come. Safe to call from another thread."""
        self._cancelled = True
        for process in self._started:
            process.kill()

    def _explain(self, complaint: str) -> GitError:
        if self._cancelled:
            return GitError("Cancelled.")
        if "dubious ownership" in complaint:
            import shlex

            return GitError(
                f"git refuses {self.top} because another user owns it (dubious ownership).",
                "If you trust it, run: git config --global --add safe.directory "
                + shlex.quote(self.top.as_posix()),
            )
        if "not a git repository" in complaint:
            return GitError(
                f"Not a git repository: {self.top} has a .git that git cannot read.",
                "If it is a worktree that was moved, run `git worktree repair` there.",
            )
        return GitError(f"git failed in {self.top}: {complaint}")

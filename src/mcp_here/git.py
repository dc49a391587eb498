"""The only place that runs git."""

import os
import subprocess
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.programs import on_path
from mcp_here.text import as_bytes, as_text, typed

TIME_LIMIT = 120.0
_CHUNK = 1 << 20

# A repository's configuration can name programs, and the user's can reshape the output.
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "color.ui=false",
    "log.showSignature=false",
    f"diff.orderFile={os.devnull}",
    "protocol.allow=never",
)
_OPTIONS = ("--no-pager", "--no-optional-locks", *(w for s in _SETTINGS for w in ("-c", s)))

# These only say where git and the user's settings are. Any other GIT_ variable, inherited from a
# git hook for example, could point git at another repository.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_FLUSH": "0",  # Otherwise a log is written, and so read, one commit at a time.
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}


class GitError(HereError):
    """Git could not answer."""


class PartialClone(GitError):
    def __init__(self) -> None:
        super().__init__(
            "This is a partial clone, and it lacks some of the files to compare.",
            "Fetch them by running `git log -m --stat BASE...HEAD` in it once. If it is sparse or "
            "has no checkout, fetch everything with `git fetch --refetch --no-filter`.",
        )


class Git:
    """Runs git in the repository whose top level (or bare folder) is `top`, and in no other."""

    def __init__(self, top: Path, time_limit: float = TIME_LIMIT) -> None:
        self.top = top
        self.time_limit = time_limit
        self._started: list[subprocess.Popen[bytes]] = []
        self._cancelled = False
        self._timed_out = False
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

    def ask(self, question: bytes, *arguments: str) -> bytes:
        """Like `run`, for a command that reads `question` from its standard input."""
        return self.finish(self.start(*arguments, stdin=subprocess.PIPE), question=question)

    def settings(self, *sections: str) -> dict[str, str]:
        """The configuration in those sections, with the last value of each key."""
        output = self.run("config", "-z", "--get-regexp", rf"^({'|'.join(sections)})\.", ok=(0, 1))
        return dict(entry.partition("\n")[::2] for entry in as_text(output).split("\0")[:-1])

    def start(self, *arguments: str, stdin: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        """Start a command without waiting, so that several can run side by side."""
        try:
            process = subprocess.Popen(
                [on_path("git"), "-C", self.top, *_OPTIONS, *arguments],
                env=self._environment,
                stdin=stdin,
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

    def finish(
        self, process: "subprocess.Popen[bytes]", ok: Container[int] = (0,), question: bytes = b""
    ) -> bytes:
        try:
            output, complaint = process.communicate(question, self.time_limit)
        except subprocess.TimeoutExpired:
            with process:
                self._time_out()
            raise self.explain("") from None
        if process.returncode not in ok:
            raise self.explain(complaint.decode(errors="replace").strip())
        return output

    @contextmanager
    def objects(self) -> Iterator["Objects"]:
        """Reads any number of objects through one process."""
        objects = Objects(self)
        deadline = threading.Timer(self.time_limit, self._time_out)
        deadline.daemon = True
        deadline.start()
        try:
            yield objects
        finally:
            deadline.cancel()
            objects.close()

    @contextmanager
    def using(self, **variables: str) -> Iterator[None]:
        """Sets variables for the commands that start within the block."""
        usual, self._environment = self._environment, self._environment | variables
        try:
            yield
        finally:
            self._environment = usual

    def cancel(self) -> None:
        """Stop every command, running or still to come. Safe to call from another thread."""
        self._cancelled = True
        for process in self._started:
            process.kill()

    def _time_out(self) -> None:
        self._timed_out = True
        self.cancel()

    def explain(self, complaint: str) -> GitError:
        if self._timed_out:
            return GitError(
                f"git did not finish within {self.time_limit:g} seconds in {self.top}.",
                "Check that `git status` works there, or ask about a smaller range.",
            )
        if self._cancelled:
            return GitError("Cancelled.")
        if "dubious ownership" in complaint:
            return GitError(
                f"git refuses {self.top} because another user owns it (dubious ownership).",
                "If you trust it, run: git config --global --add safe.directory " + typed(self.top),
            )
        if "not a git repository" in complaint:
            return GitError(
                f"Not a git repository: {self.top} has a .git that git cannot read.",
                "It may be a worktree whose repository is not where it says. In a container, mount "
                "the repository too, at the same path as outside, or set MCP_HERE_REPO. If the "
                "repository was moved, run `git worktree repair` in it.",
            )
        if (
            "promisor remote" in complaint
            or "lazy fetching disabled" in complaint
            or (
                "unable to read tree" in complaint
                and any(key.endswith(".promisor") for key in self.settings("remote"))
            )
        ):
            return PartialClone()
        return GitError(f"git failed in {self.top}: {complaint}")


class Objects:
    """A running `git cat-file --batch`. A name is an object's id, or `REVISION:PATH`."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._open()

    def _open(self) -> None:
        self._process = process = self._git.start("cat-file", "--batch", stdin=subprocess.PIPE)
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._questions, self._answers, self._errors = process.stdin, process.stdout, process.stderr

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # Closing flushes a question that git never read.
            pass

    def read(self, name: str, limit: int) -> bytes | None:
        """The first `limit` bytes of an object, or None if this clone has no such object."""
        if "\n" in name:
            return None
        with suppress(OSError):  # If git has died, the missing answer below reports why.
            self._questions.write(as_bytes(name) + b"\n")
            self._questions.flush()
        header = self._answers.readline()
        if not header:
            if not isinstance(failure := self._failure(), PartialClone):
                raise failure
            self.close()  # Before 2.45, git gives up where a later one says "missing".
            self._open()
            return None
        size = header.split()[-1]
        if not size.isdigit():
            return None
        content = self._take(min(int(size), limit))
        for unread in range(int(size) + 1 - len(content), 0, -_CHUNK):
            self._take(min(unread, _CHUNK))
        return content

    def _take(self, size: int) -> bytes:
        content = self._answers.read(size)
        if len(content) < size:
            raise self._failure()
        return content

    def _failure(self) -> GitError:
        return self._git.explain(self._errors.read().decode(errors="replace").strip())

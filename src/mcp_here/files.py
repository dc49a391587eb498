"""The one way that we write a file that a user would miss."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_here.errors import HereError

_PATIENCE = 2.0


def write_atomically(
    path: Path, content: bytes, before_replace: Callable[[], None] | None = None
) -> None:
    """Replace the file in one step, so that a kill or a full disk leaves the old one whole.

    A symlink is followed. An existing file keeps its permissions and owner; a new one is private.
    `before_replace` may raise to call it off, once the slow part is done.
    """
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        draft = Path(name)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            if target.exists():
                _copy_access(target, draft)
            _replace(target, draft, before_replace)
        finally:
            with suppress(FileNotFoundError):
                draft.chmod(0o600)  # Windows does not delete a read-only file.
                draft.unlink()
    except OSError as error:
        cause, fix = error.strerror, "Check the free space and the folder's permissions"
        if _is_held(error):
            cause = "another program has it open, or it is read-only"
            fix = "Close the host or the editor that uses it"
        raise HereError(
            f"Cannot write {path}: {cause}. The file is unchanged.", f"{fix}, then try again."
        ) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other mcp-here processes from editing one of our own files at the same time."""
    import filelock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(f"{path}.lock").acquire(timeout=30)
    except OSError as error:
        raise HereError(
            f"Cannot lock {path}: {error.strerror or 'another mcp-here is still editing it'}.",
            "Check the folder's permissions and free space, then try again.",
        ) from error
    with lock:
        yield


def _replace(target: Path, draft: Path, before_replace: Callable[[], None] | None) -> None:
    """A reader or a virus scanner has a file open only for a moment, so that is waited out."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        if before_replace:
            before_replace()
        try:
            return os.replace(draft, target)
        except OSError as error:
            if not _is_held(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def _is_held(error: OSError) -> bool:
    """Windows does not replace a file that is open."""
    return os.name == "nt" and isinstance(error, PermissionError) and bool(error.filename2)


def _copy_access(original: Path, draft: Path) -> None:
    shutil.copymode(original, draft)
    # Under sudo, the user's file would otherwise become root's.
    if sys.platform != "win32" and os.geteuid() == 0:
        status = original.stat()
        os.chown(draft, status.st_uid, status.st_gid)

"""What a test needs and this system may lack. Each lack skips the test, and says what it is."""

import os
import shutil
import stat
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from mcp_here.proxy.cmd_exe import is_wine

_symlink = os.symlink

needs_extra_authorities = pytest.mark.skipif(
    is_wine(), reason="Wine cannot check a certificate against authorities of the caller's own"
)


def symlink_or_skip(target, link, *arguments, **options):
    """Stands in for `os.symlink` on Windows. Wine reports success, and makes nothing."""
    try:
        _symlink(target, link, *arguments, **options)
    except OSError as error:
        if error.winerror != 1314:  # The privilege is not held.
            raise
    # pytest itself links to each test's folder, and does not mind failing.
    if not (os.path.islink(link) or str(link).endswith("current")):
        pytest.skip("cannot make a symbolic link here")


def skip_if_git_lacked_a_shell(complaint):
    """Git starts one to clone, fetch or run a script. Git for Windows brings its own."""
    if os.name == "nt" and ("cannot spawn" in complaint or "'submodule' is not a git" in complaint):
        pytest.skip("this git has no sh, which it needs for clones and submodules")


def remove(folder):
    """Also where a read-only file, as git's objects are, cannot be deleted."""
    for file in Path(folder).rglob("*") if os.name == "nt" else ():
        file.chmod(stat.S_IWRITE)
    # `wrap` takes a moment to end its server in a worktree.
    for _ in range(40):
        with suppress(PermissionError):
            return shutil.rmtree(folder)
        time.sleep(0.05)
    with unless_in_use():
        shutil.rmtree(folder)


@contextmanager
def unless_in_use():
    """For removing or renaming a folder in which a process may be running."""
    try:
        yield
    except PermissionError:
        if os.name != "nt":
            raise
        pytest.skip("Windows does not let a folder go while a process runs in it")

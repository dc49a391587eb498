"""Keeps a Python process from changing any file outside the folder that `TEST_SCRATCH` names.

Python imports a module of this name as it starts, so with this folder on `PYTHONPATH` it holds for
the processes of a test too. Each refusal is also noted in `TEST_TRESPASSES`, since the code under
test may well swallow the error.
"""

import os
import sys

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each audit event, the positions of the paths that it changes, and of the folder's descriptor.
_CHANGES = {
    "open": ((0,), None),
    "os.chmod": ((0,), 2),
    "os.link": ((1,), 3),
    "os.mkdir": ((0,), 2),
    "os.remove": ((0,), 1),
    "os.rename": ((0, 1), 2),
    "os.rmdir": ((0,), 1),
    "os.symlink": ((1,), 2),
    "os.truncate": ((0,), None),
    "os.utime": ((0,), 3),
    "shutil.rmtree": ((0,), None),
    "sqlite3.connect": ((0,), None),
}
_HARMLESS = {"__pycache__", ".hypothesis", ".pytest_cache", ":memory:", "nul"}


def _check(event, arguments):
    if event not in _CHANGES or (event == "open" and not arguments[2] & _WRITING):
        return
    positions, folder = _CHANGES[event]
    scratch = os.environ.get("TEST_SCRATCH")
    if not scratch or (folder and arguments[folder] not in (None, -1)):
        return
    for path in (arguments[position] for position in positions):
        if not isinstance(path, int) and _is_outside(os.fsdecode(path), scratch, event):
            with open(os.environ["TEST_TRESPASSES"], "a", encoding="utf-8") as notes:
                print(event, ascii(path), file=notes)
            raise PermissionError(13, "Outside the test's scratch folder", path)


def _is_outside(path, scratch, event):
    path = os.path.normcase(os.path.abspath(path)).removeprefix("\\\\?\\")
    return not (
        (path + os.sep).startswith((os.path.normcase(scratch) + os.sep, "/dev/", "\\\\.\\"))
        or _HARMLESS.intersection(path.split(os.sep))
        or (event == "os.mkdir" and os.path.isdir(path))
    )


sys.addaudithook(_check)

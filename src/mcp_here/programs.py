"""Finds a program by its name, and never in the current folder, which may be a stranger's clone.

Windows looks there first, and so does `shutil.which` on Windows, even when it is given a path.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence

BATCH_FILES = (".bat", ".cmd")
EXECUTABLES = (".com", ".exe")


def find_program(name: str, path: str | None = None, also: Sequence[str] = ()) -> str | None:
    """Its full path. A name with no folder is looked for on `path`, which defaults to PATH.

    `also` has more extensions that count on Windows.
    """
    folders = os.get_exec_path(None if path is None else {"PATH": path})
    if os.path.dirname(name):
        places = [name]
    else:
        # Windows allows quotes around a folder. A relative one leads back to the current folder.
        unquoted = (folder.strip('"') for folder in folders)
        places = [os.path.join(folder, name) for folder in unquoted if os.path.isabs(folder)]
    files = (file for place in places for file in _spellings(place, also))
    return next((f for f in files if os.path.isfile(f) and os.access(f, os.X_OK)), None)


def on_path(name: str) -> str:
    """A program that we run for ourselves. Never a batch file, which would read its arguments."""
    if found := find_program(f"{name}.exe" if sys.platform == "win32" else name):
        return found
    raise FileNotFoundError(2, "it is not on PATH")


def with_anchored_path(environ: Mapping[str, str], directory: str) -> Mapping[str, str]:
    """In another folder than ours, `.` or `node_modules/.bin` on PATH must still mean ours."""
    try:
        here = os.getcwd()
    except OSError:  # It has been deleted.
        here = os.devnull

    def anchored(folder: str) -> str:
        # An empty one is the current folder, but not to Windows.
        is_fixed = os.path.isabs(folder.strip('"')) or (not folder and sys.platform == "win32")
        return folder if is_fixed else os.path.join(here, folder)

    if directory == here or "PATH" not in environ:
        return environ
    return {**environ, "PATH": os.pathsep.join(map(anchored, environ["PATH"].split(os.pathsep)))}


def _spellings(place: str, also: Sequence[str]) -> Iterator[str]:
    extensions = (*EXECUTABLES, *BATCH_FILES, *also)
    if sys.platform != "win32":
        yield os.path.join(os.getcwd(), place) if not os.path.isabs(place) else place
    # This also drops dots and spaces at the end, behind which a batch file could hide.
    elif (file := os.path.abspath(place)).lower().endswith(extensions):
        yield file
    else:
        yield from (file + extension for extension in extensions)

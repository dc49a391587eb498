"""Notices that a worktree is being removed, which on Windows fails while a process runs in it.

Its `.git` file is among the first to go, and git tries the folder itself again for about a tenth of
a second. That is time enough to end a server, which so keeps its state until the last moment.
"""

import sys

assert sys.platform == "win32"

import os
from contextlib import ExitStack, suppress
from pathlib import Path

import pywintypes
import win32api
import win32con
import win32event
import win32file


def begins(directory: str, pid: int) -> bool:
    """Waits for it. False if the process ends first, or the directory is in no linked worktree."""
    start = Path(directory).absolute()
    # A disk that cannot be watched leaves the folder held, as any other program would.
    with suppress(OSError, pywintypes.error), ExitStack() as handles:
        markers = (folder / ".git" for folder in (start, *start.parents))
        marker = next(filter(os.path.exists, markers), start)
        if not marker.is_file():
            return False
        ended = win32api.OpenProcess(win32con.SYNCHRONIZE, False, pid)
        handles.callback(win32api.CloseHandle, ended)
        changed = win32file.FindFirstChangeNotification(
            str(marker.parent), False, win32con.FILE_NOTIFY_CHANGE_FILE_NAME
        )
        handles.callback(win32file.FindCloseChangeNotification, changed)
        while os.path.exists(marker):
            if not win32event.WaitForMultipleObjects([ended, changed], False, win32event.INFINITE):
                return False
            win32file.FindNextChangeNotification(changed)  # type: ignore[no-untyped-call]
        return True
    return False

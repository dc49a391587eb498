"""On Windows, a Job Object holds a server and all that it starts, however they are related by then.

Only we have its handle. The system closes that however we end, and ends the job's processes too.
"""

import sys

assert sys.platform == "win32"

import ctypes
from contextlib import suppress
from typing import Any, cast

import pywintypes
import win32api
import win32con
import win32job

SUSPENDED = win32con.CREATE_SUSPENDED
_LIMITS = win32job.JobObjectExtendedLimitInformation


class Job:
    def __init__(self, pid: int) -> None:
        """The process was started suspended, so that no child of it can miss the job."""
        self._handle = _job(win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        # A program that asks to leave its job would fail to start, and Git Bash asks whenever it
        # may. So there is an inner job to leave, from which it gets no further than ours.
        self._inner = _job(win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
        process = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, pid)
        # A host's sandbox may allow no job within its own. The server must still run.
        with suppress(pywintypes.error):
            win32job.AssignProcessToJobObject(self._handle, process)
            win32job.AssignProcessToJobObject(self._inner, process)
        # `subprocess` has closed the thread's handle, which the documented call would need.
        ctypes.windll.ntdll.NtResumeProcess(ctypes.c_void_p(int(process)))
        win32api.CloseHandle(process)

    def end(self) -> None:
        win32job.TerminateJobObject(self._handle, 1)


def _job(flag: int) -> Any:
    handle = cast(Any, win32job).CreateJobObject(None, "")  # Its stub returns None.
    limits = win32job.QueryInformationJobObject(handle, _LIMITS)
    limits["BasicLimitInformation"]["LimitFlags"] = flag
    win32job.SetInformationJobObject(handle, _LIMITS, limits)
    return handle

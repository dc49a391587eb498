"""Keeps our threads within `ulimit -v`."""

import sys
import threading
from contextlib import suppress

_M_ARENA_MAX = -8


def spare_address_space() -> None:
    """For each thread, glibc sets aside up to 72 MB that it never uses. We have four a server."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        threading.stack_size(2 << 20)
        with suppress(AttributeError):  # Other C libraries have neither the call nor the habit.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

"""How the host itself was started. For some, nothing else says where they work."""

from collections.abc import Sequence
from typing import NamedTuple

from mcp_here.processes import host_process


class HostCommand(NamedTuple):
    words: Sequence[str]
    directory: str


def host_command() -> HostCommand | None:
    import psutil

    if not (host := host_process()):
        return None
    try:
        process = psutil.Process(host.pid)
        return HostCommand(words, process.cwd()) if (words := process.cmdline()) else None
    except psutil.Error:
        return None

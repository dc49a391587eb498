"""Which process is our host, what a server has started, and whether a process still runs.

A launcher such as `uvx`, `npx` or a shell may stand between a host and its server. On Linux it is
known by sharing the server's standard input, of which the host has the other end. Elsewhere that
cannot be seen, so it is known by its name. One that is not known passes for the host, which only
keeps its server to itself.
"""

import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_LAUNCHERS = (
    r"(?i)(sh|bash|dash|zsh|fish|cmd|powershell|pwsh|env|uv|uvx|pipx|py|npm|npx|pnpm|bunx)(\.exe)?"
)
_SCRIPT_LAUNCHERS = r"(?i)(np[mx](-cli\.js)?|pnpm(\.c?js)?|pipx|poetry)(\.exe)?"


class ProcessId(NamedTuple):
    pid: int
    started: str
    """Tells it from a later process with the same number."""

    def __str__(self) -> str:
        return f"{self.pid}-{self.started}"

    @classmethod
    def parse(cls, text: str) -> "ProcessId":
        """Raises `ValueError`."""
        pid, started = text.split("-")
        return cls(int(pid), started)

    @property
    def is_running(self) -> bool:
        facts = _facts(self.pid)
        return facts is not None and facts.id == self

    @property
    def witness(self) -> str | None:
        """A file that is there only while it runs, on a system that has one."""
        return f"/proc/{self.pid}/fd/0" if sys.platform == "linux" else None


class _Facts(NamedTuple):
    id: ProcessId
    parent: int
    words: Sequence[str]
    stdin: str | None
    """None where that cannot be seen."""


@cache
def this_process() -> ProcessId:
    facts = _facts(os.getpid())
    return facts.id if facts else ProcessId(os.getpid(), "0")


@cache
def host_process() -> ProcessId | None:
    """None if we have none, or are behind `wrap`, which then speaks for the host."""
    child, pipes = _facts(os.getpid()), _own_pipes()
    while child and (parent := _facts(child.parent)):
        is_launcher = parent.stdin in pipes if parent.stdin else launched(parent.words, child.words)
        # On Windows, the stub that started `wrap` has its arguments too.
        if _is_wrap(parent.words) and not (is_launcher and _is_wrap(child.words)):
            return None
        if not is_launcher:
            return parent.id
        child = parent
    return None


def host_environment() -> dict[str, str]:
    """Empty if it cannot be seen."""
    if not (host := host_process()):
        return {}
    if sys.platform == "linux":
        return dict(
            pair.partition("=")[::2] for pair in _read(f"/proc/{host.pid}/environ").split("\0")
        )
    import psutil

    try:
        return psutil.Process(host.pid).environ()
    except psutil.Error:
        return {}


def tree_of(pid: int) -> set[ProcessId]:
    """A process, and all that descend from it."""
    family = _family_from_proc(pid) if sys.platform == "linux" else _family_from_psutil(pid)
    return {facts.id for facts in map(_facts, family) if facts}


def launched(parent: Sequence[str], child: Sequence[str]) -> bool:
    """Whether, going by their command lines, the parent only passes its pipes on to the child."""
    program, script = (_name(parent[index]) if index < len(parent) else "" for index in (0, 1))
    if re.fullmatch(_LAUNCHERS, program.partition(" ")[0]) or re.fullmatch(
        _SCRIPT_LAUNCHERS, script
    ):
        return True
    # On Windows, a script's `.exe` starts Python on itself, and a venv's Python starts another.
    is_stub = len(child) > 1 and _name(child[1]).removesuffix(".exe") == program.removesuffix(
        ".exe"
    )
    return is_stub or (program.startswith("python") and parent[1:] == child[1:] != [])


@cache
def machine() -> str:
    """Process numbers mean something only within this. A home folder can be shared more widely."""
    from zlib import crc32

    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else ""
    if sys.platform == "linux":
        name = _read("/proc/sys/kernel/random/boot_id") + _link("/proc/self/ns/pid")
    return f"{crc32(name.encode()):08x}"


def _own_pipes() -> set[str]:
    """All of them, since the SDK moves standard input out of a tool's way."""
    descriptors = os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else []
    links = (_link(f"/proc/self/fd/{descriptor}") for descriptor in descriptors)
    return {link for link in links if link.startswith(("pipe:", "socket:"))}


def _is_wrap(words: Sequence[str]) -> bool:
    return bool(
        re.match(
            r"(\S+ (-\S+ )*)?mcp[-_]here(\.exe)? (wrap|serve)( |$)", " ".join(map(_name, words[:6]))
        )
    )


def _name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1].lower()


def _facts(pid: int) -> _Facts | None:
    return _facts_from_proc(pid) if sys.platform == "linux" else _facts_from_psutil(pid)


def _facts_from_proc(pid: int) -> _Facts | None:
    """psutil is slow to load and large, and on Linux its start times move when the clock is set."""
    fields = _status(pid)
    if len(fields) < 20 or fields[0] == "Z":
        return None
    words = _read(f"/proc/{pid}/cmdline").split("\0")[:-1]
    return _Facts(ProcessId(pid, fields[19]), int(fields[1]), words, _link(f"/proc/{pid}/fd/0"))


def _facts_from_psutil(pid: int) -> _Facts | None:
    import psutil

    try:
        process = psutil.Process(pid)
        facts = process.as_dict(["create_time", "cmdline", "status"])
        parent = process.parent()  # Unlike `ppid`, it is not misled by a reused number.
    except psutil.Error:
        return None
    if facts["status"] == psutil.STATUS_ZOMBIE or not pid:
        return None
    started = ProcessId(pid, f"{facts['create_time'] or 0:.2f}")
    return _Facts(started, parent.pid if parent else 0, facts["cmdline"] or [], None)


def _family_from_proc(pid: int) -> list[int]:
    children: dict[str, list[int]] = {}
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        if name.isdigit() and (fields := _status(int(name))):
            children.setdefault(fields[1], []).append(int(name))
    family = [pid]
    for member in family:
        family += children.pop(str(member), ())
    return family


def _family_from_psutil(pid: int) -> list[int]:
    import psutil

    try:
        return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    except psutil.Error:
        return []


def _status(pid: int) -> list[str]:
    """The fields after its name: its state, its parent and so on."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return "unknown"

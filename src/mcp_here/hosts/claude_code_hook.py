"""Claude Code's `PreToolUse` hook, which records the live directory in one file for each call.

This runs before every MCP call that Claude Code makes, so it imports next to nothing.
"""

import json
import os
import time

KEPT_SECONDS = 24 * 3600
"""The hook runs before the user is asked to approve a call, and they may have gone home."""
_SWEEP_SECONDS = 3600
_SWEPT = ".swept"


def folder() -> str:
    # Only HOME is sure to be the same for the hook and for a server, which gets fewer variables.
    return os.path.join(os.path.expanduser("~"), ".mcp-here", "calls")


def respond(event: bytes) -> str:
    """What to print. It never decides a permission or fails: status 2 would block the call."""
    try:
        fields = json.loads(event)
        record(fields["tool_use_id"], fields["cwd"], fields.get("agent_id") or "")
    except OSError as error:
        warning = (
            f"mcp-here cannot write to {folder()}: {error.strerror}. Until that is fixed, MCP "
            "servers do not follow a `cd` or a sub-agent's worktree."
        )
        return json.dumps({"systemMessage": warning})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass  # It is no event of a tool call.
    return ""


def record(call: str, directory: str, agent: str = "") -> None:
    """`agent` is given only for a sub-agent's call."""
    path = _path(call)
    if path is None:
        return
    os.makedirs(os.path.dirname(folder()), 0o700, exist_ok=True)
    os.makedirs(folder(), 0o700, exist_ok=True)
    # A path that was cut short could name a parent folder, so it appears whole or not at all.
    draft = f"{path}.{os.getpid()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(os.fsencode(directory) + b"\0" + os.fsencode(agent))
    os.replace(draft, path)
    try:  # noqa: SIM105
        _sweep()
    except OSError:
        pass  # Another hook is sweeping too.


def recorded(call: str) -> tuple[str, str] | None:
    """The directory and the agent."""
    path = _path(call)
    if path is None:
        return None
    try:
        with open(path, "rb", buffering=0) as file:
            directory, _, agent = os.fsdecode(file.read(1 << 16)).partition("\0")
            return directory, agent
    except OSError:
        return None


def _path(call: str) -> str | None:
    plain = call.replace("_", "").replace("-", "")
    is_safe = len(call) <= 200 and plain.isascii() and plain.isalnum()
    return os.path.join(folder(), call) if is_safe else None


def _sweep() -> None:
    now = time.time()
    marker = os.path.join(folder(), _SWEPT)
    if os.path.exists(marker) and abs(now - os.path.getmtime(marker)) < _SWEEP_SECONDS:
        return
    with open(marker, "wb"):
        pass
    for entry in os.scandir(folder()):
        if now - entry.stat().st_mtime > KEPT_SECONDS:
            os.unlink(entry.path)

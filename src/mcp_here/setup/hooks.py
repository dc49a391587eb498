"""Our hook's place in Claude Code's settings, among the user's own hooks."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp_here.hosts.config.changes import Table
from mcp_here.nested import array, dig
from mcp_here.setup.launcher import Invocation

KEYS = ("hooks", "PreToolUse")
MATCHER = "mcp__.*"


def installed_hook(settings: Table) -> str | None:
    """The shell command of our hook, if it is there."""
    groups = dig(settings, *KEYS)
    hooks = (hook for group in array(groups) for hook in hooks_in(group))
    return next((hook["command"] for hook in hooks if _is_ours(hook)), None)


def sees_mcp_calls(settings: Table) -> bool:
    """Whether our hook is in a group whose matcher lets some MCP tools through."""
    groups = (g for g in array(dig(settings, *KEYS)) if any(map(_is_ours, hooks_in(g))))
    matchers = (str(group.get("matcher") or "*") for group in groups)
    return any(matcher in ("*", ".*") or "mcp" in matcher for matcher in matchers)


def hook_command(program: str) -> str:
    # One string, not `args`: a reader that ignored them would run a bare `mcp-here`, whose exit
    # status of 2 blocks the call. On Windows the shell is Git Bash, which wants forward slashes.
    return shlex.join([Path(program).as_posix(), "hook"])


def with_hook(settings: Table, command: str | None) -> list[Any]:
    """The list at `KEYS`, with our hook running `command`, or without our hook."""
    groups = array(dig(settings, *KEYS))
    if command and not installed_hook(settings):
        return [*groups, {"matcher": MATCHER, "hooks": [{"type": "command", "command": command}]}]
    return list(_replaced(groups, command))


def invocation_in(command: Any) -> Invocation | None:
    try:
        invocation = Invocation.of(shlex.split(command)) if isinstance(command, str) else None
    except ValueError:
        return None
    return invocation if invocation and invocation.verb == "hook" else None


def _replaced(groups: list[Any], command: str | None) -> Iterator[Any]:
    for group in groups:
        if not any(map(_is_ours, hooks_in(group))):
            yield group
        elif hooks := [
            {**hook, "command": command} if _is_ours(hook) else hook
            for hook in hooks_in(group)
            if command or not _is_ours(hook)
        ]:
            yield {**group, "hooks": hooks}


def _is_ours(hook: Any) -> bool:
    return invocation_in(dig(hook, "command")) is not None


def hooks_in(group: Any) -> list[Any]:
    return array(dig(group, "hooks"))

"""Qwen Code, a fork of Gemini CLI. Its roots follow `--worktree`, but not `enter_worktree`."""

import re
from pathlib import Path

from mcp_here.hosts import gemini
from mcp_here.hosts.config.host import Folders, Host, HostSession, Server, Variables, moved_by
from mcp_here.nested import obj


def _own_variables(host: Host, folder: Path | None) -> Variables:
    tables = map(obj, gemini.settings(host, folder, "env").values())
    in_settings = {name: str(value) for table in tables for name, value in table.items()}
    return in_settings | gemini.own_variables(host, folder)


def _covers(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name))


def _refusal(session: HostSession, server: Server) -> str | None:
    return gemini.refusal(session, server, _covers)


def configuration(folders: Folders) -> Host:
    return Host(
        "qwen",
        (moved_by("QWEN_HOME", folders.home / ".qwen") / "settings.json",),
        (".qwen/settings.json",),
        program="qwen",
        default_transport="sse",
        variables=r"\$(\{)?(?P<name>(?(1)[^}]+|\w+))(?(1)\})",
        own_variables=_own_variables,
        refusal=_refusal,
        managed=folders.for_everyone(
            "/etc/qwen-code",
            "/Library/Application Support/QwenCode",
            Path("C:/ProgramData/qwen-code"),
        ),
        sends_roots=True,
    )

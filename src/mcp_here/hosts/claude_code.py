"""Claude Code. Its hook is in `claude_code_hook.py`, which has to load faster than this can."""

import os
from pathlib import Path

from mcp_here.hosts import claude_code_hook
from mcp_here.hosts.config.host import Folders, Host, HostSession, Server, Variables, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, obj, text

_CALL_KEY = "claudecode/toolUseId"


def _recorded(meta: Json) -> tuple[str, str] | None:
    call = text(meta.get(_CALL_KEY))
    return claude_code_hook.recorded(call) if call else None


HABITS = Habits(
    client_names=("claude-code",),
    first_root_is_current=True,  # It changes them without `list_changed`.
    hides_text=True,
    read_hook=_recorded,
    harmless_keys=(_CALL_KEY,),
    variables={"CLAUDE_PROJECT_DIR": lambda folder: [folder]},
)


Layer = list[tuple[Path, Json]]
"""Files of settings that count as one, and what each holds."""


def _read(*paths: Path) -> Layer:
    from mcp_here.hosts.config.file import ConfigFile

    return [(path, ConfigFile.read(path).data) for path in paths]


def _users_settings(host: Host, folder: Path | None) -> Layer:
    """The weakest first."""
    names = ".claude/settings.json", ".claude/settings.local.json"
    return _read(*filter(None, [host.hook_file]), *(folder / name for name in names if folder))


def _managed_settings(host: Host) -> list[Layer]:
    """The strongest first: its copy of the organization's, the device's, and those in files."""
    from mcp_here.hosts.config import managed
    from mcp_here.hosts.config.file import listed

    machine, user = (
        managed.registry(hive, r"SOFTWARE\Policies\ClaudeCode", "Settings")
        for hive in ("HKEY_LOCAL_MACHINE", "HKEY_CURRENT_USER")
    )
    parts = listed(host.managed / "managed-settings.d", "[!.]*.json")
    layers = [
        _read(host.hook_file.with_name("remote-settings.json")) if host.hook_file else [],
        [*managed.preferences("com.anthropic.claudecode"), (machine.path, machine.data)],
        _read(host.managed / "managed-settings.json", *parts),
    ]
    present = [layer for layer in layers if any(data for _, data in layer)]
    return present or [[(user.path, user.data)]]


def _own_variables(host: Host, folder: Path | None) -> Variables:
    layers = _users_settings(host, folder), *reversed(_managed_settings(host))
    tables = (obj(data.get("env")) for layer in layers for _, data in layer)
    return {**os.environ, **{k: str(v) for table in tables for k, v in table.items()}}


def _passed_on(session: HostSession) -> Variables:
    return {k: v for k, v in session.variables.items() if k != "CLAUDE_CODE_OAUTH_TOKEN"}


def _refusal(session: HostSession, server: Server) -> str | None:
    from mcp_here.hosts.config import lists

    host, key = session.host, "allowedMcpServers"
    layers, users = _managed_settings(host), _users_settings(host, session.folder)
    managed = [source for layer in layers for source in layer]
    if os.path.lexists(only := host.managed / "managed-mcp.json"):
        return f"only the servers in {only} may run"

    allowing = next((layer for layer in layers if any(key in data for _, data in layer)), [])
    if any(data.get("managedSourcesBehavior") == "merge" for _, data in layers[0]):
        allowing = managed
    if not any(data.get("allowManagedMcpServersOnly") for _, data in managed):
        allowing = [*allowing, *users]
    denial = lists.denial(session, server, [*managed, *users], "deniedMcpServers")
    return denial or lists.omission(session, server, allowing, key)


def configuration(folders: Folders) -> Host:
    own = moved_by("CLAUDE_CONFIG_DIR", folders.home / ".claude")
    return Host(
        "claude-code",
        (*own.glob(".config.json"), moved_by("CLAUDE_CONFIG_DIR", folders.home) / ".claude.json"),
        (".mcp.json",),
        per_project_key="projects",
        program="claude",
        local_type="stdio",
        variables=r"\$\{(?P<name>\w+)(?::-(?P<if_unset>[^}]*))?\}",
        own_variables=_own_variables,
        passed_on=_passed_on,
        refusal=_refusal,
        managed=folders.for_everyone(
            "/etc/claude-code",
            "/Library/Application Support/ClaudeCode",
            Path("C:/Program Files/ClaudeCode"),
        ),
        allows_comments=False,
        hook_file=own / "settings.json",
        project_hook_file=".claude/settings.json",
        sends_roots=True,
    )

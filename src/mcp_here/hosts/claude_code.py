"""Claude Code. Its hook is in `claude_code_hook.py`, which has to load faster than this can."""

from mcp_here.hosts import claude_code_hook
from mcp_here.hosts.config.host import Folders, Host, moved_by
from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, text

_CALL_KEY = "claudecode/toolUseId"


def _recorded_directory(meta: Json) -> str | None:
    call = text(meta.get(_CALL_KEY))
    return call and claude_code_hook.recorded_directory(call)


HABITS = Habits(
    client_names=("claude-code",),
    first_root_is_current=True,  # It changes them without `list_changed`.
    read_hook=_recorded_directory,
    harmless_keys=(_CALL_KEY,),
    variables={"CLAUDE_PROJECT_DIR": lambda folder: [folder]},
)


def configuration(folders: Folders) -> Host:
    own = moved_by("CLAUDE_CONFIG_DIR", folders.home / ".claude")
    return Host(
        "claude-code",
        (*own.glob(".config.json"), moved_by("CLAUDE_CONFIG_DIR", folders.home) / ".claude.json"),
        (".mcp.json",),
        per_project_key="projects",
        program="claude",
        local_type="stdio",
        variables=r"\$\{(?P<name>[A-Z_][A-Z0-9_]*|[a-z0-9_]+)(?::-(?P<default>[^}]*))?\}",
        allows_comments=False,
        hook_file=own / "settings.json",
        project_hook_file=".claude/settings.json",
    )

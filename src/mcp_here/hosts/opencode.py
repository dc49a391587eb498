"""opencode. Its one root is the launch folder."""

from mcp_here.hosts.config.host import Folders, Host, moved_by

_NAMES = "opencode.jsonc", "opencode.json"


def configuration(folders: Folders) -> Host:
    usual = folders.xdg / "opencode"
    own = moved_by("OPENCODE_CONFIG_DIR", usual)
    return Host(
        "opencode",
        (
            *(folders.home / ".opencode" / name for name in _NAMES),
            *(usual / name for name in ("config.json", *_NAMES)),
            own / "opencode.jsonc",
            moved_by("OPENCODE_CONFIG", own / "opencode.json"),
        ),
        (*(f".opencode/{name}" for name in _NAMES), *_NAMES),
        key="mcp",
        merges_entries=True,
        program="opencode",
        local_type="local",
        command_is_list=True,
        env_key="environment",
        variables=r"\{env:(?P<name>[^}]+)\}|\{file:[^}]+\}",
        sends_roots=True,
    )

"""Where our own files are. Nothing else asks the system for such a folder.

They are where platformdirs would put them. But that takes a tenth of `wrap`'s start to load, and
on Windows it asks the shell, so that a host or a test which sets the usual variables is ignored.
"""

import os
import sys
from pathlib import Path


def config_folder() -> Path:
    """For what the user has told us: saved projects and profiles."""
    return _base("XDG_CONFIG_HOME", ".config") / "mcp-here"


def state_folder() -> Path:
    """For sign-ins, and `install`'s records."""
    return _base("XDG_STATE_HOME", ".local/state") / "mcp-here"


def _base(variable: str, usual: str) -> Path:
    if sys.platform == "win32":
        variable, usual = "LOCALAPPDATA", "AppData/Local"
    elif sys.platform == "darwin":
        usual = "Library/Application Support"
    given = os.environ.get(variable, "")
    return Path(given) if os.path.isabs(given) else Path.home() / usual

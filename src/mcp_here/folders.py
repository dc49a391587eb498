"""Where our own files are. Nothing else asks the system for such a folder.

Each follows from the environment alone, so that a host or a test which sets the usual variables
moves it. That is why Windows is not left to platformdirs, which asks the shell there.
"""

import os
import sys
from pathlib import Path

import platformdirs

_NAME = "mcp-here"


def config_folder() -> Path:
    """For what the user has told us: saved projects and profiles."""
    return _on_windows() or platformdirs.user_config_path(_NAME)


def state_folder() -> Path:
    """For sign-ins, and `install`'s records."""
    return _on_windows() or platformdirs.user_state_path(_NAME)


def cache_folder() -> Path:
    """For what may be deleted at any time."""
    return _on_windows("Cache") or platformdirs.user_cache_path(_NAME)


def _on_windows(*below: str) -> Path | None:
    if sys.platform != "win32":
        return None
    return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", _NAME, *below)

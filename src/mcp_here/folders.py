"""Where we keep what is neither settings nor a cache: sign-ins, and `install`'s records."""

from pathlib import Path

import platformdirs


def state_folder() -> Path:
    return platformdirs.user_state_path("mcp-here", appauthor=False)

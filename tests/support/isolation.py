"""What keeps a test away from the machine's own settings and files."""

import re
from pathlib import Path

from support.fence import sitecustomize

# Any other might lead to a real folder, as CLINE_DIR does, or pass for a host's word.
INHERITED = re.compile(
    r"PATH|LANG|LC_\w+|TERM|TMPDIR|USER|LOGNAME|SHELL|(DY)?LD_\w+|PYTEST_\w+|COV\w+"
    r"|PYTHON(?!DONTWRITEBYTECODE)\w+"  # Each of thousands of processes would compile us anew.
    r"|PATHEXT|COMSPEC|SYSTEM(ROOT|DRIVE)|WINDIR|(USER|COMPUTER)NAME|\w*PROCESSOR\w+|WINE\w+"
    r"|HOSTRIG_\w+|SOAK_\w+|TEST_\w+"
)


def at_home(home):
    """The variables that make this folder the user's, on any system."""
    return {
        "HOME": home,
        "USERPROFILE": home,
        "APPDATA": home / "AppData" / "Roaming",
        "LOCALAPPDATA": home / "AppData" / "Local",
        "GIT_CONFIG_NOSYSTEM": "1",
    }


def fenced(scratch, temporary, trespasses):
    """The variables that keep every Python process from writing outside `scratch`."""
    return {
        "PYTHONPATH": Path(sitecustomize.__file__).parent,
        "TEST_SCRATCH": scratch,
        "TEST_TRESPASSES": trespasses,
        **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], temporary),
    }

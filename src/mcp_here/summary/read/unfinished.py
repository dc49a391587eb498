"""Notices when the commits at hand are only part of the branch."""

import os
from collections.abc import Sequence

from mcp_here.git import Git
from mcp_here.project.checkout import checkout_at
from mcp_here.project.disk import Disk
from mcp_here.summary.read.history import LogEntry
from mcp_here.summary.read.revisions import is_shallow

# What git leaves in its folder while a command is stopped, and where it keeps the branch's name.
_STOPPED = (
    ("rebase-merge", "A rebase", "rebase-merge/head-name"),
    ("rebase-apply/applying", "`git am`", ""),
    ("rebase-apply", "A rebase", "rebase-apply/head-name"),
    ("MERGE_HEAD", "A merge", ""),
    ("CHERRY_PICK_HEAD", "A cherry-pick", ""),
    ("REVERT_HEAD", "A revert", ""),
    ("sequencer", "A cherry-pick or revert", ""),
    ("BISECT_START", "A bisection", "BISECT_START"),
)
SHALLOW = (
    "This clone is shallow, so the list of commits is incomplete. Run `git fetch --unshallow`."
)


def stopped_command(git: Git) -> tuple[str | None, str | None]:
    """A warning if HEAD is in the middle of a command, and the branch that the command is on."""
    disk = Disk()
    folder = checkout_at(disk, git.top).git_dir
    for sign, command, name_file in _STOPPED:
        if os.path.exists(f"{folder}/{sign}"):
            name = name_file and disk.first_line(f"{folder}/{name_file}")
            warning = f"{command} is in progress, so this may be only part of the branch."
            return warning, name.removeprefix("refs/heads/") if name and " " not in name else None
    return None, None


def is_cut_off(git: Git, entries: Sequence[LogEntry]) -> bool:
    """Where a shallow clone ends, a commit seems to have no parents."""
    return not all(entry.parents for entry in entries) and is_shallow(git)

"""The few facts about a git checkout that are needed on every call, read without running git."""

import os
from pathlib import Path
from typing import NamedTuple

from mcp_here.git import Git, GitError
from mcp_here.project.cache import cached_on_files, distrust, watch

GIT_TIME_LIMIT = 10.0


class Checkout(NamedTuple):
    git_dir: str
    common_dir: str
    """The same for all worktrees of one repository."""
    branch: str | None


@cached_on_files
def checkout_at(top: Path) -> Checkout:
    dot_git = os.path.join(top, ".git")
    git_dir = common_dir = dot_git if os.path.lexists(dot_git) else str(top)
    if os.path.isfile(dot_git):
        watch(dot_git)
        git_dir = common_dir = _follow(dot_git, prefix="gitdir: ")
        # Any folder can claim to be part of a repository. Believe it only if that one agrees.
        worktrees, name = os.path.split(git_dir)
        if name == ".git":
            common_dir = dot_git
        elif worktrees.endswith("worktrees") and is_same_folder(
            os.path.dirname(_follow(f"{git_dir}/gitdir")), top
        ):
            common_dir = os.path.dirname(worktrees)
    return Checkout(git_dir, common_dir, _branch(top, git_dir))


def other_worktrees(top: Path) -> list[Path]:
    """The linked worktrees that are still on the disk, if `top` is the main checkout."""
    git_dir, common_dir, _ = checkout_at(top)
    records = Path(common_dir, "worktrees")
    watch(records)
    found = []
    for record in sorted(records.glob("*/gitdir")) if git_dir == common_dir else ():
        watch(record)
        watch(dot_git := _follow(str(record)))
        found += [Path(dot_git).parent] if os.path.exists(dot_git) else []
    return found


def is_same_folder(one: str | Path, other: str | Path) -> bool:
    """On macOS, two real paths that differ in letter case can be one folder."""
    try:
        return one == other or os.path.samefile(one, other)
    except OSError:
        return False


def head_files(git_dir: str) -> tuple[str, str]:
    """The files that change with the branch."""
    return os.path.join(git_dir, "HEAD"), os.path.join(git_dir, "reftable", "tables.list")


def _branch(top: Path, git_dir: str) -> str | None:
    head, tables = head_files(git_dir)
    watch(head)
    reference = _first_line(head).removeprefix("ref: ")
    if reference == "refs/heads/.invalid":  # A reftable repository keeps HEAD in its tables.
        watch(tables)
        try:
            output = Git(top, GIT_TIME_LIMIT).run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        except GitError:
            distrust()
            return None
        reference = output.decode(errors="replace").strip()
    return reference.removeprefix("refs/heads/") if reference.startswith("refs/heads/") else None


def _follow(file: str, prefix: str = "") -> str:
    target = _first_line(file).removeprefix(prefix).replace("\0", "")
    return os.path.realpath(os.path.join(os.path.dirname(file), target))


def _first_line(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="replace") as lines:
            return lines.readline(4096).strip()
    except OSError:
        return ""

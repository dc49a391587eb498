"""What can be told of a git checkout from its files, without running git."""

import os
from pathlib import Path
from typing import NamedTuple

from mcp_here.git import Git, GitError
from mcp_here.project.disk import Disk
from mcp_here.text import as_text

GIT_TIME_LIMIT = 10.0
IN_TABLES = ".invalid"
"""The branch that HEAD names in a reftable repository, where only git can read the real one."""


class Checkout(NamedTuple):
    top: Path
    """Git's top level, or a bare repository's folder."""
    git_dir: str
    common_dir: str
    """The same for all worktrees of one repository."""

    @property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made it."""
        return self.git_dir != self.common_dir

    @property
    def head_files(self) -> tuple[str, str]:
        """The files that change with the branch."""
        return f"{self.git_dir}/HEAD", f"{self.git_dir}/reftable/tables.list"


def checkout_at(disk: Disk, top: Path) -> Checkout:
    dot_git = os.path.join(top, ".git")
    if not disk.has_file(top, ".git"):
        git_dir = dot_git if disk.has(top, ".git") else str(top)
        return Checkout(top, git_dir, git_dir)
    git_dir = common_dir = follow(disk, dot_git, prefix="gitdir: ")
    # Any folder can claim to be part of a repository. Believe it only if that one agrees.
    records, name = os.path.split(git_dir)
    if name == ".git":
        common_dir = dot_git
    elif records.endswith("worktrees"):
        recorded = os.path.dirname(follow(disk, f"{git_dir}/gitdir"))
        if disk.is_same(recorded, top):
            common_dir = os.path.dirname(records)
    return Checkout(top, git_dir, common_dir)


def linked_worktrees(disk: Disk, main: Checkout, most: int) -> list[Checkout]:
    """Those that are still on the disk, the latest used first."""
    found: list[Checkout] = []
    for record in disk.folders_in(f"{main.common_dir}/worktrees"):
        dot_git = follow(disk, f"{record}/gitdir")
        if len(found) == most:
            break
        if disk.is_file(dot_git):
            found.append(Checkout(Path(dot_git).parent, record, main.common_dir))
    return found


def branch_in_head(disk: Disk, checkout: Checkout) -> str | None:
    return _branch(disk.first_line(checkout.head_files[0]).removeprefix("ref: "))


def branch_in_tables(disk: Disk, checkout: Checkout) -> str | None:
    """Runs git."""
    disk.depend_on(checkout.head_files[1])
    git = Git(checkout.top, GIT_TIME_LIMIT)
    try:
        return _branch(as_text(git.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).strip()))
    except GitError:
        disk.fail()
        return None


def _branch(reference: str) -> str | None:
    return reference.removeprefix("refs/heads/") if reference.startswith("refs/heads/") else None


def follow(disk: Disk, file: str, prefix: str = "") -> str:
    """The real path that a file names, which may be relative to the file's folder."""
    target = disk.first_line(file).removeprefix(prefix).replace("\0", "")
    return os.path.realpath(os.path.join(os.path.dirname(file), target))

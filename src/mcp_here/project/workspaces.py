"""The working copies of jj, Sapling and Mercurial, read without running them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_here.project.checkout import Checkout, follow
from mcp_here.project.disk import Disk
from mcp_here.text import as_text

MARKERS = (".jj", ".sl", ".hg")
_CONFIGS = {".sl": "config", ".hg": "hgrc"}
_LARGEST = 1 << 20


class Workspace(NamedTuple):
    top: Path
    repo_dir: str
    """The same for all workspaces of one repository."""
    store: Checkout | None
    """The git repository in which jj keeps commits and remotes."""
    is_linked: bool = False


def workspace_at(disk: Disk, top: Path, marker: str, is_in_a_checkout: bool) -> Workspace:
    own = os.path.join(top, marker)
    if marker != ".jj":
        return Workspace(top, own, None)
    repo_dir = os.path.join(own, "repo")
    if not disk.has_file(own, "repo"):
        return Workspace(top, repo_dir, _store(disk, repo_dir))
    main = follow(disk, repo_dir)
    # Any folder can claim this, a stranger's too. Before 0.38, jj kept no list to check it by.
    listed = _listed(disk, main)
    if any(disk.is_same(folder, top) for folder in listed) or not (listed or is_in_a_checkout):
        return Workspace(top, main, _store(disk, main), is_linked=True)
    return Workspace(top, repo_dir, None)


def linked_workspaces(disk: Disk, top: Path) -> list[Workspace]:
    """Those of the jj repository at `top` that are still on the disk."""
    if not disk.has(top, ".jj"):
        return []
    repo_dir = os.path.join(top, ".jj", "repo")
    linked = [folder for folder in _listed(disk, repo_dir) if disk.is_file(folder / ".jj/repo")]
    return [Workspace(folder, repo_dir, _store(disk, repo_dir), True) for folder in linked]


def remote_urls(disk: Disk, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Sapling's and Mercurial's `[paths]`, by the names that git would give them."""
    if not (name := _CONFIGS.get(os.path.basename(workspace.repo_dir))):
        return
    config = _read(disk, os.path.join(workspace.repo_dir, name)).decode("utf-8-sig", "replace")
    for section in re.findall(r"(?ms)^\[paths\](.*?)(?=^\[|\Z)", config):
        for path, url in re.findall(r"(?m)^([\w.-]+)[ \t]*=[ \t]*(\S+)", section):
            if path != "default-push":
                yield "origin" if path == "default" else path, url


def _store(disk: Disk, repo_dir: str) -> Checkout | None:
    if not disk.has_file(f"{repo_dir}/store", "git_target"):
        return None
    git_dir = Path(follow(disk, f"{repo_dir}/store/git_target"))
    return Checkout(
        git_dir.parent if git_dir.name == ".git" else git_dir, str(git_dir), str(git_dir)
    )


def _listed(disk: Disk, repo_dir: str) -> list[Path]:
    """The index is a protocol buffer, with a record for each. The second field is its path."""
    records = _fields(_read(disk, f"{repo_dir}/workspace_store/index"))
    paths = (dict(_fields(record)).get(2) for _, record in records)
    named = (as_text(path) for path in paths if path and b"\0" not in path)
    return [Path(os.path.realpath(os.path.join(repo_dir, path))) for path in named]


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 1 < len(message) and message[at] & 7 == 2:
        number, size, shift = message[at] >> 3, 0, 0
        for at in range(at + 1, min(at + 5, len(message))):  # noqa: B020
            size, shift = size | (message[at] & 127) << shift, shift + 7
            if message[at] < 128:
                break
        yield number, message[at + 1 : at + 1 + size]
        at += 1 + size


def _read(disk: Disk, path: str) -> bytes:
    with suppress(OSError, ValueError):
        return disk.read(path, _LARGEST)
    return b""

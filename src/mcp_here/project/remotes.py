"""A repository's remotes, read as git and ssh read them."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcp_here.git import Git, GitError, on_path
from mcp_here.project.checkout import GIT_TIME_LIMIT, Checkout
from mcp_here.project.disk import Disk
from mcp_here.project.model import Repo
from mcp_here.project.urls import KNOWN_FORGES, forge_host, repo_at, repo_named, ssh_host

USUAL_REMOTES = {"upstream": 0, "github": 1, "gitlab": 1, "origin": 2}

_FETCH_URL = re.compile(r"^(\S+)\t(.*) \(fetch\)", re.MULTILINE)
_RESOLVED = re.compile(r"remote\.(.+)\.(?:gh-resolved|glab-resolved(?:-base)?)")
_INCLUDE = re.compile(r"include(?:if\.(.*))?\.path")


class Remote(NamedTuple):
    """Holds no URL, since a URL may hold a password."""

    name: str
    repo: Repo
    is_default: bool = False
    """Whether the user picked it with `gh repo set-default` or in `glab`."""
    alias: str | None = None
    """The host as written, where ssh's configuration turns it into another."""

    def on(self, forge: str | None) -> "Remote":
        """A forge's own name is no alias, even if ssh reaches it by some other address."""
        if forge and forge == self.alias:
            return self._replace(repo=replace(self.repo, host=forge))
        return self


def rank_of(remote: str | None) -> int:
    """The lower, the likelier that a remote of this name is the repository that counts."""
    return USUAL_REMOTES.get(remote or "", len(USUAL_REMOTES))


def remotes_of(disk: Disk, checkout: Checkout) -> tuple[Remote, ...] | GitError:
    """Runs git, and for an alias ssh."""
    top, git_dir, common_dir = checkout
    # Git names the files that it read, but not those that it would read if they were there.
    user_config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    disk.depend_on(os.path.join(common_dir, "config"))
    disk.depend_on(os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"))
    disk.depend_on(os.path.join(user_config, "git", "config"))

    try:
        urls, fields = _ask_git(top)
    except GitError as error:
        disk.fail()
        return error
    defaults = {}
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        name, _, value = entry.partition("\n")
        if resolved := _RESOLVED.fullmatch(name):
            defaults[resolved[1]] = value
        if name == "extensions.worktreeconfig":
            disk.depend_on(os.path.join(git_dir, "config.worktree"))
        if origin.startswith("file:"):
            file = os.path.join(top, origin.removeprefix("file:"))
            disk.depend_on(os.path.normpath(file))
            if include := _INCLUDE.fullmatch(name):
                disk.depend_on(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
                for head in checkout.head_files if "onbranch:" in (include[1] or "") else ():
                    disk.depend_on(head)

    remotes = []
    for name, url in urls:
        if repo := repo_at(url):
            written, alias = repo.host, ssh_host(url)
            if alias and written not in KNOWN_FORGES:
                repo = replace(repo, host=_real_host(disk, alias) or written)
            remote = _with_default(name, repo, defaults.get(name, ""))
            remotes.append(remote if repo.host == written else remote._replace(alias=written))
    return tuple(remotes)


def _ask_git(top: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Each remote's name and URL, and each setting's origin and entry."""
    git = Git(top, GIT_TIME_LIMIT)
    listing = git.start("config", "--null", "--show-origin", "--list")
    try:
        urls = _FETCH_URL.findall(os.fsdecode(git.run("remote", "--verbose")))
    finally:
        fields = os.fsdecode(git.finish(listing)).split("\0")
    return urls, fields


def _with_default(name: str, repo: Repo, setting: str) -> Remote:
    """`base` marks the remote itself; `[base:]OWNER/NAME` names a repository with no remote."""
    if setting == "base":
        return Remote(name, repo, is_default=True)
    named = not setting.startswith("head") or "/" in setting.partition(":")[0]
    other = repo_named(setting.removeprefix("base:"), repo.host) if named else None
    return Remote(name, other or repo, is_default=other is not None)


def _real_host(disk: Disk, alias: str) -> str | None:
    config = os.path.expanduser("~/.ssh/config")
    _depend_on_ssh_config(disk, config)
    if not disk.is_file(config):
        return None
    try:
        settings = subprocess.run(
            [on_path("ssh"), "-G", "-F", config, "--", alias],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_TIME_LIMIT,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        disk.fail()
        return None
    hostname = re.search(rb"^hostname (\S+)", settings, re.MULTILINE)
    return forge_host(os.fsdecode(hostname[1])) if hostname else None


def _depend_on_ssh_config(disk: Disk, file: str, depth: int = 4) -> None:
    import glob

    disk.depend_on(file)
    with suppress(OSError):
        lines = re.findall(r"(?im)^\s*include[\s=]+(.*)", Path(file).read_text(errors="replace"))
        for word in " ".join(lines).split() if depth else ():
            pattern = os.path.expanduser(word.strip('"'))
            pattern = os.path.join(os.path.expanduser("~/.ssh"), pattern)
            disk.depend_on(os.path.dirname(pattern))
            for included in glob.glob(pattern):
                _depend_on_ssh_config(disk, included, depth - 1)

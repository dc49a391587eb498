"""A repository's remotes, read as git and ssh read them."""

import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git, GitError
from mcp_here.programs import on_path
from mcp_here.project.checkout import GIT_TIME_LIMIT, Checkout
from mcp_here.project.disk import Disk
from mcp_here.project.model import Repo
from mcp_here.project.urls import (
    KNOWN_FORGES,
    forge_host,
    is_under,
    named_in_gh,
    named_in_glab,
    on_forge,
    repo_at,
    ssh_host,
)
from mcp_here.text import as_text

USUAL_REMOTES = {"upstream": 0, "github": 1, "gitlab": 1, "origin": 2}

SYSTEM_SSH_CONFIG = "/etc/ssh/ssh_config"

_LISTED_URL = re.compile(r"^(\S+)\t(.*) \((?:fetch|push)\)", re.MULTILINE)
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
    is_web: bool = True
    """Whether `repo` is from a web address. Only that has the path that a forge is served under."""
    problem: HereError | None = None
    """Why the default that was set here cannot be read."""
    ends: tuple["Remote", ...] = ()
    """What its URLs name, to fetch from and to push to. A default may name another `repo`."""

    def on(self, forge: str | None) -> "Remote | None":
        """As that forge names it. None if it is on another."""
        if forge is None or forge == self.repo.host:
            return self
        if self.is_web:
            repo = on_forge(self.repo, forge) if is_under(self.repo, forge) else None
            return self._replace(repo=repo) if repo else None
        # A forge's own name is no alias, even if ssh reaches it by some other address.
        if forge_host(forge) in (self.repo.host, self.alias):
            return self._replace(repo=replace(self.repo, host=forge))
        return None


class Ends(NamedTuple):
    """Where a remote leads, on one forge."""

    name: str
    fetches_from: Repo
    pushes_to: Repo

    @property
    def repos(self) -> tuple[Repo, Repo]:
        return self.fetches_from, self.pushes_to

    def leads_only_to(self, repo: Repo) -> bool:
        return all(map(repo.matches, self.repos))


def rank_of(remote: str | None) -> int:
    """The lower, the likelier that a remote of this name is the repository that counts."""
    return USUAL_REMOTES.get(remote or "", len(USUAL_REMOTES))


def remotes_at(urls: Iterable[tuple[str, str]]) -> tuple[Remote, ...]:
    """For names and URLs that git did not give us. Those of no forge are left out."""
    return tuple(
        Remote(name, repo, is_web=not ssh_host(url)) for name, url in urls if (repo := repo_at(url))
    )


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
    origins = {origin for origin in fields[::2] if origin.startswith("file:")}
    files = {origin: os.path.join(top, origin.removeprefix("file:")) for origin in origins}
    for file in files.values():
        disk.depend_on(os.path.normpath(file))

    defaults = {}
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        if entry.startswith("branch."):  # There may be thousands.
            continue
        name, _, value = entry.partition("\n")
        # glab keeps its choice of a head repository under the same key.
        if (resolved := _RESOLVED.fullmatch(name)) and value.partition(":")[0] not in ("", "head"):
            defaults[resolved[1]] = name, value
        if name == "extensions.worktreeconfig":
            disk.depend_on(os.path.join(git_dir, "config.worktree"))
        if origin in files and (include := _INCLUDE.fullmatch(name)):
            disk.depend_on(os.path.join(os.path.dirname(files[origin]), os.path.expanduser(value)))
            for head in checkout.head_files if "onbranch:" in (include[1] or "") else ():
                disk.depend_on(head)

    at = {url: _remote_at(disk, url) for url in {url for _, url in urls}}
    ends: dict[str, list[Remote]] = {}
    # Git lists the URL to fetch from first. As in gh, the one to push to may stand in for it.
    for name, url in urls:
        if end := at[url]:
            ends.setdefault(name, []).append(end._replace(name=name))
    remotes = [each[0]._replace(ends=tuple(each)) for each in ends.values()]
    return tuple(_as_default(r, *defaults[r.name]) if r.name in defaults else r for r in remotes)


def _remote_at(disk: Disk, url: str) -> Remote | None:
    if not (repo := repo_at(url)):
        return None
    written, alias = repo.host, ssh_host(url)
    if alias and written not in KNOWN_FORGES:
        repo = replace(repo, host=_real_host(disk, alias) or written)
    return Remote("", repo, False, None if repo.host == written else written, not alias)


def _ask_git(top: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Each remote's name and URL, and each setting's origin and entry."""
    git = Git(top, GIT_TIME_LIMIT)
    listing = git.start("config", "--null", "--show-origin", "--list")
    try:
        urls = _LISTED_URL.findall(as_text(git.run("remote", "--verbose")))
    finally:
        fields = as_text(git.finish(listing)).split("\0")
    return urls, fields


def _as_default(remote: Remote, key: str, value: str) -> Remote:
    """`base` marks the remote itself; `[base:]OWNER/NAME` names another repository on its host."""
    remote, host = remote._replace(is_default=True), remote.repo.host
    if value == "base":
        return remote
    read = named_in_gh if key.endswith(".gh-resolved") else named_in_glab
    if other := read(value.removeprefix("base:"), host):
        return remote._replace(repo=replace(other, host=host), is_web=False)
    problem = HereError(
        f"Git's setting {key} does not name a repository.",
        f"Set it to `base` or to OWNER/NAME, or remove it: `git config --unset-all {key}`.",
    )
    return remote._replace(problem=problem)


def _real_host(disk: Disk, alias: str) -> str | None:
    """Left to itself, ssh would not look in `$HOME`. Given one file, it reads no other."""
    for config in os.path.expanduser("~/.ssh/config"), SYSTEM_SSH_CONFIG:
        # Most files rename no host. But only ssh can follow an `Include` with quotes or variables.
        if not re.search(r"(?im)^\s*\w*hostname|^\s*include.*[\"%$]", _ssh_config(disk, config)):
            continue
        try:
            settings = subprocess.run(
                [on_path("ssh"), "-G", "-F", config, "--", alias.strip("[]")],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=GIT_TIME_LIMIT,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            disk.fail()
            return None
        if hostname := re.search(r"(?m)^hostname (\S+)", as_text(settings)):
            host = forge_host(f"[{hostname[1]}]" if ":" in hostname[1] else hostname[1])
            if host != forge_host(alias):
                return host
    return None


def _ssh_config(disk: Disk, file: str, depth: int = 4) -> str:
    """Its text, and that of the files that it includes."""
    import glob

    disk.depend_on(file)
    texts = []
    with suppress(OSError):
        texts.append(Path(file).read_text("utf-8", errors="replace"))
        lines = re.findall(r"(?im)^\s*include[\s=]+(.*)", texts[0])
        for word in " ".join(lines).split() if depth else ():
            pattern = os.path.expanduser(word.strip('"'))
            pattern = os.path.join(os.path.expanduser("~/.ssh"), pattern)
            disk.depend_on(os.path.dirname(pattern))
            texts += (_ssh_config(disk, included, depth - 1) for included in glob.glob(pattern))
    return "\n".join(texts)

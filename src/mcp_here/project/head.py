"""Where a branch is pushed, going by the remote-tracking branches. Runs git.

A clone's base repository has its issues and requests. In a fork, a branch's commits and files are
in another: the head repository.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git, GitError
from mcp_here.project.base import TRUNKS, find_base, started_from, was_pushed_to
from mcp_here.project.checkout import GIT_TIME_LIMIT, Checkout
from mcp_here.project.clues import Topic
from mcp_here.project.disk import Disk
from mcp_here.project.model import Repo
from mcp_here.project.remotes import Ends, rank_of, remotes_at
from mcp_here.project.resolution import Head
from mcp_here.text import as_text

_HASH = re.compile("[0-9a-f]{7,64}")


class _Copy(NamedTuple):
    """A branch as a remote has it."""

    remote: str
    repo: Repo
    name: str
    tip: str | None
    """None where git keeps no track of it."""


def head_of(
    disk: Disk, checkout: Checkout, topic: Topic, base: Repo, remotes: Sequence[Ends]
) -> Head | HereError | None:
    """None if nothing speaks for another repository than `base`, or nothing is known of it."""
    _watch(disk, checkout, topic, remotes)
    try:
        clone = _Clone(Git(checkout.top, GIT_TIME_LIMIT), base, remotes, topic.name)
        if topic.purpose == "propose":
            return clone.proposed(topic.name)
        return clone.written(topic.name) if topic.purpose == "write" else clone.read(topic.name)
    except GitError as error:
        disk.fail()
        return error


def _watch(disk: Disk, checkout: Checkout, topic: Topic, remotes: Sequence[Ends]) -> None:
    if topic.purpose == "propose":  # Any branch or reflog may decide its base.
        return disk.fail()
    files = ["config", "packed-refs", "reftable/tables.list", f"refs/heads/{topic.name}"]
    files += [f"refs/remotes/{remote.name}/{topic.name}" for remote in remotes]
    if _HASH.fullmatch(topic.name):
        files += [folder for folder, _, _ in os.walk(f"{checkout.common_dir}/refs/remotes")]
    for file in files:
        disk.depend_on(os.path.join(checkout.common_dir, file))


class _Clone:
    def __init__(self, git: Git, base: Repo, remotes: Sequence[Ends], branch: str) -> None:
        self._git, self._base = git, base
        self._config = git.settings("branch", "remote")
        self._remotes = {remote.name: remote for remote in remotes}
        # `gh pr checkout` and `git push -u URL` leave a URL where a remote's name would be.
        for one in remotes_at((url, url) for url in self._named_remotes(branch)):
            if there := one.on(base.host):
                self._remotes.setdefault(one.name, Ends(one.name, there.repo, there.repo))
        self._tips: dict[str, str] = {}
        self._tracking: set[str] = set()
        """The local branches whose upstream git fetches."""
        self._trunks = set(TRUNKS)
        fields = "--format=%(refname) %(objectname) %(symref:lstrip=3) %(upstream)"
        for line in self._lines("for-each-ref", fields, "refs/heads", "refs/remotes"):
            ref, tip, default, upstream = line.split(" ")
            if default:
                self._trunks.add(default)
            else:
                self._tips[ref] = tip
            if upstream:
                self._tracking.add(ref)

    def read(self, name: str) -> Head | None:
        if copy := self._likeliest(name, self._copies(name) or self._holders(name)):
            is_stale = name in self._trunks and not self._has_branches(self._base)
            return None if is_stale or copy.repo.matches(self._base) else Head(copy.repo, name)
        is_own = self._tip(name) and name not in self._trunks
        return self.written(name) if is_own else None

    def written(self, name: str) -> Head:
        if copies := self._own_copies(name):
            return Head(copies[0].repo, name)
        return Head(self._destination(name), name, is_pushed=False)

    def proposed(self, name: str) -> Head | None:
        tip = self._tip(name)
        if not (copy := self._likeliest(name, self._own_copies(name)) or self._renamed(name)):
            return self.written(name) if tip else None
        ahead = behind = 0
        if tip and copy.tip not in (None, tip):
            [counts] = self._lines("rev-list", "--left-right", "--count", f"{tip}...{copy.tip}")
            ahead, behind = map(int, counts.split())
        ends = (end for remote in self._remotes.values() for end in remote.repos)
        repos = tuple(dict.fromkeys((self._base, copy.repo, *ends)))
        head = Head(copy.repo, copy.name, True, ahead, behind, repos)
        branch = name if tip else f"{copy.remote}/{name}"
        try:
            onto, _ = find_base(self._git, tip or str(copy.tip), branch, self._config, self._base)
        except HereError as error:
            return head._replace(base_branch=error.copy())
        holders = [copy.repo for copy in self._copies(onto.name)]
        # A remote that was never fetched has the trunk all the same, but hardly a parent of ours.
        holders += [] if onto.inherited else [r for r in repos if not self._has_branches(r)]
        lacking = tuple(repo for repo in repos if not any(map(repo.matches, holders)))
        return head._replace(base_branch=onto.name, without_base=lacking)

    def _copies(self, name: str) -> list[_Copy]:
        """Of that name, starting where git would push."""
        copies = []
        for remote in self._push_order(name):
            _, fetches_from, pushes_to = self._remotes[remote]
            would_be_tracked = f"refs/heads/{name}" in self._tracking and fetches_from == pushes_to
            if tip := self._tip(name, remote):
                copies.append(self._copy(remote, name, tip))
            # `push -u` to a URL, or from a clone of one branch, leaves nothing but this setting.
            elif self._upstream(name) == (remote, name) and not would_be_tracked:
                copies.append(_Copy(remote, pushes_to, name, None))
        return copies

    def _own_copies(self, name: str) -> list[_Copy]:
        """Without other people's branches of that name, which a local one may be built on."""
        tip, destination = self._tip(name), self._destination(name)
        return [
            copy
            for copy in self._copies(name)
            if not tip
            or copy.tip in (None, tip)
            or copy.repo.matches(destination)
            or self._was_pushed(copy.remote, name)
            or (self._upstream(name) == (copy.remote, name) and not self._is_past(tip, copy.tip))
        ]

    def _copy(self, remote: str, name: str, tip: str) -> _Copy:
        _, fetches_from, pushes_to = self._remotes[remote]
        was_pushed = fetches_from == pushes_to or self._was_pushed(remote, name)
        return _Copy(remote, pushes_to if was_pushed else fetches_from, name, tip)

    def _was_pushed(self, remote: str, name: str) -> bool:
        return was_pushed_to(self._git, f"refs/remotes/{remote}/{name}")

    def _renamed(self, name: str) -> _Copy | None:
        """Its upstream, if that is itself under another name, and not what it was started from."""
        remote, theirs = self._upstream(name)
        if remote not in self._remotes or theirs in self._trunks or self._tip(theirs):
            return None
        if not (tip := self._tip(name)) or tip != self._tip(theirs, remote):
            return None
        is_start = started_from(self._git, name) in (theirs, f"{remote}/{theirs}")
        return None if is_start else self._copy(remote, theirs, tip)

    def _holders(self, commit: str) -> list[_Copy]:
        if not _HASH.fullmatch(commit):
            return []
        asked = "for-each-ref", "--format=%(refname)", f"--contains={commit}", "refs/remotes"
        refs = self._lines(*asked, ok=(0, 128, 129))
        return [
            self._copy(remote, name, commit)
            for remote in self._push_order(commit)
            for name in _below(f"refs/remotes/{remote}/", refs)[:1]
        ]

    def _likeliest(self, name: str, copies: Sequence[_Copy]) -> _Copy | None:
        """The base's own, unless the user has pushed other work under the same name."""
        bases = next((copy for copy in copies if copy.repo.matches(self._base)), None)
        if bases is None or bases is copies[0]:
            return next(iter(copies), None)
        tip = self._tip(name)
        return copies[0] if tip and self._is_past(copies[0].tip or tip, bases.tip) else bases

    def _is_past(self, tip: str, other: str | None) -> bool:
        """Whether `tip` has a commit that `other` is not known to have."""
        return not other or bool(self._lines("rev-list", "--max-count=1", f"{other}..{tip}", "--"))

    def _destination(self, name: str) -> Repo:
        repos = (self._remotes[remote].pushes_to for remote in self._push_order(name))
        return next(repos, self._base)

    def _push_order(self, name: str) -> list[str]:
        others = sorted(self._remotes, key=rank_of, reverse=True)
        order = dict.fromkeys([*self._named_remotes(name), "origin", *others])
        return [each for each in order if each in self._remotes]

    def _named_remotes(self, name: str) -> list[str]:
        config, (remote, theirs) = self._config, self._upstream(name)
        named = config.get(f"branch.{name}.pushremote"), config.get("remote.pushdefault")
        return list(filter(None, (*named, remote if theirs == name else None)))

    def _upstream(self, name: str) -> tuple[str, str]:
        remote, merge = (self._config.get(f"branch.{name}.{k}", "") for k in ("remote", "merge"))
        return remote, merge.removeprefix("refs/heads/")

    def _tip(self, name: str, remote: str | None = None) -> str | None:
        return self._tips.get(f"refs/remotes/{remote}/{name}" if remote else f"refs/heads/{name}")

    def _has_branches(self, repo: Repo) -> bool:
        names = (name for name, ends in self._remotes.items() if ends.fetches_from.matches(repo))
        return any(_below(f"refs/remotes/{name}/", self._tips) for name in names)

    def _lines(self, *arguments: str, ok: Sequence[int] = (0,)) -> list[str]:
        return as_text(self._git.run(*arguments, ok=ok)).split("\n")[:-1]


def _below(prefix: str, refs: Iterable[str]) -> list[str]:
    return [ref.removeprefix(prefix) for ref in refs if ref.startswith(prefix)]

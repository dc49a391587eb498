"""Finds the branch that a change should be compared with, and the reason."""

import re
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.remotes import rank_of
from mcp_here.summary.read.history import decode

TRUNKS = ("main", "master", "develop", "trunk")
_SPARE_COPY = r"(?i)(^|[-_/.])(backup|bak|old|orig|saved?|te?mp)\d*($|[-_/.])"


class Branch(NamedTuple):
    ref: str
    tip: str
    remote: str | None
    name: str  # Without the remote.

    def __str__(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


def find_base(
    git: Git, current: str, branch: str | None, config: dict[str, str]
) -> tuple[Branch, str]:
    """The base for the commit `current`, which is the tip of `branch` if that is given."""
    branches, defaults = _list_branches(git, config)

    def named(name: str | None) -> Branch | None:
        return next((each for each in branches if name in (each.name, str(each))), None)

    setting = f"branch.{branch}.gh-merge-base"
    if setting in config:
        if configured := named(config[setting]):
            return configured, f"set in {setting}"
        raise HereError(
            f"{setting} names '{config[setting]}', which is not a branch here.",
            "Fetch that branch, unset the setting, or name the base.",
        )
    usual = [found for name in TRUNKS if (found := named(name))]
    if defaults:
        # Only a clone records a default branch: an `upstream` that was added later has none.
        trunk = named(defaults[0].name) or defaults[0]
        reason = f"the default branch of {defaults[0].remote}"
    elif usual:
        trunk, reason = usual[0], "found by its usual name"
    else:
        raise HereError(
            f"Cannot tell the base: no remote has a default branch, and none of "
            f"{', '.join(TRUNKS)} exists.",
            "Name the base branch, or run `git remote set-head origin --auto`.",
        )
    # A detached head goes by the names of the branches that point at it.
    own = {
        each.name
        for each in branches
        if str(each) == branch or (not branch and each.tip == current)
    }
    if own and own.isdisjoint((trunk.name, *TRUNKS)):
        others = [each for each in branches if each.name != trunk.name and not _is_copy(each, own)]
        if others and (parent := _find_parent(git, current, branch, trunk, others, config)):
            return parent, f"this branch is stacked on it, not directly on {trunk}"
    return trunk, reason


def _list_branches(git: Git, config: dict[str, str]) -> tuple[list[Branch], list[Branch]]:
    """All branches and the remotes' default ones. Remote copies lead: a local one may be stale."""
    fields = "--format=%(objectname) %(refname) %(symref)"
    branches, targets = [], set()
    for line in decode(git.run("for-each-ref", fields, "refs/heads", "refs/remotes")).split("\n"):
        match line.split(" "):
            case [tip, ref, ""] if ref.startswith("refs/heads/"):
                branches.append(Branch(ref, tip, None, ref.removeprefix("refs/heads/")))
            case [tip, ref, ""]:
                remote, _, name = ref.removeprefix("refs/remotes/").partition("/")
                branches.append(Branch(ref, tip, remote, name))
            case [_, _, target]:
                targets.add(target)

    def rank(branch: Branch) -> tuple[bool, bool, int]:
        chosen = any(f"remote.{branch.remote}.{cli}-resolved" in config for cli in ("gh", "glab"))
        return not branch.remote, not chosen, rank_of(branch.remote)

    branches.sort(key=rank)
    return branches, [branch for branch in branches if branch.ref in targets]


def _find_parent(
    git: Git,
    current: str,
    branch: str | None,
    trunk: Branch,
    others: list[Branch],
    config: dict[str, str],
) -> Branch | None:
    """The branch that leaves the fewest commits to review, if that is fewer than `trunk` leaves.

    A branch whose tip we have built on is a parent. One that has moved on since looks just like
    a child of ours, so it counts only if it is long-lived or the reflog says we started from it.
    """

    def commits_past(base: Branch) -> list[str]:
        return git.run("rev-list", "--first-parent", current, f"^{base.tip}", "--").decode().split()

    ours = {commit: depth for depth, commit in enumerate(commits_past(trunk))}
    if len(ours) < 2:
        return None
    start = _started_from(git, branch) if branch else None
    remote, merge = (config.get(f"branch.{branch}.{key}", "") for key in ("remote", "merge"))
    upstream = f"{remote}/{merge.removeprefix('refs/heads/')}"
    depths = {}
    for other in others:
        if str(other) == upstream != start:  # We were pushed there, under another name.
            continue
        if other.tip in ours:
            depths[other] = ours[other.tip]
        elif start == str(other) or other.name in TRUNKS:
            depths[other] = len(commits_past(other))
    parents = [other for other, depth in depths.items() if 0 < depth < len(ours)]
    return min(parents, key=lambda other: (depths[other], str(other) != start), default=None)


def _is_copy(other: Branch, own: set[str]) -> bool:
    """Whether `other` is our own work: pushed, perhaps under a prefix, or kept before a rebase."""
    pushed = other.remote and other.name.endswith(tuple(f"/{name}" for name in own))
    return other.name in own or bool(pushed or re.search(_SPARE_COPY, other.name))


def _started_from(git: Git, branch: str) -> str | None:
    def oldest(ref: str, pattern: str) -> str | None:
        log = git.run("log", "--walk-reflogs", "--format=%gs", ref, "--", ok=(0, 128))
        found: list[str] = re.findall(pattern, decode(log), re.MULTILINE)
        return found[-1] if found else None

    start = oldest(f"refs/heads/{branch}", r"^branch: Created from (?:refs/\w+/)?(\S+)$")
    if start == "HEAD":
        return oldest("HEAD", rf"^checkout: moving from (\S+) to {re.escape(branch)}$")
    return start

"""Finds the branch that a change should be compared with, and the reason."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.model import Repo
from mcp_here.project.remotes import rank_of
from mcp_here.project.urls import repo_at
from mcp_here.text import as_text

TRUNKS = ("main", "master", "develop", "trunk")
_MAINS = {"main", "master"}
_RELEASE_LINE = r"(release|stable|maint|maintenance|support)s?([-_/].*)?|v?\d+(\.(\d+|x))+"
_LONG_LIVED = rf"main|master|trunk|dev(el(op(ment)?)?)?|next|staging|production|{_RELEASE_LINE}"
_SPARE = r"(?i:backup|bak|copy|old|orig|saved?|te?mp|wip|(?:before|pre)[-_]?(?:rebase|squash))"
_MADE_HERE = ("commit", "cherry-pick", "revert", "rebase")  # How a reflog's entries start.
_SAMPLE_PATHS = 100
_MOSTLY = 0.8  # A request is often touched up on the forge, after our copy was fetched.


class Branch(NamedTuple):
    ref: str
    tip: str
    remote: str | None
    name: str  # Without the remote.
    # For a parent, the tips of other work that we may hold: its own, before it was rewritten, and
    # the trunk's.
    inherited: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


def find_base(
    git: Git,
    current: str,
    branch: str | None,
    config: dict[str, str],
    repo: Repo | None,
    *,
    uncommitted: bool = False,
) -> tuple[Branch, str]:
    """The base for the commit `current`, which is the tip of `branch` if that is given.

    `repo` is where the request will be opened, so its remote's branches are preferred.
    `uncommitted` work counts as the first commit of a branch that has none of its own yet.
    """
    branches, defaults, forks = _list_branches(git, config, repo)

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
        reason = f"the default branch of {trunk.remote}"
    elif usual:
        trunk, reason = usual[0], "found by its usual name"
    else:
        raise HereError(
            f"Cannot tell the base: no remote has a default branch, and none of "
            f"{', '.join(TRUNKS)} exists.",
            "Name the base branch, or run `git remote set-head origin --auto`.",
        )
    # Most branches have no rival for their base, and then git need not be asked.
    start = cache(lambda: started_from(git, branch) if branch else None)
    namesakes = [each for each in branches if each.remote and each.name == branch != trunk.name]
    if theirs := _continued_in_a_fork(git, namesakes, forks, trunk, start):
        return theirs, "this branch continues it in a fork"
    # A detached head goes by the names of the branches that point at it.
    own = {
        each.name
        for each in branches
        if str(each) == branch or (not branch and each.tip == current)
    }
    if own and own.isdisjoint((trunk.name, *TRUNKS)):
        others = [each for each in branches if each.name != trunk.name and not _is_copy(each, own)]
        ours = _commits_past(git, current, trunk) if others else []
        is_still_at_start = (each.tip == current and str(each) == start() for each in others)
        if uncommitted and ours and any(is_still_at_start):
            ours.insert(0, current)
        parent = ours[1:] and _find_parent(git, ours, branch, start(), trunk, others, config)
        if parent:
            return parent, f"this branch is stacked on it, not directly on {trunk}"
        first = next((named(each.name) for each in others if str(each) == start()), None)
        if first and _is_a_line_beside(git, current, first, trunk):
            return first, "this branch was started from it"
    return trunk, reason


def split_ref(ref: str, config: dict[str, str]) -> tuple[str | None, str]:
    """A branch's remote and its name there. Either may hold a slash."""
    if not ref.startswith("refs/remotes/"):
        return None, ref.removeprefix("refs/heads/")
    parts = ref.split("/")[2:]
    known = (n for n in range(2, len(parts)) if f"remote.{'/'.join(parts[:n])}.url" in config)
    length = next(known, 1)
    return "/".join(parts[:length]), "/".join(parts[length:])


def started_from(git: Git, branch: str) -> str | None:
    def oldest(log: str, pattern: str) -> str | None:
        found: list[str] = re.findall(pattern, log, re.MULTILINE)
        return found[-1] if found else None

    log = _reflog(git, f"refs/heads/{branch}")
    start = oldest(log, r"^branch: Created from (?:refs/\w+/)?(\S+)$")
    if start != "HEAD":
        return start
    first_name = re.escape(oldest(log, r"^Branch: renamed refs/heads/(\S+)") or branch)
    return oldest(_reflog(git, "HEAD"), rf"^checkout: moving from (\S+) to {first_name}$")


def was_pushed_to(git: Git, tracking_ref: str) -> bool:
    """From this clone, as opposed to being only fetched."""
    return "update by push" in _reflog(git, tracking_ref).split("\n")


def _reflog(git: Git, ref: str) -> str:
    return as_text(git.run("log", "--walk-reflogs", "--format=%gs", ref, "--", ok=(0, 128)))


def _commits_past(git: Git, tip: str, base: Branch) -> list[str]:
    return git.run("rev-list", "--first-parent", tip, f"^{base.tip}", "--").decode().split()


def _continued_in_a_fork(
    git: Git,
    namesakes: list[Branch],
    forks: set[str],
    trunk: Branch,
    start: Callable[[], str | None],
) -> Branch | None:
    """The base repository's `develop`, for work on `develop` that is pushed to a fork."""
    theirs = next((each for each in namesakes if each.remote not in forks), None)
    mine = next((each for each in namesakes if each.remote in forks), None)
    if not (theirs and mine) or was_pushed_to(git, theirs.ref):
        return None
    # Any other may have the name by chance, or be a maintainer's copy of ours.
    if start() != str(theirs) and not re.fullmatch(_LONG_LIVED, theirs.name):
        return None
    added, all_ours = (len(_commits_past(git, mine.tip, each)) for each in (theirs, trunk))
    return theirs if 0 < added <= all_ours else None


def _is_a_line_beside(git: Git, current: str, start: Branch, trunk: Branch) -> bool:
    """Just after a release, `develop` or `release/2` has no commit that the trunk lacks."""
    if not (start.remote and re.fullmatch(_LONG_LIVED, start.name)):
        return False
    if {start.name, trunk.name} == _MAINS:  # One is the other's old name.
        return False
    return len(_commits_past(git, current, start)) <= len(_commits_past(git, current, trunk))


def _list_branches(
    git: Git, config: dict[str, str], repo: Repo | None
) -> tuple[list[Branch], list[Branch], set[str]]:
    """All branches, the remotes' default ones, and the remotes that are not `repo`.

    Remote copies lead: a local one may be stale.
    """
    fields = "--format=%(objectname) %(refname) %(symref)"
    listing = git.run("for-each-ref", fields, "refs/heads", "refs/remotes")
    branches, targets = [], set()
    for line in listing.decode(errors="backslashreplace").split("\n"):
        match line.split(" "):
            case [tip, ref, ""]:
                branches.append(Branch(ref, tip, *split_ref(ref, config)))
            case [_, _, target]:
                targets.add(target)

    remotes = {branch.remote for branch in branches}
    repos = {name: at for name in remotes if (at := repo_at(config.get(f"remote.{name}.url", "")))}
    rivals = {name for name, at in repos.items() if repo and not repo.matches(at)}
    if repo and rivals == repos.keys():  # Behind an alias of ssh's or git's, the host differs.
        rivals = {name for name in rivals if repos[name].full_name != repo.full_name}
    branches.sort(key=lambda each: (not each.remote, each.remote in rivals, rank_of(each.remote)))
    return (
        branches,
        [branch for branch in branches if branch.ref in targets],
        set(filter(None, rivals)),
    )


def _find_parent(
    git: Git,
    ours: list[str],
    branch: str | None,
    start: str | None,
    trunk: Branch,
    others: list[Branch],
    config: dict[str, str],
) -> Branch | None:
    """The branch that leaves the fewest commits to review, if that is fewer than `ours`.

    A branch whose tip we have built on is a parent. One that has moved on since, or was rewritten,
    looks just like a child of ours. It counts only if it is long-lived, or the reflogs say that we
    started from it or that one of our commits was made on it.
    """
    depth_of = {commit: depth for depth, commit in enumerate(ours)}
    remote, merge = (config.get(f"branch.{branch}.{key}", "") for key in ("remote", "merge"))
    upstream = f"{remote}/{merge.removeprefix('refs/heads/')}"
    earlier_tips = _earlier_tips(git, start)
    local_names = {other.name for other in others if not other.remote}
    is_all_ours = ours[-1] in earlier_tips.get(branch, ())  # Then a line that has it took it.
    lines = [] if is_all_ours else _release_lines_with(git, ours[-1], others)
    depths = {}
    for other in others:
        is_ours_to_split = other.name in local_names and not re.fullmatch(_LONG_LIVED, other.name)
        has_our_tip = not is_ours_to_split and other.tip in earlier_tips.get(branch, ())
        if str(other) != start and (str(other) == upstream or has_our_tip):
            continue  # We were pushed there, under another name or a former one.
        tips = (other.tip, *earlier_tips.get(str(other), ()))
        depths[other] = min(depth_of.get(tip, len(ours)) for tip in tips)
        may_have_moved_on = start == str(other) or other.name in TRUNKS or other in lines
        if may_have_moved_on and other.tip not in depth_of:
            past = {*_commits_past(git, ours[0], other)}
            depths[other] = min(depths[other], sum(commit in past for commit in ours))
    parents = [other for other, depth in depths.items() if 0 < depth < len(ours)]
    for parent in sorted(parents, key=lambda other: (depths[other], str(other) != start)):
        built_on = ours[depths[parent]]
        if parent.name in TRUNKS or parent in lines or not _has_landed(git, parent, trunk):
            # Bringing the trunk to a long-lived branch is work of our own.
            trunks = () if re.fullmatch(_LONG_LIVED, parent.name) else (trunk.tip,)
            return parent._replace(inherited=(built_on, *trunks))
    return None


def _release_lines_with(git: Git, commit: str, branches: list[Branch]) -> list[Branch]:
    lines = [each for each in branches if each.remote and re.fullmatch(_RELEASE_LINE, each.name)]
    listing = ("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes")
    having = set(as_text(git.run(*listing)).split()) if lines else set()
    return [line for line in lines if line.ref in having]


def _earlier_tips(git: Git, start: str | None) -> dict[str | None, list[str]]:
    """The commits that were made on each local branch, and all that `start` has pointed at."""
    refs = ("--branches", *([start] if start and not start.startswith("-") else []))
    shape = ("--walk-reflogs", "--ignore-missing", "--format=%H %gd %gs")
    tips: dict[str | None, list[str]] = {}
    log = as_text(git.run("log", *shape, *refs, "--", ok=(0, 128)))
    for commit, name, action in re.findall(r"(?m)^(\w+) (\S+)@\{\S*\} (.*)", log):
        # A rebase that had nothing to move ends on another branch's commit.
        if name == start or (action.startswith(_MADE_HERE) and not action.endswith(commit)):
            tips.setdefault(name, []).append(commit)
    return tips


def _has_landed(git: Git, parent: Branch, trunk: Branch) -> bool:
    """Whether the trunk has the parent's work. A squash keeps no commit, but it keeps the lines."""
    fork = git.run("merge-base", trunk.tip, parent.tip, ok=(0, 1)).decode().strip()
    if fork in ("", trunk.tip, parent.tip):
        return fork == parent.tip
    names = git.run("diff-tree", "-r", "-z", "--name-only", fork, parent.tip).split(b"\0")[:-1]
    paths = [f":(top,literal){as_text(name)}" for name in names[:_SAMPLE_PATHS]]

    def changed_lines(*command: str) -> set[bytes]:
        shape = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
        patch = git.run(*command, *shape, "--", *paths)
        return set(re.findall(rb"(?m)^(?!\+\+\+ |--- )[-+].*\w.*", patch))

    theirs = changed_lines("diff-tree", fork, parent.tip)
    merged = theirs and changed_lines("log", "--format=", "--no-follow", f"{fork}..{trunk.tip}")
    return len(theirs & merged) > _MOSTLY * len(theirs)


def _is_copy(other: Branch, own: set[str]) -> bool:
    """Whether `other` is our own work: pushed, perhaps under a prefix, or kept before a rebase.

    `backup/x`, `tmp2` and `OURS-old` are copies. `remove-old-api` and `add-backup` are not.
    """
    if other.name in own or (other.remote and other.name.endswith(tuple(f"/{n}" for n in own))):
        return True
    ours = "|".join(re.escape(part) for name in own for part in (name, name.rpartition("/")[2]))
    spare = rf"{_SPARE}/(?<!wip/).*|(?=.*{_SPARE})(?:{ours}|{_SPARE}|[-_./\d])+"
    return bool(re.fullmatch(spare, other.name))

"""Gathers the facts of a change. Git's slower answers are read side by side."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import TypeVar

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.base import TRUNKS, Branch, find_base
from mcp_here.project.model import Project
from mcp_here.summary.budget import DEFAULT_MAX_CHARS
from mcp_here.summary.files.attributes import read_attributes
from mcp_here.summary.files.inspection import Inspection
from mcp_here.summary.files.owners import read_owners
from mcp_here.summary.files.packages import changed_packages
from mcp_here.summary.files.review import in_review_order, raise_flags, review_minutes
from mcp_here.summary.files.roles import classify
from mcp_here.summary.messages.commits import fold, read_commits
from mcp_here.summary.messages.story import tell
from mcp_here.summary.messages.survival import weigh
from mcp_here.summary.model import Contents, File, Span, Summary, Survival
from mcp_here.summary.read import history
from mcp_here.summary.read.revisions import Sides, branch_named, commits_named, span_between
from mcp_here.summary.read.uncommitted import list_uncommitted, snapshot
from mcp_here.summary.read.unfinished import SHALLOW, is_cut_off, stopped_command
from mcp_here.summary.render.links import forge_of
from mcp_here.summary.render.markdown import commits_by_type
from mcp_here.summary.render.phrases import count
from mcp_here.summary.render.template import find_template

Result = TypeVar("Result")
_HEAD = ("HEAD", "@")


def summarize(
    project: Project,
    *,
    base: str | None = None,
    current: str = "HEAD",
    paths: Sequence[str] = (),
    uncommitted: bool = False,
    template: str | bool = True,
    git: Git | None = None,
    progress: Callable[[str], None] | None = None,
) -> Summary:
    """What `current` would bring to `base`, which is detected if it is not given.

    `paths` narrows the change to some files or folders. `uncommitted` adds the work tree's changes.
    `template` is whether to fill the repository's merge-request template, or the name or path of
    the one to fill.
    """
    git = _git_for(project, git)
    report = progress or (lambda step: None)
    paths = [_from_top(path, project, git) for path in paths]
    checked_out = current in (*_HEAD, project.branch) and (git.top / ".git").exists()
    if uncommitted and not checked_out:
        raise HereError(
            f"{current} is not checked out in {git.top}, so it has no uncommitted work there.",
            "Ask in the worktree that has it, or leave out the uncommitted option.",
        )
    report("Finding the base")
    config = _begin(lambda: history.read_config(git))
    lists_dirty = checked_out and not uncommitted
    dirty = _begin(lambda: list_uncommitted(git, config(), paths) if lists_dirty else [])
    sides, branch, found, stopped = _find_sides(project, git, base, current, config, uncommitted)

    report("Reading commits and files")
    log = _begin(lambda: history.read_log(git, sides.base_hash, sides.current_hash, paths))
    recent = _begin(lambda: history.read_recent_titles(git, sides.base_hash))
    reading = _begin(lambda: read_commits(git, log(), recent()))
    span = span_between(git, sides)
    base_branch = _begin(lambda: found.name if found else branch_named(git, span.base, config()))
    forge = forge_of(project.repo)
    with ExitStack() as stack:
        compared = span
        if uncommitted:
            reading(), base_branch()  # They must not start in the scratch store.
            tree = stack.enter_context(snapshot(git, config(), span.current_hash, paths))
            compared = span._replace(current_hash=tree)
        diff = _begin(lambda: history.read_diff(git, compared, paths))
        whole_diff = cache(lambda: history.read_diff(git, compared) if paths else diff())
        objects = stack.enter_context(git.objects())
        inspection = Inspection(objects)
        base_tree = inspection.tree(span.base_hash)
        chosen_template = find_template(base_tree, template, git.top, forge)
        owners_of = read_owners(base_tree, forge)
        changed = diff()
        if paths and not (changed or any(os.path.lexists(git.top / path) for path in paths)):
            raise HereError(f"Nothing under '{paths[0]}' exists or changed.", "Check its spelling.")
        report(f"Inspecting {count(len(changed), 'file')}")
        current_tree = inspection.tree(compared.current_hash)
        marks_of = read_attributes(current_tree, (file.path for file in changed))
        files = in_review_order([classify(f, marks_of(f.path), owners_of(f.path)) for f in changed])
        generated, conflicts, lost_tests = inspection.scan(files, marks_of)
        files = [f._replace(role="generated") if f.path in generated else f for f in files]
        ahead = base_tree.quietly() if span.commits_behind else None
        dependencies, versions = inspection.manifests(files, ahead)
        news = inspection.news(files, ahead)
        wording = inspection.wording(files)
        packages = changed_packages(current_tree, files)
        trees = span.merge_base, compared.current_hash
        symbols = inspection.symbols(files, trees, lambda: _outside(whole_diff(), files))
        entries = log()
        survival = weigh(git, objects, compared, entries, whole_diff(), is_plain=not uncommitted)
        sizes = history.read_sizes(git, [f.new_id for f in files if f.binary and f.new_id])

    survival |= _inherited(git, span, found)
    commits = fold(reading(), survival)
    lost = (commit.hash for commit in commits if commit.folded == "reverted")
    landed = [hash[:7] for hash in lost if hash in survival and survival[hash].landed > 0.5]
    files = in_review_order(files, urgent={symbol.path for symbol in symbols if symbol.breaks_api})
    contents = Contents(files, symbols, dependencies, versions, news, wording)
    return Summary(
        project,
        span,
        paths,
        story=tell(commits, contents, span, branch, base_branch(), recent()),
        commits=commits,
        files=files,
        symbols=symbols,
        not_inspected=inspection.not_inspected,
        dependencies=dependencies,
        versions=versions,
        packages=packages,
        news=news,
        flags=raise_flags(
            files,
            symbols,
            span,
            conflicts=conflicts,
            lost_tests=lost_tests,
            sizes=sizes,
            landed=landed,
        ),
        review_minutes=review_minutes(files),
        warnings=_warnings(git, stopped, entries),
        uncommitted=dirty(),
        covers_uncommitted=uncommitted,
        base_branch=base_branch(),
        template=chosen_template,
    )


def list_commits(
    project: Project,
    *,
    base: str | None = None,
    current: str = "HEAD",
    max_chars: int = DEFAULT_MAX_CHARS,
    git: Git | None = None,
) -> str:
    """The commits that `current` would bring to `base`, by type, as Markdown."""
    git = _git_for(project, git)
    sides, _, found, stopped = _find_sides(
        project, git, base, current, lambda: history.read_config(git), uncommitted=False
    )
    span = span_between(git, sides)
    entries = history.read_log(git, span.base_hash, span.current_hash)
    with git.objects() as objects:
        survival = weigh(git, objects, span, entries, history.read_diff(git, span), is_plain=True)
    read = read_commits(git, entries, history.read_recent_titles(git, span.base_hash))
    commits = fold(read, survival | _inherited(git, span, found))
    return commits_by_type(span, commits, _warnings(git, stopped, entries), max_chars)


def _git_for(project: Project, git: Git | None) -> Git:
    if project.git_root is None:
        raise HereError(
            f"Not a git repository: {project.directory}",
            "A summary compares commits, so name a folder inside a repository.",
        )
    return git or Git(project.git_root)


def _find_sides(
    project: Project,
    git: Git,
    base: str | None,
    current: str,
    config: Callable[[], dict[str, str]],
    uncommitted: bool,
) -> tuple[Sides, str | None, Branch | None, str | None]:
    """What to compare, the current branch's name, the base if it was detected, and any warning."""
    stopped, busy = stopped_command(git) if current in (*_HEAD, project.branch) else (None, None)
    branch = project.branch or busy if current in _HEAD else _as_branch(current)
    found = reason = None
    if base:
        base_hash, tip = commits_named(git, base, current)
    else:
        [tip] = commits_named(git, current)
        found, reason = find_base(git, tip, branch, config(), project.repo, uncommitted=uncommitted)
        base, base_hash = str(found), found.tip
    return Sides(base, branch or current, base_hash, tip, reason), branch, found, stopped


def _inherited(git: Git, span: Span, found: Branch | None) -> dict[str, Survival]:
    """The commits that we have from a parent which has since rewritten them, or from the trunk."""
    tips = found.inherited if found else ()
    if span.commits_behind and not found and span.base.rpartition("/")[2] not in TRUNKS:
        fork = git.run("merge-base", "--fork-point", span.base, span.current_hash, ok=(0, 1, 128))
        tips = tuple(fork.decode().split())
    if {span.merge_base}.issuperset(tips):
        return {}
    commits = git.run("rev-list", *tips, f"^{span.base_hash}", "--").decode().split()
    return dict.fromkeys(commits, Survival(0, 0, landed=1))


def _warnings(git: Git, stopped: str | None, entries: Sequence[history.LogEntry]) -> list[str]:
    return [warning for warning in (stopped, is_cut_off(git, entries) and SHALLOW) if warning]


def _as_branch(revision: str) -> str | None:
    """The revision, unless it is a hash or an expression such as `main~2`."""
    if re.fullmatch(r"[0-9a-f]{7,}|.*[~^:{].*", revision):
        return None
    return revision.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def _outside(everything: Sequence[File], files: Sequence[File]) -> list[File]:
    covered = {file.path for file in files}
    return [classify(file, {}, ()) for file in everything if file.path not in covered]


def _from_top(path: str, project: Project, git: Git) -> str:
    """A path as git's top level sees it. It may be absolute, or relative to either directory."""
    nearby = project.directory / path
    full = os.path.normpath(nearby if os.path.lexists(nearby) else git.top / path)
    if "\0" in path or not (full + os.sep).startswith(os.path.join(git.top, "")):
        raise HereError(f"{path} is outside the repository {git.top}.", "Give a path inside it.")
    return full[len(str(git.top)) + 1 :].replace(os.sep, "/") or "*"


def _begin(task: Callable[[], Result]) -> Callable[[], Result]:
    """Starts `task` in a thread, and returns a function that waits for its result.

    `concurrent.futures` would do, but importing it takes longer than a small summary's git calls.
    """
    results: list[Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(task())
        except Exception as error:
            errors.append(error)

    def wait() -> Result:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return wait

"""Turns two revisions into the commits to compare, or says why it cannot."""

from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.base import split_ref
from mcp_here.summary.model import Span
from mcp_here.text import printable

_UNKNOWN = (0, 1)


class Sides(NamedTuple):
    """A `Span` before it is known where the two parted."""

    base: str
    current: str
    base_hash: str
    current_hash: str
    base_reason: str | None


def span_between(git: Git, sides: Sides) -> Span:
    base, current, base_hash, current_hash, _ = sides
    behind = int(git.run("rev-list", "--count", f"{current_hash}..{base_hash}", "--"))
    if not behind:  # On a long range, `merge-base` takes five times as long to say the same.
        return Span(**sides._asdict(), merge_base=base_hash)
    merge_base = git.run("merge-base", base_hash, current_hash, ok=_UNKNOWN).decode().strip()
    if merge_base:
        return Span(**sides._asdict(), merge_base=merge_base, commits_behind=behind)
    if is_shallow(git):
        raise HereError(
            f"This shallow clone lacks the merge base of {base} and {current}.",
            "Run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0).",
        )
    raise HereError(
        f"{base} and {current} have unrelated histories: they share no commit.",
        "Name the branch that this work started from as the base.",
    )


def commits_named(git: Git, *revisions: str) -> list[str]:
    for revision in revisions:
        if revision.startswith("-") or not revision or printable(revision) != revision:
            raise HereError(
                f"Not a revision: '{printable(revision)}'.",
                "Name a branch, tag or commit; none starts with '-' or holds a control character.",
            )
    # A suffix would become part of the pattern in `:/pattern`, which names a commit anyway.
    names = [name if name.startswith(":/") else name + "^{commit}" for name in revisions]
    lookups = [git.start("rev-parse", "--verify", "--quiet", name) for name in names]
    hashes = [git.finish(lookup, ok=(*_UNKNOWN, 128)).decode().strip() for lookup in lookups]
    for revision, found in zip(revisions, hashes, strict=True):
        if not found.isalnum():
            raise _unknown(git, revision)
    return hashes


def _unknown(git: Git, revision: str) -> HereError:
    from difflib import get_close_matches

    places = ("refs/heads", "refs/remotes", "refs/tags")
    # If the repository itself is at fault, this is where git says so.
    listed = git.run("for-each-ref", "--format=%(refname:lstrip=2)", *places)
    names = listed.decode(errors="replace").split()
    if revision == "HEAD":
        return HereError("The current branch has no commits yet.", "Commit something first.")
    meant = ("main", "master") if revision in ("main", "master") else (revision,)
    near = [name for name in names if name in meant or name.partition("/")[2] in meant]
    near = near[:3] or get_close_matches(revision, names)
    if ".." in revision:
        fix = "Give the two ends of a range separately, as the base and the current revision."
    elif near:
        fix = f"Did you mean {' or '.join(near)}?"
    elif is_shallow(git):
        fix = "This clone is shallow: fetch that branch, and run `git fetch --unshallow`."
    else:
        fix = "See `git branch --all`, or fetch it first."
    return HereError(f"Unknown revision '{revision}' in {git.top}.", fix)


def is_shallow(git: Git) -> bool:
    return git.run("rev-parse", "--is-shallow-repository").startswith(b"true")


def branch_named(git: Git, revision: str, config: dict[str, str]) -> str | None:
    """The branch's name without its remote, if the revision is a branch."""
    ref = git.run("rev-parse", "--symbolic-full-name", revision, ok=(0, 128))
    name = ref.decode(errors="replace").strip()
    return split_ref(name, config)[1] if name.startswith(("refs/heads/", "refs/remotes/")) else None

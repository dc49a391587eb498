"""Why the change was made: picked from what the authors wrote, never made up."""

import re
from collections.abc import Sequence

from mcp_here.summary.budget import clip
from mcp_here.summary.messages.references import only_refers, references_in, without_unearned
from mcp_here.summary.messages.title import MAX_TITLE, choose_title
from mcp_here.summary.model import Commit, Contents, Span, Story

_TRAILER = (
    r"(?i)([\w-]+-(by|to|id|session|url)|git-subtree-\w+|cc|BREAKING[ -]CHANGES?): "
    r"|\(cherry picked from|# Conflicts:|\W*Generated with \["
)


def tell(
    commits: Sequence[Commit],
    contents: Contents,
    span: Span,
    branch: str | None,
    recent: Sequence[str],
) -> Story:
    """`recent` are titles from the base, which show how this repository writes one."""
    own = [commit for commit in commits if commit.folded in (None, "fixup")]
    references = references_in(own, branch)
    title, teller = choose_title(commits, contents, branch, recent)
    if not (own or contents.files):
        title = f"No changes from {span.base} to {span.current}"
    title = title or f"Changes from {span.base} to {span.current}"
    if len(title) > MAX_TITLE:
        title = re.split(r"(?<=[^.]{3})\. (?=[A-Z])", title)[0]
    earned = {reference.text for reference in references if reference.closes}
    return Story(
        clip(without_unearned(title, earned), MAX_TITLE),
        lead=prose_of(teller) if teller else "",
        teller=teller,
        references=references,
        co_authors=_co_authors(own),
    )


def prose_of(commit: Commit) -> str:
    """A commit's body without the trailers and references that are shown elsewhere."""
    if not commit.body:
        return ""
    kept = []
    for paragraph in commit.body.split("\n\n"):
        lines: list[str] = []
        for line in paragraph.split("\n"):
            if line.startswith(("BREAKING CHANGE", "BREAKING-CHANGE")) and commit.breaking:
                break
            ends_a_sentence = lines and lines[-1][-1:].islower() and line.startswith(("#", "http"))
            if ends_a_sentence or not (re.match(_TRAILER, line) or only_refers(line)):
                lines.append(line)
        kept.append("\n".join(lines))
    return "\n\n".join(filter(None, kept)).strip("\n")


def _co_authors(commits: Sequence[Commit]) -> list[str]:
    bodies = (commit.body for commit in commits if "co-authored-by:" in commit.body.lower())
    lines = (line for body in bodies for line in body.split("\n"))
    named = (line[15:].strip() for line in lines if line[:15].lower() == "co-authored-by:")
    return list({person.rpartition("<")[2].lower(): person for person in named if person}.values())

"""Why the change was made: picked from what the authors wrote, never made up."""

import re
from collections.abc import Sequence

from mcp_here.summary.messages.prose import prose_of
from mcp_here.summary.messages.references import references_in, without_unearned
from mcp_here.summary.messages.title import MAX_TITLE, choose_title
from mcp_here.summary.model import Commit, Contents, Span, Story

_LONG_TITLE = 80


def tell(
    commits: Sequence[Commit],
    contents: Contents,
    span: Span,
    branch: str | None,
    base_branch: str | None,
    recent: Sequence[str],
) -> Story:
    """`recent` are titles from the base, which show how this repository writes one."""
    own = [commit for commit in commits if commit.folded in (None, "fixup")]
    references = references_in(own, branch)
    title, teller = choose_title(commits, contents, branch, recent)
    if not (own or contents.files):
        title = f"No changes from {span.base} to {span.current}"
    elif not title and branch and base_branch:
        title = f"Merge {branch} into {base_branch}"
    title = title or f"Changes from {span.base} to {span.current}"
    if len(title) > _LONG_TITLE:  # A shorter word, such as `vs.`, may not end a sentence.
        title = re.split(r"(?<=[\w`)]{4})\. (?=[A-Z])", title)[0]
    lead = prose_of(teller) if teller else ""
    if teller and lead[:1].islower() and teller.headline[1:-1] not in title:
        lead, teller = "", None  # It runs on from its subject, so it belongs under that.
    earned = {reference.text for reference in references if reference.closes}
    return Story(
        _shortened(without_unearned(title, earned)),
        lead="" if lead[1:].removesuffix(".") in title else lead,
        teller=teller,
        references=references,
        co_authors=_co_authors(own),
    )


def _shortened(title: str) -> str:
    if len(title) <= MAX_TITLE:
        return title
    return (title[:MAX_TITLE].rpartition(" ")[0] or title[: MAX_TITLE - 1]).rstrip(" ,;:") + "…"


def _co_authors(commits: Sequence[Commit]) -> list[str]:
    bodies = (commit.body for commit in commits if "co-authored-by:" in commit.body.lower())
    lines = (line for body in bodies for line in body.split("\n"))
    named = (line[15:].strip() for line in lines if line[:15].lower() == "co-authored-by:")
    return list({person.rpartition("<")[2].lower(): person for person in named if person}.values())

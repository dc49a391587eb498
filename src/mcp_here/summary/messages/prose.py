"""What a commit's body still has to tell a reader."""

import re
from collections import Counter
from itertools import takewhile

from mcp_here.summary.messages.commits import BREAKING_LABEL
from mcp_here.summary.messages.references import only_refers
from mcp_here.summary.model import Commit

SKIP_CI = r"\[(?i:(?:skip|no) ci|ci skip)\]"
_TRAILER = (
    r"(?i)([\w-]+-(by|to|id|session|url)|git-subtree-\w+|cc|BREAKING[ -]CHANGES?): "
    rf"|\(cherry picked from|# Conflicts:|\W*Generated with \[|<!--.*-->$|{SKIP_CI}$"
)


def prose_of(commit: Commit) -> str:
    """Without what is shown elsewhere, and only as far as it is still true."""
    if not commit.body:
        return ""
    kept = [text for each in commit.body.split("\n\n") if (text := _without_trailers(each, commit))]
    if len(uses := Counter(kept)) < len(kept):  # A line that repeats is a squashed fixup's subject.
        kept = [text for text in kept if uses[text] == 1 or not re.fullmatch(r"\w.*[^:]", text)]
    if commit.is_overtaken:  # The problem that it opens with still stands, but its means may not.
        kept = [text for text in kept[:1] if not re.search(r"(?m)^ *[-*] |:$", text)]
    lost = {name for name, _ in commit.lost_names}
    true = takewhile(lambda text: not lost or lost.isdisjoint(re.findall(r"\w+", text)), kept)
    return "\n\n".join(true).strip("\n")


def without_full_stop(subject: str) -> str:
    return subject if subject.endswith("..") else subject.removesuffix(".")


def _without_trailers(paragraph: str, commit: Commit) -> str:
    lines: list[str] = []
    for line in paragraph.split("\n"):
        if commit.breaking and re.match(BREAKING_LABEL, line):
            break
        ends_a_sentence = lines and lines[-1][-1:].islower() and line.startswith(("#", "http"))
        if ends_a_sentence or not (re.match(_TRAILER, line) or only_refers(line)):
            lines.append(line)
    return "\n".join(lines)

"""What a branch's name says of its work."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mcp_here.project.base import TRUNKS
from mcp_here.summary.messages.commits import is_vague
from mcp_here.summary.messages.references import ticket_in
from mcp_here.summary.model import Commit, Contents

_ACRONYMS = "API CI CLI HTTP JSON URL"
_LINKS = ("for", "to", "in", "on", "when")
_BRANCH_KINDS = {"feat", "feature", "fix", "bugfix", "hotfix", "chore", "docs", "patch", "issue"}


def topic_of(
    branch: str | None, told: Sequence[Commit], undone: Sequence[Commit], contents: Contents
) -> str:
    """The words of its name. Empty if they are about something other than what the change holds."""
    topic = _words_in(branch)
    unsaid = stems(topic) - stems_of(told) if topic and undone else set()
    if unsaid & stems_of(undone) or _is_drawn_at_random(topic, branch or "", told, contents):
        return ""
    return topic


def spelled_as_in(commits: Sequence[Commit], topic: str) -> str:
    """A branch's name is in lower case, but the subjects show where a word has capitals."""
    words = re.findall(r"\w+", " ".join([_ACRONYMS, *(commit.headline for commit in commits)]))
    spellings = {word.lower(): word for word in words if not word[1:].islower()}
    text = " ".join(spellings.get(word, word) if len(word) > 1 else word for word in topic.split())
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def stems_of(commits: Iterable[Commit]) -> set[str]:
    return stems(" ".join(commit.headline for commit in commits))


def _words_in(branch: str | None) -> str:
    """The words of a branch's name: `alice/fix/123-slow-start` gives `slow start`."""
    folder, _, name = (branch or "").rpartition("/")
    if name in (*TRUNKS, "dev", "HEAD") or re.match(r"worktree-|\w+-patch-\d+$", name):
        return ""
    name = name.replace(ticket_in(name) or "", "")
    name = re.sub(r"^(.*(?<![a-z])(issue|pr)[-_]?)?\d+[-_]", "", name)
    words = name.replace("_", " ").replace("-", " ").split()
    if words[2:] and words[0] in _BRANCH_KINDS and words[1].isdigit() and words[2] not in _LINKS:
        del words[1]  # In `fix-12-messages` it is an issue, but would read as a count.
    if words and _is_suffix(words[-1], folder) and words[-2:][0] not in _LINKS:
        words.pop()
    telling = [word for word in words if word not in _BRANCH_KINDS and word.isalpha()]
    return " ".join(words) if telling and not is_vague(" ".join(telling)) else ""


def _is_suffix(word: str, folder: str) -> bool:
    """Whether it is a suffix that makes a name unique, rather than a word such as `oauth2`."""
    kinds = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" for c in word)
    turns = sum(a != b for a, b in pairwise(kinds))
    if folder in ("claude", "codex", "cursor", "copilot", "jules") and len(word) >= 4 and turns > 1:
        return True
    return (len(word) >= 6 and "0" in kinds and turns > 2) or kinds.count("0") >= 4


def _is_drawn_at_random(
    topic: str, branch: str, told: Sequence[Commit], contents: Contents
) -> bool:
    """As `claude/festive-hopper` is, which nothing in the change echoes."""
    if not branch.startswith("claude/") or topic.count(" ") != 1:
        return False
    paths = (path for file in contents.files for path in (file.path, file.old_path) if path)
    names = " ".join([*paths, *(symbol.name for symbol in contents.symbols)])
    return stems(topic).isdisjoint(stems_of(told) | stems(names))

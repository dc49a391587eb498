"""The title: the authors' best words, or failing those, what the diff shows."""

import math
import re
from collections.abc import Sequence

from mcp_here.summary.messages.commits import (
    is_vague,
    names_a_chore,
    promises_too_much,
    still_true,
    with_true_names,
)
from mcp_here.summary.messages.custom import restyled
from mcp_here.summary.messages.diff_title import title_from_diff
from mcp_here.summary.messages.prose import prose_of
from mcp_here.summary.messages.teller import FEW_ENTRIES, choose_teller
from mcp_here.summary.messages.topic import spelled_as_in, stems, stems_of, topic_of
from mcp_here.summary.model import Commit, Contents

MAX_TITLE = 120
_SHORT_LINE = 72
_MANY_COMMITS = 50
_REQUEST = r"^Merge pull request #\d+|\(#\d+\)$"
_VERSION = r"\d+(?:\.\d+)+"
_BUMP = (
    r"(?i)\b(?:bump|updat|upgrad)\w* (?:to )?`?([\w@/.:-]+)`? "
    rf"(?:version |from \S+ )?(?:to )?`?v?({_VERSION})"
)


def choose_title(
    commits: Sequence[Commit], contents: Contents, branch: str | None, recent: Sequence[str]
) -> tuple[str | None, Commit | None]:
    """The title, and the commit that stands for the whole.

    `recent` are titles from the base, which show how this repository writes one.
    """
    told, undone = _by_fate(commits, contents)
    topic = topic_of(branch, told, undone, contents)
    gathers = len(told) > _MANY_COMMITS or _holds_requests(commits)
    if release := _release(told, contents, branch or "", gathers):
        told = [release]
    elif gathers:  # No one commit speaks for the rest, unless the branch says so.
        topic = topic if " " in topic else ""
        told = [commit for commit in told if topic and stems(topic) <= stems(commit.subject)]
    best, merit = choose_teller(told, contents, topic, branch or "")
    is_all = (
        best and all(file.path in best.touched for file in contents.files) and not contents.news
    )
    is_telling = best and (not is_vague(best.headline) or (is_all and names_a_chore(best.headline)))
    if not gathers and merit < _merit_of(topic, told):
        words = (len(contents.news) == 1 and _from_news(contents)) or spelled_as_in(told, topic)
    elif best and is_telling and not promises_too_much(best):
        words = _with_true_version(with_true_names(still_true(best), best), contents)
    elif gathers:
        words = topic and spelled_as_in(commits, topic)
    else:
        said = _from_news(contents) or _from_body(commits) or (" " in topic and topic)
        words = said or title_from_diff(contents) or topic
    return (restyled(words, best, branch, recent) if words else None), best


def _by_fate(commits: Sequence[Commit], contents: Contents) -> tuple[list[Commit], list[Commit]]:
    """Those whose work the change holds, and those whose work it has lost."""
    paths = {path for file in contents.files for path in (file.path, file.old_path)}
    told: list[Commit] = []
    undone: list[Commit] = []
    for commit in (commit for commit in commits if commit.folded in (None, "reverted")):
        # One that has lost most of its work, and a whole file, would promise what is not there.
        is_held = not commit.folded and (commit.held >= 0.5 or paths.issuperset(commit.touched))
        (told if is_held else undone).append(commit)
    return told, undone


def _holds_requests(commits: Sequence[Commit]) -> bool:
    """Whether several were merged into it, as into `develop` or a release's line."""
    subjects = (commit.subject for commit in commits if "#" in commit.subject)
    return len({found[0] for each in subjects if (found := re.search(_REQUEST, each))}) > 1


def _release(
    commits: Sequence[Commit], contents: Contents, branch: str, gathers: bool
) -> Commit | None:
    """A release's branch is about the commit that sets the version, not the work that it brings."""
    for version in contents.versions:
        if gathers or "releas" in branch.lower() or version.new in branch:
            for commit in reversed(commits):
                if version.manifest in commit.touched and version.new in commit.subject:
                    return commit
    return None


def _with_true_version(subject: str, contents: Contents) -> str:
    """`Bump rich to 13.1` is out of date once the branch has gone on to 13.2."""
    bump = contents.dependencies and re.search(_BUMP, subject)
    if not bump:
        return subject
    ending = f":{bump[1].lower()}"  # Maven's names start with a group.
    named = [each for each in contents.dependencies if f":{each.name.lower()}".endswith(ending)]
    versions: set[str] = {found for each in named for found in re.findall(_VERSION, each.new or "")}
    if len(versions) != 1 or f"{min(versions)}.".startswith(f"{bump[2]}."):
        return subject
    return subject[: bump.start(2)] + versions.pop() + subject[bump.end(2) :]


def _merit_of(topic: str, commits: Sequence[Commit]) -> float:
    """The more commits there are, the less any one of them says, and the more the branch does."""
    telling, wanted = [c for c in commits if not is_vague(c.headline)], stems(topic)
    if len(telling) < 2 or " " not in topic or not wanted:
        return -math.inf
    echoed, is_phrase = len(wanted & stems_of(telling)) / len(wanted), topic.count(" ") > 1
    return 1 + 3 * math.log(len(telling)) + 1.5 * (echoed + is_phrase)


def _from_body(commits: Sequence[Commit]) -> str:
    """A forge's editor offers `Update README.md`, and its author's one line goes below that."""
    is_lone_edit = len(commits) == 1 and re.fullmatch(r"Update \S+", commits[0].subject)
    line = prose_of(commits[0]) if is_lone_edit else ""
    is_one = "\n" not in line and len(line) <= _SHORT_LINE and line[:1].isalpha()
    return line if is_one and line.count(" ") > 1 and not is_vague(line) else ""


def _from_news(contents: Contents) -> str:
    """The first entry's first sentence, without its links and credits."""
    if not 0 < len(contents.news) <= FEW_ENTRIES:
        return ""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", contents.news[0].text)
    text = re.sub(r"^#\d+\W+|\s+(([-–]\s+|by |\()[#@]|#)[\w-]+\b.{0,40}$", "", text)  # noqa: RUF001
    sentence = re.split(r"(?<=[^.]{3})\.(?: |$)", text)[0]
    return sentence if len(sentence) <= MAX_TITLE else ""

"""The title: the authors' best words, or failing those, what the diff shows."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from mcp_here.summary.messages.commits import is_vague, names_a_chore, still_true
from mcp_here.summary.messages.custom import restyled
from mcp_here.summary.messages.diff_title import title_from_diff
from mcp_here.summary.messages.references import says_it_closes
from mcp_here.summary.messages.topic import spelled_as_in, stems, stems_of, topic_of
from mcp_here.summary.model import NOISE, Commit, Contents

MAX_TITLE = 120
_MANY_COMMITS = 50
_IN_PASSING = 0.02  # A share of the lines.
_FEW_ENTRIES = 3  # Of a changelog.
_MAIN_WORK = {"feat", "fix", "perf"}
_SIDE_WORK = {"docs", "test", "ci", "style", "chore", "build"}
_VERSION = r"\d+(?:\.\d+)+"
_BUMP = (
    rf"(?i)\b(?:bump|update|upgrade) `?([\w@/.:-]+)`? (?:version |from \S+ )?to `?v?({_VERSION})"
)


def choose_title(
    commits: Sequence[Commit], contents: Contents, branch: str | None, recent: Sequence[str]
) -> tuple[str | None, Commit | None]:
    """The title, and the commit that stands for the whole.

    `recent` are titles from the base, which show how this repository writes one.
    """
    told, undone = _by_fate(commits, contents)
    topic = topic_of(branch, told, undone, contents)
    is_many = len(told) > _MANY_COMMITS
    if is_many:  # No one commit speaks for so many, unless the branch says so.
        told = [commit for commit in told if topic and stems(topic) <= stems(commit.subject)]
    best, merit = _best(told, contents, topic)
    is_all = (
        best and all(file.path in best.touched for file in contents.files) and not contents.news
    )
    if not is_many and merit < _merit_of(topic, told):
        words = spelled_as_in(told, topic)
    elif best and (not is_vague(best.headline) or (is_all and names_a_chore(best.headline))):
        words = _with_true_version(still_true(best), contents)
    elif is_many:
        words = topic
    else:
        words = (
            _from_news(contents) or (" " in topic and topic) or title_from_diff(contents) or topic
        )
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


def _with_true_version(subject: str, contents: Contents) -> str:
    """`Bump rich to 13.1` is out of date once the branch has gone on to 13.2."""
    bump = contents.dependencies and re.search(_BUMP, subject)
    named = [
        each for each in contents.dependencies if bump and each.name.lower() == bump[1].lower()
    ]
    versions: set[str] = {found for each in named for found in re.findall(_VERSION, each.new or "")}
    if not bump or len(versions) != 1 or f"{min(versions)}.".startswith(f"{bump[2]}."):
        return subject
    return subject[: bump.start(2)] + versions.pop() + subject[bump.end(2) :]


def _merit_of(topic: str, commits: Sequence[Commit]) -> float:
    """The more commits there are, the less any one of them says, and the more the branch does."""
    telling, wanted = [c for c in commits if not is_vague(c.headline)], stems(topic)
    if len(telling) < 2 or " " not in topic or not wanted:
        return -math.inf
    return 1 + 3 * math.log(len(telling)) + 1.5 * len(wanted & stems_of(telling)) / len(wanted)


def _best(commits: Sequence[Commit], contents: Contents, topic: str) -> tuple[Commit | None, float]:
    """The one that best stands for the whole, and how well. The weights are fitted to requests."""
    declared = [commit for commit in commits if commit.certainty == "declared"]
    if any(c.type in _MAIN_WORK and not is_vague(c.headline) for c in declared):
        commits = [c for c in commits if not (c in declared and c.type in _SIDE_WORK)]
    if len(commits) < 2:
        return next(iter(commits), None), math.inf
    files = contents.files
    churn = {file.path: file.churn for file in files if file.role not in NOISE}
    source = {file.path for file in files if file.role == "source"}
    telling = [commit for commit in commits if not is_vague(commit.headline)] or commits
    touches = Counter(path for commit in commits for path in commit.touched)
    total, wanted = sum(churn.values()) or 1, stems(topic)
    news = stems(" ".join(entry.text for entry in contents.news[:_FEW_ENTRIES]))

    def share_of(commit: Commit) -> float:
        return sum(churn.get(path, 0) / touches[path] for path in commit.touched) / total

    # A failing test, or a chore done in passing, often comes before the work itself.
    work = (c for c in telling if not source.isdisjoint(c.touched) and share_of(c) > _IN_PASSING)
    opening = next(work, None) or min(telling, key=lambda c: bool(source) and c.type == "test")

    def merit(commit: Commit) -> float:
        words = stems(commit.subject)
        side_work = bool(source) and commit.type in _SIDE_WORK and commit.certainty != "guessed"
        return (
            6.5 * len(wanted & words) / max(2, len(wanted))
            + 1.5 * len(news & words) / max(3, len(words))
            + 3 * (commit is opening)
            + (commit is telling[0])
            + 1.5 * math.sqrt(share_of(commit))
            + 2 * min(1, len(commit.body) / 300)
            + 1.5 * says_it_closes(f"{commit.subject}\n{commit.body}")
            + 2 * (commit.certainty == "declared" and commit.type in _MAIN_WORK)
            + (commit.type == "feat")
            - (commit.type == "refactor")
            + bool(commit.breaking)
            - 1.5 * side_work
            - 2 * bool(source and not words.isdisjoint(("test", "tests", "spec", "specs")))
            - 20 * is_vague(commit.headline)
        )

    best = max(commits, key=merit)
    return best, merit(best)


def _from_news(contents: Contents) -> str:
    """The first entry's first sentence, without its links and credits."""
    if not 0 < len(contents.news) <= _FEW_ENTRIES:  # More would be a release.
        return ""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", contents.news[0].text)
    text = re.sub(r"^#\d+\W+|\s+([-–]\s+|by |\()?[#@][\w-]+\b.{0,40}$", "", text)  # noqa: RUF001
    sentence = re.split(r"(?<=[^.]{3})\.(?: |$)", text)[0]
    return sentence if len(sentence) <= MAX_TITLE else ""

"""Which commit best stands for a whole branch."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from mcp_here.summary.files.roles import is_beside_product
from mcp_here.summary.messages.commits import is_vague, promises_too_much
from mcp_here.summary.messages.references import says_it_closes
from mcp_here.summary.messages.topic import stems
from mcp_here.summary.model import NOISE, Commit, Contents

FEW_ENTRIES = 3  # Of a changelog. More would be a release.
_IN_PASSING = 0.02  # A share of the lines.
_MAIN_WORK = {"feat", "fix", "perf"}
_OF_TESTS = stems("test tests spec specs reproduce demonstrate")
_SIDE_WORK = {"docs", "test", "ci", "style", "chore", "build"}


def choose_teller(
    commits: Sequence[Commit], contents: Contents, topic: str, branch: str
) -> tuple[Commit | None, float]:
    """The commit, and its merit. The weights are fitted to the titles of real requests."""
    source = {file.path for file in contents.files if file.role == "source"}
    source = {path for path in source if not is_beside_product(path)} or source
    makers = {path: c.hash for c in commits[::-1] for path in c.touched if c.touched[path] == "A"}

    def follows_up(commit: Commit) -> bool:
        """Whether all the source that it touches was made by other commits of the branch."""
        paths = source.intersection(commit.touched) or commit.touched
        return all(makers.get(path, commit.hash) != commit.hash for path in paths)

    declared = [commit for commit in commits if commit.certainty == "declared"]
    if any(c.type in _MAIN_WORK and not (is_vague(c.headline) or follows_up(c)) for c in declared):
        commits = [c for c in commits if not (c in declared and c.type in _SIDE_WORK)]
    if len(commits) < 2:
        return next(iter(commits), None), math.inf
    churn = {file.path: file.churn for file in contents.files if file.role not in NOISE}
    telling = [commit for commit in commits if not is_vague(commit.headline)] or commits
    touches = Counter(path for commit in commits for path in commit.touched)
    uses = Counter(word for commit in telling for word in stems(commit.subject))
    total, wanted = sum(churn.values()) or 1, stems(topic)
    news = stems(" ".join(entry.text for entry in contents.news[:FEW_ENTRIES]))
    numbers = _numbers(branch)

    def share_of(commit: Commit) -> float:
        return sum(churn.get(path, 0) / touches[path] for path in commit.touched) / total

    # A failing test, or a chore done in passing, often comes before the work itself.
    work = (c for c in telling if not source.isdisjoint(c.touched) and share_of(c) > _IN_PASSING)
    opening = next(work, None) or min(telling, key=lambda c: bool(source) and c.type == "test")

    def merit(commit: Commit) -> float:
        words = stems(commit.subject)
        side_work = bool(source) and commit.type in _SIDE_WORK and commit.certainty != "guessed"
        tells_of_tests = bool(source) and not words.isdisjoint(_OF_TESTS)
        return (
            8.5 * len(wanted & words) / max(2, len(wanted))
            + 5 * bool(numbers & _numbers(commit.subject))
            + 1.5 * sum((word in news) + (uses[word] > 1) for word in words) / max(3, len(words))
            + 2 * (commit is opening)
            + 2.3 * (commit is telling[0])
            + 2 * math.sqrt(share_of(commit))
            + 2 * any(state == "A" and path in source for path, state in commit.touched.items())
            + 2.8 * min(1, len(commit.body) / 300)
            + 2.8 * says_it_closes(f"{commit.subject}\n{commit.body}")
            + 1.3 * (commit.certainty == "declared" and commit.type in _MAIN_WORK)
            + 0.8 * (commit.type == "feat")
            - 1.4 * (commit.type == "refactor")
            - 3 * (commit.type == "revert")
            - 1.1 * side_work
            - 4 * follows_up(commit)
            - (9 if source.isdisjoint(commit.touched) else 3) * tells_of_tests
            - 10 * promises_too_much(commit)
            - 30 * is_vague(commit.headline)
        )

    best = max(commits, key=merit)
    return best, merit(best)


def _numbers(text: str) -> set[str]:
    """Versions and issues. A branch's name may spell 3.14 as `314`."""
    return {number.replace(".", "") for number in re.findall(r"\d[\d.]*\d", text)}

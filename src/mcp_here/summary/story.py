"""The title and the lead: picked from what the authors wrote, never made up."""

import math
import re
from collections.abc import Iterable, Sequence

from mcp_here.summary.base import TRUNKS
from mcp_here.summary.budget import clip
from mcp_here.summary.commits import is_vague, split_prefix
from mcp_here.summary.model import NOISE, Commit, File, Reference, Story

MAX_TITLE = 120
_SIDE_WORK = {"docs", "test", "ci", "style", "chore", "build"}
_BRANCH_KINDS = {"feat", "feature", "fix", "bugfix", "hotfix", "chore", "docs", "patch", "issue"}
_TICKET = r"[A-Z][A-Z0-9]{1,9}-\d+\b"
_NOT_TICKETS = ("UTF-", "SHA-", "ISO-", "RFC-", "CVE-", "PEP-", "AES-", "TLS-", "HTTP-")
_ISSUE = r"(?:[\w.-]{1,99}/[\w./-]{1,99})?#\d+\b|https://[\w./-]{1,200}/issues/\d+\b|GH-\d+\b"
_CLOSING = r"(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))"
_RELATING = r"(?i:refs?|references?|see|related(?:[ -]to)?|issue|jira)"
_TRAILER = r"(?i)([\w-]+-(by|to|id)|cc|BREAKING[ -]CHANGES?): |\(cherry picked from|# Conflicts:"


def tell(
    commits: Sequence[Commit], files: Sequence[File], branch: str | None, recent: Sequence[str]
) -> Story:
    """`recent` are subjects from the base, which show how this repository writes a title."""
    standing = [commit for commit in commits if commit.folded != "reverted"]
    told = [commit for commit in standing if not commit.folded]
    topic = _topic(branch)
    ranked = _rank(told, files, topic)
    best = ranked[0] if ranked else None
    if best and (not topic or not is_vague(best.headline)):
        title = _restyle(best.subject, best, branch, recent) or "Untitled change"
    elif commits and topic:
        title = _restyle(topic, best, branch, recent)
    else:
        title = commits[-1].subject if commits else "No changes"
    own = [commit for commit in standing if commit.folded != "merge"]
    return Story(
        clip(title, MAX_TITLE),
        lead=prose_of(best) if best else "",
        teller=best,
        references=_references(own, branch),
        co_authors=_co_authors(own),
    )


def prose_of(commit: Commit) -> str:
    """A commit's body without the trailers and references that are shown elsewhere."""
    if not commit.body:
        return ""
    kept = []
    for paragraph in commit.body.split("\n\n"):
        lines = []
        for line in paragraph.split("\n"):
            if line.startswith(("BREAKING CHANGE", "BREAKING-CHANGE")) and commit.breaking:
                break
            if not re.match(_TRAILER, line) and not _only_refers(line):
                lines.append(line)
        kept.append("\n".join(lines))
    return "\n\n".join(filter(None, kept)).strip("\n")


def _only_refers(line: str) -> bool:
    if len(line) > 200 or not any(map(str.isdigit, line)):
        return False
    rest, count = re.subn(_ISSUE, "", line)
    return bool(count and re.fullmatch(rf"(?:{_CLOSING}|{_RELATING}|and|[\s:,.])*", rest))


def _topic(branch: str | None) -> str:
    """The words of a branch's name: `alice/fix/123-slow-start` gives `slow start`."""
    name = re.sub(_TICKET, "", (branch or "").rpartition("/")[2])
    words = re.sub(r"^\d+[-_]", "", name).replace("_", " ").replace("-", " ").split()
    telling = [word for word in words if word not in _BRANCH_KINDS and word[0].isalpha()]
    return " ".join(words) if telling and name not in TRUNKS else ""


def _rank(commits: Sequence[Commit], files: Sequence[File], topic: str) -> list[Commit]:
    """The commit that best stands for the whole comes first."""
    churn = {file.path: file.churn for file in files if file.role not in NOISE}
    touches: dict[str, int] = {}
    for commit in commits:
        for path in commit.touched:
            touches[path] = touches.get(path, 0) + 1
    total = sum(churn.values()) or 1
    wanted = _stems(topic)

    def merit(index: int) -> float:
        commit = commits[index]
        share = sum(churn.get(path, 0) / touches[path] for path in commit.touched) / total
        echo = len(wanted & _stems(commit.subject)) / len(wanted) if wanted else 0
        side_work = commit.type in _SIDE_WORK and commit.certainty != "guessed"
        declared = commit.certainty == "declared"
        return (
            3 * echo
            + math.sqrt(share)
            + 0.7 / (1 + index)
            + 0.3 * (commit.type == "feat")
            + 0.5 * (declared and commit.type in ("feat", "fix", "perf"))
            + 0.5 * bool(commit.breaking)
            - 0.7 * side_work
            - 3 * is_vague(commit.headline)
        )

    return [commits[index] for index in sorted(range(len(commits)), key=merit, reverse=True)]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def _restyle(words: str, best: Commit | None, branch: str | None, recent: Sequence[str]) -> str:
    """Changes only the prefix and the first letter, and only where the custom is clear."""

    def customary(votes: Iterable[object]) -> bool:
        return sum(map(bool, votes)) >= max(3, 0.7 * len(recent))

    samples = [split_prefix(subject) for subject in recent]
    declared, _, _, headline = split_prefix(words)
    prefix = words.removesuffix(headline)
    if not declared and best and customary(kind for kind, *_ in samples):
        prefix = "" if best.certainty == "guessed" else f"{best.type}{'!' * bool(best.breaking)}: "
    elif declared in ("feat", "fix") and len(recent) >= 20 and not any(s[0] for s in samples):
        prefix = ""
    first = headline.partition(" ")[0]
    if first.isalpha() and first[1:].islower():  # Not an identifier, an acronym or an area.
        if customary(text[:1].islower() for *_, text in samples) and prefix:
            headline = headline[0].lower() + headline[1:]
        elif (
            customary(text[:1].isupper() for *_, text in samples)
            or not best
            or words != best.subject
        ):
            headline = headline if prefix and declared else headline[0].upper() + headline[1:]
    title = prefix + (headline if headline.endswith("..") else headline.removesuffix("."))
    ticket = _ticket(branch)
    if ticket and ticket not in title:
        forms = [re.match(rf"(\[?){_TICKET}([]:]* )", subject) for subject in recent]
        if customary(forms) and (form := next(filter(None, forms))):
            return f"{form[1]}{ticket}{form[2]}{title}"
    return title


def _ticket(branch: str | None) -> str | None:
    match = re.search(rf"\b{_TICKET}", branch or "")
    return match[0] if match and not match[0].startswith(_NOT_TICKETS) else None


def _references(commits: Sequence[Commit], branch: str | None) -> list[Reference]:
    closes: dict[str, bool] = {}
    for commit in commits:
        for line in f"{commit.subject}\n{commit.body}".split("\n"):
            if "#" in line or "/issues/" in line or "GH-" in line:
                for verb, issue in re.findall(rf"(?<![\w&/])({_CLOSING}:? +)?({_ISSUE})", line):
                    closes[issue] = closes.get(issue, False) or bool(verb)
    if ticket := _ticket(branch):
        closes.setdefault(ticket, False)
    return [Reference(*item) for item in sorted(closes.items(), key=lambda item: not item[1])]


def _co_authors(commits: Sequence[Commit]) -> list[str]:
    lines = (line for commit in commits for line in commit.body.split("\n"))
    named = (line[15:].strip() for line in lines if line[:15].lower() == "co-authored-by:")
    return list({person.rpartition("<")[2].lower(): person for person in named if person}.values())

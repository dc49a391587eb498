"""The title and the lead: picked from what the authors wrote, never made up."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mcp_here.project.base import TRUNKS
from mcp_here.summary.budget import clip
from mcp_here.summary.messages.commits import is_vague, split_prefix
from mcp_here.summary.model import NOISE, Commit, File, Reference, Span, Story

MAX_TITLE = 120
_MANY_COMMITS = 50
_SIDE_WORK = {"docs", "test", "ci", "style", "chore", "build"}
_BRANCH_KINDS = {"feat", "feature", "fix", "bugfix", "hotfix", "chore", "docs", "patch", "issue"}
_TICKET = r"[A-Z][A-Z0-9]{1,9}-\d+\b"
_NOT_TICKETS = ("UTF-", "SHA-", "ISO-", "RFC-", "CVE-", "PEP-", "AES-", "TLS-", "HTTP-")
_ISSUE = r"(?:[\w.-]{1,99}/[\w./-]{1,99})?#[1-9]\d*\b|https://[\w./-]{1,200}/issues/\d+\b|GH-\d+\b"
_CLOSING = r"(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))"
_MENTION = rf"(?i:(not|n't|partially|partly) +)?(?<![\w&/])({_CLOSING}:? +)?({_ISSUE})"
_MARKS = ("#", "/issues/", "GH-")
# Where `#1` is no issue: in code, pasted output or a stack's frames, and as a colour or a count.
_QUOTED = (
    r"(?ms)^```.*?(^```|\Z)|`[^`\n]+`|^(\t| {4})(?! *([-*] |(?i:clos|fix|resolv)))[^\n]*"
    r"|^ *#\d+ +(0x|/|[\w:]+\()[^\n]*"
    r"|\b(?i:colou?r:?|step|case|option|attempt|item|argument|parameter) #\d+"
)
_RELATING = r"(?i:refs?|references?|see|related(?:[ -]to)?|issue|jira)"
_TRAILER = (
    r"(?i)([\w-]+-(by|to|id)|git-subtree-\w+|cc|BREAKING[ -]CHANGES?): "
    r"|\(cherry picked from|# Conflicts:"
)


def tell(
    commits: Sequence[Commit],
    files: Sequence[File],
    span: Span,
    branch: str | None,
    recent: Sequence[str],
) -> Story:
    """`recent` are titles from the base, which show how this repository writes one."""
    told = [commit for commit in commits if not commit.folded]
    topic = _topic(branch)
    if len(told) > _MANY_COMMITS:  # No one commit speaks for so many, unless the branch says so.
        told = [commit for commit in told if topic and _stems(topic) <= _stems(commit.subject)]
    best = _best(told, files, topic)
    if best and any(map(str.isalnum, best.headline)) and not (topic and is_vague(best.headline)):
        title = _restyle(best.subject, best, branch, recent)
    elif commits and topic:
        title = _restyle(topic, best, branch, recent)
    else:
        title = f"{'Changes' if commits else 'No changes'} from {span.base} to {span.current}"
    own = [commit for commit in commits if commit.folded in (None, "fixup")]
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
    telling = [word for word in words if word not in _BRANCH_KINDS and word.isalpha()]
    return " ".join(words) if telling and name not in (*TRUNKS, "dev", "HEAD") else ""


def _best(commits: Sequence[Commit], files: Sequence[File], topic: str) -> Commit | None:
    """The commit that best stands for the whole: early, large, and like the branch's name."""
    churn = {file.path: file.churn for file in files if file.role not in NOISE}
    source = {file.path for file in files if file.role == "source"}
    touches = Counter(path for commit in commits for path in commit.touched)
    total, wanted = sum(churn.values()) or 1, _stems(topic)

    def merit(index: int) -> float:
        commit = commits[index]
        share = sum(churn.get(path, 0) / touches[path] for path in commit.touched) / total
        side_work = bool(source) and commit.type in _SIDE_WORK and commit.certainty != "guessed"
        return (
            2.5 * len(wanted & _stems(commit.subject)) / max(2, len(wanted))
            + math.sqrt(share)
            + 0.7 / (1 + index)
            + 0.3 * (commit.type == "feat")
            + 0.5 * (commit.certainty == "declared" and commit.type in ("feat", "fix", "perf"))
            + 0.5 * bool(commit.breaking)
            + 0.7 * (not source.isdisjoint(commit.touched))
            - 0.5 * side_work
            - 3 * is_vague(commit.headline)
        )

    return commits[max(range(len(commits)), key=merit)] if commits else None


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def _restyle(words: str, best: Commit | None, branch: str | None, recent: Sequence[str]) -> str:
    """Changes only the prefix and the first letter, and only where the custom is clear."""

    def customary(votes: Iterable[object]) -> bool:
        return sum(map(bool, votes)) >= max(3, 0.7 * len(recent))

    samples = [split_prefix(title) for title in recent]
    declared, _, _, headline = split_prefix(words)
    prefix = words.removesuffix(headline)
    is_conventional = customary(kind for kind, *_ in samples)
    if is_conventional and not declared and best and best.certainty != "guessed":
        prefix = f"{best.type}{'!' * bool(best.breaking)}: "
    elif declared == "feat" and len(recent) >= 20 and not any(kind for kind, *_ in samples):
        prefix = ""
    if re.match(r"[A-Za-z][a-z]*( |$)", headline):  # Not an identifier, an acronym or an area.
        is_branch_name = not best or words != best.subject
        if is_conventional and prefix and customary(s[-1][:1].islower() for s in samples):
            headline = headline[0].lower() + headline[1:]
        elif not prefix and (is_branch_name or customary(t[:1].isupper() for t in recent)):
            headline = headline[0].upper() + headline[1:]
    title = prefix + (headline if headline.endswith("..") else headline.removesuffix("."))
    if (ticket := _ticket(branch)) and ticket not in title:
        forms = [re.match(rf"(\[?){_TICKET}([]:]* )", each) for each in recent]
        if customary(forms) and (form := next(filter(None, forms))):
            return f"{form[1]}{ticket}{form[2]}{title}"
    return title


def _ticket(branch: str | None) -> str | None:
    match = re.search(rf"\b{_TICKET}", branch or "")
    return match[0] if match and not match[0].startswith(_NOT_TICKETS) else None


def _references(commits: Sequence[Commit], branch: str | None) -> list[Reference]:
    closes: dict[str, bool] = {}
    for commit in commits:
        message = f"{commit.subject}\n{commit.body}"
        if not any(mark in message for mark in _MARKS):
            continue
        for line in re.sub(_QUOTED, "", message).split("\n"):
            if any(mark in line for mark in _MARKS):
                for doubt, verb, issue in re.findall(_MENTION, line):
                    closes[issue] = closes.get(issue, False) or bool(verb and not doubt)
    if ticket := _ticket(branch):
        closes.setdefault(ticket, False)
    return [Reference(*item) for item in sorted(closes.items(), key=lambda item: not item[1])]


def _co_authors(commits: Sequence[Commit]) -> list[str]:
    lines = (line for commit in commits for line in commit.body.split("\n"))
    named = (line[15:].strip() for line in lines if line[:15].lower() == "co-authored-by:")
    return list({person.rpartition("<")[2].lower(): person for person in named if person}.values())

"""The issues that commits mention. A closing keyword acts when it is posted, so it is earned."""

import re
from collections.abc import Container, Sequence

from mcp_here.summary.model import Commit, Reference

TICKET = r"[A-Z][A-Z0-9]{1,9}-\d+\b"
_NOT_TICKETS = ("UTF-", "SHA-", "ISO-", "RFC-", "CVE-", "PEP-", "AES-", "TLS-", "HTTP-")
_ISSUE = r"(?:[\w.-]{1,99}/[\w./-]{1,99})?#[1-9]\d*\b|https://[\w./-]{1,200}/issues/\d+\b|GH-\d+\b"
_CLOSING = r"(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))"
# The words around a keyword that deny it, hedge it or put it off.
_DOUBT = (
    r"(?i:(?:not|n['\u2019]t|never|no longer|partial(?:ly)?|partly|may(?:be)?|might|possibly"
    r"|hopefully|helps?|towards?|todo:?|follow-?up|(?:later|future|separate|next) (?:[pm]r|commit)"
    r"|(?:until|before|once) (?:we|they|upstream)"
    r"|(?:attempt|try|trying|tries|needed|step|prepare|preparation) to) +"
    r"(?:(?:\w+ly|yet|quite|will|can|to) +){0,2})"
)
_AFTERTHOUGHT = (
    r"(?i:\?(?!\w)|[ ,(]+(?:(?:only )?(?:partial(?:ly)?|partly|in part|later)(?= *(?:[).,]|$))"
    r"|in an? (?:later|future|separate|follow-?up)\b))"
)
_MENTION = rf"({_DOUBT})?(?<![\w&/])({_CLOSING}:? +)?({_ISSUE})({_AFTERTHOUGHT})?"
# Where `#1` is no issue: in code, pasted output or a stack's frames, and as a colour or a count.
# A revert quotes the subject that it undoes, with any keyword in it.
_QUOTED = (
    r"(?ms)^```.*?(^```|\Z)|`[^`\n]+`|^(\t| {4})(?! *([-*] |(?i:clos|fix|resolv)))[^\n]*"
    r'|\ARevert "[^\n]*"'
    r"|^ *#\d+ +(0x|/|[\w:]+\()[^\n]*"
    r"|\b(?i:colou?r:?|step|case|option|attempt|item|argument|parameter) #\d+"
)
_RELATING = r"(?i:refs?|references?|see|related(?:[ -]to)?|issue|jira)"
# All that GitHub or GitLab would act on. GitLab has more verbs, and takes a list.
_ACTING = (
    rf"\b(?:{_CLOSING}|(?i:implement(?:s|ed|ing)?)):? +"
    rf"(?:(?i:issues? +)?<?(?:{_ISSUE})>?(?: *,? +and +| *,? *))+"
)


def references_in(commits: Sequence[Commit], branch: str | None) -> list[Reference]:
    """Those that close come first. A later commit's doubt takes back an earlier one's keyword."""
    closes: dict[str, bool] = {}
    for commit in commits:
        for doubt, verb, issue in _mentions(f"{commit.subject}\n\n{commit.body}"):
            is_earned = bool(verb) and commit.held >= 0.5
            closes[issue] = not (doubt and verb) and (is_earned or closes.get(issue, False))
    if ticket := ticket_in(branch):
        closes.setdefault(ticket, False)
    return [Reference(*item) for item in sorted(closes.items(), key=lambda item: not item[1])]


def says_it_closes(message: str) -> bool:
    return any(verb for _, verb, _ in _mentions(message))


def ticket_in(branch: str | None) -> str | None:
    match = re.search(rf"\b{TICKET}", branch) if branch and not branch.islower() else None
    return match[0] if match and not match[0].startswith(_NOT_TICKETS) else None


def only_refers(line: str) -> bool:
    if len(line) > 200 or not _may_mention(line):
        return False
    rest, count = re.subn(_ISSUE, "", line)
    return bool(count and re.fullmatch(rf"(?:{_CLOSING}|{_RELATING}|and|[\s:,.])*", rest))


def defused(markdown: str, earned: Container[str]) -> str:
    """Puts any other issue that follows a closing keyword in a code span, where it does nothing."""

    def quoted(issue: re.Match[str]) -> str:
        return issue[0] if issue[1] in earned else f"`{issue[1]}`"

    def disarmed(match: re.Match[str]) -> str:
        return match[0] if match[1] else re.sub(rf"<?({_ISSUE})>?", quoted, match[0])

    if not _may_mention(markdown):
        return markdown
    return re.sub(rf"(?s)(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|{_ACTING}", disarmed, markdown)


def without_unearned(title: str, earned: Container[str]) -> str:
    """A title becomes a squashed commit's subject, where a keyword acts too."""

    def disarmed(match: re.Match[str]) -> str:
        issues = re.findall(_ISSUE, match[0])
        if all(issue in earned for issue in issues):
            return match[0]
        return f"{'See' if match[0][0].isupper() else 'see'} {match[0].split(maxsplit=1)[1]}"

    return re.sub(_ACTING, disarmed, title) if _may_mention(title) else title


def _may_mention(text: str) -> bool:
    has_mark = "#" in text or "/issues/" in text or "GH-" in text
    return has_mark and bool(re.search(r"(#|/issues/|GH-)\d", text))


def _mentions(message: str) -> list[tuple[str, str, str]]:
    """For each issue: the words that cast doubt, the closing keyword, and the issue."""
    if not _may_mention(message):
        return []
    lines = re.sub(_QUOTED, "", message).split("\n")
    # A doubt may end the line before.
    texts = (
        f"{a[-30:] * (not _may_mention(a))} {b}"
        for a, b in zip(["", *lines], lines, strict=False)
        if _may_mention(b)
    )
    found = (each for text in texts for each in re.findall(_MENTION, text))
    return [(before or after, verb, issue) for before, verb, issue, after in found]

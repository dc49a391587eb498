"""Writes a title as the repository's own are written."""

import re
from collections.abc import Iterable, Sequence

from mcp_here.summary.messages.commits import is_vague, split_prefix
from mcp_here.summary.messages.prose import SKIP_CI, without_full_stop
from mcp_here.summary.messages.references import TICKET, ticket_in
from mcp_here.summary.model import Commit

_UNFINISHED = r"(?i:^\[wip\] *|^wip[:,]? +(?:- )?|,? \(?wip\)?$)"
# What was true of one commit, a list's bullet, a word that leans on an earlier commit, and an order
# that a merge would obey.
_NOT_FOR_A_TITLE = rf"{_UNFINISHED}|^[-*] +|^[Aa]lso,? |^{SKIP_CI} *| *{SKIP_CI}$"


def restyled(words: str, best: Commit | None, branch: str | None, recent: Sequence[str]) -> str:
    """Changes only the prefix and the first letter, and only where the custom is clear."""

    def customary(votes: Iterable[object]) -> bool:
        return sum(map(bool, votes)) >= max(3, 0.7 * len(recent))

    samples = [split_prefix(title) for title in recent]
    words = re.sub(_NOT_FOR_A_TITLE, "", words) or words
    declared, _, _, headline = split_prefix(words)
    prefix = words.removesuffix(headline)
    is_conventional = customary(kind for kind, *_ in samples)
    if is_conventional and not declared and best and best.certainty != "guessed":
        area = re.match(r"([a-z][\w./-]*): +(?=\S)", headline)
        scope, headline = (f"({area[1]})", headline[area.end() :]) if area else ("", headline)
        prefix = f"{best.type}{scope}{'!' * bool(best.breaking)}: "
    elif declared == "feat" and len(recent) >= 20 and not any(kind for kind, *_ in samples):
        prefix = ""
    if re.match(r"[A-Za-z][a-z]*( |$)", headline):  # Not an identifier, an acronym or an area.
        is_branch_name = not best or is_vague(best.headline)
        if is_conventional and prefix and customary(s[-1][:1].islower() for s in samples):
            headline = headline[0].lower() + headline[1:]
        elif not prefix and (is_branch_name or customary(t[:1].isupper() for t in recent)):
            headline = headline[0].upper() + headline[1:]
    title = prefix + without_full_stop(headline)
    if (ticket := ticket_in(branch)) and ticket not in title:
        forms = [re.match(rf"(\[?){TICKET}([]:]* )", each) for each in recent]
        if customary(forms) and (form := next(filter(None, forms))):
            return f"{form[1]}{ticket}{form[2]}{title}"
    return title

"""Who owns a path, according to CODEOWNERS in GitHub's or GitLab's dialect."""

import re
from collections.abc import Callable

from mcp_here.summary.files.patterns import Rules
from mcp_here.summary.read.tree import Tree

_GITHUB_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_GITLAB_PLACES = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = r"\^?\[([^]]+)\](?:\[\d+\])?(?=\s|$)"

Owners = Callable[[str], tuple[str, ...]]


def read_owners(tree: Tree, forge: str | None) -> Owners:
    gitlab = forge == "gitlab"
    path = next(filter(None, map(tree.find, _GITLAB_PLACES if gitlab else _GITHUB_PLACES)), None)
    return parse_owners((path and tree.text(path)) or "", gitlab=gitlab)


def parse_owners(text: str, *, gitlab: bool) -> Owners:
    rules: Rules[tuple[str, list[str] | None]] = Rules()
    section, defaults = "", list[str]()
    for line in map(str.strip, text.split("\n")):
        if not line or line.startswith("#"):
            continue
        if heading := re.match(_SECTION, line):
            section, defaults = heading[1].lower(), _owners_in(line[heading.end() :])
            continue
        written = re.findall(r"(?:\\.|\S)+", line)[0]
        pattern = re.sub(r"\\(.)", r"\1", written).removeprefix("!")
        owners = None if line.startswith("!") else _owners_in(line[len(written) :]) or defaults
        if gitlab and not pattern.startswith("/"):
            pattern = f"**/{pattern}"
        if not pattern.endswith("/"):
            rules.add(pattern, (section, owners))
        if not pattern.endswith("*"):  # What names a folder owns all that is in it.
            anchored = "/" in pattern.rstrip("/") or pattern.startswith("/")
            rules.add(f"{'' if anchored else '**/'}{pattern.rstrip('/')}/**", (section, owners))

    def owners_of(path: str) -> tuple[str, ...]:
        """In each section the last match wins, unless the path is excluded there with `!`."""
        if not rules:
            return ()
        matches = rules.matching(path)
        excluded = {section for section, owners in matches if owners is None}
        kept = [owners or [] for name, owners in dict(matches).items() if name not in excluded]
        return tuple(dict.fromkeys(owner for owners in kept for owner in owners))

    return owners_of


def _owners_in(text: str) -> list[str]:
    return [word for word in text.partition("#")[0].replace(",", " ").split() if "@" in word]

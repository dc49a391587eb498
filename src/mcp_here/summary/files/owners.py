"""Who owns a path, according to CODEOWNERS in GitHub's, GitLab's or Gitea's dialect."""

import re
from collections.abc import Callable
from contextlib import suppress

from mcp_here.summary.files.patterns import PathPatterns
from mcp_here.summary.read.tree import Tree

_GITHUB_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_GITLAB_PLACES = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_GITEA_PLACES = ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS")
# Gitea's engine takes linear time, but Python's backtracks: these could keep it busy for ever.
_SLOW = r"\)[*+{]|\[\[|(?:[*+{][^*+{]*){4}|(?:[?(][^?(]*){7}"
_LONGEST_PATH = 300
_SECTION = r"\^?\[([^]]+)\](?:\[\d+\])?(?=\s|$)"

Owners = Callable[[str], tuple[str, ...]]


def read_owners(tree: Tree, forge: str | None) -> Owners:
    def first(places: tuple[str, ...]) -> str:
        path = next(filter(None, map(tree.find, places)), None)
        return (path and tree.text(path)) or ""

    if forge in ("gitea", "forgejo", "codeberg") or (not forge and first(_GITEA_PLACES[2:])):
        return parse_gitea_owners(first(_GITEA_PLACES))
    gitlab = forge == "gitlab"
    return parse_owners(first(_GITLAB_PLACES if gitlab else _GITHUB_PLACES), gitlab=gitlab)


def parse_gitea_owners(text: str) -> Owners:
    """Each rule is a regular expression, `!` inverts it, and every rule that applies counts."""
    rules = []
    for line in map(str.strip, text.split("\n")):
        if written := re.match(r"(?:\\.|[^\s#\\])+", line):
            pattern = re.sub(r"\\(.)", r"\1", written[0]).removeprefix("!")
            owners = _owners_in(line[written.end() :])
            if owners and not re.search(_SLOW, pattern):
                with suppress(re.error):
                    rules.append((re.compile(f"^{pattern}$"), line.startswith("!"), owners))

    def owners_of(path: str) -> tuple[str, ...]:
        usable = rules if len(path) <= _LONGEST_PATH else []
        found = (owners for rule, inverted, owners in usable if bool(rule.search(path)) != inverted)
        return tuple(dict.fromkeys(owner for owners in found for owner in owners))

    return owners_of


def parse_owners(text: str, *, gitlab: bool) -> Owners:
    rules: PathPatterns[tuple[str, list[str] | None]] = PathPatterns()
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

"""Addresses on the repository's forge. An unknown forge gets no links, rather than wrong ones."""

import re

from mcp_here.project.model import Repo

# A word of the host's name, and how that forge spells the paths to an issue and a commit.
_FORGES = {
    "github": ("issues", "commit"),
    "gitlab": ("-/issues", "-/commit"),
    "gitea": ("issues", "commit"),
    "forgejo": ("issues", "commit"),
    "codeberg": ("issues", "commit"),
    "bitbucket": ("issues", "commits"),
}


def forge_of(repo: Repo | None) -> str | None:
    if repo is None or not re.fullmatch(r"[\w./-]+", str(repo)):
        return None
    return next((forge for forge in _FORGES if forge in repo.host), None)


def issue_url(repo: Repo | None, reference: str) -> str | None:
    if reference.startswith("https://"):
        return reference
    elsewhere, mark, number = reference.rpartition("#")
    if not (repo and mark and (forge := forge_of(repo))):
        return None
    return f"https://{repo.host}/{elsewhere or repo.full_name}/{_FORGES[forge][0]}/{number}"


def commit_url(repo: Repo | None, commit: str) -> str | None:
    forge = forge_of(repo)
    return f"https://{repo}/{_FORGES[forge][1]}/{commit}" if forge else None

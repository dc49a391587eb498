"""Which repository on a forge a project is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.clues import Clue
from mcp_here.project.disk import Disk
from mcp_here.project.faf import FILE_NAME, repository_in_faf
from mcp_here.project.model import Repo
from mcp_here.project.places import Place
from mcp_here.project.remotes import USUAL_REMOTES, Remote, rank_of
from mcp_here.project.resolution import Unfit
from mcp_here.project.spelling import is_unset
from mcp_here.project.urls import DEFAULT_FORGE, forge_host, repo_named

# These belong to one forge's own tool, so they say nothing to a server for another forge.
_FORGE_VARIABLES = {
    "GH_REPO": ("GH_HOST", DEFAULT_FORGE),
    "GITLAB_REPO": ("GITLAB_HOST", "gitlab.com"),
}
REPO_VARIABLES = ("MCP_HERE_REPO", "GH_REPO", "GITLAB_REPO")


class Identity(NamedTuple):
    repo: Repo
    origin: str
    alternatives: tuple[Repo, ...] = ()


def stated(option: str | None, environ: Mapping[str, str], forge: str | None) -> Identity | None:
    """The repository that the user set, by option or variable. Raises `HereError` if it is none."""
    for origin, text in (("--repo", option), ("MCP_HERE_REPO", environ.get("MCP_HERE_REPO"))):
        if text and not is_unset(text):
            repo = _read(origin, text, forge or DEFAULT_FORGE)
            if forge and repo.host != forge:
                raise HereError(
                    f"{origin} names {repo}, but this server is for {forge}.",
                    f"Name a repository on {forge}, or wrap the server with --forge {repo.host}.",
                )
            return Identity(repo, origin)
    for variable, (host_variable, host) in _FORGE_VARIABLES.items():
        if (text := environ.get(variable)) and not is_unset(text):
            repo = _read(variable, text, forge_host(environ.get(host_variable) or host))
            if forge in (None, repo.host):
                return Identity(repo, variable)
    return None


def carried(clue: Clue, forge: str | None) -> Identity | None:
    """The repository that the host sent along with a clue."""
    if clue.carried.stated:
        return stated(clue.carried.stated, {}, forge)
    if clue.repo is None:
        return among(clue.remotes, forge)
    repos = [clue.repo, *(other for other in clue.carried.alternatives if isinstance(other, Repo))]
    repos = _distinct(repo for repo in repos if forge in (None, repo.host))
    return Identity(repos[0], clue.origin, tuple(repos[1:])) if repos else None


def on_disk(disk: Disk, place: Place, remotes: Sequence[Remote], forge: str | None) -> Identity:
    """The repository according to the git remotes, then `project.faf`."""
    remotes = [remote.on(forge) for remote in remotes]
    identity = among(remotes, forge)
    if identity and not identity.alternatives:
        return identity
    text = repository_in_faf(disk, place.root) or repository_in_faf(disk, place.top)
    named = repo_named(text, identity.repo.host if identity else DEFAULT_FORGE) if text else None
    if named and forge in (None, named.host):
        remote = next((remote for remote in remotes if remote.repo.matches(named)), None)
        if remote or not identity:
            return Identity(remote.repo if remote else named, FILE_NAME)
    if identity:
        return identity
    if remotes:
        hosts = ", ".join(sorted({remote.repo.host for remote in remotes}))
        raise Unfit(
            f"{place.root} has no remote on {forge}, only on {hosts}.",
            "If this server is for another host, the user can wrap it with --forge HOST.",
        )
    lacks = "has no remote on a forge" if place.git_root else "is not a git repository"
    raise Unfit(f"{place.root} {lacks}.", "Add a git remote, or set MCP_HERE_REPO=HOST/OWNER/NAME.")


def among(remotes: Sequence[Remote], forge: str | None) -> Identity | None:
    """The best of a repository's remotes."""
    remotes = [remote for remote in remotes if forge in (None, remote.repo.host)]
    remotes.sort(key=lambda remote: rank_of(remote.name))
    if default := next((remote for remote in remotes if remote.is_default), None):
        return Identity(default.repo, f"remote {default.name}, set as the default")
    contenders = [remote for remote in remotes if remote.name in USUAL_REMOTES] or remotes
    repos = _distinct(remote.repo for remote in contenders)
    if not repos:
        return None
    return Identity(repos[0], f"remote {contenders[0].name}", tuple(repos[1:]))


def _read(origin: str, text: str, default_host: str) -> Repo:
    if repo := repo_named(text, default_host):
        return repo
    raise HereError(
        f"{origin} does not name a repository.", "Write it as OWNER/NAME or HOST/OWNER/NAME."
    )


def _distinct(repos: Iterable[Repo]) -> list[Repo]:
    first: dict[str, Repo] = {}
    for repo in repos:
        first.setdefault(str(repo).casefold(), repo)
    return list(first.values())

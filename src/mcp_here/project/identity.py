"""Which repository on a forge a project is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.clues import Clue, Preference
from mcp_here.project.disk import Disk
from mcp_here.project.faf import FILE_NAME, repository_in_faf
from mcp_here.project.forge_tools import ghs_host, glabs_host, is_known_to_glab
from mcp_here.project.model import Repo
from mcp_here.project.places import Place
from mcp_here.project.remotes import USUAL_REMOTES, Ends, Remote, rank_of
from mcp_here.project.resolution import Unfit
from mcp_here.project.spelling import is_unset
from mcp_here.project.urls import (
    DEFAULT_FORGE,
    KNOWN_FORGES,
    checked_forge,
    forge_host,
    named_in_gh,
    named_in_glab,
    on_forge,
    repo_named,
)

OUR_VARIABLE = "MCP_HERE_REPO"
# These belong to one forge's own tool, so they say nothing to a server for another forge.
_FORGE_VARIABLES = {
    "GH_REPO": (DEFAULT_FORGE, ("GH_HOST",)),
    "GITLAB_REPO": ("gitlab.com", ("GITLAB_HOST", "GITLAB_URI", "GL_HOST")),
}
REPO_VARIABLES = (OUR_VARIABLE, *_FORGE_VARIABLES)


class Identity(NamedTuple):
    repo: Repo
    origin: str
    alternatives: tuple[Repo, ...] = ()
    is_sole: bool = False
    """Whether the clone is known to lead to no other."""

    def preferring(self, preferences: Iterable[Preference]) -> "Identity":
        repos = {str(repo): repo for repo in (self.repo, *self.alternatives)}
        for options, picked in preferences:
            if picked and repos.keys() >= set(options):
                others = tuple(repo for name, repo in repos.items() if name not in options)
                return Identity(repos[picked], "the user's pick", others)
        return self


def unread_forge(setting: str) -> str:
    """Stands for the forge of a server whose `setting` we cannot read, though the server may."""
    return f"${{{setting}}}"


def check_ours(option: str | None, environ: Mapping[str, str], forge: str | None) -> None:
    """At start. Others' settings are left for a call that needs a repository, if any does."""
    stated(
        option, {OUR_VARIABLE: environ.get(OUR_VARIABLE, "")}, None if is_unset(forge) else forge
    )


def stated(
    option: str | None, environ: Mapping[str, str], forge: str | None, disk: Disk | None = None
) -> Identity | None:
    """The repository that the user set, by option or variable. Raises `HereError` if it is none."""
    _insist_on(forge)
    for origin, text in (("--repo", option), (OUR_VARIABLE, environ.get(OUR_VARIABLE))):
        if text and not is_unset(text):
            if not (repo := repo_named(text, forge or DEFAULT_FORGE)):
                raise _no_name(origin)
            if forge and repo.host != forge:
                raise HereError(
                    f"{origin} names {repo}, but this server is for {forge}.",
                    f"Write it as {forge}/OWNER/NAME, or remove it. {_other_forge([repo])}",
                )
            return Identity(repo, origin)
    for variable in _FORGE_VARIABLES:
        if repo := _stated_for_a_tool(variable, environ, forge, disk or Disk()):
            return Identity(repo, variable)
    return None


def carried(clue: Clue, forge: str | None) -> Identity | None:
    """The repository that the host sent along with a clue."""
    if clue.carried.stated:
        return stated(clue.carried.stated, {}, forge)
    if clue.repo is None:
        return among(clue.remotes, forge)
    repos = [clue.repo, *(other for other in clue.carried.alternatives if isinstance(other, Repo))]
    repos = _distinct(filter(None, (on_forge(repo, forge) for repo in repos)))
    return Identity(repos[0], clue.origin, tuple(repos[1:])) if repos else None


def on_disk(disk: Disk, place: Place, remotes: Sequence[Remote], forge: str | None) -> Identity:
    """The repository according to the git remotes, then `project.faf`."""
    _insist_on(forge)
    identity = among(remotes, forge)
    if identity and not identity.alternatives:
        ends = ends_on(remotes, identity.repo.host)
        return identity._replace(
            is_sole=all(remote.leads_only_to(identity.repo) for remote in ends)
        )
    host = identity.repo.host if identity else DEFAULT_FORGE
    named = repository_in_faf(disk, place.root, host) or repository_in_faf(disk, place.top, host)
    if named := named and on_forge(named, forge):
        remote = next((one for one in _on(remotes, forge) if one.repo.matches(named)), None)
        if remote or not identity:
            return Identity(remote.repo if remote else named, FILE_NAME)
    if identity:
        return identity
    raise _no_remote(place, [remote.repo for remote in remotes], forge)


def among(remotes: Sequence[Remote], forge: str | None) -> Identity | None:
    """The best of a repository's remotes."""
    remotes = sorted(_on(remotes, forge), key=lambda remote: rank_of(remote.name))
    if default := next((remote for remote in remotes if remote.is_default), None):
        if default.problem:
            raise default.problem.copy()
        return Identity(default.repo, f"remote {default.name}, set as the default")
    contenders = [remote for remote in remotes if remote.name in USUAL_REMOTES] or remotes
    repos = _distinct(remote.repo for remote in contenders)
    if not repos:
        return None
    return Identity(repos[0], f"remote {contenders[0].name}", tuple(repos[1:]))


def ends_on(remotes: Sequence[Remote], forge: str) -> tuple[Ends, ...]:
    """Where each remote leads on that forge, whatever default was set on it."""
    found = []
    for remote in remotes:
        if repos := [end.repo for end in _on(remote.ends or [remote], forge)]:
            first, *pushed = repos
            # With several URLs to push to, the others are mirrors.
            is_plain = not pushed or any(map(first.matches, pushed))
            found.append(Ends(remote.name, first, first if is_plain else pushed[0]))
    return tuple(found)


def _on(remotes: Sequence[Remote], forge: str | None) -> list[Remote]:
    return [there for remote in remotes if (there := remote.on(forge))]


def _stated_for_a_tool(
    variable: str, environ: Mapping[str, str], forge: str | None, disk: Disk
) -> Repo | None:
    """What gh or glab would make of its variable, unless that is about another forge."""
    text, (home, host_variables) = environ.get(variable, ""), _FORGE_VARIABLES[variable]
    if is_unset(text):
        return None
    is_anothers = forge != home and forge in KNOWN_FORGES
    if name := next((name for name in host_variables if not is_unset(environ.get(name))), None):
        try:
            home = checked_forge(environ[name], name)
        except HereError:
            if is_anothers:
                return None
            raise
    else:
        home = (ghs_host if variable == "GH_REPO" else glabs_host)(environ, disk) or home
    if variable == "GH_REPO":
        repo = named_in_gh(text, home)
    else:
        first = forge_host(text)
        is_host = first == forge_host(forge or "") or is_known_to_glab(first, environ, disk)
        repo = named_in_glab(text, home, is_host)
    if repo:
        return on_forge(repo, forge)
    if forge is None or forge_host(forge) in (forge_host(home), forge_host(text)):
        raise _no_name(variable)
    return None


def _insist_on(forge: str | None) -> None:
    if forge and is_unset(forge):
        raise HereError(
            f"This server's {forge.strip('${}')} cannot be read as a URL, so its forge is unknown.",
            "The user can correct it, or give `mcp-here wrap` the option `--forge HOST`.",
        )


def _no_name(origin: str) -> HereError:
    return HereError(
        f"{origin} does not name a repository.", "Write it as OWNER/NAME or HOST/OWNER/NAME."
    )


def _no_remote(place: Place, elsewhere: Sequence[Repo], forge: str | None) -> Unfit:
    name = f"{forge or 'HOST'}/OWNER/NAME"
    add = f"`git remote add REMOTE https://{name}`"
    steps = add if place.git_root else f"`git init` and {add}"
    fix = (
        f"If it has a repository on {forge or 'a forge'}, the user can run {steps} there. "
        f"For the project that the editor has open, {OUR_VARIABLE}={name} "
        "in the server's environment also works."
    )
    if not elsewhere:
        lacks = "has no remote on a forge" if place.git_root else "is not a git repository"
        return Unfit(f"{place.root} {lacks}.", fix)
    hosts = ", ".join(sorted({repo.host for repo in elsewhere}))
    cause = f"{place.root} has no remote on {forge}, only on {hosts}."
    return Unfit(cause, f"{fix}\n{_other_forge(elsewhere)}")


def _other_forge(repos: Sequence[Repo]) -> str:
    """A library server's forge is its author's to set, so this says whom it is for."""
    options: dict[str, None] = {}
    for repo in repos:
        url, (first, *groups) = f"https://{repo.host}", repo.owner.split("/")
        options[f"`--forge {repo.host if '.' in repo.host else url}`"] = None
        if groups and repo.host not in KNOWN_FORGES:
            options[f"`--forge {url}/{first}` if its pages are under /{first}"] = None
    return (
        "If the server really talks to that host, and `mcp-here wrap` fills its arguments, "
        f"the user can give `wrap` {', or '.join(options)}."
    )


def _distinct(repos: Iterable[Repo]) -> list[Repo]:
    first: dict[str, Repo] = {}
    for repo in repos:
        first.setdefault(str(repo).casefold(), repo)
    return list(first.values())

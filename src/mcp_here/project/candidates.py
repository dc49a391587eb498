"""Completes what a search found with what only git knows: branches and repositories."""

from collections.abc import Callable, Generator, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from mcp_here.errors import HereError
from mcp_here.project import identity
from mcp_here.project.checkout import IN_TABLES, Checkout, branch_in_head, branch_in_tables
from mcp_here.project.clues import Topic
from mcp_here.project.disk import Disk
from mcp_here.project.identity import Identity
from mcp_here.project.model import NoProject, Repo
from mcp_here.project.opening import opening_of
from mcp_here.project.places import Place
from mcp_here.project.remotes import Remote, remotes_at, remotes_of
from mcp_here.project.resolution import Candidate, Doubt, Head, Resolution, Unfit, known
from mcp_here.project.search import UNKNOWN, Found, Hit, Search
from mcp_here.project.trail import no_project, trail
from mcp_here.project.workspaces import remote_urls
from mcp_here.text import printable

T = TypeVar("T")


class AskGit(NamedTuple):
    """Slow work, for whoever drives the resolver to `run` where it holds up nothing else."""

    read: Callable[..., Any]
    """Takes a `Disk`, and then the rest."""
    checkout: Checkout
    arguments: tuple[Hashable, ...] = ()

    def run(self) -> tuple[Any, Disk]:
        disk = Disk()
        return self.read(disk, self.checkout, *self.arguments), disk


WithGit = Generator[AskGit, Any, T]

_FORK_ADVICE = (
    "To settle it for good, the user can run `git config remote.REMOTE.gh-resolved base`, as "
    "`gh repo set-default` does, or set MCP_HERE_REPO."
)


def complete(search: Search, found: Found) -> WithGit[Resolution]:
    steps = trail(search, found)
    hit = found.hit
    place = (yield from _place(search, found)) or no_project(search, found, steps)
    repo = yield from _identity(search, found, hit)
    best = yield from _candidate(search, place, repo or no_project(search, found, steps))

    doubts: dict[Doubt, tuple[Candidate, ...]] = {}
    for doubt, hits in found.doubts.items():
        doubts[doubt] = ()
        for other in hits:
            # Worktrees share their remotes, and there may be many.
            is_twin = other.place and other.place.same_repository(found.place)
            theirs = repo if is_twin else (yield from _identity(search, found, other))
            at = _required(search, other.place) if other.place else other.problem
            doubts[doubt] += ((yield from _candidate(search, at or UNKNOWN, theirs or UNKNOWN)),)
    # A proxy lists the repositories of other folders together with those of other remotes.
    accounted_for = {other.repo for others in doubts.values() for other in others}
    remotes = repo.alternatives if isinstance(repo, Identity) else ()
    if forks := [other for other in remotes if other not in accounted_for]:
        others = ", ".join(map(str, forks))
        reason = f"There are several repositories: {best.repo}, which comes first, and {others}."
        doubt = Doubt(reason, _FORK_ADVICE, repos=tuple(map(str, (best.repo, *forks))))
        doubts[doubt] = tuple(best._replace(repo=other) for other in forks)

    here, opening = search.launch_place, opening_of(search, found)
    folders = [here and here.directory, *(opening[1:] if opening else ())]
    roots = [other.place for other in found.opened if other.clue.source == "roots"]
    was_opened = bool(here and here.root in found.memory.opened)
    return Resolution(
        best=best,
        clue=hit and hit.clue,
        repo_origin=repo.origin if isinstance(repo, Identity) else "",
        has_one_repo=isinstance(repo, Identity) and repo.is_sole,
        thread=search.clues.thread,
        doubts=doubts,
        options=found.options,
        opening=opening,
        can_choose=not (opening or found.elsewhere) and search.can_choose,
        is_shared=found.is_shared,
        roots=tuple(root.directory for root in roots if root),
        host_is_in=found.host.projects,
        launch=here,
        launch_is_a_project=was_opened or _is_among(here, found.opened),
        identities={folder: search.disk.identity(folder) for folder in folders if folder},
        trail=steps,
    )


def _place(search: Search, found: Found) -> WithGit[Place | HereError | None]:
    if not (place := found.place):
        return found.hit and found.hit.problem
    elsewhere = (
        found.elsewhere
        and found.elsewhere.clue.path
        and identity.carried(found.elsewhere.clue, None)
    )
    stand_in = next((hit.place for hit in found.given if hit.place), None)
    if elsewhere and stand_in:
        remotes = yield from _remotes(search, stand_in)
        if isinstance(remotes, HereError):
            return remotes
        if remotes and not any(remote.repo.matches(elsewhere.repo) for remote in remotes):
            return NoProject(
                f"The host is in {elsewhere.repo}, whose folder is not on this machine. "
                f"{stand_in.root} is a clone of another repository.",
                "Give an absolute path, or have the user set MCP_HERE_PROJECT.",
            )
    return _required(search, place)


def _required(search: Search, place: Place) -> Place | HereError:
    if not (needs := search.query.needs):
        return place
    if root := search.locator.walker.nearest_with(needs.marker, place):
        return place._replace(root=root)
    return HereError(f"{place.root} has no {needs.marker}.", needs.guidance)


def _candidate(
    search: Search, place: Place | HereError, repo: Identity | HereError
) -> WithGit[Candidate]:
    branch, clones = None, []
    if isinstance(place, Place) and not place.checkout:
        clones = [] if place.workspace else search.locator.walker.clones_in(place.root)
        if clones and isinstance(repo, Unfit):
            repo = _folder_of_clones(place, clones, search.can_choose)
    elif isinstance(place, Place) and place.checkout:
        branch = branch_in_head(search.disk, place.checkout)
        if branch == IN_TABLES:
            branch = yield AskGit(branch_in_tables, place.checkout)
    plain: Repo | HereError = repo.repo if isinstance(repo, Identity) else repo
    candidate = Candidate(place, plain, branch, tuple(clones))
    if (topic := search.query.topic) and isinstance(place, Place) and isinstance(repo, Identity):
        topic = topic._replace(name=topic.name or branch or "")
        return candidate._replace(head=(yield from _head(search, place, repo, topic)))
    return candidate


def _head(
    search: Search, place: Place, base: Identity, topic: Topic
) -> WithGit[Head | HereError | None]:
    if not (place.store and topic.name):
        return None
    if isinstance(remotes := (yield from _remotes(search, place)), HereError):
        return remotes
    ends = identity.ends_on(remotes, base.repo.host)
    has_base = any(base.repo.matches(repo) for remote in ends for repo in remote.repos)
    # Our own setting may stand for the very repository that the remotes give another name.
    is_overruled = base.origin in ("--repo", identity.OUR_VARIABLE) and not has_base
    is_sole = all(remote.leads_only_to(base.repo) for remote in ends)
    if topic.purpose != "propose" and (is_sole or is_overruled):
        return None
    from mcp_here.project.head import head_of

    head: Head | HereError | None = yield AskGit(head_of, place.store, (topic, base.repo, ends))
    return head


def _folder_of_clones(place: Place, clones: Sequence[str], can_choose: bool) -> Unfit:
    choose = "\nCall set_working_directory with the one that you mean." if can_choose else ""
    inside = ", ".join(map(printable, clones))
    return Unfit(
        f"{place.root} is not a git repository.", f"Repositories inside it: {inside}{choose}"
    )


def _identity(
    search: Search, found: Found, hit: Hit | None
) -> WithGit[Identity | HereError | None]:
    place, forge = hit and hit.place, search.query.forge
    try:
        if not (repo := _claimed(search, found, hit)):
            if not place:
                return hit and hit.problem
            remotes = known((yield from _remotes(search, place)))
            repo = identity.on_disk(search.disk, place, remotes, forge)
        return repo.preferring(search.clues.preferences)
    except HereError as error:
        return error.copy()


def _claimed(search: Search, found: Found, hit: Hit | None) -> Identity | None:
    """The repository according to the user or the host. That is about the host's own project."""
    place, forge = hit and hit.place, search.query.forge
    if hit and hit.problem:
        if hit.clue.source in ("argument", "chosen"):
            return None
        is_hosts, carriers = True, []
    else:
        # A choice or a path picks one of several projects, and only the likeliest was described.
        is_wish = hit and hit.clue.source in ("argument", "chosen")
        likeliest = found.given[:1] if _is_among(search.launch_place, found.given) else ()
        described = likeliest if is_wish and len(found.given) > 1 else found.given
        is_hosts = not place or _is_among(place, described)
        same = [other for other in (*found.given, *found.opened) if _is_among(place, (other,))]
        hits = filter(None, (found.elsewhere if is_hosts else None, hit, *same))
        # The host's view of the remotes counts only where we cannot read them ourselves.
        carriers = [one.clue._replace(remotes=()) if one.place else one.clue for one in hits]
    told = [(clue, repo) for clue in carriers if (repo := identity.carried(clue, forge))]
    is_final = any(clue.carried.is_final for clue, _ in told)
    # With no project of the host's to describe, only `--repo` is meant for wherever we go.
    if is_hosts or not found.given:
        environ = search.environ if is_hosts and not is_final else {}
        if stated := identity.stated(search.settings.repo, environ, forge, search.disk):
            return stated
    for clue in search.told("config") if is_hosts else ():
        if clue.path is None and (own := identity.carried(clue, forge)):
            return own
    return told[0][1] if told else None


def _remotes(search: Search, place: Place) -> WithGit[tuple[Remote, ...] | HereError]:
    if place.store:
        return (yield AskGit(remotes_of, place.store)) or ()
    return remotes_at(remote_urls(search.disk, place.workspace)) if place.workspace else ()


def _is_among(place: Place | None, hits: tuple[Hit, ...]) -> bool:
    return place is not None and any(place.same_repository(hit.place) for hit in hits)

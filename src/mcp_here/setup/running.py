"""Says in words where `wrap` would run a server, and for how long."""

from dataclasses import dataclass

from mcp_here.errors import HereError
from mcp_here.project.doubt import Use
from mcp_here.project.resolution import Resolution
from mcp_here.proxy import cache_files
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.children import IDLE_SECONDS, UNUSED_SECONDS
from mcp_here.proxy.routing import Route, Router

_UNUSED = f"after {UNUSED_SECONDS:.0f} s if it has served no call"
_STOPS = {
    "never": 'never, since no profile says that it may be (stop = "never")',
    "unused": f'{_UNUSED} (stop = "unused")',
    "idle": f'{_UNUSED}, or else after {IDLE_SECONDS:.0f} s without one (stop = "idle")',
}


@dataclass(frozen=True)
class HowItRuns:
    profile: str
    runs_in: str | None
    """For a call made here. None for a server at a URL, or if the call would be held."""
    note: str | None
    """What that call would be told."""
    moves: str
    at_start: str | None
    lists: str
    """Whether the host gets them at once, from the last run."""
    stopped: str | None


def described(policy: Policy, router: Router, here: Resolution) -> HowItRuns:
    profile = policy.profile
    title, lists = profile.title if profile else "none", _lists(policy.options)
    if not policy.command:
        return HowItRuns(title, None, None, "no: it is at a URL", None, lists, None)
    try:
        route = router.for_unnamed(here, Use(lambda _: {}, False)) if policy.follows else Route()
        directory, note = (route.site or router.first).directory, route.note
    except HereError as error:
        route, directory, note = Route(), None, f"a call here is held: {error.cause}"
    return HowItRuns(
        profile=title,
        runs_in=directory,
        note=note.removeprefix("mcp-here: ") or None,
        moves=_moves(policy),
        at_start=_at_start(policy, route),
        lists=lists,
        stopped=_STOPS[profile.stop if profile else "never"],
    )


def _lists(options: Options) -> str:
    if options.no_cache:
        return "not cached: --no-cache"
    if cache_files.is_cached(options):
        return "cached, so a host need not wait for it to start"
    return "not cached yet: they will be once a host has run it wrapped"


def _moves(policy: Policy) -> str:
    assert policy.command
    if not policy.follows:
        if policy.options.single:
            return "no: --single keeps one process"
        if policy.reach.kind != "local":
            return "no: it works in a container or on another machine, and has no {root}"
        return "no: one process serves every project"
    if pins := ", ".join(policy.placing.pins):
        if policy.profile and policy.profile.prefers_roots:
            return f"only if the host sends roots, and is otherwise pinned to {pins}"
        return f"no: its entry pins it to {pins}"
    if policy.options.project:
        return "no: --project pins it"
    if policy.command.runs_its_folder and not policy.command.has_root:
        return "only into worktrees, since its command would be another program elsewhere"
    return "with the agent: each worktree and opened project gets a process"


def _at_start(policy: Policy, route: Route) -> str | None:
    steps = []
    if added := policy.placing.start_arguments:
        where = "" if policy.placing.has_root else " in other projects"
        steps.append(f"adds {' '.join(added)}{where}")
    if route.setting:
        arguments = ", ".join(f"{name}={value}" for name, value in route.setting)
        steps.append(f"calls {policy.rules.setter}({arguments})")
    return "; ".join(steps) or None

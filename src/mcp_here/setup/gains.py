"""What wrapping would do for a server's entry, and what in the entry stands in the way."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.proxy.options import ROOT, Options
from mcp_here.proxy.policy import Policy
from mcp_here.setup.launcher import Invocation


class Pin(NamedTuple):
    cause: str
    fix: str

    def said_of(self, entry: Entry) -> str:
        return f"{entry.title} is {self.cause}. {self.fix}"


class Prospect(NamedTuple):
    gain: str
    """It ends the sentence "Wrapping ...". Empty if we know of none."""
    pin: Pin | None


def prospect(entry: Entry, then: str = ", and run: mcp-here install") -> Prospect:
    policy = policy_of(entry)
    pin = _pin(entry, policy, then)
    gain = ", and ".join(_gains(entry, policy, is_pinned=bool(pin)))
    # A folder that the host puts in is that of each window, and not the one that we are run in.
    return Prospect(gain, None if any(map(ROOT.search, _texts(entry))) else pin)


def pin_of_wrapped(entry: Entry, ours: Invocation) -> Pin | None:
    """Whoever gave `wrap` options of their own knows where it runs."""
    if not ours.child or ours.own_arguments:
        return None
    return prospect(entry.holding(entry.running(ours.child)), then=".").pin


def policy_of(entry: Entry) -> Policy:
    """That of a bare entry, were it wrapped."""
    environment = Environment.here(entry)
    options = Options(environment.command, None if entry.command else entry.url)
    return Policy(options, environment.of_server, _own_folder(entry) or entry.project or os.curdir)


def _gains(entry: Entry, policy: Policy, is_pinned: bool) -> Iterator[str]:
    profile = policy.profile
    if filled := _filled(policy):
        yield f"fills {filled}"
        if policy.rules.requests:
            yield "opens a request from just a title"
    if is_pinned:
        return
    if policy.placing.set_at_start or policy.placing.has_root:
        yield "sets its project as it starts"
    if any(ROOT.search(re.sub(entry.host.variables, "", text)) for text in _texts(entry)):
        yield "puts the project into its settings"
    elif not profile:
        return
    if policy.follows:
        yield "follows the agent into worktrees and other projects"
    elif policy.rules.paths and policy.reach.kind == "local":
        yield f"takes a relative {' or '.join(policy.rules.paths)} from the agent's folder"


def _filled(policy: Policy) -> str:
    """The parameters that its profile names, as far as they can be filled."""
    names: dict[str, None] = {}
    for group in policy.profile.fill if policy.profile and policy.rules.groups else ():
        # The rules judge a tool, so they are shown a harmless one that takes these parameters.
        forms = {key: form for key, form in group.items() if isinstance(form, str)}
        taken = [key.rstrip("?") for key in forms]
        schema = {"properties": {name: {} for name in taken}, "required": taken}
        tool = {"inputSchema": schema, "annotations": {"readOnlyHint": True}}
        plan = policy.rules._replace(groups=[forms]).plan(tool)
        names |= {slot.name: None for slots in plan.groups for slot in slots}
    knows_forge = names and policy.forge and "{" not in policy.forge
    return ", ".join(names) + (f" (for {policy.forge})" if knows_forge else "")


def _pin(entry: Entry, policy: Policy, then: str) -> Pin | None:
    profile, command, folder = policy.profile, policy.command, _own_folder(entry)
    if not (profile and command) or profile.single or profile.is_forge or command.has_root:
        return None
    if command.is_isolated:
        return Pin(
            "pinned to the folders of its container or machine",
            "To have it follow the agent, mount {root} and wrap it by hand with --map.",
        )
    fix = f"To have it follow the agent, {{}}{then}"
    if policy.placing.pins and not (profile.prefers_roots and entry.host.sends_roots):
        folders = ", ".join(policy.placing.pins)
        return Pin(f"pinned to {folders}", fix.format("write {root} in place of that"))
    # The server's own checkout is no project.
    if folder and not any(Path(path).is_relative_to(folder) for path in command.own_code()):
        return Pin(f"pinned to {folder} by its cwd", fix.format("remove that"))
    return None


def _own_folder(entry: Entry) -> str | None:
    folder = Environment.here(entry).expanded(str(entry.table.get("cwd") or ""))
    return folder if os.path.isabs(folder) else None


def _texts(entry: Entry) -> list[str]:
    return [*entry.command, *map(str, entry.env.values()), str(entry.table.get("cwd"))]

"""Notes on a call that may not be about the repository that the model thinks."""

import json
from collections.abc import Set

from mcp_here.project.resolution import Head, Resolution
from mcp_here.proxy.filling.fill import current_values
from mcp_here.proxy.filling.plan import Arguments, Group, Plan
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.values import agrees, lacks
from mcp_here.text import printable


def on_no_limit(rules: FillRules, plan: Plan, arguments: Arguments, agent: Resolution) -> str:
    """For a call that leaves the repository out, where that means all of them."""
    group, repo = plan.unlimited, agent.repo
    if group is None or not (repo and repo.host == rules.forge and agrees(group, arguments, repo)):
        return ""
    note = f"mcp-here did not limit `{plan.tool}` to the current repository, {repo}."
    if not group:
        return printable(note)
    values = current_values(rules, group, agent)
    values = {name: value for name, value in values.items() if lacks(arguments.get(name))}
    return printable(f"{note} For that, add {_as_json(values)}.") if values else ""


def on_another_project(
    rules: FillRules,
    group: Group,
    arguments: Arguments,
    agent: Resolution,
    filled_before: Set[str],
    has_failed: bool,
) -> str:
    """For a call that named another project than the current, if that may be a slip."""
    given = ((slot.name, arguments.get(slot.name)) for slot in group)
    named = {name: str(value) for name, value in given if not lacks(value)}
    names_repo = group[0].template.names_repo
    if not (named and (filled_before >= set(named.values()) or (has_failed and names_repo))):
        return ""
    current = current_values(rules, group, agent)
    if all(current[name].lower() == named[name].lower() for name in current.keys() & named):
        return ""
    if not names_repo:
        now = printable(_as_json(current))
        return f"mcp-here: this call named a folder from earlier. The current one is {now}."
    if not (agent.repo and agrees(group, arguments, agent.repo)):
        return f"mcp-here: the current repository is {agent.repo}, and this call named another."
    if has_failed and isinstance(head := agent.best.head, Head) and head.is_pushed:
        return printable(
            f"mcp-here: `{head.branch}` is pushed to {head.repo}, not to {agent.repo}. "
            "Leave the repository out, and the call is made to fit."
        )
    return ""


def _as_json(values: Arguments) -> str:
    return json.dumps(values, ensure_ascii=False)

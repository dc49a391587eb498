"""Fills one call's arguments, by its tool's plan, from what the resolver found."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcp_here.errors import HereError
from mcp_here.project.cache import watch
from mcp_here.project.finding import Finding
from mcp_here.project.identity import Identity
from mcp_here.project.model import Repo
from mcp_here.project.places import clones_in
from mcp_here.project.spelling import is_unset
from mcp_here.proxy.filling.rules import Group, Plan, Rules, Slot
from mcp_here.proxy.filling.templates import REPO_FIELDS
from mcp_here.text import printable

Arguments = Mapping[str, Any]


class Filled(NamedTuple):
    values: dict[str, str]
    origins: tuple[str, ...] = ()

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.values.items())
        return printable(f"mcp-here filled {values} (from {'; '.join(self.origins)}).")


def lacks(given: object) -> bool:
    return given is None or (isinstance(given, str) and is_unset(given))


def folder_in(rules: Rules, plan: Plan, arguments: Arguments) -> str | None:
    """The folder of this disk that the caller pointed the call at, unless that is just `.`."""
    for slot in plan.folders:
        given = arguments.get(slot.name)
        if isinstance(given, str) and not lacks(given) and not _is_dot(given):
            # A server elsewhere has absolute paths of its own.
            return given if rules.reach.kind == "local" or _is_relative(given) else None
    return None


def fill(
    rules: Rules, plan: Plan, arguments: Arguments, agent: Finding, target: Callable[[], Finding]
) -> Filled:
    """The values to set. Raises `HereError` if one is needed and not known.

    `agent` is where the agent is. `target` is the same, or where a folder in the call points.
    """
    values: dict[str, str] = {}
    origins: dict[str, None] = {}
    for group in plan.groups:
        missing = [slot for slot in group if lacks(arguments.get(slot.name))]
        if not any(slot.required for slot in missing):
            continue
        try:
            source = _Source(rules, plan, target())
            if missing[0].template.names_repo:
                source.find_repo(group, arguments)
            for slot in missing:
                values[slot.name] = slot.template.render(source.field)
        except HereError as error:
            names = " and ".join(f"`{slot.name}`" for slot in missing)
            fix = f"{error.fix}\nThis call needs {names}, and you can pass that yourself."
            raise type(error)(error.cause, fix.strip()) from None
        origins[source.origin] = None
    for slot in plan.folders if rules.reach.takes_paths else ():
        given = arguments.get(slot.name)
        if isinstance(given, str) and not lacks(given) and _is_relative(given):
            source = _Source(rules, plan, agent)
            if absolute := source.absolute(slot, given):
                values[slot.name] = absolute
                origins[source.origin] = None
    return Filled(values, tuple(origins))


def other_repository(rules: Rules, plan: Plan, arguments: Arguments, agent: Finding) -> str | None:
    """What to tell a model whose call failed, if it named a repository other than the current."""
    slots = [slot for group in plan.recognised for slot in group if slot.template.names_repo]
    given = [(slot, arguments[slot.name]) for slot in slots if not lacks(arguments.get(slot.name))]
    try:
        current = agent.identity(rules.forge).repo if given else None
    except HereError:
        return None
    if current and not all(slot.template.fits(value, current) for slot, value in given):
        return f"mcp-here: the current repository is {current}, and this call named another."
    return None


class _Source:
    """Looks up a template's fields, and keeps track of where they came from."""

    def __init__(self, rules: Rules, plan: Plan, finding: Finding) -> None:
        self._rules = rules
        self._writes = plan.writes
        self._finding = finding
        self._identity: Identity | None = None
        self._used_place = False

    @property
    def origin(self) -> str:
        if self._identity and self._identity.on_disk:
            return f"{self._identity.origin}, in the project found by {self._finding.source}"
        if self._identity:
            return self._identity.origin
        return f"the project found by {self._finding.source}" if self._used_place else "--fill"

    def find_repo(self, group: Group, arguments: Arguments) -> None:
        given = [slot for slot in group if not lacks(arguments.get(slot.name))]

        def fits(repo: Repo) -> bool:
            return all(slot.template.fits(arguments[slot.name], repo) for slot in given)

        self._identity = self._finding.repo(
            self._rules.forge, self._writes, fits if given else None
        )
        repo, account = self._identity.repo, self._rules.account
        if account and repo.owner.partition("/")[0].lower() != account.lower():
            raise HereError(f"The current repository, {repo}, is not in this server's {account}.")

    def field(self, name: str) -> str:
        if name in REPO_FIELDS:
            assert self._identity
            return REPO_FIELDS[name](self._identity.repo)
        # A plain folder that holds clones is no rival to one of them, for what only git has.
        is_settled = name in ("git_root", "branch") and not self._finding.doubts_a_repository()
        place = self._finding.place(self._writes and not is_settled)
        if self._writes:
            self._finding.rule_out_other_worktrees()
        self._used_place = True
        if name == "branch":
            if branch := self._finding.project().branch:
                return branch
            raise HereError(f"{place.root} is not on a branch.")
        path: Path | None = getattr(place, name)
        if path is None:
            inside = ", ".join(map(str, clones_in(place.root)))
            fix = f"Repositories inside it: {inside}" if inside else ""
            raise HereError(f"{place.root} is not a git repository.", fix)
        return self._rules.reach.insist(path, place.root)

    def absolute(self, slot: Slot, given: str) -> str | None:
        """None for what may be no path at all, such as GitLab's `group/name`."""
        if _is_dot(given):
            return slot.template.render(self.field)
        may_be_name = "/" in given and given[0] != "." and "directory" not in slot.template.fields
        if may_be_name and not self._finding.lead:
            return None
        place = self._finding.place(self._writes)
        self._used_place = True
        path = place.directory / given
        watch(path)
        if may_be_name and not os.path.exists(path):
            return None
        if self._writes:
            self._finding.rule_out_other_worktrees()
        return self._rules.reach.insist(Path(os.path.realpath(path)), place.root)


def _is_dot(path: str) -> bool:
    return path.strip() in (".", "./", ".\\")


def _is_relative(path: str) -> bool:
    """On any system, since the server's may not be ours."""
    return (
        not path.startswith(("/", "\\", "~", "$", "%")) and ":" not in path and path.isprintable()
    )

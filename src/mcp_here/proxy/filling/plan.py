"""What is to be done with one tool's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mcp_here.proxy.filling.templates import PATH_FIELDS, ValueTemplate

Arguments = Mapping[str, Any]


class Slot(NamedTuple):
    """A parameter of one tool, by its real name."""

    name: str
    template: ValueTemplate
    required: bool
    """Whether the tool requires it, and all else in its group that is not marked with `?`."""
    is_wanted: bool
    """Whether a call may leave it to us: it is required, or its whole group is marked."""


Group = tuple[Slot, ...]
"""Parameters that name one thing together, such as `owner` and `repo`."""


class RequestParameters(NamedTuple):
    """The parameters with which a tool opens a pull or merge request. See `RequestForm`."""

    head: str
    base: str | None
    """None if it is not ours to fill."""
    prefix: str
    from_fork: Mapping[str, str] | None
    fork_needs: Mapping[str, str]

    @property
    def branches(self) -> list[str]:
        return [self.head, self.base] if self.base else [self.head]


@dataclass(frozen=True, eq=False)
class Plan:
    """For one tool of one server, or for one of its operations."""

    tool: str = ""
    groups: tuple[Group, ...] = ()
    """What is filled when a call lacks it."""
    recognised: tuple[Group, ...] = ()
    """Also those that are understood but never filled."""
    folders: tuple[Slot, ...] = ()
    """The parameters that hold a project's folder, required or not."""
    passed_over: Mapping[str, str] = field(default_factory=dict)
    """Why each recognised parameter that is not filled is not."""
    writes: bool = True
    withheld: tuple[Group, ...] = ()
    """What a call is told to add, rather than have it filled."""
    caution: str = ""
    """Why it is."""
    files: tuple[str, ...] = ()
    """The other parameters that hold the paths which it works on."""
    refs: tuple[str, ...] = ()
    """Those that hold the branch or commit which it is about, the strongest first."""
    request: RequestParameters | None = None
    unlimited: Group | None = None
    """What would limit it to one repository, if it is not otherwise. Empty if no parameter does."""
    selector: str | None = None
    """The parameter that picks one of its `operations`."""
    operations: Mapping[str, "Plan"] = field(default_factory=dict)

    def for_call(self, arguments: Arguments) -> "Plan":
        return (
            self.operations.get(str(arguments.get(self.selector)), self) if self.selector else self
        )

    @cached_property
    def names(self) -> list[str]:
        slots = [slot.name for group in self.recognised for slot in group]
        return slots + self.request.branches if self.request else slots

    @cached_property
    def inputs(self) -> list[str]:
        """The only arguments that can matter."""
        names = [*self.names, *self.files, *self.refs, *filter(None, [self.selector])]
        names += self.request.fork_needs if self.request else ()
        names += (name for plan in self.operations.values() for name in plan.inputs)
        return list(dict.fromkeys(names))

    @cached_property
    def requires_project(self) -> bool:
        return any(slot.required for group in self.recognised for slot in group)

    @cached_property
    def needs_git(self) -> bool:
        slots = (slot for group in self.groups + self.withheld for slot in group)
        return any(slot.template.fields.difference(PATH_FIELDS) for slot in slots)

    @cached_property
    def repo_group(self) -> Group:
        """The parameters that are given the repository. Empty if none is."""
        return naming_a_repo(self.groups + self.withheld)


def naming_a_repo(groups: tuple[Group, ...]) -> Group:
    return next((group for group in groups if group[0].template.names_repo), ())


NO_PLAN = Plan()
ONLY_READS = Plan(writes=False)

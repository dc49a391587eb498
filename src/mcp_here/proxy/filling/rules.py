"""Which of a tool's parameters are filled, and why the others are not. No I/O."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from mcp_here.nested import Json
from mcp_here.project.urls import DEFAULT_FORGE
from mcp_here.proxy.filling.plan import (
    ONLY_READS,
    Group,
    Plan,
    RequestParameters,
    Slot,
    naming_a_repo,
)
from mcp_here.proxy.filling.reach import Reach
from mcp_here.proxy.filling.schemas import ListedTool
from mcp_here.proxy.filling.templates import template
from mcp_here.tools import directory, risk
from mcp_here.tools.parameters import (
    FOLDER_PARAMETERS,
    REPO_PARAMETERS,
    RequestForm,
    is_path,
    plain,
)

Fill = Mapping[str, str | Sequence[str]]
"""Parameters that go together and their templates, as in `Profile.fill`."""
USUAL_NAMES: tuple[Fill, ...] = (
    REPO_PARAMETERS,
    *({name: form} for name, form in FOLDER_PARAMETERS.items()),
)
_OPTIONAL = "it is optional", "the tool does not require all of these"


class FillRules(NamedTuple):
    """How one server's tools are filled. The default suits a local server with no profile."""

    groups: Sequence[Fill] = USUAL_NAMES
    paths: Sequence[str] = ()
    setter: str | None = None
    custom: Sequence[tuple[str, str, str]] = ()
    """From `--fill`: a pattern for tools, a parameter and a template."""
    never: Sequence[str] = ()
    """From `--no-fill`: patterns for `TOOL`, `PARAM` or `TOOL.PARAM`."""
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    leave: Sequence[str] = ()
    refs: Mapping[str, Sequence[str]] = {}
    requests: Sequence[RequestForm] = ()
    unlimited: Sequence[str] = ()
    forge: str | None = DEFAULT_FORGE
    accounts: Sequence[str] = ()
    """The server works only in the organisation that is one of these, if there are any."""
    reach: Reach = Reach()

    def plan(self, listed: Json) -> Plan:
        tool = ListedTool.of(listed)
        # What these are given is the model's own choice of folder.
        if tool.name in (directory.SET, self.setter):
            return ONLY_READS
        selector, names = tool.operations()
        variants = self._told_apart([tool._replace(operation=name) for name in names])
        operations = {variant.operation: self._plan(variant) for variant in variants}
        plan = self._plan(tool)
        return replace(plan, selector=selector, operations=operations) if operations else plan

    def _told_apart(self, variants: list[ListedTool]) -> list[ListedTool]:
        """Most operations are planned just as their tool is."""
        if not variants:
            return []
        lists = [self.never, self.reads, self.writes, self.leave, self.unlimited]
        lists += [*self.refs.values(), [tools for tools, _, _ in self.custom]]
        lists += [form["tools"] for form in self.requests]
        lists += [fill.get("for", ()) for fill in self.groups]
        patterns = [
            pattern.removeprefix("!") for each in lists for pattern in each if ":" in pattern
        ]
        return [
            tool
            for tool in variants
            if _matches(tool, patterns) or risk.sounds_destructive(tool.operation, tool.hints)
        ]

    def _plan(self, tool: ListedTool) -> Plan:
        recognised = tuple(self._recognise(tool))
        writes = not (_matches(tool, self.reads) or tool.hints.get("readOnlyHint") is True)
        objection, caution = self._risk(tool, recognised, writes) if recognised else ("", "")
        reasons = {group: self._objection(tool, group) for group in recognised}
        groups = tuple(group for group in recognised if not reasons[group])
        passed_over = {slot.name: reasons[g] or objection for g in recognised for slot in g}
        optional = naming_a_repo(tuple(g for g in recognised if reasons[g] in _OPTIONAL))

        slots = (slot for group in recognised for slot in group if slot.template.is_folder)
        paths = [key for key in tool.properties if is_path(key) and key not in passed_over]
        refs = (
            name
            for name, tools in self.refs.items()
            if name in tool.properties and _matches(tool, tools)
        )
        return Plan(
            tool=tool.name,
            groups=() if objection else groups,
            recognised=recognised,
            folders=tuple(slot for slot in slots if not self._is_excluded(tool, slot.name)),
            passed_over={name: reason for name, reason in passed_over.items() if reason},
            writes=writes,
            withheld=groups if objection else (),
            caution=caution,
            # An optional path may be a mere setting, so it does not decide where a write goes.
            files=() if writes and tool.required.isdisjoint(paths) else tuple(paths),
            refs=tuple(refs),
            request=self._request(tool, passed_over) if naming_a_repo(groups) else None,
            unlimited=optional or (() if _matches(tool, self.unlimited) else None),
        )

    def _risk(self, tool: ListedTool, recognised: Iterable[Group], writes: bool) -> tuple[str, str]:
        """Why its target is not filled, for the user and for the model. Empty if it may be.

        The user approves a call before it is filled, so they would not see what it is aimed at.
        """
        if _matches(tool, self.leave):
            return "the server's profile leaves this tool alone", risk.CAUTION
        is_vouched_for = _matches(tool, self.reads) or _matches(tool, self.writes)
        if risk.is_marked_destructive(tool.hints) and not is_vouched_for:
            return "the tool is marked as destructive", risk.CAUTION
        # A pattern cannot speak for what a later release adds.
        named = {*self.reads, *self.writes, *(pattern for pattern, _, _ in self.custom)}
        unheard_of = [] if tool.labels[1] in named else [tool.operation]
        unheard_of += [tool.name] if named.isdisjoint(tool.labels) else []
        if any(risk.sounds_destructive(name, tool.hints) for name in unheard_of):
            return "the tool's name says that it is hard to undo", risk.CAUTION
        naming = {slot.name for group in recognised for slot in group if slot.template.names_repo}
        if writes and tool.required and tool.required <= naming and tool.name not in named:
            return (
                "the tool may change things, and takes only the repository's name",
                "This tool acts on a whole repository, and the call does not say which",
            )
        return "", ""

    def _recognise(self, tool: ListedTool) -> Iterator[Group]:
        free = {plain(name): name for name in tool.properties if tool.takes_text(name)}
        # The last `--fill` wins. Those that name a repository belong together, as a pair does.
        custom = {f"{name}?": form for tools, name, form in self.custom if _matches(tool, [tools])}
        custom = {key: form for key, form in custom.items() if plain(key) in free}
        pair = {key: form for key, form in custom.items() if template(form).names_repo}
        singles = [{key: form} for key, form in custom.items() if key not in pair]
        for name in self.paths:
            if plain(name) in free and f"{name}?" not in custom:
                yield (Slot(free.pop(plain(name)), template("{directory}"), False, False),)
        fills: list[Fill] = [pair, *singles, *self.groups]
        for fill in fills:
            forms = {key: form for key, form in fill.items() if isinstance(form, str)}
            tools = fill["for"] if "for" in fill and "for" not in forms else ["*"]
            if forms and all(plain(key) in free for key in forms) and _matches(tool, tools):
                yield _group({free.pop(plain(key)): key for key in forms}, forms, tool.required)

    def _request(self, tool: ListedTool, taken: Iterable[str]) -> RequestParameters | None:
        def is_free(name: str) -> bool:
            return name not in taken and not self._is_excluded(tool, name)

        for form in self.requests:
            head, base, needs = form["head"], form["base"], form.get("fork_needs", {})
            takes_both = tool.takes_text(head) and tool.takes_text(base)
            if takes_both and is_free(head) and _matches(tool, form["tools"]):
                from_fork = form.get("from_fork") if all(map(tool.takes_text, needs)) else None
                ours = base if is_free(base) else None
                return RequestParameters(head, ours, form.get("prefix", ""), from_fork, needs)
        return None

    def _objection(self, tool: ListedTool, group: Group) -> str:
        if any(self._is_excluded(tool, slot.name) for slot in group):
            return "--no-fill excludes it"
        if not any(slot.is_wanted for slot in group):
            return _OPTIONAL[len(group) > 1]
        if any(slot.template.holds_path for slot in group) and not self.reach.takes_paths:
            return "the server cannot see this machine's folders; see --map"
        if any(slot.template.names_repo for slot in group) and not self.forge:
            return "the server's forge is not known; see --forge"
        return ""

    def _is_excluded(self, tool: ListedTool, parameter: str) -> bool:
        names = *tool.labels, parameter, f"{tool.name}.{parameter}"
        return any(_fits(name, pattern) for pattern in self.never for name in names)


def _group(keys: Mapping[str, str], forms: Mapping[str, str], required: frozenset[str]) -> Group:
    """`keys` has what `forms` calls each of the tool's parameters."""
    unmarked = {name for name, key in keys.items() if not key.endswith("?")}
    needed = required if unmarked <= required else frozenset()
    return tuple(
        Slot(name, template(forms[key]), name in needed, name in needed or not unmarked)
        for name, key in keys.items()
    )


def _matches(tool: ListedTool, patterns: Sequence[str]) -> bool:
    """The last pattern that fits decides, and one that starts with `!` says no."""
    name, with_operation = tool.labels
    for pattern in reversed(patterns):
        if _fits(with_operation if ":" in pattern else name, pattern.removeprefix("!")):
            return not pattern.startswith("!")
    return False


def _fits(name: str, pattern: str) -> bool:
    """Most patterns are plain names, which need not be compiled."""
    is_plain = "*" not in pattern and "?" not in pattern and "[" not in pattern
    return name == pattern if is_plain else fnmatchcase(name, pattern)

"""Which of a tool's parameters are filled, and why the others are not. No I/O."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from mcp_here.nested import Json, obj, text
from mcp_here.project.urls import DEFAULT_FORGE
from mcp_here.proxy.filling.reach import Reach
from mcp_here.proxy.filling.templates import PATH_FIELDS, Template, template
from mcp_here.tools import directory, risk
from mcp_here.tools.parameters import FOLDER_PARAMETERS, REPO_PARAMETERS, is_path, plain

USUAL_NAMES: tuple[Mapping[str, str], ...] = (
    REPO_PARAMETERS,
    *({name: form} for name, form in FOLDER_PARAMETERS.items()),
)


class Slot(NamedTuple):
    """A parameter of one tool, by its real name."""

    name: str
    template: Template
    required: bool
    """Whether the tool requires it, and all else in its group that is not marked with `?`."""
    is_wanted: bool
    """Whether a call that lacks it has its group filled."""


Fill = Mapping[str, str | Sequence[str]]
"""Parameters that go together and their templates, with the keys of `Profile.fill`."""
Group = tuple[Slot, ...]
"""Parameters that name one thing together, such as `owner` and `repo`."""


@dataclass(frozen=True, eq=False)
class Plan:
    """For one tool of one server."""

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

    @cached_property
    def names(self) -> list[str]:
        return [slot.name for group in self.recognised for slot in group]

    @cached_property
    def inputs(self) -> list[str]:
        """The only arguments that can matter."""
        return [*self.names, *self.files]

    @cached_property
    def needs_git(self) -> bool:
        slots = (slot for group in self.groups + self.withheld for slot in group)
        return any(slot.template.fields.difference(PATH_FIELDS) for slot in slots)

    @cached_property
    def needs_repo(self) -> bool:
        return any(group[0].template.names_repo for group in self.groups + self.withheld)


NO_PLAN = Plan()


class Rules(NamedTuple):
    """How one server's tools are filled. The default suits a local server with no profile."""

    groups: Sequence[Fill] = USUAL_NAMES
    custom: Sequence[tuple[str, str, str]] = ()
    """From `--fill`: a pattern for tools, a parameter and a template."""
    never: Sequence[str] = ()
    """From `--no-fill`: patterns for `TOOL`, `PARAM` or `TOOL.PARAM`."""
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    leave: Sequence[str] = ()
    forge: str | None = DEFAULT_FORGE
    account: str | None = None
    """The only organisation that the server works in."""
    reach: Reach = Reach()

    def plan(self, tool: Json) -> Plan:
        name = text(tool.get("name")) or ""
        # A server's own setter has to reach the process that gets its later calls.
        if name == directory.SET:
            return Plan(writes=False)
        schema, hints = obj(tool.get("inputSchema")), obj(tool.get("annotations"))
        listed = schema.get("required")
        required = {entry for entry in listed if text(entry)} if isinstance(listed, list) else set()
        recognised = tuple(self._recognise(name, obj(schema.get("properties")), required))
        known_to_read = _matches(name, self.reads)
        writes = not (known_to_read or hints.get("readOnlyHint") is True)

        naming = {slot.name for group in recognised for slot in group if slot.template.names_repo}
        is_named = any(pattern == name for pattern, _, _ in self.custom)
        # The user approves a call before it is filled, so they would not see what it is aimed at.
        caution = risk.CAUTION
        # A pattern cannot vouch for a tool that a later release adds.
        is_vouched_for = is_named or name in self.reads or name in self.writes
        if _matches(name, self.leave):
            objection = "the server's profile leaves this tool alone"
        elif risk.is_marked_destructive(hints) and not (
            known_to_read or _matches(name, self.writes)
        ):
            objection = "the tool is marked as destructive"
        elif risk.sounds_destructive(name, hints) and not is_vouched_for:
            objection = "the tool's name says that it is hard to undo"
        elif writes and required and required <= naming and not is_vouched_for:
            objection = "the tool may change things, and takes only the repository's name"
            caution = "This tool acts on a whole repository, and the call does not say which"
        else:
            objection = caution = ""

        groups, passed_over = [], {}
        for group in recognised:
            if reason := self._objection(name, group) or objection:
                passed_over.update({slot.name: reason for slot in group})
            if not reason or reason == objection:
                groups.append(group)
        slots = (slot for group in recognised for slot in group if slot.template.is_folder)
        folders = tuple(slot for slot in slots if not self._is_excluded(name, slot))
        filled, withheld = ((), tuple(groups)) if objection else (tuple(groups), ())
        taken = {slot.name for group in recognised for slot in group}
        paths = [key for key in obj(schema.get("properties")) if is_path(key) and key not in taken]
        # An optional path may be a mere setting, so it does not decide where a write goes.
        files = tuple(paths) if not (writes and required.isdisjoint(paths)) else ()
        return Plan(filled, recognised, folders, passed_over, writes, withheld, caution, files)

    def _recognise(self, tool: str, properties: Json, required: set[str]) -> Iterator[Group]:
        free = {plain(name): name for name, schema in properties.items() if _takes_text(schema)}
        # The last `--fill` wins. Those that name a repository belong together, as a pair does.
        custom = {f"{n}?": form for pattern, n, form in self.custom if fnmatchcase(tool, pattern)}
        custom = {key: form for key, form in custom.items() if plain(key) in free}
        pair = {key: form for key, form in custom.items() if template(form).names_repo}
        singles = [{key: form} for key, form in custom.items() if key not in pair]
        fills: list[Fill] = [pair, *singles, *self.groups]
        for fill in fills:
            forms = {key: form for key, form in fill.items() if isinstance(form, str)}
            tools = () if isinstance(fill.get("for"), str) else fill.get("for")
            if tools and not _matches(tool, tools):
                continue
            if forms and all(plain(key) in free for key in forms):
                yield _group({free.pop(plain(key)): key for key in forms}, forms, required)

    def _objection(self, tool: str, group: Group) -> str | None:
        if any(self._is_excluded(tool, slot) for slot in group):
            return "--no-fill excludes it"
        if not any(slot.is_wanted for slot in group):
            return "it is optional" if len(group) == 1 else "the tool does not require all of these"
        if any(slot.template.holds_path for slot in group) and not self.reach.takes_paths:
            return "the server cannot see this machine's folders; see --map"
        if any(slot.template.names_repo for slot in group) and not self.forge:
            return "the server's forge is not known; see --forge"
        return None

    def _is_excluded(self, tool: str, slot: Slot) -> bool:
        return any(_matches(name, self.never) for name in (tool, slot.name, f"{tool}.{slot.name}"))


def relaxed(tool: Json, plan: Plan) -> Json:
    """The tool as the model should see it. It is the same for every project."""
    slots = [slot for group in plan.groups for slot in group if slot.is_wanted]
    if not slots:
        return tool
    schema = tool["inputSchema"]
    properties = dict(schema["properties"])
    for name, form, *_ in slots:
        what = "the current repository" if form.names_repo else "the current project"
        sentence = f"Leave out to use {what if form.fields else 'the default'}."
        before = (text(properties[name].get("description")) or "").rstrip()
        stop = "" if before.endswith((".", "!", "?")) else "."
        description = f"{before}{stop} {sentence}" if before else sentence
        properties[name] = {**properties[name], "description": description}
    filled = [slot.name for slot in slots]
    schema = {**schema, "properties": properties}
    if isinstance(schema.get("required"), list):
        schema["required"] = [name for name in schema["required"] if name not in filled]
    return {**tool, "inputSchema": schema}


def _group(keys: Mapping[str, str], forms: Mapping[str, str], required: set[str]) -> Group:
    """`keys` has what `forms` calls each of the tool's parameters."""
    unmarked = {name for name, key in keys.items() if not key.endswith("?")}
    needed = required if unmarked <= required else set()
    return tuple(
        Slot(name, template(forms[key]), name in needed, name in needed or not unmarked)
        for name, key in keys.items()
    )


def _takes_text(schema: object) -> bool:
    if not isinstance(schema, dict) or "enum" in schema or "const" in schema:
        return False
    if isinstance(forms := schema.get("anyOf") or schema.get("oneOf"), list):
        return any(map(_takes_text, forms))
    kind = schema.get("type", None if "$ref" in schema else "string")
    return kind == "string" or (isinstance(kind, list) and "string" in kind)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """The last pattern that fits decides, and one that starts with `!` says no."""
    fitting = [pattern for pattern in patterns if fnmatchcase(name, pattern.removeprefix("!"))]
    return bool(fitting) and not fitting[-1].startswith("!")

"""A summary as Markdown, ready to paste. Every borrowed word passes through `escape`."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from mcp_here.summary.budget import DEFAULT_MAX_CHARS, clip, fit
from mcp_here.summary.commits import TYPES
from mcp_here.summary.escape import code, inline, prose
from mcp_here.summary.links import issue_url
from mcp_here.summary.model import (
    NOISE,
    Commit,
    Dependency,
    File,
    Flag,
    Reference,
    Span,
    Summary,
    SymbolChange,
)
from mcp_here.summary.story import prose_of
from mcp_here.summary.template import fill

Item = TypeVar("Item")

_LINE = 200  # The longest subject or signature shown.
_FEW = 4  # How many names are listed within a line.
_ROLES = {
    "source": "Source",
    "migration": "Migrations",
    "test": "Tests",
    "build": "Build",
    "ci": "CI",
    "config": "Configuration",
    "docs": "Documentation",
    "asset": "Assets",
    "submodule": "Submodules",
    "lock": "Lock files",
    "generated": "Generated",
    "vendored": "Vendored",
    "renamed": "Renamed only",
}
_VERBS = {
    "added": "adds",
    "removed": "removes",
    "removed or moved": "removes or moves",
    "renamed": "renames",
    "moved": "moves here",
    "modified": "changes",
}


def to_markdown(summary: Summary, max_chars: int = DEFAULT_MAX_CHARS) -> str:
    """The title as a heading, then the description."""
    return _fitted(summary, f"# {inline(summary.story.title)}\n\n", max_chars)


def to_description(summary: Summary, max_chars: int = DEFAULT_MAX_CHARS) -> str:
    return _fitted(summary, "", max_chars)


def commits_by_type(span: Span, commits: Sequence[Commit], max_chars: int) -> str:
    groups = _grouped(commits, lambda commit: "merge" if commit.folded == "merge" else commit.type)

    def line(commit: Commit) -> str:
        notes = {"breaking": commit.breaking, commit.certainty: commit.certainty != "declared"}
        if commit.folded:
            notes = {commit.folded: commit.folded != "merge"}
        said = ", ".join(note for note, holds in notes.items() if holds)
        return f"- {commit.hash[:7]} {_said(commit.subject)}" + (f" ({said})" if said else "")

    def render(limit: int) -> str:
        blocks = [f"{count(len(commits), 'commit')}, {_compared(span)}."]
        for kind in filter(groups.__contains__, (*TYPES, "merge")):
            heading = f"## {kind} ({len(groups[kind]):,})\n\n"
            blocks.append(heading + _listed(groups[kind], line, limit, "commit"))
        return "\n\n".join(blocks) + "\n"

    return fit(render, len(commits), max_chars)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(minutes: int) -> str:
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")


def _fitted(summary: Summary, heading: str, max_chars: int) -> str:
    if summary.template and len(summary.template.text) > max_chars // 2:
        summary = summary._replace(template=None)
        heading += "The repository's template is left out: it is too long for the budget.\n\n"
    page = _Page(summary)
    return fit(lambda limit: heading + page.render(limit), page.longest, max_chars)


class _Page:
    """Sorts a summary's facts once, then writes them at whatever length is asked for."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.told = [commit for commit in summary.commits if not commit.folded]
        self.by_type = _grouped(self.told, lambda c: c.certainty != "guessed" and c.type)
        self.by_role = _grouped(summary.files, lambda file: file.role)
        self.declared = [c for c in summary.commits if c.breaking and c.folded != "reverted"]
        self.detected = [symbol for symbol in summary.symbols if symbol.breaks]
        self.symbols = _grouped((s for s in summary.symbols if not s.breaks), lambda s: s.path)
        story = summary.story
        lists = (summary.commits, summary.files, summary.dependencies, story.references)
        self.longest = max(1, *map(len, (*lists, self.detected, story.co_authors)))
        self.longest = max(self.longest, len(story.lead) // _LINE + 1)

    def render(self, limit: int) -> str:
        """With about `limit` items in each list, and more in those that matter most."""
        if limit == 0:
            return self._outline() + "\n"
        summary = self.summary
        parts = {
            "lead": self._lead(limit),
            "issues": self._issues(4 * limit),
            "breaking": _listed(self.declared, _declared_break, 4 * limit, "breaking change"),
            "api": _listed(self.detected, _detected_break, 2 * limit, "API change"),
            "changes": self._changes(limit),
            "flags": "\n".join(map(_flag, summary.flags)),
            "dependencies": self._dependencies(limit),
            "files": self._files(limit),
        }
        headings = {
            "breaking": "Breaking changes",
            "api": "Public API removed or changed (detected)",
            "changes": "Changes",
            "flags": "Worth checking",
            "dependencies": "Dependencies",
            "files": "Files, in review order",
        }
        if len(self.told) <= 1 and len(summary.files) <= 5:
            headings = {name: headings[name] for name in ("breaking", "api")}
        if summary.template:
            body = fill(summary.template.text, parts, headings)
        else:
            body = titled(parts, headings)
        return "\n\n".join(filter(None, (body, self._footer(), self._credits(limit)))) + "\n"

    def _outline(self) -> str:
        urgent = (
            (len(self.declared), "declared breaking change"),
            (len(self.detected), "detected API break"),
            (len(self.summary.flags), "flag"),
        )
        among = ", ".join(count(number, noun) for number, noun in urgent if number)
        among = f", including {among}" if among else ""
        return f"{self._totals()}. The details are left out to fit the budget{among}."

    def _lead(self, limit: int) -> str:
        lead, room = self.summary.story.lead, _LINE * (2 + 2 * limit)
        left_out = f"\n\n…and {count(len(lead) - room, 'more character')} in the commit message."
        return prose(clip(lead, room)) + (left_out if len(lead) > room else "")

    def _issues(self, limit: int) -> str:
        def link(reference: Reference) -> str:
            url = issue_url(self.summary.project.repo, reference.text)
            if url == reference.text:
                return url
            return f"[{inline(reference.text)}]({url})" if url else inline(reference.text)

        # A forge closes an issue only for a plain reference that has a keyword of its own.
        groups = _grouped(self.summary.story.references, lambda reference: reference.closes)
        closed = _few(groups.get(True, ()), lambda each: f"closes {each.text}", limit)
        related = _few(groups.get(False, ()), link, limit)
        return " ".join(filter(None, (closed and f"C{closed[1:]}.", related and f"See {related}.")))

    def _changes(self, limit: int) -> str:
        story = self.summary.story
        if len(self.told) == 1 and self.told[0].headline[1:-1] in story.title:
            return ""
        explained = len(self.told) <= min(limit, 10)

        def line(commit: Commit) -> str:
            scope = f"{_said(commit.scope)}: " if commit.scope else ""
            text = f"- {scope}{_said(commit.headline)} ({commit.hash[:7]})"
            reason = _reason(commit) if explained and commit is not story.teller else ""
            return f"{text}\\\n  {reason}" if reason else text

        # Sorting a few commits by types that nobody declared would only shuffle their story.
        undeclared = any(commit.certainty != "declared" for commit in self.told)
        if len(self.by_type) == 1 or (undeclared and len(self.told) <= 6):
            return _listed(self.told, line, 2 * limit, "commit")
        blocks = []
        for kind in filter(self.by_type.__contains__, (*TYPES, False)):
            commits = self.by_type[kind]
            room = limit if kind in ("feat", "fix", False) else (limit + 2) // 3
            room = limit if limit >= self.longest else room
            label = TYPES[kind] if isinstance(kind, str) else "Other"
            blocks.append(f"**{label}**\n\n{_listed(commits, line, room, 'commit')}")
        return "\n\n".join(blocks)

    def _dependencies(self, limit: int) -> str:
        dependencies = self.summary.dependencies
        several = len({dependency.manifest for dependency in dependencies}) > 1

        def line(dependency: Dependency) -> str:
            where = f" in {code(dependency.manifest)}" if several else ""
            return f"- {_dependency(dependency)}{where}"

        return _listed(dependencies, line, limit, "dependency change")

    def _files(self, limit: int) -> str:
        lines = []
        for role in filter(self.by_role.__contains__, _ROLES):
            files = self.by_role[role]
            if role in ("source", "migration"):
                lines.append(_listed(files, self._source_file, limit, f"{role} file"))
            elif role in NOISE:
                lines.append(f"- {_ROLES[role]}: {_few(files, _name, min(limit, _FEW))}")
            else:
                lines.append(f"- {_ROLES[role]}: {_few(files, _file, min(limit, 2 * _FEW))}")
        owners = _grouped((o for file in self.summary.files for o in file.owners), str)
        if owners:
            busiest = sorted(owners, key=lambda owner: -len(owners[owner]))
            shown = _few(busiest, lambda o: f"{code(o)} ({count(len(owners[o]), 'file')})", 8)
            lines.append(f"\nCode owners: {shown}.")
        if skipped := _grouped(self.summary.not_inspected, self.summary.not_inspected.get):
            reasons = (f"{_few(paths, code, 3)} ({reason})" for reason, paths in skipped.items())
            lines.append(f"\nNot inspected: {'; '.join(reasons)}.")
        return "\n".join(lines)

    def _source_file(self, file: File) -> str:
        changes = _grouped(self.symbols.get(file.path, ()), lambda symbol: symbol.change)
        phrases = [
            f"{verb} {_few(changes[change], _symbol, _FEW)}"
            for change, verb in _VERBS.items()
            if change in changes
        ]
        line = f"- {_file(file)}" + (f": {'; '.join(phrases)}" if phrases else "")
        signatures = _listed(changes.get("signature", ()), _signatures, 3, "signature")
        return "\n  ".join((line, *signatures.splitlines()))

    def _totals(self) -> str:
        commits, files = self.summary.commits, self.summary.files
        lines = _lines(sum(f.insertions for f in files), sum(f.deletions for f in files))
        return f"{count(len(commits), 'commit')}, {count(len(files), 'file')}, {lines or '+0 -0'}"

    def _footer(self) -> str:
        summary = self.summary
        facts = [self._totals(), _compared(summary.span)]
        if summary.review_minutes:
            facts.insert(1, f"about {duration(summary.review_minutes)} to review")
        if summary.paths:
            facts.append(f"only {_few(summary.paths, code, _FEW)}")
        folded = _grouped(summary.commits, lambda commit: commit.folded)
        nouns = {"fixup": "fixup", "merge": "merge", "reverted": "self-cancelling commit"}
        if hidden := [count(len(folded[why]), nouns[why]) for why in nouns if why in folded]:
            facts.append(f"not listed: {', '.join(hidden)}")
        footer = f"---\n\n{' · '.join(facts)}" if summary.commits else " · ".join(facts)
        if summary.uncommitted:
            footer += f"\n\nUncommitted, so not covered: {_few(summary.uncommitted, code, 3)}."
        return footer

    def _credits(self, limit: int) -> str:
        def trailer(person: str) -> str:
            name, _, address = person.rpartition("<")
            if re.fullmatch(r"[A-Za-z0-9][\w.+-]*[A-Za-z0-9]?@[A-Za-z0-9.-]+>", address, re.ASCII):
                return f"Co-authored-by: {_said(name)} <{clip(address, _LINE)}"
            return f"Co-authored-by: {_said(person)}"

        return _listed(self.summary.story.co_authors, trailer, (limit + 1) // 2 + 3, "co-author")


def titled(parts: dict[str, str], headings: dict[str, str]) -> str:
    """The parts that are not empty, each under its heading if it has one."""
    return "\n\n".join(
        f"## {headings[name]}\n\n{text}" if name in headings else text
        for name, text in parts.items()
        if text
    )


def _grouped(items: Iterable[Item], key: Callable[[Item], object]) -> dict[object, list[Item]]:
    groups: dict[object, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _listed(items: Sequence[Item], line: Callable[[Item], str], limit: int, noun: str) -> str:
    rest = [f"- …and {count(len(items) - limit, f'more {noun}')}"] if len(items) > limit else []
    return "\n".join([*map(line, items[:limit]), *rest])


def _few(items: Sequence[Item], name: Callable[[Item], str], limit: int) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(name, items[:limit])) + rest


def _said(text: str) -> str:
    return inline(clip(text, _LINE))


def _reason(commit: Commit) -> str:
    """The opening paragraph of a commit's body, if it is prose that can stand alone."""
    opening = prose_of(commit).partition("\n\n")[0]
    if opening.endswith(":") or not opening[:1].strip(" -*"):
        return ""
    opening = " ".join(opening.split())
    sentences = opening[: opening.rfind(". ", 0, 2 * _LINE) + 1]
    return inline(opening if len(opening) <= 2 * _LINE else sentences)


def _compared(span: Span) -> str:
    reason = f" ({inline(span.base_reason)})" if span.base_reason else ""
    return f"{code(clip(span.current, _LINE))} against {code(clip(span.base, _LINE))}{reason}"


def _declared_break(commit: Commit) -> str:
    return f"- {inline(clip(commit.breaking or '', 4 * _LINE))} ({commit.hash[:7]})"


def _detected_break(symbol: SymbolChange) -> str:
    where = f" in {code(symbol.path)}"
    if symbol.change == "signature":
        return _signatures(symbol) + where
    if symbol.change == "renamed":
        return f"- Renamed {_symbol(symbol)}{where}"
    return f"- Removed {_signature(symbol, symbol.old_signature)}{where}"


def _signatures(symbol: SymbolChange) -> str:
    return f"- {_signature(symbol, symbol.old_signature)} → {_code(symbol.new_signature)}"


def _signature(symbol: SymbolChange, signature: str | None) -> str:
    owner = symbol.name.rpartition(".")[0]
    named = not owner or owner.rpartition(".")[2] in (signature or "").partition("(")[0]
    return _code(signature) if named else f"{_code(owner)}: {_code(signature)}"


def _symbol(symbol: SymbolChange) -> str:
    if symbol.change == "renamed":
        return f"{_code(symbol.origin)} → {_code(symbol.name)}"
    return _code(symbol.name)


def _code(text: str | None) -> str:
    return code(clip(text or "", _LINE))


def _flag(flag: Flag) -> str:
    evidence = f": {_few(flag.evidence, code, _FEW)}" if flag.evidence else ""
    return f"- {inline(flag.message)}{evidence}"


def _dependency(dependency: Dependency) -> str:
    name, old, new = dependency.name, dependency.old, dependency.new
    if old is None or new is None:
        return f"{_code(f'{name} {old or new or str()}'.strip())} ({'added' if old is None else 'removed'})"
    return code(f"{clip(name, _LINE)} {clip(old or '*', _LINE)} → {clip(new or '*', _LINE)}")


def _name(file: File) -> str:
    return f"{code(file.old_path)} → {code(file.path)}" if file.old_path else code(file.path)


def _file(file: File) -> str:
    status = {"added": "new", "deleted": "deleted"}.get(file.status)
    size = "binary" if file.binary else _lines(file.insertions, file.deletions)
    notes = ", ".join(filter(None, (status, size)))
    return f"{_name(file)} ({notes})" if notes else _name(file)


def _lines(insertions: int, deletions: int) -> str:
    counts = (("+", insertions), ("-", deletions))
    return " ".join(f"{sign}{number:,}" for sign, number in counts if number)

"""A summary as Markdown, ready to paste."""

from collections.abc import Iterable, Sequence, Sized

from mcp_here.summary.budget import DEFAULT_MAX_CHARS, clip, fit
from mcp_here.summary.messages.commits import TYPES, is_vague, with_true_names
from mcp_here.summary.messages.references import defused, without_unearned
from mcp_here.summary.model import (
    NOISE,
    Commit,
    Dependency,
    File,
    Reference,
    Span,
    Summary,
    SymbolChange,
)
from mcp_here.summary.render import phrases
from mcp_here.summary.render.escape import inline, prose
from mcp_here.summary.render.links import issue_url
from mcp_here.summary.render.marks import Draft, take_out_ours
from mcp_here.summary.render.phrases import FEW, LINE, bullets, count, few, grouped, literal
from mcp_here.summary.render.template import fill

_HEADINGS = {
    "breaking": "Breaking changes",
    "api": "Public API removed or changed (detected)",
    "changes": "Changes",
    "flags": "Worth checking",
    "dependencies": "Dependencies",
    "files": "Files, in review order",
}
_ROLES = {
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
_LONGEST_LEAD = 3000  # A longer message is mostly those of the commits that were squashed into it.
_MOST_NEWS = 10  # More would bury the rest, and the diff has them.
_MOST_PURPOSES = 5
_COVER_THEM = "To cover them, use `--uncommitted` (on the tool, `uncommitted`)."


def to_markdown(summary: Summary, max_chars: int = DEFAULT_MAX_CHARS) -> str:
    """The title as a heading, then the description."""
    return _fitted(summary, f"# {inline(summary.story.title)}\n\n", max_chars)


def to_description(
    summary: Summary, max_chars: int = DEFAULT_MAX_CHARS, update: str | None = None
) -> str:
    """`update` is the description that the request has now. Only our parts of it are replaced."""
    if update and update.strip("\ufeff \t\r\n"):
        return _Page(summary, take_out_ours(update)).fitted("", max_chars)
    return _fitted(summary, "", max_chars)


def warnings(summary: Summary) -> list[str]:
    """Why this may be only part of the branch."""
    if summary.uncommitted and not summary.files:
        return [*summary.warnings, f"This branch's only changes are uncommitted. {_COVER_THEM}"]
    return summary.warnings


def asides(summary: Summary, update: str | None = None) -> list[str]:
    """What the author should know, and the request's readers need not."""
    notes = []
    if summary.uncommitted and summary.files:
        names = few(summary.uncommitted, literal, 3)
        notes.append(f"Uncommitted, so not covered: {names}. {_COVER_THEM}")
    if skipped := grouped(summary.not_inspected, summary.not_inspected.__getitem__):
        reasons = (f"{few(paths, literal, 3)} ({why})" for why, paths in skipped.items())
        notes.append(f"Counted, but not looked into: {'; '.join(reasons)}.")
    if update and (edited := take_out_ours(update).edited):
        notes.append(
            f"Left as you edited them: {', '.join(edited)}. "
            "To have a part written again, delete it with the comment above it."
        )
    return notes


def commits_by_type(
    span: Span, commits: Sequence[Commit], notes: Sequence[str], max_chars: int
) -> str:
    groups = grouped(commits, lambda commit: "merge" if commit.folded == "merge" else commit.type)

    def line(commit: Commit) -> str:
        marks = (commit.breaking and "breaking", commit.folded or commit.certainty)
        shown = ", ".join(mark for mark in marks if mark and mark not in ("declared", "merge"))
        return f"{commit.hash[:7]} {phrases.said(commit.subject)}" + (shown and f" ({shown})")

    def render(limit: int) -> str:
        blocks = [f"{count(len(commits), 'commit')}, {phrases.compared(span)}.", *notes]
        for kind in filter(groups.__contains__, (*TYPES, "merge")):
            blocks.append(f"## {kind} ({len(groups[kind]):,})")
            blocks += [bullets(groups[kind], line, limit, "commit")] if limit else []
        return "\n\n".join(blocks) + "\n"

    return fit(render, len(commits), max_chars)


def _fitted(summary: Summary, opening: str, max_chars: int) -> str:
    if summary.template and len(summary.template.text) > max_chars * 3 // 4:
        summary = summary._replace(template=None)
        opening += "The template is left out to fit the budget.\n\n"
    lines = summary.template.text.split("\n") if summary.template else []
    return _Page(summary, Draft(lines, {}, {}, is_template=True)).fitted(opening, max_chars)


def _once_each(breaks: Iterable[SymbolChange]) -> Iterable[SymbolChange]:
    """Overloads that were renamed together would each take the same line."""
    return {(s.path, s.name, s.origin or s.old_signature): s for s in breaks}.values()


class _Page:
    """Sorts a summary's facts once, then writes them at whatever length is asked for."""

    def __init__(self, summary: Summary, draft: Draft) -> None:
        self.summary, self.draft = summary, draft
        self.story = story = summary.story
        self.earned = {reference.text for reference in story.references if reference.closes}
        self.by_fate = grouped(summary.commits, lambda commit: commit.folded or "told")
        self.told = self.by_fate.get("told", [])
        self.by_type = grouped(self.told, lambda c: "" if c.certainty == "guessed" else c.type)
        self.by_role = grouped(summary.files, lambda file: str(file.role))
        self.by_owner = grouped((owner for file in summary.files for owner in file.owners), str)
        self.declared = [c for c in summary.commits if c.breaking and c.folded != "reverted"]
        self.detected = list(_once_each(symbol for symbol in summary.symbols if symbol.breaks_api))
        self.symbols = grouped((s for s in summary.symbols if not s.breaks_api), lambda s: s.path)
        alike = grouped((s for s in summary.symbols if s.purpose), lambda symbol: symbol.purpose)
        self.documented = [first for first, *_ in alike.values()]
        # The footer tells how far behind it is, and a change of CI alone need not point CI out.
        plain = ("behind", "ci") if self.by_role.keys() == {"ci"} else ("behind",)
        self.flags = [flag for flag in summary.flags if flag.kind not in plain]
        lists: tuple[Sized, ...] = (summary.commits, summary.files, summary.dependencies)
        lists += (
            summary.news,
            summary.versions,
            summary.packages,
            self.detected,
            self.documented[:_MOST_PURPOSES],
            story.references,
            story.co_authors,
        )
        self.longest = max(*map(len, lists), len(story.lead) // LINE + 1)
        insertions = sum(file.insertions for file in summary.files)
        lines = phrases.line_counts(insertions, sum(file.deletions for file in summary.files))
        totals = (count(len(summary.commits), "commit"), count(len(summary.files), "file"), lines)
        self.totals = ", ".join(filter(None, totals))

    def fitted(self, opening: str, max_chars: int) -> str:
        def render(step: int) -> str:
            text = self._render(step - 1) if step > 1 else self._bare(with_issues=bool(step))
            return f"{opening}{text}\n"

        return fit(render, self.longest + 1, max_chars)

    def _bare(self, *, with_issues: bool) -> str:
        draft = Draft([], {}, {}) if self.draft.is_template else self.draft
        issues = defused(self._issues(1), self.earned) if with_issues else ""
        parts = {"warnings": self._warnings(), "issues": issues, "footer": self._bare_totals()}
        return fill(draft, "", {name: text for name, text in parts.items() if text}, {})

    def _render(self, limit: int) -> str:
        """With about `limit` items in each list, and more in those that matter most."""
        parts = {
            "warnings": self._warnings(),
            "lead": self._lead(limit) or self._purposes(limit),
            "news": self._news(limit),
            "issues": self._issues(limit),
            "scope": self._scope(limit),
            "breaking": bullets(self.declared, phrases.declared_break, 4 * limit, "break"),
            "api": bullets(self.detected, phrases.detected_break, 2 * limit, "API change"),
            "changes": self._changes(limit),
            "flags": bullets(self.flags, phrases.flag, len(self.flags), "flag"),
            "dependencies": self._dependencies(limit),
            "files": self._files(limit),
        }
        parts = {name: defused(text, self.earned) for name, text in parts.items() if text}
        people = [person for person in self.story.co_authors if "[bot]" not in person]
        credits = "\n".join(map(phrases.co_author, people[:limit]))
        if uncredited := people[limit:]:
            credits += f"\n…and {count(len(uncredited), 'more co-author')}"
        headings = self._headings(parts)
        footer = ("---" * bool(parts), self._footer(), defused(credits, self.earned))
        parts["footer"] = "\n\n".join(filter(None, footer))
        return fill(self.draft, inline(self.story.title), parts, headings)

    def _headings(self, parts: dict[str, str]) -> dict[str, str]:
        """A small change gets labels instead of headings, and none if it has only one list."""
        headings = {name: f"## {words}" for name, words in _HEADINGS.items()}
        if len(self.told) > 1 or len(self.summary.files) > 6 or any(self.draft.lines):
            return headings
        for name in headings.keys() - {"breaking", "api"}:
            headings[name] = f"**{_HEADINGS[name]}**"
        if sum("\n- " in f"\n{text}" for text in parts.values()) == 1:
            del headings["files"]
        return headings

    def _bare_totals(self) -> str:
        urgent: dict[str, Sized] = {
            "declared breaking change": self.declared,
            "detected API break": self.detected,
            "flag": self.flags,
        }
        among = ", ".join(count(len(items), noun) for noun, items in urgent.items() if items)
        return f"{self.totals}. The details are left out to fit the budget{among and ': '}{among}."

    def _lead(self, limit: int) -> str:
        lead, room = self.story.lead, min(LINE * (1 + 2 * limit), _LONGEST_LEAD)
        left_out = f"\n\n…and {count(len(lead) - room, 'more character')} in the commit message."
        return prose(clip(lead, room)) + (left_out if len(lead) > room else "")

    def _purposes(self, limit: int) -> str:
        """Where neither a message nor a changelog explains the change, its documentation may."""
        if self.summary.news or not self.documented:
            return ""
        shown = self.documented[: min(limit, _MOST_PURPOSES)]
        return "New, as the code describes it:\n\n" + bullets(shown, phrases.purpose, limit, "")

    def _warnings(self) -> str:
        return "\n>\n".join(f"> {warning}" for warning in warnings(self.summary))

    def _news(self, limit: int) -> str:
        news = self.summary.news
        if not news:
            return ""
        paths = list(dict.fromkeys(entry.path for entry in news))
        shown = min(limit, _MOST_NEWS)
        entries = bullets(news, lambda n: inline(clip(n.text, 3 * LINE)), shown, "item")
        quoted = entries.removeprefix("- ") if len(news) == 1 else entries.replace("\n", "\n> ")
        return f"From {few(paths, literal, 2)}:\n\n> {quoted}"

    def _scope(self, limit: int) -> str:
        """The packages, their versions and what they run on."""
        summary = self.summary
        runtimes = [each for each in summary.dependencies if each.is_runtime]
        versions = grouped(summary.versions, lambda each: literal(f"{each.old} → {each.new}"))

        def version(change: str) -> str:
            names = [each.name or each.manifest for each in versions[change]]
            is_plain = len(versions) == 1 and not summary.packages
            return change if is_plain else f"{change} ({few(names, literal, 2)})"

        shown = min(2 * limit, 3 * FEW)
        facts = {
            "Packages": few(summary.packages, phrases.package, shown),
            "Version": few(list(versions), version, shown),
            "Runtime": few(list(dict.fromkeys(map(phrases.dependency, runtimes))), str, shown),
        }
        return " ".join(f"{label}: {text}." for label, text in facts.items() if text)

    def _issues(self, limit: int) -> str:
        def link(reference: Reference) -> str:
            url = issue_url(self.summary.project.repo, reference.text)
            named = url and url != reference.text
            return f"[{inline(reference.text)}]({url})" if named else inline(reference.text)

        # A forge closes an issue only for a plain reference that has a keyword of its own.
        closing = [reference for reference in self.story.references if reference.closes]
        others = [r for r in self.story.references if not (r.closes or r.text in self.story.lead)]
        closed = few(closing, lambda reference: f"closes {reference.text}", 2 * limit)
        related = few(others, link, min(limit, 3 * FEW))
        return " ".join(filter(None, (closed and f"C{closed[1:]}.", related and f"See {related}.")))

    def _changes(self, limit: int) -> str:
        if len(self.told) == 1:
            [lone] = self.told
            headline = without_unearned(with_true_names(lone.headline, lone), self.earned)
            if headline[1:-1] in self.story.title or is_vague(headline):
                return ""

        # Sorting a branch's commits by types that nobody declared would only shuffle their story.
        declared = sum(commit.certainty == "declared" for commit in self.told)
        as_told = len(self.told) <= (2 if declared >= 2 else 20)

        def line(commit: Commit) -> str:
            has_room = len(self.told) <= min(limit, 10) and commit is not self.story.teller
            reason = phrases.reason(commit) if has_room else ""
            return phrases.commit(commit, prefixed=as_told) + (reason and f"  \n  {reason}")

        if as_told:
            return bullets(self.told, line, 2 * limit, "commit")
        blocks = []
        for kind in filter(self.by_type.__contains__, (*TYPES, "")):
            commits = self.by_type[kind]
            inferred = kind and any(commit.certainty != "declared" for commit in commits)
            minor = kind not in ("feat", "fix") and limit < self.longest
            blocks.append(f"**{TYPES.get(kind, 'Other')}**{' (inferred)' if inferred else ''}")
            blocks.append(bullets(commits, line, (limit + 2) // 3 if minor else limit, "commit"))
        return "\n\n".join(blocks)

    def _dependencies(self, limit: int) -> str:
        dependencies = [each for each in self.summary.dependencies if not each.is_runtime]
        several = len({dependency.manifest for dependency in dependencies}) > 1

        def line(changes: list[Dependency]) -> str:
            first, manifests = changes[0], [change.manifest for change in changes]
            old = first.old if all(change.old == first.old for change in changes) else "…"
            places = f" in {few(manifests, literal, 2)}" * several
            return phrases.dependency(first._replace(old=old)) + places

        alike = grouped(dependencies, lambda each: (each.name, each.old is None, each.new))
        return bullets(list(alike.values()), line, limit, "dependency change")

    def _files(self, limit: int) -> str:
        def line(file: File) -> str:
            return phrases.file_with_symbols(file, self.symbols.get(file.path, ()))

        # Past the first few, a source file keeps its own line only if there is more to say.
        source = self.by_role.get("source", [])
        head = source if len(source) <= 3 * FEW else source[: 2 * FEW]
        told = [*head, *(file for file in source[len(head) :] if file.path in self.symbols)]
        rest = [file for file in source[len(head) :] if file.path not in self.symbols]
        lines = [bullets(told, line, limit, "source file")] if told else []
        for label, files in (("Other source", rest), *self._other_roles()):
            if files:
                phrase = phrases.file_name if files[0].role in NOISE else phrases.file_with_size
                lines.append(f"- {label}: {few(files, phrase, min(limit, FEW))}")
        if self.by_owner:
            owners = sorted(self.by_owner.items(), key=lambda item: -len(item[1]))
            shown = few(owners, lambda o: f"{literal(o[0])} ({count(len(o[1]), 'file')})", 2 * FEW)
            lines.append(f"\nCode owners: {shown}.")
        return "\n".join(lines).lstrip("\n")

    def _other_roles(self) -> list[tuple[str, list[File]]]:
        return [(label, self.by_role.get(role, [])) for role, label in _ROLES.items()]

    def _footer(self) -> str:
        summary, fates, behind = self.summary, self.by_fate, self.summary.span.commits_behind
        folded = [count(len(fates[why]), why) for why in ("fixup", "merge") if why in fates]
        if lost := fates.get("reverted"):
            folded.append(f"{count(len(lost), 'commit')} with little or nothing left in the diff")
        facts = (
            self.totals,
            summary.files and f"about {phrases.duration(summary.review_minutes)} to review",
            phrases.compared(summary.span),
            behind and f"{count(behind, 'commit')} behind {literal(summary.span.base)}",
            summary.covers_uncommitted and "with uncommitted work",
            summary.paths and f"only {few(summary.paths, literal)}",
            folded and f"not listed: {', '.join(folded)}",
        )
        return " · ".join(fact for fact in facts if isinstance(fact, str))

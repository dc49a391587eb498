"""Finds the repository's merge-request template, and fills the sections that we have facts for."""

import re
from collections.abc import Iterator
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.summary.model import Template
from mcp_here.summary.read.tree import MAX_FILE, Tree, folder_of
from mcp_here.summary.render.marks import Draft, is_mark, marked
from mcp_here.text import printable

_FOLDERS = (".github", "", "docs", ".gitea", ".forgejo")
_SINGLES = ("pull_request_template.md", "pull_request_template.txt", "pull_request_template")
_GITLAB = ".gitlab/merge_request_templates"

# A heading goes to the first row that it matches. The first row's sections are claims that only
# the author can make.
_SECTIONS = (
    ("", r"test|check|screenshot|verif|\btypes?\b|\bkind\b|release|changelog|before|licen[cs]e"),
    ("breaking", r"breaking|backwards? ?compat"),
    ("why", r"motivation|\bwhy\b|purpose|rationale|background|^context"),
    ("summary", r"descri|summary|overview"),
    ("issues", r"issues?\b|tickets?\b|related|references?\b|^(fixes|closes|resolves)"),
    ("changes", r"changes|changed|solution|implementation"),
    ("summary", r"^what\b(?!.*behaviou?r)|^about|problem"),
    ("files", r"reviewer|how to review|\bfiles\b"),
    ("dependencies", r"^dependenc"),
)
# The parts in their order. Each goes to the first of its sections that the template has.
_HOMES = {
    "warnings": (),
    "title": ("summary", "changes"),
    "lead": ("why", "summary", "changes"),
    "news": ("summary", "changes", "why"),
    "issues": ("issues", "why", "summary", "changes"),
    "scope": ("summary", "changes", "why"),
    "breaking": ("breaking", "summary", "why", "changes"),
    "api": ("breaking", "summary", "why", "changes"),
    "changes": ("changes", "summary", "why"),
    "flags": ("files",),
    "dependencies": ("dependencies",),
    "files": ("files",),
    "footer": (),
}
_ON_TOP = ("lead", "news", "issues", "scope", "breaking", "api")  # If it has none.
_IN_PASSING = {"scope", "issues"}  # These alone do not answer a section.


def find_template(tree: Tree, choice: str | bool, top: Path, forge: str | None) -> Template | None:
    """The one that the forge would offer, or the one that `choice` names."""
    if choice is False:
        return None
    singles = [tree.find(f"{f}/{name}".lstrip("/")) for f in _FOLDERS for name in _SINGLES]
    collections = [f"{folder}/pull_request_template".lstrip("/") for folder in _FOLDERS]
    named = {
        name.removesuffix(".md"): path
        for folder in (*collections, _GITLAB)
        for name, path in tree.listing(folder).items()
        if name.endswith(".md")
    }
    if choice is True:
        folders = {folder_of(path) for path in named.values()}
        usual = [path for path in singles if path and path not in folders]
        default = [named["default"]] if "default" in named else []
        path = next(iter(default + usual if forge == "gitlab" else usual + default), None)
        text = path and tree.text(path)
        return _template(path, text) if path and text else None
    path = named.get(choice.lower().removesuffix(".md"), choice)
    text = _from_work_tree(top, path) if path == choice else None
    if text is None and not path.startswith(("./", "../")) and not tree.listing(path):
        text = tree.text(path)
    if text is None:
        known = f"Choose from: {', '.join(named)}. " if named else ""
        raise HereError(
            f"No template '{choice}' in {top}.",
            f"{known}A path must name a UTF-8 file of at most 1 MiB inside the repository.",
        )
    return _template(path, text)


def fill(draft: Draft, title: str, parts: dict[str, str], headings: dict[str, str]) -> str:
    """Only ever inserts, so every word and box of the draft stays as it was.

    A part goes back where it was. A new one goes to its section, or beside its neighbours.
    `headings` are for the parts that have no section of their own.
    """
    lines, known = draft.lines, draft.gaps | draft.edited
    sections = list(_sections(lines))
    places = {section: position for section, _, position in reversed(sections)}
    parts = {name: text for name, text in parts.items() if name not in draft.edited}

    def place(name: str) -> tuple[int, str | None]:
        if name in draft.gaps:
            above = [section for section, start, _ in sections if start <= draft.gaps[name]]
            return draft.gaps[name], above[-1] if above and above[-1] in _HOMES[name] else None
        if home := next(filter(places.__contains__, _HOMES[name]), None):
            later = (known[n] for n in _after(name) if n in known and home in _HOMES[n])
            return min(places[home], next(later, len(lines))), home
        later = (known[n] for n in _after(name) if n in known and not places.keys() & _HOMES[n])
        is_on_top = name == "warnings" or (name in _ON_TOP and sections)
        return 0 if is_on_top else next(later, len(lines)), None

    placed = {name: place(name) for name in parts}
    # A template's main section should not stay empty, but an author may have written in theirs.
    homes = {home for name, (_, home) in placed.items() if name not in _IN_PASSING}
    idle = [name for name in ("summary", "changes") if name in places and name not in homes]
    emptied = draft.gaps.keys() - _IN_PASSING
    if "title" in draft.gaps and idle:
        parts, placed = {"title": title, **parts}, {"title": place("title"), **placed}
    elif idle and (draft.is_template or any(place(name)[1] in idle for name in emptied)):
        parts, placed = {"title": title, **parts}, {"title": (places[idle[0]], None), **placed}

    blocks, start = [], 0
    for name, (position, home) in sorted(
        placed.items(), key=lambda item: _ahead(lines, item[1][0])
    ):
        text = parts[name]
        # Under the template's heading, a list of labelled groups needs no label of its own.
        if name in headings and home != name and not (home and text.startswith("**")):
            label = headings[name].removeprefix("## ").strip("*")
            text = f"{f'**{label}**' if home else headings[name]}\n\n{text}"
        blocks += ["\n".join(lines[start:position]).strip("\n"), marked(name, text)]
        start = max(start, position)
    return "\n\n".join(filter(None, [*blocks, "\n".join(lines[start:]).strip("\n")]))


def _after(name: str) -> list[str]:
    names = list(_HOMES)
    return names[names.index(name) + 1 :]


def _ahead(lines: list[str], position: int) -> int:
    """The next line that is not blank."""
    return next((at for at in range(position, len(lines)) if lines[at].strip()), len(lines))


def _sections(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """Each heading's section, where that starts, and where its answer goes: past any comments."""
    visible = list(_visible(lines))
    for number, line in enumerate(visible):
        start = number + 1
        if start < len(lines) and line and re.fullmatch(r"={3,}|-{3,}", visible[start]):
            start += 1
        elif not re.match(r"#{1,6} |(?:[*-] )?\*\*[^*]+\*\*:?$", line):
            continue
        end = start
        while end < len(lines) and not visible[end] and not is_mark(lines[end]):
            end += 1
        heading = line.lower().strip("#*-: ")
        is_checklist = end < len(lines) and re.match(r"[-* ]*\[[ xX]\]", visible[end])
        section = next((name for name, words in _SECTIONS if re.search(words, heading)), "")
        yield "" if is_checklist else section, start, end


def _visible(lines: list[str]) -> Iterator[str]:
    """Each line without its HTML comments. A line in a code block is reduced to a mark."""
    commented = fenced = False
    for line in lines:
        if not commented and (line.lstrip().startswith(("```", "~~~")) or fenced):
            fenced ^= line.lstrip().startswith(("```", "~~~"))
            yield "`"
            continue
        shown = ""
        for piece in re.split("(<!--|-->)", line):
            if piece in ("<!--", "-->"):
                commented = piece == "<!--"
            elif not commented:
                shown += piece
        yield shown.strip()


def _from_work_tree(top: Path, path: str) -> str | None:
    try:
        file = (top / path).resolve()
        inside = ".git" not in file.relative_to(top.resolve()).parts
        if inside and file.is_file() and file.stat().st_size <= MAX_FILE:
            return file.read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        pass
    return None


def _template(path: str, text: str) -> Template:
    # Gitea keeps a template's name and labels in front matter, which is not part of its text.
    text = re.sub(r"(?s)\A---\n\s*(?:name|about|title|labels|ref):.*?\n---\n", "", text)
    lines = (printable(line.expandtabs(4)) for line in text.split("\n"))
    return Template(path, "\n".join(lines).rstrip())

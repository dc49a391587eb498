"""Finds the repository's merge-request template, and fills the sections that we have facts for."""

import re
from collections.abc import Iterator
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.summary.model import Template
from mcp_here.summary.read.tree import MAX_FILE, Tree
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
# Each part goes to the first of its sections that the template has.
_HOMES = {
    "lead": ("why", "summary", "changes"),
    "issues": ("issues", "why", "summary", "changes"),
    "breaking": ("breaking", "summary", "why", "changes"),
    "api": ("breaking", "summary", "why", "changes"),
    "changes": ("changes", "summary", "why"),
    "flags": ("files",),
    "dependencies": ("dependencies",),
    "files": ("files",),
}
_ON_TOP = ("lead", "issues", "breaking", "api")  # If it has none. Other parts go last.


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
        folders = {path.rpartition("/")[0] for path in named.values()}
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


def fill(template: str, title: str, parts: dict[str, str], headings: dict[str, str]) -> str:
    """Only ever inserts, so every word and box of the template stays as it was."""
    lines = template.split("\n")
    places: dict[str, int] = {}
    for heading, position in _sections(lines):
        section = next((name for name, words in _SECTIONS if re.search(words, heading)), "")
        places.setdefault(section, position)
    inserts: dict[int, list[str]] = {}
    for name, text in parts.items():
        home = next(filter(places.__contains__, _HOMES[name]), None)
        position = places[home] if home else 0 if name in _ON_TOP else len(lines)
        if name in headings and home != name:
            is_last = not home and name not in _ON_TOP
            text = (
                f"## {headings[name]}\n\n{text}" if is_last else f"**{headings[name]}**\n\n{text}"
            )
        inserts.setdefault(position, []).append(text)
    for section in ("summary", "changes"):
        if section in places and places[section] not in inserts:
            inserts[places[section]] = [title]
            break
    blocks, start = [], 0
    for position in sorted(inserts):
        blocks += ["\n".join(lines[start:position]).strip("\n"), *inserts[position]]
        start = position
    return "\n\n".join(filter(None, [*blocks, "\n".join(lines[start:]).strip("\n")]))


def _sections(lines: list[str]) -> Iterator[tuple[str, int]]:
    """Each heading's words, and where its answer goes: past the comments that guide the author."""
    visible = list(_visible(lines))
    for number, line in enumerate(visible):
        start = number + 1
        if start < len(lines) and line and re.fullmatch(r"={3,}|-{3,}", visible[start]):
            start += 1
        elif not re.match(r"#{1,6} |(?:[*-] )?\*\*[^*]+\*\*:?$", line):
            continue
        end = start
        while end < len(lines) and not visible[end]:
            end += 1
        if end == len(lines) or not re.match(r"[-* ]*\[[ xX]\]", visible[end]):
            yield line.lower().strip("#*-: "), end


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

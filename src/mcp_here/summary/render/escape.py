"""Writes other people's text into Markdown so that it stays text.

Code spans, lists, quotes, code blocks and links survive. HTML, images, headings, mentions, task
boxes, GitLab's quick actions and terminal escapes do not.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from mcp_here.text import printable

_SPECIAL = re.compile(
    r"""(?<!`)(?P<ticks>`{1,2})(?P<code>[^`]+)(?P=ticks)(?!`)
      | <?(?P<url>https?://[^\s<>`\\|]*[^\s<>`\\|.,;:!?'")\]*])>?
      | (?<![A-Za-z0-9])(?P<mention>@[\w@/-]+(?:\.[\w-]+)*)
      | [`\\*\[\]<|~$] | &(?=[\#\w]) | (?<![^\W_])_ | _(?![^\W_])""",
    re.VERBOSE,
)
_LINK = (
    r"(?P<ticks>`+).+?(?P=ticks)"
    r"|!?\[(?P<label>[^][]*)\]\((?P<to>(?:[^\s()]|\(\w*\))+)(?: \"[^\"]*\")?\)"
)
_INTERRUPTION = r".{0,4}```|> "  # Of a paragraph.
_BULLET = r" *(?:[-*+•]|(\d{1,3})[.)]) +(?=\S)"


def code(text: str) -> str:
    text = printable(text)
    if "`" not in text:
        return f"`{text or ' '}`"
    ticks = _longer_run(text, "`")
    return f"{ticks} {text} {ticks}"


def inline(text: str) -> str:
    """One line of prose, safe anywhere in a line, its start included."""
    text = printable(" ".join(text.split()))
    escaped = _SPECIAL.sub(_neutralise, re.sub(_LINK, _spelled_out, text) if "](" in text else text)
    # Two code spans that touch would be read as one longer delimiter.
    escaped = escaped.replace("\0\0", " ").replace("\0", "")
    if escaped[:1] in tuple("-+=>/:") or (escaped[:1] == "#" and not escaped[1:2].isdigit()):
        return "\\" + escaped
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped) if escaped[:1].isdigit() else escaped


def prose(text: str) -> str:
    """A commit's body. Forges keep line breaks, so lines that were wrapped are joined again."""
    text = _with_inline_links(text) if "]:" in text else text
    return "\n\n".join(_blocks(text.expandtabs(4).split("\n")))


def _with_inline_links(text: str) -> str:
    """`[words][name]` takes the address that a line `[name]: address` gives."""
    for line, name, address in re.findall(r"(?m)^(\[([^][\n]+)\]: +(https?://\S+))$", text)[:50]:
        use = rf"\[([^][]+)\]\[{re.escape(name)}\]|\[({re.escape(name)})\]\[\]"
        text, uses = re.subn(use, r"[\1\2](" + address.replace("\\", "%5C") + ")", text)
        text = re.sub(rf"(?m)^{re.escape(line)}$\n?", "", text) if uses else text
    return text


def _spelled_out(match: re.Match[str]) -> str:
    """A link's words cannot hide where it leads."""
    label, target = match["label"], match["to"]
    if not target or not re.search(r"[./]", target):  # Code, or a call such as `items[0](x)`.
        return match[0]
    if not target.startswith(("https://", "http://")):
        return f"{label} (`{target}`)"
    target = target.replace("(", "%28").replace(")", "%29")
    is_commit = f"/commit/{label}" in target and re.fullmatch(r"[0-9a-f]{7,}", label)
    if is_commit or (label[:1] == "@" and target.endswith(f"/{label[1:]}")):
        return label
    return f"<{target}>" if target.endswith(label.lstrip("#")) else f"{label} (<{target}>)"


def _neutralise(match: re.Match[str]) -> str:
    if literal := match["code"] or match["mention"]:
        return f"\0{code(literal)}\0"
    if match["url"]:
        return f"<{match['url']}>"
    return "&#96;" if match[0] == "`" else "\\" + match[0]


def _blocks(lines: list[str]) -> Iterator[str]:
    start = 0
    while start < len(lines):
        line, end = lines[start], start + 1
        if line.lstrip().startswith(("```", "~~~")) and line.count("```") < 2:
            while end < len(lines) and not lines[end].lstrip().startswith(line.lstrip()[:3]):
                end += 1
            yield _fenced(lines[start + 1 : end])
            end += 1
        elif line.startswith("  ") and line.strip() and not re.match(_BULLET, line):
            while end < len(lines) and (lines[end].startswith("  ") or not lines[end]):
                end += 1
            yield _fenced(lines[start:end])
        elif line.startswith("> "):
            while end < len(lines) and lines[end].startswith(">"):
                end += 1
            if quoted := prose("\n".join(each.lstrip("> ") for each in lines[start:end])):
                yield "\n".join(f"> {each}".rstrip() for each in quoted.splitlines())
        elif line.startswith("|") and line.rstrip().endswith("|"):  # A table keeps its columns.
            while end < len(lines) and lines[end].startswith("|"):
                end += 1
            yield _fenced(lines[start:end])
        elif line.strip():
            while (
                end < len(lines) and lines[end].strip() and not re.match(_INTERRUPTION, lines[end])
            ):
                end += 1
            yield from _text_and_code(lines[start:end])
        start = end


def _text_and_code(lines: list[str]) -> Iterator[str]:
    """Code may follow its label with no blank line, or start in the first column."""
    has_list = any(re.match(_BULLET, line) for line in lines)
    for at, (line, below) in enumerate(pairwise(() if has_list else lines)):
        if line.endswith((":", "{")) and below.startswith("  "):
            start = at if line.endswith("{") or re.match(r"(async )?(def|class) ", line) else at + 1
            last = max(n for n, each in enumerate(lines) if each.startswith(("  ", "}")))
            label, shown, rest = lines[:start], lines[start : last + 1], lines[last + 1 :]
            yield from filter(None, (_paragraph(label), _fenced(shown), _paragraph(rest)))
            return
    yield _paragraph(lines)


def _paragraph(lines: list[str]) -> str:
    items: list[tuple[str, list[str]]] = []
    outer = None  # The last top-level item's indent, and its marker's width.
    is_prose = sum(bool(re.match(_BULLET, line)) for line in lines) == 1
    for previous, line in zip(["", *lines], lines, strict=False):
        # A long sentence may wrap just before a plus or a dash.
        runs_on = is_prose and len(previous) > 55 and previous[-1].isalnum()
        if not runs_on and (bullet := re.match(_BULLET, line)):
            marker, depth = f"{bullet[1]}. " if bullet[1] else "- ", len(line) - len(line.lstrip())
            if outer and depth > outer[0] + 1 and not bullet[1]:
                marker = " " * outer[1] + marker
            else:
                outer = depth, len(marker)
            items.append((marker, [line[bullet.end() :]]))
        elif items and (items[-1][0] or _was_wrapped(previous, line)):
            items[-1][1].append(line)
        else:
            items.append(("", [line]))
    return "\n".join(marker + inline(" ".join(parts)) for marker, parts in items)


def _was_wrapped(line: str, following: str) -> bool:
    """Whether an editor broke the line, rather than the author."""
    if re.match(r"\[\d+\]:? ", following) and following.count(" ") == 1:  # A footnote.
        return False
    reach = len(line) + len(following.partition(" ")[0])
    return (reach > 55 and len(line) <= 100) or (following[0].islower() and line[-1].isalpha())


def _fenced(lines: list[str]) -> str:
    import textwrap

    lines = [printable(line) for line in textwrap.dedent("\n".join(lines)).strip("\n").split("\n")]
    # GitLab looks for quick actions in the first column, with a looser idea of fences than ours.
    margin = " " if any(line.startswith("/") for line in lines) else ""
    text = "\n".join(margin + line for line in lines)
    fence = _longer_run(text, "```")
    return f"{fence}\n{text}\n{fence}"


def _longer_run(text: str, shortest: str) -> str:
    return max([shortest, *(run + "`" for run in re.findall("`+", text))], key=len)

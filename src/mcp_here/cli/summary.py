"""`mcp-here summary`: the current branch as a merge request."""

import argparse
import gc
import sys
from collections.abc import Callable
from pathlib import Path

from mcp_here.cli.usage import command_parser
from mcp_here.errors import HereError
from mcp_here.project.resolver import project_at
from mcp_here.summary import DEFAULT_MAX_CHARS, summarize
from mcp_here.summary.budget import clip, fit
from mcp_here.summary.model import Summary
from mcp_here.summary.render.markdown import asides, to_description, to_markdown, warnings
from mcp_here.summary.render.marks import authors_length
from mcp_here.text import printable

MAX_DESCRIPTION = 1 << 20


def run(arguments: list[str]) -> int:
    gc.disable()  # The process is brief, and collecting is a tenth of a large summary's time.
    sys.setswitchinterval(0.001)  # A thread that reads from git should not queue behind analysis.
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.update and options.format in ("title", "base"):
        parser.error(f"--update writes a description, which --format {options.format} leaves out")
    update = _read(options.update) if options.update else None
    if sys.stderr.isatty():
        from mcp_here.summary.render.terminal import spinner

        with spinner() as progress:
            summary = _summarize(options, progress)
    else:
        summary = _summarize(options, None)
    text = _write_up(summary, options.format, options.max_chars, update)

    if options.output:
        _save(Path(options.output), text)
    elif sys.stdout.isatty() and options.format in ("markdown", "json") and not options.update:
        from mcp_here.summary.render.terminal import show

        show(text, is_json=options.format == "json")
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    for note in _notes(summary, options.format, update):
        print(f"mcp-here: {note}", file=sys.stderr)
    return 0


def _summarize(options: argparse.Namespace, progress: Callable[[str], None] | None) -> Summary:
    return summarize(
        project_at(options.repo),
        base=options.base,
        current=options.current,
        paths=options.paths,
        uncommitted=options.uncommitted,
        template=options.template,
        progress=progress,
    )


def _write_up(summary: Summary, form: str, max_chars: int | None, update: str | None) -> str:
    if form == "json":
        from mcp_here.summary.render.json import to_json

        return to_json(summary, max_chars, update)
    max_chars = max_chars or DEFAULT_MAX_CHARS + authors_length(update)
    if form == "title":
        return clip(printable(summary.story.title), max(1, max_chars - 1)) + "\n" * (max_chars > 1)
    if form == "base":
        if summary.base_branch is None:
            raise HereError(f"{summary.span.base} is not a branch.", "Name a branch as the base.")
        return fit(lambda _: f"{printable(summary.base_branch)}\n", 0, max_chars)
    if form == "body" or update is not None:
        return to_description(summary, max_chars, update)
    return to_markdown(summary, max_chars)


def _notes(summary: Summary, form: str, update: str | None) -> list[str]:
    """What the output itself does not say."""
    if form in ("markdown", "body"):
        return asides(summary, update)
    return warnings(summary) if form == "title" else []


def _read(name: str) -> str:
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            content = file.read(MAX_DESCRIPTION + 1)
        if len(content) > MAX_DESCRIPTION:
            raise HereError(f"{name} is over 1 MiB.", "Give --update the request's description.")
        return content.decode()
    except OSError as error:
        raise HereError(
            f"Cannot read {name}: {error.strerror}.",
            "Give --update a file, or - for standard input.",
        ) from error
    except UnicodeDecodeError as error:
        raise HereError(f"{name} is not UTF-8.", "Save it as UTF-8.") from error


def _save(path: Path, text: str) -> None:
    from mcp_here.files import write_atomically

    if path.exists() and not path.is_file():  # Replacing /dev/null would be worse than useless.
        raise HereError(f"{path} is not a regular file.", "Name a file, or leave out --output.")
    write_atomically(path, text.encode())


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "summary",
        "mcp-here summary",
        "mcp-here summary --base v1.2.0 --format json src/",
        "mcp-here summary --uncommitted",
        "mcp-here summary --update description.md --output description.md",
        usage="mcp-here summary [OPTION...] [PATH...]",
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="cover only these files or folders")
    add("--base", metavar="REV", help="what to compare with (default: detected)")
    add("--current", metavar="REV", default="HEAD", help="what to summarize (default: HEAD)")
    add("--repo", metavar="DIR", help="a folder in the repository (default: this one)")
    add(
        "--format",
        choices=("markdown", "json", "title", "body", "base"),
        default="markdown",
        help="markdown (the default), its title or body, json, or the base branch's name",
    )
    add("--uncommitted", action="store_true", help="cover staged, unstaged and untracked files too")
    add("--update", metavar="FILE", help="refresh our parts of this description (- for stdin)")
    add("--output", metavar="FILE", help="write to this file")
    add(
        "--max-chars",
        metavar="N",
        type=budget,
        help=f"the longest output (default: {DEFAULT_MAX_CHARS}; no limit for json)",
    )
    templates = parser.add_mutually_exclusive_group().add_argument
    templates("--template", metavar="NAME", default=True, help="the template to fill, or its path")
    templates("--no-template", dest="template", action="store_false", help="fill no template")
    return parser


def budget(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)

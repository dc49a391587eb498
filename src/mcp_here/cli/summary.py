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
from mcp_here.summary.render.markdown import to_description, to_markdown
from mcp_here.text import printable


def run(arguments: list[str]) -> int:
    gc.disable()  # The process is brief, and collecting is a tenth of a large summary's time.
    options = _parser().parse_intermixed_args(arguments)
    if sys.stderr.isatty():
        from mcp_here.summary.render.terminal import spinner

        with spinner() as progress:
            text = _write_up(options, progress)
    else:
        text = _write_up(options, None)

    if options.output:
        _save(Path(options.output), text)
    elif sys.stdout.isatty() and options.format != "title":
        from mcp_here.summary.render.terminal import show

        show(text, is_json=options.format == "json")
    else:
        sys.stdout.buffer.write(text.encode())
    return 0


def _write_up(options: argparse.Namespace, progress: Callable[[str], None] | None) -> str:
    summary = summarize(
        project_at(options.repo),
        base=options.base,
        current=options.current,
        paths=options.paths,
        template=options.template,
        progress=progress,
    )
    if options.format == "title":
        return printable(summary.story.title) + "\n"
    if options.format == "json":
        from mcp_here.summary.render.json import to_json

        return to_json(summary, options.max_chars)
    render = to_description if options.format == "body" else to_markdown
    return render(summary, options.max_chars or DEFAULT_MAX_CHARS)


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
        'gh pr create -t "$(mcp-here summary --format title)" '
        '-b "$(mcp-here summary --format body)"',
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="cover only these files or folders")
    add("--base", metavar="REV", help="what to compare with (default: detected)")
    add("--current", metavar="REV", default="HEAD", help="what to summarize (default: HEAD)")
    add("--repo", metavar="DIR", help="a folder in the repository (default: this one)")
    add(
        "--format",
        choices=("markdown", "json", "title", "body"),
        default="markdown",
        help="title and body are the two halves of markdown, the default",
    )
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

"""The command line: one module per command, imported only when it runs."""

import gc
import sys

from mcp_here.errors import HereError

COMMANDS = {
    "demo": "show the same calls before and after wrapping",
    "install": "set up your hosts",
    "uninstall": "undo what install did",
    "doctor": "check the set-up, and say how to fix it",
    "where": "show which project is found here, and why",
    "wrap": "give an unmodified MCP server the current project",
    "serve": "run the working-directory and merge-request tools over stdio",
    "summary": "summarize a branch as a merge request",
    "projects": "keep names for project folders",
    "hook": "record Claude Code's live directory (run by Claude Code)",
}


def main() -> int:
    """Run a command. Exit status: 0 done, 1 a failure explained on standard error, 2 misuse."""
    name, *arguments = sys.argv[1:] or [""]
    module = f"mcp_here.cli.{name if name in COMMANDS else 'usage'}"
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Starting makes many objects and little garbage, and at exit there is no need to look for any.
    gc.set_threshold(20_000)
    try:
        # `importlib` alone would be a tenth of the time that `hook` may take.
        command = __import__(module, fromlist=["run"])
        status: int = command.run(arguments if name in COMMANDS else sys.argv[1:])
        sys.stdout.flush()
        gc.freeze()
    except HereError as error:
        from mcp_here.text import printable_lines

        print(f"mcp-here: {printable_lines(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        import errno
        import os

        # Windows reports a pipe that nobody reads as an invalid argument, with no file's name.
        is_unread = error.errno == errno.EINVAL and os.name == "nt" and not error.filename
        if not (is_unread or isinstance(error, BrokenPipeError)):
            raise
        # The reader (`| head`) has gone; Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status

"""What a person at a terminal sees: progress during long work, then rendered text."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mcp_here.summary.render.marks import unmarked

_PATIENCE = 0.4  # Seconds. Quicker work shows no progress, and does not pay to import it.


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Shows the latest step on standard error, and erases it at the end."""
    steps = ["Starting"]
    done = threading.Event()

    def spin() -> None:
        if done.wait(_PATIENCE):
            return
        from rich.console import Console

        with Console(file=sys.stderr).status(steps[-1]) as status:
            while not done.wait(0.1):
                status.update(steps[-1])

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()


def show(text: str, *, is_json: bool) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    if is_json:
        Console().print_json(text, ensure_ascii=True)
    else:
        Console().print(Markdown(unmarked(text)))

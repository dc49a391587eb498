"""Keeps a rendering within a number of characters."""

from collections.abc import Callable

from mcp_here.errors import HereError

DEFAULT_MAX_CHARS = 16_000
_FIRST_GUESS = 32


def fit(render: Callable[[int], str], longest: int, max_chars: int) -> str:
    """The fullest rendering that fits.

    `render(n)` shows about `n` items of each list, and everything once `n` is `longest`. The
    search starts small, so its cost follows the budget and not the size of the change.
    """
    best, fits, too_many = None, -1, longest + 1
    items = min(longest, _FIRST_GUESS)
    while too_many - fits > 1:
        text = render(items)
        if len(text) <= max_chars:
            best, fits = text, items
        else:
            too_many = items
        items = min(longest, 2 * items) if too_many > longest else (fits + too_many) // 2
    if best is None:
        raise HereError(
            f"The shortest form of this answer takes {len(text):,} characters.",
            f"Raise max_chars, which is {max_chars:,}.",
        )
    return best


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"

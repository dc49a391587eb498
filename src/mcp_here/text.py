"""Other people's text: reading any bytes as text, and keeping it from acting on a terminal."""

import os
import re
import sys

# Controls, separators and marks of direction, and surrogates.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(value: object) -> str:
    """`value` as one line, with control characters spelled out as escapes."""
    text = str(value)
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda c: ascii(c[0])[1:-1], text)


def printable_lines(value: object) -> str:
    """Like `printable`, but line breaks stay."""
    return "\n".join(map(printable, str(value).split("\n")))


def as_text(raw: bytes) -> str:
    """Like `os.fsdecode`, which on Windows fails on a name or a setting that is not UTF-8."""
    return raw.decode(sys.getfilesystemencoding(), "surrogateescape")


def as_bytes(text: str) -> bytes:
    """What `as_text` was given."""
    return text.encode(sys.getfilesystemencoding(), "surrogateescape")


def typed(word: str | os.PathLike[str]) -> str:
    """A word of a command that the user is to type. On Windows, cmd knows only double quotes."""
    import shlex

    text = word if isinstance(word, str) else os.fspath(word).replace(os.sep, "/")
    quoted = shlex.quote(text)
    is_plain_in_double_quotes = not set(text).intersection('"$`%!\\')
    return (
        f'"{text}"' if os.name == "nt" and quoted != text and is_plain_in_double_quotes else quoted
    )

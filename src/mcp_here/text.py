"""Other people's text: reading any bytes as text, and keeping it from acting on a terminal."""

import os
import sys

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
_SEPARATORS_AND_BIDI = (*range(0x2028, 0x202F), *range(0x2066, 0x206A))
_SURROGATES = range(0xD800, 0xE000)
_ESCAPES = {
    code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_SEPARATORS_AND_BIDI, *_SURROGATES)
}


def printable(value: object) -> str:
    """`value` as one line, with control characters spelled out as escapes."""
    text = str(value)
    return text if text.isprintable() else text.translate(_ESCAPES)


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

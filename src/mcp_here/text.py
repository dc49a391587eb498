"""Keeps other people's text from acting on a terminal or forging a line of ours."""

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

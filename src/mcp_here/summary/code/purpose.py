"""What a definition's own documentation says that it is for."""

import re

from mcp_here.summary.code.outline import Symbol

_MARKS = (
    r"""(?m)^[ \t]*(/\*\*?|\*/|\*|//+!?|#+(?!\[)|r?\"\"\"|r?''')|\*/$|\"\"\"$|'''$|</?summary>"""
)
_LINK = r"""\{@\w+ #?([^{}\s]+)[^{}]*\}|<see cref="([^"]*)" ?/>|\[`([^`]+)`\](?:\([^()]*\))?"""
_NOT_A_PURPOSE = r"(?i)todo|fixme|note|mark|copyright|safety|deprecated|eslint|rubocop|nolint"
_LONGEST = 200


def purpose_of(symbol: Symbol) -> str | None:
    """The first sentence of its docstring, or of the comment right above it."""
    text = re.sub(_MARKS, "", (symbol.docstring or _comment_above(symbol))[:2000]).strip()
    opening = re.split(r"\n\s*(?:\n|[@:<])", text)[0]
    words = re.sub(_LINK, lambda link: f"`{link[1] or link[2] or link[3]}`", opening).split()
    sentence = re.split(r"(?<=[\w`)]{3}\.) (?=[A-Z`])", " ".join(words))[0]
    is_prose = sentence[:1].isalpha() and sentence.endswith(".") and sentence.count(" ") > 1
    is_fit = is_prose and len(sentence) <= _LONGEST and not re.match(_NOT_A_PURPOSE, sentence)
    return sentence if is_fit else None


def _comment_above(symbol: Symbol) -> str:
    source, start = symbol.outline.source, symbol.statement.start_byte
    lines = source[max(0, start - 4000) : start].decode(errors="replace").split("\n")[:-1]
    comment: list[str] = []
    for line in map(str.strip, reversed(lines)):
        if line.startswith(("//", "/*", "*", "# ")) or line == "#":
            comment.append(line)
        elif comment or not line.startswith(("#[", "@")):
            break
    return "\n".join(reversed(comment))

"""What a definition's own documentation says that it is for."""

import re

from mcp_here.summary.code.outline import Symbol

_MARKS = (
    r"""(?m)^[ \t]*(/\*\*?|\*/|\*|//+!?|#+(?!\[)|r?\"\"\"|r?''')|\*/$|\"\"\"$|'''$|</?summary>"""
)
_LINK = r"""\{@\w+ #?([^{}]+)\}|<see cref="([^"]*)" ?/>|\[`([^`]+)`\](?:\([^()]*\))?"""
_ATTRIBUTE = r"#\[.*\]|@[\w.]+(\(.*\))?|//go:.*"
_NOT_A_PURPOSE = r"(?i)(todo|fixme|copyright|licensed|deprecated)\b|[\w-]+:|eslint-"
_LONGEST = 200


def purpose_of(symbol: Symbol) -> str | None:
    """The first sentence of its docstring, or of the comment right above it."""
    is_python = symbol.outline.language.family == "python"
    written = symbol.docstring if is_python else _comment_above(symbol)
    text = re.sub(_MARKS, "", written[:2000]).strip()
    opening = re.split(r"\n\s*(?:\n|[@:<])", text)[0]
    words = re.sub(_LINK, lambda link: f"`{link[1] or link[2] or link[3]}`", opening).split()
    sentence = re.split(r"(?<=[\w`)]{3}\.) (?=[A-Z`])", " ".join(words))[0]
    is_prose = sentence[:1].isalpha() and sentence.endswith(".") and sentence.count(" ") > 1
    is_fit = is_prose and len(sentence) <= _LONGEST and not re.match(_NOT_A_PURPOSE, sentence)
    return sentence if is_fit else None


def _comment_above(symbol: Symbol) -> str:
    """One that is indented as the definition is, with at most attributes between them."""
    source, start = symbol.outline.source, symbol.statement.start_byte
    *lines, own = source[max(0, start - 4000) : start].decode(errors="replace").split("\n")
    indent, comment = re.escape(own[: len(own) - len(own.lstrip())]), list[str]()
    for line in reversed(lines):
        if re.match(rf"{indent}(//(?!!|go:)|/\*| \*|#( |$))", line):
            comment.append(line)
        elif comment or not re.fullmatch(_ATTRIBUTE, line.strip()):
            break
    return "\n".join(reversed(comment))

"""What a definition's own documentation says that it is for."""

import re

from mcp_here.summary.code.outline import Symbol

_MARKS = (
    r"""(?m)^[ \t]*(/\*\*?|\*/|\*|//+!?|#+(?!\[)|r?\"\"\"|r?''')|\*/$|\"\"\"$|'''$|</?summary>"""
)
_LINK = (
    r"""\{@\w+ #?([^{}]+)\}|<see cref="([^"]*)" ?/>|\[`([^`]+)`\](?:\([^()]*\))?"""
    r"|:[\w:]+:`~?([^`]+)`"
)
_NOT_A_PURPOSE = r"(?i)(todo|fixme|copyright|licensed|deprecated)\b|[\w-]+:|eslint-"
_LONGEST = 200


def purpose_of(symbol: Symbol) -> str | None:
    """The first sentence of its docstring, or of the comment right above it."""
    text = re.sub(_MARKS, "", symbol.documentation[:2000]).strip()
    opening = re.split(r"\n\s*(?:\n|[@:<])", text)[0]
    words = re.sub(_LINK, lambda link: f"`{link[link.lastindex or 0]}`", opening).split()
    sentence = re.split(r"(?<=[\w`)]{3}\.) (?=[A-Z`])", " ".join(words))[0]
    is_prose = sentence[:1].isalpha() and sentence.endswith(".") and sentence.count(" ") > 1
    is_fit = is_prose and len(sentence) <= _LONGEST and not re.match(_NOT_A_PURPOSE, sentence)
    return sentence if is_fit else None

"""What a server was given that may be secret. It may repeat that in a list, or as it fails."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

_NAME = r"(?i:token|key|secret|pass|pwd|credential|auth|cookie|(?<![a-z])pat(?![a-z]))"
_PARTS = (
    r"(?:^|//)[^\s:/@]*:([^\s@]+)@",
    rf"{_NAME}[\w-]*(?:=|: *)(?:Bearer |Basic )?([^\s;&'\"]+)",
)
_RANDOM = r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{12,}"
_IN_A_LOG = (
    r"(//[^\s:/@]*:)[^\s@]+(?=@)",
    r"(\b(?:Bearer|Basic) )(?![a-z]+(?!\S))[\w.~+/=-]{8,}",
    # Not `token: missing`, `KeyError: 'id'` or `missing key: 'API_TOKEN'`, which are the cause.
    rf"""({_NAME}(?i:word|s|[_-]\w+)?(?:=['"]?|['"]?: *(?:['"]|(?=\S*\d))))"""
    r"""(?![A-Z_]+\b)[^\s;&,'"]+""",
    r"()(?<![\w/\\-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])(?=[\w-]*[^\W_]{16})[\w.-]+",
)
"""Each starts with a group for what stays."""
_SHORTEST = 4
_SHORTEST_SETTING = 8


def secrets_in(
    words: Sequence[str], environ: Mapping[str, str], own: Mapping[str, str]
) -> dict[str, str]:
    """Each spelling of each, under a label that is the same in the next run and gives nothing away.

    `own` are the variables that were set for this server alone.
    """
    given = [(name, name, value) for name, value in environ.items()]
    for index, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
        given.append((str(index), before if is_value else "", word))
    found: dict[str, str] = {}
    for label, name, value in given:
        is_setting = name in own and len(value) >= _SHORTEST_SETTING
        secrets = _secrets(value, is_whole=is_setting or bool(re.search(_NAME, name)))
        spellings = (spelling for secret in secrets for spelling in _spellings(secret))
        found |= {f"{label} {n}": spelling for n, spelling in enumerate(dict.fromkeys(spellings))}
    return found


def masked(text: str, secrets: Mapping[str, str]) -> str:
    """A server may also have read one from a file, and then only its look gives it away."""
    for secret in sorted(secrets.values(), key=len, reverse=True):
        text = text.replace(secret, "***")
    for pattern in _IN_A_LOG:
        text = re.sub(pattern, r"\1***", text)
    return text


def _secrets(value: str, is_whole: bool) -> list[str]:
    parts = [part for pattern in _PARTS for part in re.findall(pattern, value)]
    if not _is_path(value.split(os.pathsep)[0]):
        parts += [value] * is_whole + re.findall(_RANDOM, value)
    return [part for part in parts if len(part) >= _SHORTEST and part not in ("true", "false")]


def _is_path(value: str) -> bool:
    """One key in 64 starts with a slash."""
    folder = os.path.dirname(value)
    is_at_the_top = folder == os.path.dirname(folder)
    return os.path.isabs(value) and os.path.exists(value if is_at_the_top else folder)


def _spellings(secret: str) -> Iterator[str]:
    for plain in secret, unquote(secret), quote(secret, safe="", errors="replace"):
        yield plain
        yield json.dumps(plain, ensure_ascii=False)[1:-1]
        yield json.dumps(plain)[1:-1].replace("/", "\\/")
        yield json.dumps(plain)[1:-1]

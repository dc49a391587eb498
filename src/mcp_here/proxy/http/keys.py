"""What in our URL and headers can be a key, and how to find it in a server's words."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

HIDDEN = "***"
_UNBROKEN = r"""[^\s"'`()\[\]{}<>,;:.!?]+"""
WORD = re.compile(rf"{_UNBROKEN}(?:[.!?]+{_UNBROKEN})*")
PROTOCOL_VERSION = re.compile(r"20\d\d-\d\d-\d\d")

_PIECE = re.compile(r"[^\W_]+")
_PLAIN = re.compile(r"(?!.*[^aeiouy]{5})[A-Z]?[a-z]{1,14}|v?\d{1,4}")
_VERSION = re.compile(r"v?\d{1,2}")
_NO_SECRET = {"access", "api", "basic", "bearer", "key", "mcp", "sse", "token", "v1", "v2"}
_NO_SECRET |= {"true", "false"}
# In a header, what follows a scheme, a user's name or a cookie's.
_CREDENTIAL = re.compile(r"(?i)(?:^(?:bearer|basic|token|bot|(?:api-?)?key) +|[=:] *)([^\s;,]+)")
_ENTITIES = re.compile(r"(?:&#\w+;)+")
# A key this long is known by its start, as servers cut what they echo.
_LONG = 9
_SHORTEST_START, _LONGEST_START = 7, 12


class Keys:
    def __init__(self, target: str, headers: Iterable[str], request: str) -> None:
        """`target` is the URL's path and query, and `headers` are the values of secret ones.

        A plain word of the path may be a key too, unless the caller's own `request` has it.
        """
        path, _, query = target.partition("?")
        values = [value for value in headers if pieces(value)]
        self.credentials = [part for value in values for part in _credentials_in(value)]
        known = pieces(request)
        segments = [s for s in map(unquote, path.split("/")) if not _is_known(s, known)]
        asked = [unquote(pair.split("=", 1)[-1]) for pair in query.split("&")]
        keys = {key for key in (*segments, *asked, *values, *self.credentials) if pieces(key)}
        phrases = sorted((key for key in keys if not WORD.fullmatch(key)), key=len, reverse=True)
        self._phrases = _any_of(rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in phrases)
        # Text is searched word by word, so a key with punctuation is also known by its parts.
        words = keys.difference(phrases) | {w for key in phrases for w in _odd_words(key)}
        route = unquote(path).rstrip("/")
        self._words = _any_of(
            [*map(_spellings, words), *([re.escape(route)] if pieces(route) else [])]
        )

    def hide(self, text: str) -> str:
        """`text` without the words that hold a key."""
        text = _ENTITIES.sub(self._screen, self.hide_phrases(text))
        return WORD.sub(self._screen, text)

    def hide_phrases(self, text: str) -> str:
        """`text` without the keys that are several words long."""
        return self._phrases.sub(HIDDEN, text)

    def _screen(self, word: re.Match[str]) -> str:
        decoded = unquote(unquote(word[0])).replace("\\/", "/")
        is_found = self._words.search(decoded) or self._words.search(html.unescape(decoded))
        return HIDDEN if is_found and not PROTOCOL_VERSION.fullmatch(word[0]) else word[0]


def pieces(text: str) -> set[str]:
    """Its runs of letters and digits, but for those that every server's address or header has."""
    return set(_PIECE.findall(text.casefold())) - _NO_SECRET


def _is_known(segment: str, known: set[str]) -> bool:
    is_repeated = _PLAIN.fullmatch(segment) and segment.casefold() in known
    return bool(is_repeated or _VERSION.fullmatch(segment))


def _credentials_in(value: str) -> Iterator[str]:
    """A list of plain words, such as `repos,issues`, has none."""
    if WORD.fullmatch(value):
        yield value
    yield from _CREDENTIAL.findall(value)
    yield from _odd_words(value)


def _odd_words(text: str) -> list[str]:
    words: list[str] = WORD.findall(text)
    return [w for w in words if pieces(w) and not all(map(_PLAIN.fullmatch, re.split("[-_]", w)))]


def _spellings(key: str) -> str:
    alone = rf"(?<!\w){re.escape(key)}(?!\w)"
    if len(key) < 4:
        return alone
    length = max(_SHORTEST_START, min(_LONGEST_START, len(key) // 2))
    start = key[:length] if len(key) >= _LONG else key
    data = start.encode(errors="replace")
    in_base64 = base64.b64encode(data).decode()[: len(data) * 4 // 3]
    is_word = len(key) < _LONG and _PLAIN.fullmatch(key)
    return "|".join([alone if is_word else re.escape(start), data.hex(), re.escape(in_base64)])


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

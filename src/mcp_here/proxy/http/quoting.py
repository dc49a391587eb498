"""What may be shown of a server's words, which can echo a key in the URL or a credential.

An echo may be escaped, encoded or cut short, so no search would find them all. Of an HTTP failure
we therefore show only words that are known to be harmless: ordinary ones that are no part of the
URL or of a credential, and those that the caller itself wrote.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from mcp_here.proxy.http.endpoint import Origin
from mcp_here.text import printable

_HIDDEN = "***"
_READ_CHARACTERS = 65536
_QUOTED_CHARACTERS = 300

_UNBROKEN = r"""[^\s"'`()\[\]{}<>,;:.!?]+"""
_WORD = re.compile(rf"{_UNBROKEN}(?:[.!?]+{_UNBROKEN})*")
_PIECE = re.compile(r"[^\W_]+")
_SMALL = r"[^\W\d_A-Z]"
_PART = rf"[A-Z]?{_SMALL}{{1,20}}(?:[A-Z][a-z]{{2,20}})*|[A-Z]{{1,5}}|v?\d{{1,4}}|OAuth"
_ORDINARY = re.compile(rf"(?:{_PART})(?:[-_](?:{_PART}))*")
_PROTOCOL_VERSION = re.compile(r"20\d\d-\d\d-\d\d")
_NO_SECRET = {"access", "api", "basic", "bearer", "key", "mcp", "sse", "token", "v1", "v2"}
# Anything shorter is found in a long key by chance.
_FRAGMENT = 4


class Quoter:
    def __init__(self, target: str, credentials: Iterable[str], asked: bytes = b"") -> None:
        """`target` is the URL's path and query, and `asked` is the caller's request."""
        target, secrets = unquote(target), _WORD.findall(" ".join(credentials))
        self._target = target
        self._asked = set(_WORD.findall(asked[:_READ_CHARACTERS].decode(errors="replace")))
        self._sent = _pieces(" ".join([target, *secrets]))
        path, _, query = target.partition("?")
        parts = _WORD.findall(re.sub(r"[/?&=]", " ", target))
        odd = [part for part in parts if not _ORDINARY.fullmatch(part)]
        keys = [path.rstrip("/"), *query.split("&"), *odd, *secrets]
        self._keys = [key.casefold() for key in keys if _pieces(key)]

    def quote(self, text: str) -> str:
        """The start of a failure's text, on one line and with no full stop."""
        shown = self._harmless(text[:_READ_CHARACTERS].strip())
        return printable(shown[:_QUOTED_CHARACTERS].rstrip("."))

    def failure(self, error: dict[str, Any]) -> dict[str, Any]:
        """A JSON-RPC error that reports an HTTP failure."""
        return {name: self._each_text(part, self._harmless) for name, part in error.items()}

    def answer(self, error: dict[str, Any]) -> dict[str, Any]:
        """A JSON-RPC error that is a call's own answer. Its details stay, and only keys go."""
        return {name: self._each_text(part, self._keyless) for name, part in error.items()}

    def address(self, url: str) -> str:
        """A URL that the server named, with no query."""
        try:
            origin, path = str(Origin.of(url)), urlsplit(url).path
        except ValueError:
            return _HIDDEN
        segments = [s if self._is_harmless(s) or not s else _HIDDEN for s in path.split("/")]
        return self._keyless(origin) + "/".join(segments)

    def issuer(self, url: str) -> str:
        """It was asked for with no credentials, so only a key in our own URL could be in it."""
        return self.address(url) if _pieces(self._target) else printable(url)[:_QUOTED_CHARACTERS]

    def _harmless(self, text: str) -> str:
        return _WORD.sub(lambda word: word[0] if self._is_harmless(word[0]) else _HIDDEN, text)

    def _keyless(self, text: str) -> str:
        return _WORD.sub(lambda word: _HIDDEN if self._holds_key(word[0]) else word[0], text)

    def _is_harmless(self, word: str) -> bool:
        if _PROTOCOL_VERSION.fullmatch(word):
            return True
        if not (_ORDINARY.fullmatch(word) or word in self._asked):
            return False
        return not any(_overlap(piece, sent) for piece in _pieces(word) for sent in self._sent)

    def _holds_key(self, word: str) -> bool:
        decoded = unquote(unquote(word)).replace("\\/", "/").casefold()
        return any(key in decoded and _overlap(key, decoded) for key in self._keys)

    def _each_text(self, value: Any, screen: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return {self._keyless(k): self._each_text(v, screen) for k, v in value.items()}
        if isinstance(value, list):
            return [self._each_text(item, screen) for item in value]
        if isinstance(value, str):
            return screen(value)
        return _HIDDEN if str(value) in self._keys else value


def _pieces(text: str) -> set[str]:
    return set(_PIECE.findall(text.casefold())) - _NO_SECRET


def _overlap(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _FRAGMENT and short in long)

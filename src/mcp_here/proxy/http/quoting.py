"""What may be shown of a server's words, which can echo a key in the URL or a credential.

An echo may be escaped, encoded or cut short, so no search would find them all. Of an HTTP failure
we therefore show only words that are known to be harmless: ordinary ones that are no part of the
URL or of a credential, and those that the caller itself wrote. An error that bears a call's id
is that call's answer. The model needs its details, so it loses only the keys that we can find.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from mcp_here.proxy.http.keys import HIDDEN, PROTOCOL_VERSION, WORD, Keys, pieces
from mcp_here.proxy.http.origin import Origin
from mcp_here.text import printable

_READ_CHARACTERS = 65536
_QUOTED_CHARACTERS = 300

_URL_OR_WORD = re.compile(rf"""(https?://[^\s"'`(){{}}<>,;]+(?<![.:!?\]]))|{WORD.pattern}""")
_SMALL = r"[^\W\d_A-Z]"
_PART = rf"[A-Z]?{_SMALL}{{1,20}}(?:[A-Z][a-z]{{2,20}})*|[A-Z]{{1,5}}|v?\d{{1,4}}|OAuth"
_ORDINARY = re.compile(rf"(?:{_PART})(?:[-_](?:{_PART}))*")
# Anything shorter is found in a long key by chance.
_FRAGMENT = 4
_SMALL_NUMBER = 999


class Quoter:
    def __init__(self, target: str, credentials: Iterable[str], asked: bytes = b"") -> None:
        """`target` is the URL's path and query, and `asked` is the caller's request."""
        self._target = unquote(target)
        request = asked[:_READ_CHARACTERS].decode(errors="replace")
        self._asked = set(WORD.findall(request))
        self._keys = Keys(target, credentials, request)
        self._sent = pieces(" ".join([self._target, *self._keys.credentials]))

    def quote(self, text: str, *, is_answer: bool = False) -> str:
        """The start of a failure's text, on one line and with no full stop."""
        screen = self._keys.hide if is_answer else self._harmless
        shown = screen(text[:_READ_CHARACTERS].strip())
        return printable(shown[:_QUOTED_CHARACTERS].rstrip("."))

    def failure(self, error: dict[str, Any]) -> dict[str, Any]:
        """A JSON-RPC error that reports an HTTP failure."""
        return {name: self._each_text(part, self._harmless) for name, part in error.items()}

    def answer(self, error: dict[str, Any]) -> dict[str, Any]:
        """A call's own error, or a log message. Its details stay, and only keys go."""
        return {name: self._each_text(part, self._keys.hide) for name, part in error.items()}

    def address(self, url: str) -> str:
        """A URL that the server named, with no query."""
        try:
            origin, path = str(Origin.of(url)), urlsplit(url).path
        except ValueError:
            return HIDDEN
        segments = [s if self._is_harmless(s) or not s else HIDDEN for s in path.split("/")]
        return self._keys.hide(origin) + "/".join(segments)

    def issuer(self, url: str) -> str:
        """It was asked for with no credentials, so only a key in our own URL could be in it."""
        return self.address(url) if pieces(self._target) else printable(url)[:_QUOTED_CHARACTERS]

    def _harmless(self, text: str) -> str:
        return _URL_OR_WORD.sub(self._shown, self._keys.hide_phrases(text))

    def _shown(self, found: re.Match[str]) -> str:
        if url := found[1]:
            return self.address(url) + (f"?{HIDDEN}" if "?" in url else "")
        return found[0] if self._is_harmless(found[0]) else HIDDEN

    def _is_harmless(self, word: str) -> bool:
        if PROTOCOL_VERSION.fullmatch(word):
            return True
        if not (_ORDINARY.fullmatch(word) or word in self._asked):
            return False
        return not any(_overlap(piece, sent) for piece in pieces(word) for sent in self._sent)

    def _each_text(self, value: Any, screen: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return {self._keys.hide(k): self._each_text(v, screen) for k, v in value.items()}
        if isinstance(value, list):
            return [self._each_text(item, screen) for item in value]
        if isinstance(value, str):
            return screen(value)
        is_key = (
            type(value) is int and value > _SMALL_NUMBER and self._keys.hide(str(value)) == HIDDEN
        )
        return HIDDEN if is_key else value


def _overlap(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _FRAGMENT and short in long)

"""Server-sent events, as the HTML standard defines them."""

import io
from collections.abc import Iterable, Iterator


class TooLarge(ValueError):
    pass


class EventReader:
    """Reads a stream and its resumptions, and keeps what is needed to ask for the next one."""

    def __init__(self, limit: int) -> None:
        self.last_id = ""
        self.retry_seconds = 1.0
        self._limit = limit + len(b"data: ")

    def read(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The data of each whole `message` event."""
        kind, event_id, size = b"", self.last_id, 0
        data: list[bytes] = []
        for line in self._lines(chunks):
            name, _, value = line.partition(b": " if line.startswith(b"data: ") else b":")
            if not line:
                self.last_id = event_id
                if kind in (b"", b"message") and any(map(bytes.strip, data)):
                    yield b"\n".join(data)
                kind, data, size = b"", [], 0
            elif name == b"data":
                if (size := size + len(line)) > self._limit:
                    raise TooLarge
                data.append(value)
            elif name == b"event":
                kind = value.removeprefix(b" ")
            elif name == b"id" and b"\0" not in value:
                event_id = value.removeprefix(b" ").decode("latin-1")
            elif name == b"retry" and value.strip().isdigit():
                self.retry_seconds = min(max(float(value) / 1000, 0.01), 3600)

    def _lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        line, after_return = io.BytesIO(), False
        for whole in chunks:
            # A CRLF may be split between two chunks.
            chunk = whole.removeprefix(b"\n") if after_return else whole
            after_return = whole.endswith(b"\r")
            # Searching is many times faster than splitting, and a large event is one long line.
            for piece in chunk.splitlines(True) if b"\n" in chunk or b"\r" in chunk else (chunk,):
                line.write(piece.rstrip(b"\r\n"))
                if line.tell() > self._limit:
                    raise TooLarge
                if piece.endswith((b"\r", b"\n")):
                    yield line.getvalue().removeprefix(b"\xef\xbb\xbf")
                    line = io.BytesIO()

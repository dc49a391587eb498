"""Server-sent events, as the HTML standard defines them."""

from collections.abc import Iterable, Iterator


class TooLarge(ValueError):
    pass


class EventReader:
    """Reads a stream and its resumptions, and keeps what is needed to ask for the next one."""

    def __init__(self, limit: int) -> None:
        self.last_id = ""
        self.retry_seconds = 1.0
        self._limit = limit

    def read(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The data of each whole `message` event."""
        kind, event_id, data = b"", self.last_id, bytearray()
        for line in self._lines(chunks):
            if not line:
                self.last_id = event_id
                if kind in (b"", b"message") and data and not data.isspace():
                    yield bytes(memoryview(data)[:-1])
                kind, data = b"", bytearray()
                continue
            name, _, value = line.partition(b":")
            value = value.removeprefix(b" ")
            if name == b"data":
                if len(data) + len(value) > self._limit:
                    raise TooLarge
                data += value
                data += b"\n"
            elif name == b"event":
                kind = value
            elif name == b"id" and b"\0" not in value:
                event_id = value.decode("latin-1")
            elif name == b"retry" and value.isdigit():
                self.retry_seconds = min(max(float(value) / 1000, 0.01), 3600)

    def _lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        start, after_return = bytearray(), False
        for chunk in chunks:
            # A CRLF may be split between two chunks.
            pieces = (chunk.removeprefix(b"\n") if after_return else chunk).splitlines(True)
            after_return = chunk.endswith(b"\r")
            for piece in pieces:
                start += piece.rstrip(b"\r\n")
                if len(start) > self._limit + len(b"data: "):
                    raise TooLarge
                if piece.endswith((b"\r", b"\n")):
                    line, start = bytes(start), bytearray()
                    yield line.removeprefix(b"\xef\xbb\xbf")

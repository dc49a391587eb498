import itertools

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.proxy.http.sse import EventReader, TooLarge

WORDS = [b"data", b"data: ", b"event:", b"message", b"id: ", b":", b" ", b"x", b"7"]
STREAMS = st.lists(st.sampled_from([*WORDS, b"\n", b"\n\n", b"\r", b"\r\n"])).map(b"".join)


def read(*chunks, limit=10_000):
    return list(EventReader(limit).read(chunks))


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        (b"data: a\ndata:b\n\n", [b"a\nb"]),
        (b"\xef\xbb\xbfdata: a\r\n\r\ndata: b\r\r", [b"a", b"b"]),
        (b": comment\n\nevent: ping\ndata: a\n\nevent: message\ndata:  b\n\n", [b" b"]),
        (b"id: 1\ndata:\n\ndata: unfinished\n", []),
        ("data: a\u2028b\x0cc\n\n".encode(), ["a\u2028b\x0cc".encode()]),
    ],
)
def test_only_whole_message_events_are_read(stream, events):
    assert read(stream) == events


def test_an_id_counts_once_its_event_is_whole():
    reader = EventReader(100)
    list(reader.read([b"retry: 250\nretry: soon\nid: 1\n\nid: 2\ndata: cut"]))
    assert (reader.last_id, reader.retry_seconds) == ("1", 0.25)


@pytest.mark.parametrize("chunk", [b"x", b"data: x\n"])
def test_an_endless_line_or_event_is_refused(chunk):
    with pytest.raises(TooLarge):
        next(EventReader(100).read(itertools.repeat(chunk)))


@given(STREAMS, st.integers(1, 9))
def test_any_chunking_reads_as_httpx_reads_the_whole(stream, size):
    stream += b"\n\n\n"
    response = httpx2.Response(
        200,
        headers={"content-type": "text/event-stream"},
        content=stream,
        request=httpx2.Request("GET", "http://localhost"),
    )
    events = [e for e in httpx2.EventSource(response) if e.event == "message" and e.data.strip()]
    chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
    assert read(*chunks) == [event.data.encode() for event in events]

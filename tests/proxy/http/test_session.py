import json
import re
import threading

import pytest
from proxy.http.scripted import HELLO, Exchange, Sessions, encoded
from support.waiting import eventually

from mcp_here.proxy.http import transport

NOTE = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "hello"}}
REFUSAL = {"code": -32022, "message": "Unsupported", "data": {"supported": ["2030-01-01"]}}


def tool(name, header):
    owner = {"type": "string", "x-mcp-header": header}
    return {"name": name, "inputSchema": {"properties": {"owner": owner}}}


def half_a_body(exchange):
    exchange.head(200, content_type="application/json", content_length=100)
    exchange.wfile.write(b'{"id":')
    exchange.cut()


FAULTS = {
    "HTTP 429.*in 30 seconds": lambda e: e.reply(429, retry_after="30"),
    "HTTP 429.*Slow down": lambda e: e.reply(
        429, {"id": "asked", "error": {"message": "Slow down"}}
    ),
    "HTTP 500.*disk full.*may have run": lambda e: e.reply(500, b"disk full", "text/plain"),
    "HTTP 502 Bad Gateway with a web page": lambda e: e.reply(502, b"<h1>Oops</h1>", "text/html"),
    "HTTP 200 OK with a web page.*--url": lambda e: e.reply(200, b"<h1>Log in</h1>", "text/html"),
    "HTTP 403.*token": lambda e: e.reply(403),
    "HTTP 404.*--url": lambda e: e.reply(404, b'{"error": "Not found"}'),
    "HTTP 405.*Streamable HTTP": lambda e: e.reply(405),
    "HTTP 202 Accepted with no MCP response": lambda e: e.reply(202),
    "no MCP response.*status": lambda e: e.reply(200, b'{"status": "ok"}'),
    "no MCP response.*other": lambda e: e.reply(200, {"id": "other", "result": {}}),
    r"no MCP response: \*\*\*\[.*\\r": lambda e: e.reply(200, b"\x1b[2J\rok"),
    "no MCP response: \\[": lambda e: e.reply(200, b"[" * 100_000),
    "cut off.*without response.*may have run": Exchange.cut,
    "cut off: the connection closed": half_a_body,
    "cut off: the stream ended": lambda e: e.stream(b"id: 1\ndata:\n\n"),
    "cut off.*may have run": lambda e: (e.stream(b'data: {"id"', end=False), e.cut()),
    "not HTTP": lambda e: (e.wfile.write(b"SSH-2.0\r\n"), e.cut()),
    "event that is not JSON-RPC": lambda e: e.stream(b"data: oops\n\n"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_fails_one_call_by_name_and_nothing_is_sent_twice(linked, cause):
    server, host = linked(FAULTS[cause])
    assert re.search(cause, host.failure(), re.DOTALL)
    server.script = Exchange.answer
    assert "result" in host.ask()
    assert len(server.seen) == 2


@pytest.mark.parametrize("status", [200, 400, 404])
@pytest.mark.parametrize("id", ["asked", None, "server-error"])
def test_the_servers_own_error_reaches_the_caller(linked, status, id):
    _, host = linked(lambda exchange: exchange.reply(status, {"id": id, "error": REFUSAL}))
    assert host.ask() == {"jsonrpc": "2.0", "id": "asked", "error": REFUSAL}


def test_an_error_with_no_id_at_all_reaches_the_caller(linked):
    _, host = linked(lambda exchange: exchange.stream({"error": REFUSAL}))
    assert host.ask() == {"jsonrpc": "2.0", "id": "asked", "error": REFUSAL}


EXPIRED = {"code": -32000, "message": "Bad Request: No valid session ID provided"}
ODD_REFUSALS = {
    "400 in words": lambda e: e.reply(400, b"Saved, but the session is invalid", "text/plain"),
    "400 with no id": lambda e: e.reply(400, {"id": None, "error": EXPIRED}),
    "400 for the call": lambda e: e.reply(400, {"id": e.message.get("id"), "error": EXPIRED}),
    "404 for the call": lambda e: e.reply(404, {"id": e.message.get("id"), "error": EXPIRED}),
    "401": lambda e: e.reply(401, b"Session not found", "text/plain"),
    "404 web page": lambda e: e.reply(404, b"Not found", "text/html"),
    "404 unlabelled web page": lambda e: e.reply(404, b"\n<html>Not found</html>", "text/plain"),
    "410": lambda e: e.reply(410),
}
STANDARD_REFUSALS = {
    "404": lambda e: e.reply(404),
    "404 with no id": lambda e: e.reply(404, {"id": None, "error": EXPIRED}),
}
REFUSALS = ODD_REFUSALS | STANDARD_REFUSALS


def expiring(linked, refuse):
    """A server that has forgotten the host's session, and answers it with `refuse`."""
    server, host = linked(sessions := Sessions())
    host.shake_hands().ask("ping", modern=False)
    server.script = lambda e: (
        refuse(e) if e.headers["mcp-session-id"] == "session-1" else sessions(e)
    )
    return server, host


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize(
    "pong",
    [Exchange.answer, Exchange.cut, lambda e: e.reply(404, {"error": {"code": -32601}})],
    ids=["answered", "lost", "unknown"],
)
def test_a_call_refused_in_a_live_session_is_sent_once_and_the_session_kept(linked, refusal, pong):
    server, host = linked(
        Sessions(lambda e: (pong if e.method == "ping" else REFUSALS[refusal])(e))
    )
    host.shake_hands()
    assert host.failure(modern=False)
    assert host.failure(modern=False)
    assert (len(server.got("tools/call")), len(server.got("initialize"))) == (2, 1)


@pytest.mark.parametrize("refusal", ODD_REFUSALS)
def test_an_odd_expiry_fails_the_call_in_doubt_and_the_next_gets_a_new_session(linked, refusal):
    server, host = expiring(linked, ODD_REFUSALS[refusal])
    failure = host.failure(modern=False, name="doubtful")
    assert failure == EXPIRED["message"] if "the call" in refusal else "may have run" in failure
    assert "list_changed" in host.ask(modern=False, name="next")["method"]
    assert "result" in host.receive()
    names = [call.message["params"]["name"] for call in server.got("tools/call")]
    assert names == ["doubtful", "next"]


@pytest.mark.parametrize(
    ("method", "refusal"),
    [*(("tools/list", name) for name in REFUSALS), *(("tools/call", n) for n in STANDARD_REFUSALS)],
)
def test_what_only_reads_or_did_not_run_is_repeated_in_a_new_session(linked, method, refusal):
    _, host = expiring(linked, REFUSALS[refusal])
    assert "list_changed" in host.ask(method, modern=False)["method"]
    assert "result" in host.receive()


def test_a_restart_that_cuts_the_sessions_stream_costs_no_call(linked):
    def restart(exchange):
        sessions.gets, sessions.current = Exchange.wait_for_hang_up, None
        exchange.stream(b"retry: 1\n\n")

    restarting, before = threading.Event(), set(threading.enumerate())
    server, host = linked(sessions := Sessions(gets=lambda e: (restarting.wait(20), restart(e))))
    sessions.refusal = 400, {"id": None, "error": EXPIRED}
    host.shake_hands().ask("tools/list", modern=False)
    restarting.set()
    eventually(lambda: not any(t.name == "listener" for t in set(threading.enumerate()) - before))
    assert "list_changed" in host.ask(modern=False)["method"]
    assert "result" in host.receive()
    assert len(server.got("tools/call")) == 1


def test_indented_json_with_a_byte_order_mark_becomes_one_line(linked):
    response = {"id": "asked", "result": {"text": "a\nb"}}
    body = json.dumps(response, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    _, host = linked(lambda e: e.reply(200, body, "Application/JSON; charset=utf-8"))
    host.start("asked")
    [line] = host.lines.get(timeout=30).splitlines()
    assert json.loads(line.decode()) == response


def test_a_stream_passes_on_its_notifications_and_one_response(linked):
    stray = {"id": "other", "result": {}}
    _, host = linked(lambda e: e.stream(NOTE, stray, e.response(), e.response()))
    assert host.ask() == NOTE
    assert host.receive()["id"] == "asked"
    assert host.ask() == NOTE


@pytest.mark.parametrize("reply", [lambda e, r: e.reply(200, r), lambda e, r: e.stream(r)])
def test_a_large_result_passes_and_one_over_the_limit_is_refused(linked, monkeypatch, reply):
    result = {"text": "x" * 5_000_000}
    _, host = linked(lambda exchange: reply(exchange, exchange.response(result)))
    assert host.ask()["result"] == result
    monkeypatch.setattr(transport, "MESSAGE_LIMIT", 2 << 20)
    assert "over the limit of 2 MiB" in host.failure()


def test_marks_from_a_listing_become_headers(linked):
    server, host = linked(lambda exchange: exchange.answer({"tools": [tool("issues", "Owner")]}))
    host.ask("tools/list")
    host.ask(name="issues", arguments={"owner": "acme"})
    assert {name: value for name, value in server.seen[1].headers.items() if "mcp-" in name} == {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "issues",
        "mcp-param-owner": "acme",
    }


def test_a_tool_with_invalid_marks_is_hidden_in_the_stateless_era_only(linked, capsys):
    listing = {"tools": [tool("bad", "Two words"), tool("good", "Owner")], "nextCursor": "c"}
    _, host = linked(lambda exchange: exchange.answer(listing))
    assert host.ask("tools/list", modern=False)["result"] == listing
    assert host.ask("tools/list")["result"] == {**listing, "tools": [tool("good", "Owner")]}
    assert "the tool bad is left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("status", "changed", "calls"),
    [(400, True, 2), (400, False, 1), (200, True, 1), (500, True, 1)],
)
def test_a_header_mismatch_is_retried_only_after_a_400_and_with_new_marks(
    linked, status, changed, calls
):
    tools = [tool("issues", "Owner")] if changed else []

    def script(exchange):
        if exchange.method == "tools/list":
            paged = "cursor" in exchange.message["params"]
            exchange.answer({"tools": tools} if paged else {"tools": [], "nextCursor": "2"})
        elif exchange.headers["mcp-param-owner"]:
            exchange.answer()
        else:
            exchange.reply(status, {"id": "asked", "error": {"code": -32020, "message": "No"}})

    server, host = linked(script)
    assert ("result" in host.ask(name="issues", arguments={"owner": "acme"})) == (calls == 2)
    assert len(server.got("tools/call")) == calls


def test_a_session_follows_a_refused_discovery(linked):
    sessions = Sessions()
    sessions.current, sessions.refusal = "none", (400, {"id": None, "error": REFUSAL})
    server, host = linked(sessions)
    assert host.ask("server/discover")["error"] == REFUSAL
    host.shake_hands().ask(modern=False)
    assert "mcp-protocol-version" not in server.got("initialize")[0].headers
    headers = server.got("tools/call")[0].headers
    assert headers["mcp-session-id"] == "session-1"
    assert headers["mcp-protocol-version"] == "2025-06-18"


def test_a_ping_during_the_handshake_can_be_answered(linked):
    def script(exchange):
        if exchange.method != "initialize":
            return exchange.reply(202)
        exchange.head(
            200, content_type="text/event-stream", transfer_encoding="chunked", mcp_session_id="s"
        )
        exchange.events({"id": "p", "method": "ping"}, end=False)
        pong = eventually(lambda: server.got("POST"))[0]
        return exchange.events(exchange.response({"pong": pong.headers["mcp-session-id"]}))

    server, host = linked(script)
    host.send(id=0, method="initialize", params=HELLO)
    host.send(id=host.receive()["id"], result={})
    assert host.receive()["result"] == {"pong": "s"}


def test_an_expired_session_is_renewed_once_with_its_settings(linked):
    server, host = linked(sessions := Sessions())
    host.shake_hands()
    host.ask("logging/setLevel", modern=False, level="debug")
    host.ask("resources/subscribe", modern=False, uri="a://kept")
    host.ask("resources/subscribe", modern=False, uri="a://dropped")
    host.ask("resources/unsubscribe", modern=False, uri="a://dropped")
    sessions.current = None
    for id in range(5):
        host.start(id, modern=False)
    assert host.receive()["method"] == "notifications/tools/list_changed"
    assert ["result" in host.receive() for _ in range(5)] == [True] * 5
    assert [hello.message["params"] for hello in server.got("initialize")] == [HELLO, HELLO]
    renewed = [seen for seen in server.seen if seen.headers["mcp-session-id"] == "session-2"]
    assert [seen.method for seen in renewed if seen.method != "GET"] == [
        "notifications/initialized",
        "logging/setLevel",
        "resources/subscribe",
        *["tools/call"] * 5,
    ]
    eventually(lambda: "session-2" in [get.headers["mcp-session-id"] for get in server.got("GET")])


@pytest.mark.parametrize("reply", [(503, b""), (200, {"id": 0, "error": REFUSAL})])
def test_a_failed_renewal_is_tried_again_by_the_next_call(linked, reply):
    server, host = linked(sessions := Sessions())
    host.shake_hands().ask(modern=False)
    sessions.current = None
    server.script = lambda e: e.reply(*reply) if e.method == "initialize" else sessions(e)
    assert host.failure(modern=False)
    server.script = sessions
    assert "list_changed" in host.ask(modern=False)["method"]
    assert "result" in host.receive()


def test_a_cut_stream_is_resumed_rather_than_sent_again(linked):
    def get(exchange):
        if exchange.headers["last-event-id"] == "1":
            exchange.stream(b"id: 2\ndata: %s\n\n" % encoded(NOTE))
        elif exchange.headers["last-event-id"] == "2":
            exchange.stream({"id": "asked", "result": {}})
        else:
            exchange.reply(405)

    sessions = Sessions(
        lambda e: (e.stream(b"id: 1\nretry: 1\ndata:\n\n", end=False), e.cut()), get
    )
    server, host = linked(sessions)
    assert host.shake_hands().ask(modern=False) == NOTE
    assert "result" in host.receive()
    assert len(server.got("tools/call")) == 1


def test_a_stream_that_cannot_be_resumed_fails_the_call(linked):
    _, host = linked(Sessions(lambda exchange: exchange.stream(b"id: 1\nretry: 1\ndata:\n\n")))
    assert "cut off" in host.shake_hands().failure(modern=False)


def test_the_sessions_stream_is_reopened_where_it_stopped(linked):
    scripts = [
        lambda exchange: exchange.stream(b"retry: 1\nid: 7\ndata: %s\n\n" % encoded(NOTE)),
        lambda exchange: exchange.reply(503),
        lambda exchange: exchange.stream(b"id: 8\ndata: oops\n\n"),
        lambda exchange: exchange.stream({"id": 9, "method": "roots/list"}),
        lambda exchange: exchange.reply(405),
    ]
    before = set(threading.enumerate())
    server, host = linked(Sessions(gets=lambda exchange: scripts.pop(0)(exchange)))
    assert host.shake_hands().receive() == NOTE
    assert host.receive()["method"] == "roots/list"
    eventually(lambda: not any(t.name == "listener" for t in set(threading.enumerate()) - before))
    ids = [get.headers["last-event-id"] for get in server.got("GET")]
    assert ids == [None, "7", "7", "8", "8"]

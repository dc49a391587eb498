import json
import threading
import time

import pytest
from proxy.http.scripted import HELLO, Exchange, Sessions, encoded
from support.waiting import eventually

from mcp_here.proxy.http import link

PROGRESS = {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": 1}}


def hangs(exchange):
    exchange.wait_for_hang_up() if exchange.message["id"] == "slow" else exchange.answer()


def hangs_on_a_stream(exchange):
    if exchange.message["id"] == "slow":
        exchange.stream(b": open\n\n", end=False)
    hangs(exchange)


def test_bytes_pass_unchanged_both_ways(linked):
    request = (
        b'{ "id":123456789012345678901234567890,"method":"m","params":{"n":1.10,"s":"\\u00e9"}}'
    )
    response = b'{"result": {"n":1.10,"z":"\xc3\xa9"}, "id":123456789012345678901234567890}'
    server, host = linked(lambda exchange: exchange.reply(200, response))
    host.link.send(request)
    assert host.lines.get(timeout=30) == response
    assert server.seen[0].body == request


def test_half_a_surrogate_pair_passes_as_javascript_writes_it(linked):
    server, host = linked(lambda exchange: exchange.answer({"text": "cut \ud83d"}))
    assert host.ask(name="t", arguments={"a": "\ud83d"})["result"] == {"text": "cut \ud83d"}
    assert server.seen[0].message["params"]["arguments"] == {"a": "\ud83d"}


def test_a_slow_call_holds_up_no_other(linked):
    _, host = linked(hangs)
    host.start("slow")
    assert host.ask()["id"] == "asked"


def test_calls_run_at_once_and_each_gets_one_answer(linked):
    together = threading.Barrier(50)
    _, host = linked(lambda exchange: (together.wait(20), exchange.answer()))
    ids = [*range(25), *map(str, range(25))]
    for id in ids:
        host.start(id)
    assert {host.receive()["id"] for _ in ids} == set(ids)
    assert host.lines.empty()


def test_responses_get_through_while_every_worker_is_busy(linked, monkeypatch):
    monkeypatch.setattr(link, "CALLS_AT_ONCE", 2)
    replied = threading.Event()

    def script(exchange):
        if "result" in exchange.message:
            replied.set()
            return exchange.reply(202)
        replied.wait(20)
        return exchange.answer({"replied": replied.is_set()})

    _, host = linked(script)
    for id in range(5):
        host.start(id)
    host.send(id="question", result={})
    assert [host.receive()["result"] for _ in range(5)] == [{"replied": True}] * 5


def test_a_full_backlog_blocks_the_sender(linked, monkeypatch):
    monkeypatch.setattr(link, "CALLS_AT_ONCE", 1)
    monkeypatch.setattr(link, "_BACKLOG", 1)
    go = threading.Event()
    _, host = linked(lambda exchange: (go.wait(20), exchange.answer()))
    sender = threading.Thread(target=lambda: [host.start(id) for id in range(5)])
    sender.start()
    sender.join(0.2)
    assert sender.is_alive()
    go.set()
    assert [host.receive()["id"] for _ in range(5)] == [0, 1, 2, 3, 4]


def test_a_handshake_sent_without_waiting_keeps_its_order(linked):
    sessions, finished = Sessions(), []

    def slowly(exchange):
        time.sleep(0.05 * ("initialize" in exchange.method))
        finished.append(exchange.method)
        sessions(exchange)

    _, host = linked(slowly)
    host.send(id=0, method="initialize", params=HELLO)
    host.send(method="notifications/initialized")
    host.send(id=1, method="ping")
    assert ["result" in host.receive() for _ in range(2)] == [True, True]
    posts = [method for method in finished if method != "GET"]
    assert posts == ["initialize", "notifications/initialized", "ping"]


def test_a_batch_is_sent_message_by_message(linked):
    server, host = linked(Sessions())
    host.shake_hands()
    batch = [{"id": 1, "method": "ping"}, PROGRESS, {"id": 2, "method": "ping"}]
    host.link.send(json.dumps(batch).encode())
    assert {host.receive()["id"], host.receive()["id"]} == {1, 2}
    assert eventually(lambda: server.got("notifications/progress"))[0].message == PROGRESS


@pytest.mark.parametrize("script", [hangs, hangs_on_a_stream])
def test_a_stateless_call_is_cancelled_by_hanging_up(linked, script):
    server, host = linked(script)
    host.start("slow")
    slow = eventually(lambda: server.seen)[0]
    host.cancel("slow")
    eventually(lambda: slow.over)
    assert host.ask()["id"] == "asked"
    host.close()
    assert host.lines.empty()
    assert not server.got("notifications/cancelled")


def test_a_call_in_a_session_is_cancelled_by_a_notification_too(linked):
    server, host = linked(Sessions(hangs_on_a_stream))
    host.shake_hands().start("slow", modern=False)
    slow = eventually(lambda: server.got("tools/call"))[0]
    host.cancel("slow")
    notice = eventually(lambda: server.got("notifications/cancelled"))[0]
    assert notice.message["params"] == {"requestId": "slow"}
    eventually(lambda: slow.over)
    assert host.lines.empty()


def test_a_call_cancelled_while_it_waits_is_never_sent(linked, monkeypatch):
    monkeypatch.setattr(link, "CALLS_AT_ONCE", 1)
    server, host = linked(hangs)
    host.start("slow")
    host.start("waiting")
    host.cancel("waiting")
    host.cancel("slow")
    host.ask()
    assert "waiting" not in [seen.message["id"] for seen in server.seen]


@pytest.mark.parametrize("id", ["asked", None, {}])
def test_cancelling_what_is_not_in_flight_sends_nothing(linked, id):
    server, host = linked(Sessions())
    host.shake_hands().ask(modern=False)
    host.cancel(id)
    host.close()
    assert not server.got("notifications/cancelled")


def test_closing_ends_the_session_and_every_stream(linked):
    server, host = linked(Sessions(hangs, gets=Exchange.wait_for_hang_up))
    host.shake_hands().start("slow", modern=False)
    eventually(lambda: server.got("tools/call") and server.got("GET"))
    host.close()
    assert server.got("DELETE")[0].headers["mcp-session-id"] == "session-1"
    eventually(lambda: all(seen.over for seen in server.seen))
    assert "error" in host.receive()


def test_closing_does_not_wait_for_a_silent_server(linked, monkeypatch):
    monkeypatch.setattr(link, "_CLOSING_SECONDS", 0.1)
    server, host = linked(Sessions())
    host.shake_hands().ask(modern=False)
    server.script = Exchange.wait_for_hang_up
    host.close()
    assert not eventually(lambda: server.got("DELETE"))[0].over


def test_what_cannot_be_sent_is_reported_and_the_link_goes_on(linked, capsys):
    server, host = linked(lambda exchange: exchange.reply(500))
    host.link.send(b"{not json")
    host.link.send(encoded(PROGRESS))
    host.close()
    errors = capsys.readouterr().err
    assert "not JSON-RPC" in errors
    assert "notifications/progress may not have arrived" in errors
    assert len(server.seen) == 1

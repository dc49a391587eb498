"""A key in the URL, or a credential, is in no error, however the server echoes it."""

import base64
import html
import json
from urllib.parse import quote

import pytest
from proxy.http.scripted import Host, Scripted, Sessions

from mcp_here.proxy.http.client import Client

KEYS = ["Zq7xK9wPv2Lm", "swordfish", "horse-staple", "Zq7x+K9w/Pv2L==", "8675309142"]
PLACES = {
    "path": lambda url, key: Host(f"{url}/{quote(key, safe='')}"),
    "query": lambda url, key: Host(f"{url}?api_key={quote(key, safe='')}"),
    "header": lambda url, key: Host(url, secret={"X-Key": key}),
}
SPELLINGS = [
    str,
    str.upper,
    html.escape,
    lambda text: quote(text, safe=""),
    lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
    lambda text: "".join(f"&#{byte};" for byte in text.encode()),
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: text.encode().hex(),
    lambda text: text[:-2],
]


def error(exchange, text, id):
    body = {"code": -32601, "message": text, "data": {"route": [text]}}
    return {"id": exchange.message["id"] if id else None, "error": body}


def with_reason(exchange, text):
    exchange.send_response(404, text)
    exchange.send_header("content-length", "0")
    exchange.end_headers()


FAILURES = {
    "text": lambda e, text: e.reply(404, text.encode(), "text/plain"),
    "json": lambda e, text: e.reply(500, json.dumps({"detail": text}).encode()),
    "no answer": lambda e, text: e.reply(200, text.encode(), "text/plain"),
    "reason": with_reason,
    "error": lambda e, text: e.reply(404, error(e, text, id=True)),
    "error, 500": lambda e, text: e.reply(500, error(e, text, id=True)),
    "error with no id": lambda e, text: e.reply(200, error(e, text, id=False)),
    "event with no id": lambda e, text: e.stream(error(e, text, id=False)),
    "redirect": lambda e, text: e.reply(301, location=f"/{text.replace(' ', '/')}"),
}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("place", PLACES)
def test_no_spelling_of_a_key_is_shown(keep, place, failure):
    server = keep(Scripted())
    for key in KEYS:
        spellings = [spell(key) for spell in SPELLINGS]
        host = keep(PLACES[place](server.url, key))
        for spelling in spellings:
            server.script = lambda e, s=spelling: FAILURES[failure](e, f"No {s} at {e.path}")
            shown = json.dumps(host.ask()["error"])
            assert [spelling for spelling in spellings if spelling in shown] == []


@pytest.mark.parametrize("reply", [lambda e, r: e.reply(200, r), lambda e, r: e.stream(r)])
@pytest.mark.parametrize("key", KEYS)
def test_a_calls_own_error_loses_the_route_and_nothing_else(keep, reply, key):
    text = "No src/a.py at 4f2a9c1, for {}."
    server = keep(Scripted(lambda e: reply(e, error(e, text.format(e.path), id=True))))
    for place in "path", "query":
        shown = keep(PLACES[place](server.url, key)).ask()["error"]
        assert [shown["message"]] == shown["data"]["route"] == [text.format("***")]


def test_a_failure_keeps_its_ordinary_words_and_the_callers_own(keep):
    said = "Invalid X-Api-Key: the token can't read src/a.py since 2026-07-28 (see {})"
    server = keep(Scripted(lambda e: e.reply(403, said.format(e.path).encode(), "text/plain")))
    failure = keep(Host(f"{server.url}?token=Zq7x")).failure(arguments={"path": "src/a.py"})
    assert f"HTTP 403 Forbidden: {said.format('***')}." in failure


def test_the_versions_that_a_server_offers_survive_any_key(keep):
    refusal = {"code": -32022, "message": "No", "data": {"supported": ["2026-07-28"]}}
    server = keep(Scripted(lambda exchange: exchange.reply(400, {"id": None, "error": refusal})))
    assert keep(Host(f"{server.url}/f2026c", secret={"X-A": "data"})).ask()["error"]["data"] == {
        "supported": ["2026-07-28"]
    }


def test_a_redirect_that_only_adds_a_slash_is_described(keep):
    server = keep(Scripted(lambda exchange: exchange.reply(301, location=f"{exchange.path}/")))
    failure = keep(Host(f"{server.url}/Zq7x")).failure()
    assert f"to {server.url}/***/, which was not followed" in failure
    assert "Add a slash to the path in --url" in failure


def test_standard_error_gets_no_key_either(keep, capsys):
    server = keep(Scripted(lambda e: e.reply(404, f"No {e.path}".encode(), "text/plain")))
    host = keep(Host(f"{server.url}/Zq7x"))
    host.send(method="notifications/roots/list_changed")
    host.close()
    assert capsys.readouterr().err.endswith("HTTP 404 Not Found: No ***.\n")


def test_an_unexpected_exception_is_named_but_not_quoted(linked, monkeypatch, capsys):
    def fail(*_):
        raise ValueError("Invalid header value b'Bearer Zq7x'")

    _, host = linked(Sessions())
    monkeypatch.setattr(Client, "request", fail)
    host.send(method="notifications/initialized")
    failure = host.failure()
    host.close()
    for shown in failure, capsys.readouterr().err:
        assert "ValueError" in shown
        assert "Zq7x" not in shown


DETAILS = "No issues or repos: src/app.py not at 3f2a9c1, #12345; see https://x.test/a/b?page=2"


@pytest.mark.parametrize("status", [200, 400, 403, 404, 429, 500])
@pytest.mark.parametrize("secret", [{}, {"X-MCP-Toolsets": "repos,issues,pull_requests"}])
def test_an_error_with_the_calls_id_keeps_its_details(linked, status, secret):
    said = f"{DETAILS} or pull_requests"
    _, host = linked(lambda e: e.reply(status, error(e, said, id=True)), secret=secret)
    assert said in host.failure()


def test_an_error_keeps_a_word_of_the_path_that_the_call_has_too(keep):
    said = "No issues in shop for sesame, as of v3"
    server = keep(Scripted(lambda e: e.reply(200, error(e, said, id=True))))
    host = keep(Host(f"{server.url}/v3/sesame/shop/issues"))
    assert host.failure(name="list_issues", arguments={"repo": "shop"}) == said.replace(
        "sesame", "***"
    )


@pytest.mark.parametrize("id", [True, False])
def test_a_header_of_plain_words_is_hidden_only_whole(linked, id):
    said = "No issues in repos,issues"
    _, host = linked(lambda e: e.reply(400, error(e, said, id)), secret={"X-A": "repos,issues"})
    assert host.failure() == "No issues in ***"


def test_a_failure_keeps_an_address_of_ordinary_words(linked):
    said = "Authorize at https://github.com/orgs/acme/sso"
    _, host = linked(lambda e: e.reply(403, f"{said}?request=Zq7x.".encode(), "text/plain"))
    assert f"{said}?***." in host.failure()


@pytest.mark.parametrize(
    ("target", "header", "echo"),
    [
        ("?api_key=qwhzkfmvbtrplxcd", "", "qwhzkfmvbtrplxcd"),
        ("?a=1&k=sesame", "", "sesame"),
        ("?k=ab12%2BCd34%2FEf56gh%3D%3D", "", "ab12+Cd34/Ef56gh=="),
        ("/qwhzkfmvbtrplxcd", "", "qwhzkfmvbtrplxcd"),
        ("/sesame", "", "sesame"),
        ("/sesame/tools", "", "c2VzYW1l"),
        ("/4711", "", "4711"),
        ("/correct-horse-battery", "", "correct-horse-battery"),
        ("", "Bearer sk9Xq2LmZ8vB41tt", "sk9Xq2LmZ8vB41"),
        ("", "Bearer sesame", "sesame"),
        ("", "theme=dark; sid=sesame", "sesame"),
    ],
)
def test_a_key_on_its_own_is_in_no_answer_or_log_message(keep, target, header, echo):
    said = f"key {echo} has no access"
    log = {"method": "notifications/message", "params": {"level": "error", "data": said}}
    server = keep(Scripted(lambda e: e.stream(log, error(e, said, id=True))))
    host = keep(Host(server.url + target, secret={"X-A": header} if header else None))
    assert host.ask()["params"] == {"level": "error", "data": "key *** has no access"}
    assert host.receive()["error"]["message"] == "key *** has no access"

import pytest
from proxy.http.scripted import Exchange, Host, Scripted

TOKEN = {"Authorization": "Bearer s3cret"}


def test_the_users_headers_go_with_every_request(linked):
    server, host = linked(plain={"X-Toolsets": "issues", "User-Agent": "mine"}, secret=TOKEN)
    host.ask()
    headers = server.seen[0].headers
    assert (headers["x-toolsets"], headers["authorization"]) == ("issues", "Bearer s3cret")
    assert headers.get_all("user-agent") == ["mine"]


def test_a_rejected_token_is_reported_without_being_shown(keep):
    server = keep(Scripted(lambda exchange: exchange.reply(401, b"bad token s3cret", "text/plain")))
    failure = keep(Host(f"{server.url}/k3y?k3y", secret=TOKEN)).failure()
    assert "HTTP 401 Unauthorized: bad token ***" in failure
    assert "k3y" not in failure
    assert len(server.seen) == 1


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_within_the_origin_is_followed(linked, status):
    server, host = linked(
        lambda e: e.answer() if e.path == "/mcp/" else e.reply(status, location="/mcp/"),
        secret=TOKEN,
    )
    assert "result" in host.ask()
    assert server.seen[1].headers["authorization"] == "Bearer s3cret"


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_nothing_follows_a_redirect_to_another_origin(linked, keep, status):
    other = keep(Scripted())
    _, host = linked(lambda e: e.reply(status, location=f"{other.url}?k3y"), secret=TOKEN)
    assert f"to {other.url}, which was not followed" in host.failure()
    assert not other.seen


@pytest.mark.parametrize(
    ("status", "location", "requests"),
    [(303, "/done", 1), (307, "/mcp", 1), (307, "", 1), (307, "a/", 6), (307, "http://[", 1)],
)
def test_an_unsafe_endless_or_broken_redirect_fails_the_call(linked, status, location, requests):
    server, host = linked(lambda exchange: exchange.reply(status, location=location))
    assert "--url" in host.failure()
    assert len(server.seen) == requests


def test_cookies_are_returned_to_the_server(linked):
    server, host = linked(
        lambda e: e.answer(set_cookie="node=a; Path=/"), secret={"Cookie": "me=1"}
    )
    host.ask()
    server.script = lambda exchange: exchange.answer(set_cookie="node=b")
    host.ask()
    server.script = Exchange.answer
    host.ask()
    cookies = [seen.headers["cookie"] for seen in server.seen]
    assert cookies == ["me=1", "me=1; node=a", "me=1; node=b"]

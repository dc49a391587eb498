import os
import shlex
import sys
import time

import pytest
from proxy.http.real import Authority, Served
from proxy.http.scripted import MODERN, Exchange, Host, Scripted, encoded
from support.command import MCP_HERE, mcp_here
from support.system import needs_extra_authorities
from support.waiting import eventually
from support.wire import STATELESS, Wire

pytestmark = pytest.mark.usefixtures("browser")


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def url(keep, authority):
    return keep(Served(authority=authority)).url


def works(host):
    return "result" in host.ask("tools/list")


def stores(home):
    return list(home.rglob("oauth.sqlite3"))


def test_calls_share_one_sign_in_and_later_runs_need_none(keep, url, authority, capfd):
    host = keep(Host(url))
    for id in range(3):
        host.start(id, "tools/list")
    assert ["result" in host.receive() for _ in range(3)] == [True] * 3
    assert works(keep(Host(url)))
    assert authority.prompts == 1
    assert capfd.readouterr().out == ""


@needs_extra_authorities
def test_signing_in_trusts_the_certificates_that_node_adds(keep, authority, tls, monkeypatch):
    certificate = os.environ["SSL_CERT_FILE"]
    url = keep(Served(authority=authority, certificate=certificate)).url
    monkeypatch.setenv("BROWSER", f"{os.environ['BROWSER']} {shlex.quote(certificate)}")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", certificate)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "Signed in" in mcp_here("wrap", "--url", url, "--sign-in").stdout


def test_a_session_is_opened_after_signing_in(keep, url):
    assert "result" in keep(Host(url)).shake_hands().ask("tools/list", modern=False)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_only_the_user_can_read_the_tokens(keep, url, home):
    assert works(keep(Host(url)))
    [store] = stores(home)
    assert (store.stat().st_mode & 0o777, store.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_rejected_token_is_refreshed_and_a_revoked_one_takes_a_new_sign_in(keep, url, authority):
    host = keep(Host(url))
    assert works(host)
    authority.access.clear()
    assert works(host)
    assert authority.prompts == 1
    authority.access.clear()
    authority.refresh.clear()
    assert works(host)
    assert authority.prompts == 2


def test_a_token_that_lacks_a_scope_takes_a_new_sign_in(keep, url, authority):
    host = keep(Host(url))
    assert works(host)
    for token in authority.access.values():
        token.scopes = []
    assert works(host)
    assert authority.prompts == 2


def test_a_sign_in_that_is_never_finished_does_not_keep_wrap_alive(url, monkeypatch):
    monkeypatch.setenv("BROWSER", f"{shlex.quote(sys.executable)} -c pass %s")
    with Wire([*MCP_HERE, "wrap", "--url", url], STATELESS) as host:
        id = host.start("tools/list")
        eventually(lambda: "to sign in, open" in host.stderr)
        host.send({"method": "notifications/cancelled", "params": {"requestId": id}})
        assert host.close() == 0


def test_a_declined_sign_in_fails_the_waiting_calls_and_the_next_asks_again(keep, url, authority):
    authority.agrees = False
    host = keep(Host(url))
    host.start(1, "tools/list")
    host.start(2, "tools/list")
    for _ in range(2):
        assert "HTTP 401. Signing in failed" in host.receive()["error"]["message"]
    assert authority.prompts == 1
    authority.agrees = True
    assert works(host)


def test_a_server_that_rejects_every_token_gets_one_prompt_for_a_call(keep, url, authority):
    async def reject(token):
        return None

    authority.load_access_token = reject
    assert "HTTP 401" in keep(Host(url)).failure()
    assert authority.prompts == 1


def gated(keep, url, refuse):
    """A server that signs in through the one at `url`, and answers its first call with `refuse`."""

    def script(exchange):
        if "oauth-protected-resource" in exchange.path:
            issuers = [url.removesuffix("/mcp")]
            exchange.reply(200, {"resource": server.url, "authorization_servers": issuers})
        elif not exchange.headers["authorization"]:
            exchange.reply(401)
        elif server.got("tools/call") == server.seen[-1:]:
            refuse(exchange)
        else:
            exchange.answer()

    server = keep(Scripted(script))
    host = keep(Host(server.url))
    assert works(host)
    return server, host


@pytest.mark.parametrize(
    ("status", "challenge", "calls"),
    [
        (401, 'Bearer error="invalid_token"', 2),
        (403, 'Bearer scope="issues", error="insufficient_scope"', 2),
        (401, None, 1),
        (403, 'Bearer error="denied", error_description="not insufficient_scope"', 1),
    ],
)
def test_a_rejected_call_is_repeated_only_after_a_challenge(keep, url, status, challenge, calls):
    headers = {"www_authenticate": challenge} if challenge else {}
    server, host = gated(keep, url, lambda exchange: exchange.reply(status, **headers))
    assert ("result" in host.ask()) == (calls == 2)
    assert len(server.got("tools/call")) == calls
    assert "result" in host.ask()


def test_an_expired_token_is_refreshed_before_a_call_is_risked(keep, url, authority, monkeypatch):
    server, host = gated(keep, url, Exchange.answer)
    later = time.time() + authority.lifetime
    monkeypatch.setattr(time, "time", lambda: later + 1)
    assert "result" in host.ask()
    before, after = server.got("tools/list")[-1], server.got("tools/call")[0]
    assert before.headers["authorization"] != after.headers["authorization"]
    assert authority.prompts == 1


def test_a_given_token_is_never_replaced_by_a_sign_in(keep, url, authority, home):
    assert "HTTP 401" in keep(Host(url, secret={"Authorization": "Bearer wrong"})).failure()
    assert (authority.prompts, stores(home)) == (0, [])


def test_a_server_without_oauth_gets_advice_on_tokens(linked):
    _, host = linked(lambda exchange: exchange.reply(401 if exchange.path == "/mcp" else 404))
    assert "--bearer-env" in host.failure()


def test_tokens_for_loopback_stay_away_from_proxies_and_other_servers(keep, url, monkeypatch):
    other = keep(Scripted())
    monkeypatch.setenv("HTTP_PROXY", other.origin)
    assert works(keep(Host(url)))
    assert works(keep(Host(other.url)))
    assert [seen.headers["authorization"] for seen in other.seen] == [None]


def test_signing_in_ahead_of_time_and_out_again(url, authority, home):
    assert "Signed in" in mcp_here("wrap", "--url", url, "--sign-in").stdout
    listing = encoded({"id": 1, "method": "tools/list", "params": {"_meta": MODERN}}).decode()
    assert "list_issues" in mcp_here("wrap", "--url", url, input=f"{listing}\n").stdout
    assert authority.prompts == 1
    assert "revoked the tokens" in mcp_here("wrap", "--url", url, "--sign-out").stdout
    assert (authority.access, stores(home)) == ({}, [])
    assert "not signed in" in mcp_here("wrap", "--url", url, "--sign-out").stdout


def test_a_damaged_store_is_named_and_signing_out_clears_it(keep, url, home):
    assert works(keep(Host(url)))
    stores(home)[0].write_bytes(b"damaged" * 100)
    assert "--sign-out" in keep(Host(url)).failure()
    assert mcp_here("wrap", "--url", url, "--sign-out").returncode == 0
    assert works(keep(Host(url)))

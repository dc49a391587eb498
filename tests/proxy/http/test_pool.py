import base64
import os

import pytest
from proxy.http.scripted import NAME, Exchange, Host, Scripted
from support.system import needs_extra_authorities
from support.waiting import eventually

from mcp_here.errors import HereError
from mcp_here.proxy.http import link, pool
from mcp_here.proxy.http.origin import Origin


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(link, "CALLS_AT_ONCE", 1)


@pytest.mark.parametrize("script", [Exchange.answer, lambda e: e.stream(e.response())])
def test_calls_share_a_connection(linked, one_at_a_time, script):
    server, host = linked(script)
    for _ in range(5):
        host.ask()
    assert len({seen.port for seen in server.seen}) == 1


@pytest.mark.parametrize(
    "script",
    [
        lambda e: (e.answer(), e.cut()),
        lambda e: e.answer(connection="close"),
        lambda e: (e.stream(e.response(), end=False), e.wait_for_hang_up()),
    ],
)
def test_a_connection_that_is_closed_or_still_streaming_is_not_reused(linked, script):
    server, host = linked(script)
    for _ in range(2):
        assert "result" in host.ask()
        eventually(lambda: server.seen[-1].over)
    assert len({seen.port for seen in server.seen}) == 2


def test_a_long_idle_connection_is_not_reused(linked, one_at_a_time, monkeypatch):
    monkeypatch.setattr(pool, "_IDLE_SECONDS", 0)
    server, host = linked()
    host.ask()
    host.ask()
    assert len({seen.port for seen in server.seen}) == 2


def test_a_refused_connection_fails_one_call(linked, keep):
    server, host = linked()
    server.close()
    failure = host.failure()
    assert f"Cannot connect to {server.origin}" in failure
    assert "Nothing was sent" in failure
    keep(Scripted(port=server.server_port))
    assert "result" in host.ask()


def test_a_trusted_server_is_reached_and_can_be_hung_up_on(keep, tls):
    server = keep(Scripted(tls=tls))
    host = keep(Host(server.url))
    assert "result" in host.ask()
    server.script = Exchange.wait_for_hang_up
    host.start("slow")
    eventually(lambda: len(server.seen) == 2)
    host.cancel("slow")
    eventually(lambda: server.seen[1].over)


def test_an_unknown_certificate_is_refused(keep, tls, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    server = keep(Scripted(tls=tls))
    assert "is not trusted" in keep(Host(server.url)).failure()
    assert not server.seen


@pytest.mark.parametrize("is_missing", [pytest.param(False, marks=needs_extra_authorities), True])
def test_the_certificates_that_node_adds_are_trusted(keep, tls, monkeypatch, is_missing):
    path = os.environ["SSL_CERT_FILE"]
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", f"{path}.gone" if is_missing else path)
    if not is_missing:
        monkeypatch.delenv("SSL_CERT_FILE")
    server = keep(Scripted(tls=tls))
    assert "result" in keep(Host(server.url)).ask()


def test_a_certificate_for_another_name_is_refused(keep, tls):
    server = keep(Scripted(tls=tls))
    assert "mismatch" in keep(Host(server.url.replace("127.0.0.1", "localhost"))).failure()
    assert not server.seen


def test_https_is_tunnelled_and_each_login_goes_only_to_its_owner(keep, tls, monkeypatch):
    def script(exchange):
        if exchange.method != "CONNECT":
            return exchange.answer()
        exchange.head(200)
        with tls.wrap_socket(exchange.connection.dup(), server_side=True) as inside:
            return Exchange(inside, exchange.client_address, exchange.server)

    proxy = keep(Scripted(script))
    monkeypatch.setenv("HTTPS_PROXY", proxy.origin.replace("//", "//me:p%40ss@"))
    assert "result" in keep(Host(f"https://{NAME}/mcp", secret={"Authorization": "t"})).ask()
    tunnel, call = proxy.seen
    assert (tunnel.path, call.path, call.headers["host"]) == (f"{NAME}:443", "/mcp", NAME)
    assert tunnel.headers["proxy-authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert (tunnel.headers["authorization"], call.headers["proxy-authorization"]) == (None, None)


def test_a_proxys_refusal_is_named(keep, monkeypatch):
    proxy = keep(Scripted(lambda exchange: exchange.reply(407)))
    monkeypatch.setenv("ALL_PROXY", proxy.origin.removeprefix("http://"))
    failure = keep(Host(f"https://{NAME}/mcp")).failure()
    assert f"through the proxy {proxy.origin}" in failure
    assert "407" in failure


def test_plain_http_goes_through_the_proxy_but_never_signs_in(keep, monkeypatch):
    proxy = keep(Scripted(lambda exchange: exchange.reply(401)))
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert "HTTP 401" in keep(Host(f"http://{NAME}:8080/mcp")).failure()
    [call] = proxy.seen
    assert (call.path, call.headers["host"]) == (f"http://{NAME}:8080/mcp", f"{NAME}:8080")


@pytest.mark.parametrize("url", ["http://localhost", "https://127.0.0.2", "https://a.corp.invalid"])
def test_loopback_and_exempt_hosts_skip_the_proxy(monkeypatch, url):
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "other.invalid, .corp.invalid")
    assert pool.proxy_for(Origin.of(url)) is None


@pytest.mark.parametrize("url", ["socks5://me:s3cret@127.0.0.1:1", "http://me:s3cret@127.0.0.1:x"])
def test_a_proxy_that_cannot_be_used_is_an_error_rather_than_skipped(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url)
    with pytest.raises(HereError, match="HTTPS_PROXY") as raised:
        pool.proxy_for(Origin.of(f"https://{NAME}"))
    assert "s3cret" not in str(raised.value)

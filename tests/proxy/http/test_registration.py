"""Signing in as a registered app, or with a client ID metadata document."""

import re
import socket
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from mcp.client.oauth import OAuthError
from mcp.shared.auth import OAuthClientInformationFull
from proxy.http.real import Authority, Served
from proxy.http.scripted import Host, Scripted
from support.command import MCP_HERE, mcp_here
from support.wire import STATELESS

from mcp_here.proxy.http import oauth_errors
from mcp_here.proxy.http.quoting import Quoter
from mcp_here.proxy.http.registration import Registration

pytestmark = pytest.mark.usefixtures("browser")

SECRET, DOCUMENT = "Zq7xK9wPv2Lm", "https://app.invalid/client.json"


class Issuer:
    """A script for a server that is its own issuer, at `path`. It has no dynamic registration."""

    def __init__(self, path="/login/oauth", **metadata):
        self.path, self.metadata, self.asked = path, metadata, []
        self.grant = {"access_token": "granted", "token_type": "bearer"}

    def __call__(self, exchange):
        origin, url = exchange.server.origin, urlsplit(exchange.path)
        issuer = origin + self.path
        if "oauth-protected-resource" in url.path:
            exchange.reply(200, {"resource": origin, "authorization_servers": [issuer]})
        elif url.path == f"/.well-known/oauth-authorization-server{self.path}":
            ends = {f"{end}_endpoint": f"{origin}/{end}" for end in ("authorization", "token")}
            pkce = {"code_challenge_methods_supported": ["S256"]}
            exchange.reply(200, {"issuer": issuer, **ends, **pkce, **self.metadata})
        elif url.path == "/authorization":
            self.asked.append(query := dict(parse_qsl(url.query)))
            outcome = urlencode({"code": "c", "state": query["state"], "iss": issuer})
            exchange.reply(302, location=f"{query['redirect_uri']}?{outcome}")
        elif url.path == "/token":
            exchange.reply(200, self.grant)
        elif exchange.headers["authorization"] == "Bearer granted":
            exchange.answer()
        else:
            exchange.reply(401, www_authenticate="Bearer")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_a_registered_app_signs_in_refreshes_and_signs_out(keep, connect, home, monkeypatch):
    authority, callback = Authority(registers=False), f"http://127.0.0.1:{free_port()}/back"
    authority.clients["app"] = OAuthClientInformationFull(
        client_id="app",
        client_secret=SECRET,
        redirect_uris=[callback],
        token_endpoint_auth_method="client_secret_post",
        scope="issues wiki",
    )
    url = keep(Served(authority=authority)).url
    monkeypatch.setenv("APP_SECRET", SECRET)
    wrap = ["wrap", "--url", url, "--client-id", "app", "--client-secret-env", "APP_SECRET"]
    wrap += ["--issuer", url.removesuffix("/mcp"), "--redirect-uri", callback]
    wrap += ["--scope", "issues wiki"]
    assert "Signed in" in mcp_here(*wrap, "--sign-in").stdout
    authority.access.clear()
    assert "list_issues" in connect([*MCP_HERE, *wrap], STATELESS).tools()
    assert [request.scopes for request in authority.requests] == [["issues", "wiki"]]
    assert not any(SECRET.encode() in f.read_bytes() for f in home.rglob("*") if f.is_file())
    assert "revoked the tokens" in mcp_here(*wrap, "--sign-out").stdout


def test_each_error_leads_to_the_options_that_work(keep, monkeypatch):
    server = keep(Scripted(issuer := Issuer("/72f988bf/v2.0")))
    monkeypatch.setenv("APP_SECRET", SECRET)
    wrap, named = ["wrap", "--url", server.url, "--sign-in"], server.origin + issuer.path
    assert f"--client-id ID --issuer {named} " in mcp_here(*wrap).stderr
    wrap += ["--client-id", "app", "--client-secret-env", "APP_SECRET"]
    assert f"add --issuer {named}\n" in mcp_here(*wrap).stderr
    assert issuer.asked == []
    assert "Signed in" in mcp_here(*wrap, "--issuer", named).stdout
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/callback", issuer.asked[0]["redirect_uri"])


def test_a_secret_goes_to_no_issuer_but_its_own(keep):
    server = keep(Scripted(Issuer("/other")))
    app = Registration("app", SECRET, issuer=f"{server.origin}/login/oauth")
    assert "Check --issuer" in keep(Host(server.url, registration=app)).failure()
    assert not {"/authorization", "/token"} & {urlsplit(seen.path).path for seen in server.seen}


def test_a_wrong_secret_is_explained_and_not_shown(keep):
    server = keep(Scripted(issuer := Issuer()))
    issuer.grant = {"error": "incorrect_client_credentials", "error_description": f"Not {SECRET}"}
    app = Registration("app", SECRET, issuer=f"{server.origin}/login/oauth")
    failure = keep(Host(server.url, registration=app)).failure()
    assert "incorrect_client_credentials: Not ***" in failure
    assert "--client-secret-env" in failure


def test_a_busy_callback_port_is_explained(keep):
    server = keep(Scripted(Issuer("")))
    app = Registration("app", issuer=server.origin, redirect_uri=f"{server.origin}/callback")
    assert "--redirect-uri" in keep(Host(server.url, registration=app)).failure()


@pytest.mark.parametrize("names_itself", [True, False])
def test_a_metadata_document_is_the_client_id(keep, names_itself):
    issuer = Issuer(
        "",
        client_id_metadata_document_supported=True,
        authorization_response_iss_parameter_supported=names_itself,
    )
    server = keep(Scripted(issuer))
    document = Registration(client_metadata_url=DOCUMENT)
    if not names_itself:
        assert "add --issuer" in keep(Host(server.url, registration=document)).failure()
        document = Registration(client_metadata_url=DOCUMENT, issuer=server.origin)
    assert "result" in keep(Host(server.url, registration=document)).ask()
    [asked] = issuer.asked
    assert (asked["client_id"], urlsplit(asked["redirect_uri"]).path) == (
        DOCUMENT,
        "/cimd/callback",
    )


def test_where_documents_are_unknown_the_client_registers_itself(keep):
    url = keep(Served(authority=(authority := Authority()))).url
    host = keep(Host(url, registration=Registration(client_metadata_url=DOCUMENT)))
    assert "result" in host.ask("tools/list")
    assert len(authority.clients) == 1


@pytest.mark.parametrize(
    "metadata",
    [
        {},
        {"issuer": f"https://other.invalid/{SECRET}"},
        {"code_challenge_methods_supported": [], "client_id_metadata_document_supported": True},
        {"authorization_endpoint": None, "client_id_metadata_document_supported": True},
        {"revocation_endpoint": f"http://{SECRET}.invalid/revoke"},
    ],
)
def test_a_failed_sign_in_names_our_options_and_no_key(keep, metadata):
    names_itself = {"authorization_response_iss_parameter_supported": True}
    server = keep(Scripted(Issuer(f"/{SECRET}", **names_itself, **metadata)))
    url = f"{server.url}/{SECRET}"
    done = mcp_here("wrap", "--url", url, "--client-metadata-url", DOCUMENT, "--sign-in")
    assert "--bearer-env" in done.stderr
    assert not re.search(rf"{SECRET}|\w=|ServerSettings|Traceback", done.stderr, re.IGNORECASE)


def test_every_reason_names_only_options_that_exist():
    options = set(re.findall(r"--[a-z-]+", mcp_here("wrap", "--help").stdout))
    for reason in [*oauth_errors._REASONS, "a_new_one"]:
        error = oauth_errors.explain(OAuthError("Set resource=", reason=reason), Quoter("/", ()))
        assert set() < set(re.findall(r"--[a-z-]+", error.fix)) <= options
        assert "resource=" not in str(error)

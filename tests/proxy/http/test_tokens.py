"""A token folder as version 0.1.0 wrote it keeps working, whatever the SDK writes today."""

import hashlib
import json
import sqlite3
import time
from contextlib import closing

import pytest
from mcp.server.auth.provider import AccessToken, RefreshToken
from mcp.shared.auth import OAuthClientInformationFull
from proxy.http.real import Authority, Served
from proxy.http.scripted import Host
from support.command import mcp_here

from mcp_here.folders import state_folder

pytestmark = pytest.mark.usefixtures("browser")

RECORD = """{
"version":1,"context":{"server_url":"ORIGIN/mcp","user_id":"local","account":null},"lock":null,
"tokens":{"access_token":"old-access","refresh_token":"old-refresh","token_type":"Bearer",
"issued_at":1700000000.5,"expires_at":EXPIRY,"scopes":["issues"],"requested_scopes":["issues"],
"authorization_server":{"issuer":"ORIGIN","token_endpoint":"ORIGIN/token",
"authorization_endpoint":null,"registration_endpoint":null,"revocation_endpoint":"ORIGIN/revoke",
"scopes_supported":[],"code_challenge_methods_supported":[],
"token_endpoint_auth_methods_supported":["client_secret_post","client_secret_basic","none"],
"client_id_metadata_document_supported":false,
"authorization_response_iss_parameter_supported":false},"resource":"ORIGIN/mcp",
"client":{"issuer":"ORIGIN","client_id":"old-client","client_secret":null,
"client_secret_expires_at":null,"token_endpoint_auth_method":"none","metadata":null,
"kind":"dynamic","extra":{"scope":"issues","client_id_issued_at":1700000000}},"extra":{}},
"failure":null,"authorization_id":"1c153de95d6a8ef759f4c7e7fe72679a",
"authorization_times":[1700000000.5],
"token_params_digest":"e10808d43975dc400731053386849f864f297e6c4f7519c380f3dbaf7067a840",
"rejections":0,"registration_inputs":{"redirect_uri":"http://127.0.0.1:44143/{issuer_hash}/callback",
"digest":"e9d7bc72e11dfebd01e1e9f237af619c10010d6b0c7c7f28931ac95b5817263a"}}"""


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def write_folder(url, expiry):
    folder = state_folder() / "oauth" / sha256(url)[:32]
    folder.mkdir(0o700, parents=True)
    (folder / "signed-in").touch(0o600)
    key = f"410f56ffc397313bc96deb8d6ac150e9/tokens/{sha256(json.dumps(['', 'local', url, None]))}"
    record = RECORD.replace("ORIGIN", url.removesuffix("/mcp")).replace("EXPIRY", str(expiry))
    (folder / "oauth.sqlite3").touch(0o600)
    with closing(sqlite3.connect(folder / "oauth.sqlite3")) as store, store:
        store.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB, expires_at REAL)")
        store.execute("CREATE INDEX entries_by_expiry ON entries (expires_at)")
        store.execute("INSERT INTO entries VALUES (?, ?, ?)", (key, record, float("inf")))


@pytest.mark.parametrize("expired", [False, True])
def test_old_tokens_are_used_refreshed_and_revoked_with_no_new_sign_in(keep, expired):
    authority, granted = Authority(), {"client_id": "old-client", "scopes": ["issues"]}
    authority.clients["old-client"] = OAuthClientInformationFull(
        client_id="old-client", redirect_uris=None, token_endpoint_auth_method="none"
    )
    authority.access["old-access"] = AccessToken(token="old-access", **granted)
    authority.refresh["old-refresh"] = RefreshToken(token="old-refresh", **granted)
    url = keep(Served(authority=authority)).url
    write_folder(url, time.time() + (-1 if expired else 3600))
    assert "result" in keep(Host(url)).ask("tools/list")
    assert (authority.prompts, "old-refresh" in authority.refresh) == (0, not expired)
    assert "revoked the tokens" in mcp_here("wrap", "--url", url, "--sign-out").stdout

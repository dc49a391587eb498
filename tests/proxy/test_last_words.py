"""The end of a failed server's log goes to the model, which the bare server's never would."""

from io import BytesIO

import pytest

from mcp_here.proxy.secrets import secrets_in
from mcp_here.proxy.stdio.child_log import ChildLog


def last_words(said, **variables):
    log = ChildLog(BytesIO(said.encode()))
    log.pass_on()
    return log.last_words(lambda: secrets_in([], variables, variables))


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("cannot reach postgres://shop:{}@db/shop", "letmein"),
        ("headers: {{ Authorization: 'Bearer {}' }}", "abc.DEF-ghi"),
        ("Authorization: Basic {}", "bWU6bGV0bWVpbg=="),
        ('settings: {{"apiKey": "{}"}}', "letmein"),
        ("{{'db_password': '{}'}}", "letmein"),
        ("GET https://example.test/?access_token={}&page=1", "letmein"),
        ("AWS_SECRET_ACCESS_KEY={}", "abc/def"),
        ("password: {}", "hunter2"),
        ("Bad credentials for {}", "ghp_0123456789abcdefABCD"),
        ("token: \x1b[32m'{}'\x1b[39m", "letmein"),
    ],
)
def test_a_secret_that_it_read_from_a_file_is_masked(said, secret):
    assert last_words(said.format(secret)) == last_words(said.format("***"))
    assert "***" in last_words(said.format(secret))


@pytest.mark.parametrize(
    "said",
    [
        "KeyError: 'database_url'",
        "Missing key: 'API_TOKEN'",
        "token: missing",
        "Basic authentication failed: 401",
        "Cannot find module '/home/me/.npm/_npx/0123456789abcdef/server.js'",
        "connect ECONNREFUSED 127.0.0.1:5432 at 2026-01-06T06:35:28.000Z",
        "No such package: mcp-server-postgres-v2",
    ],
)
def test_the_cause_stays(said):
    assert last_words(said) == said


def test_a_key_that_starts_with_a_slash_is_no_path():
    assert last_words("Refused: /wJalr+XUt", SIGNING_KEY="/wJalr+XUt") == "Refused: ***"


def test_a_secret_is_not_given_away_by_being_cut():
    secret = "open-sesame-" * 20
    said = last_words(secret + "\n    at start (server.js)" * 320 + "\nStopped.", API_TOKEN=secret)
    assert said == "Stopped."

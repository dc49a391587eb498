"""The options are only read here: no test in this file makes a connection."""

import argparse
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mcp_here.cli import remote
from mcp_here.errors import HereError
from mcp_here.proxy.http.endpoint import Endpoint

URL = "https://mcp.invalid/mcp"


def options(*arguments):
    parser = argparse.ArgumentParser()
    remote.add_options(parser)
    return parser.parse_args(arguments)


def endpoint(*arguments, url=URL):
    return remote.endpoint_from(options("--url", url, *arguments))


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret\r\n")
    monkeypatch.setenv("PREFIXED", "Bearer s3cret")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("UNEXPANDED", "${input:token}")
    monkeypatch.setenv("TWO_LINES", "s3cret\nX-Other: 1")


@pytest.mark.parametrize("variable", ["TOKEN", "PREFIXED"])
def test_secrets_come_from_variables(variable):
    found = endpoint("--bearer-env", variable, "--header-env", "X-A=TOKEN", "--header", "X-B: c=d")
    assert found.headers == {"authorization": "Bearer s3cret", "x-a": "s3cret", "x-b": "c=d"}
    assert "s3cret" not in repr(found)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--bearer-env", "MISSING"], "MISSING, named by --bearer-env, is not set"),
        (["--bearer-env", "EMPTY"], "EMPTY, named by --bearer-env, is not set"),
        (["--header-env", "X-A=UNEXPANDED"], "UNEXPANDED, named by --header-env, is not set"),
        (["--bearer-env", "ghp_s3cret"], "not the secret itself"),
        (["--bearer-env", "TWO_LINES"], "not one line"),
        (["--bearer-env", "TOKEN", "--header", "authorization: s3cret"], "only one"),
        (["--header", "s3cret"], "no value"),
        (["--header", "Bearer s3cret=="], "has a space"),
        (["--header", "X-A: caf\xe9"], "ASCII"),
        (["--header", "Mcp-Session-Id: 1"], "belongs to the protocol"),
    ],
)
def test_a_bad_header_is_explained_without_showing_a_secret(arguments, cause):
    with pytest.raises(HereError, match=cause) as raised:
        endpoint(*arguments)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "mcp.invalid/mcp",
        "ftp://a",
        "https://",
        "https://a:x",
        "https://a b",
        "${URL}",
    ],
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(HereError, match="not a valid"):
        endpoint(url=url)


def test_a_password_in_the_url_is_refused():
    with pytest.raises(HereError, match="--header-env"):
        endpoint(url="https://me:s3cret@mcp.invalid/")


@pytest.mark.parametrize(
    ("given", "used"),
    [
        (" HTTPS://MCP.Invalid:443?a=b#c\n", "https://mcp.invalid/?a=b"),
        ("http://[::1]:8000/a b/%C3%A9/\xe9", "http://[::1]:8000/a%20b/%C3%A9/%C3%A9"),
        ("https://b\xfccher.invalid", "https://xn--bcher-kva.invalid/"),
    ],
)
def test_a_url_is_put_in_its_usual_form(given, used):
    assert endpoint(url=given).url == used


@example("http://][:: ")
@given(st.text("a1.:/@[]%?# \xe9\n").map("http://{}".format))
def test_any_url_is_refused_or_has_a_stable_form(url):
    try:
        found = Endpoint.parse(url)
    except HereError:
        return
    assert Endpoint.parse(found.url) == found


@pytest.mark.parametrize(
    "arguments",
    [["--bearer-env", "TOKEN"], ["--header-env", "X-A=TOKEN"], ["--header", "X-Api-Key: k"]],
)
def test_credentials_use_plain_http_only_with_loopback(arguments):
    for host in ["localhost", "127.0.0.2", "[::1]"]:
        assert endpoint(*arguments, url=f"http://{host}:1").secrets
    for host in ["mcp.invalid", "localhost.invalid", "127.0.0.1.invalid"]:
        with pytest.raises(HereError, match="unencrypted"):
            endpoint(*arguments, url=f"http://{host}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--client-id", ""], "--client-id is not"),
        (["--client-id", "${ID}"], "--client-id is not"),
        (["--client-secret-env", "TOKEN"], "Add --client-id"),
        (["--client-id", "a", "--client-secret-env", "MISSING"], "MISSING, named by --client-sec"),
        (["--client-id", "a", "--client-secret-env", "s3cret"], "not the secret itself"),
        (["--client-id", "a", "--client-metadata-url", "https://a.invalid/c"], "only one"),
        (["--client-id", "a", "--bearer-env", "TOKEN"], "no signing in"),
        (["--client-metadata-url", "https://a.invalid/"], "with a path"),
        (["--client-metadata-url", "http://localhost/c"], "with a path"),
        (["--client-metadata-url", "https://a.invalid/%2e%2E/c"], "with a path"),
        (["--issuer", "github.com"], "--issuer is not"),
        (["--issuer", "http://a.invalid"], "--issuer is not"),
        (["--issuer", "https://me:s3cret@a.invalid"], "--issuer is not"),
        (["--redirect-uri", "https://a.invalid/callback"], "--redirect-uri is not"),
        (["--redirect-uri", "http://localhost:99999/callback"], "--redirect-uri is not"),
        (["--redirect-uri", "http://localhost/{a}"], "--redirect-uri is not"),
        (["--scope", "a", "--url", "http://mcp.invalid"], "unencrypted"),
    ],
)
def test_a_bad_oauth_option_is_explained_without_showing_a_secret(arguments, cause):
    with pytest.raises(HereError, match=cause) as raised:
        endpoint(*arguments)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("arguments", [["--sign-in"], ["--bearer-env", "A"], ["--client-id", "a"]])
def test_remote_options_need_a_url(arguments):
    with pytest.raises(HereError, match=f"{arguments[0]} is for remote servers"):
        remote.run_account_action(options(*arguments))


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.remote", "http.client"),
        ("proxy.http.link", "mcp"),
        ("proxy.http.link", "mcp_here.proxy.http.quoting"),
        ("proxy.http.link", "mcp_here.proxy.http.registration"),
    ],
)
def test_what_is_slow_to_import_waits_until_it_is_needed(module, heavy):
    code = f"import sys, mcp_here.{module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

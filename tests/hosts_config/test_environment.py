import json

import pytest

from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import in_dotenv
from mcp_here.hosts.known import known_hosts


def environment(host, folder=None, **table):
    return Environment(Entry(known_hosts()[host], (), table), folder)


@pytest.mark.parametrize(
    ("host", "text", "expected"),
    [
        ("claude-code", "${Mixed_Case} $lower ${UNSET} ${UNSET:-d}", "a $lower ${UNSET} d"),
        ("claude-code", "[${EMPTY}] [${EMPTY:-d}]", "[] []"),
        ("gemini", "${Mixed_Case} $lower $UNSET ${UNSET:-d}", "a b $UNSET d"),
        ("gemini", "[${EMPTY}] [${EMPTY:-d}] [${UNSET:-}]", "[] [d] []"),
        ("opencode", "{env:lower} ${lower}", "b ${lower}"),
        ("codex", "${lower} $lower", "${lower} $lower"),
    ],
)
def test_each_host_expands_in_its_own_way(host, text, expected, monkeypatch):
    for name, value in {"Mixed_Case": "a", "lower": "b", "EMPTY": ""}.items():
        monkeypatch.setenv(name, value)
    assert environment(host).expanded(text) == expected


@pytest.mark.parametrize(
    ("name", "value", "passes"),
    [
        ("GH_REPO", "a/b", True),
        ("MY_TOKEN", "x", False),
        ("SSL_CERT_FILE", "x", False),
        ("HTTPS_PROXY", "http://me:x@localhost", False),
        ("LISTED_KEY", "x", True),
        ("UNWANTED", "x", False),
    ],
)
def test_gemini_redacts(name, value, passes, home, monkeypatch):
    redaction = {"allowed": ["listed_key"], "blocked": ["UNWANTED"]}
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(
        json.dumps({"security": {"environmentVariableRedaction": redaction}})
    )
    monkeypatch.setenv(name, value)
    assert (name in environment("gemini").of_server) == passes
    assert environment("gemini", env={name: f"${name}"}).of_server[name] == value


def test_an_editors_env_file_counts(tmp_path):
    (tmp_path / "vars").write_text("A=file\nB=file\n")
    found = environment("vscode", tmp_path, envFile="vars", env={"B": "entry"}).of_server
    assert (found["A"], found["B"]) == ("file", "entry")


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_dotenv_file_is_read_as_people_save_it(start, newline, tmp_path):
    lines = "A=a # why", "# B=b", "export C = 'c #'", 'D="d"', "E="
    (tmp_path / ".env").write_bytes((start + newline.join(lines)).encode())
    assert in_dotenv(tmp_path / ".env") == {"A": "a", "C": "c #", "D": "d", "E": ""}

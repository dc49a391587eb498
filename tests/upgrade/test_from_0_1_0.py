"""What version 0.1.0 left on a user's disk opens whole, whatever we and the SDK write today."""

import hashlib
import json
import re
import sqlite3
import sys
import time
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from mcp.server.auth.provider import AccessToken, RefreshToken
from mcp.shared.auth import OAuthClientInformationFull
from proxy.http.real import Authority, Served
from support.command import MCP_HERE, mcp_here

FILES = tomllib.loads(Path(__file__).with_name("0.1.0.toml").read_text(encoding="utf-8"))
BEFORE, AFTER = FILES["before"], FILES["after"]
OLD_HOME, OLD_URL = "/home/me/", "http://127.0.0.1:8976/mcp"
OLD_FOLDERS = r"^\.(config|local/state)/mcp-here"
# Spelt out, so that a test fails if ours move.
OTHER_FOLDERS = {
    "darwin": "Library/Application Support/mcp-here",
    "win32": "AppData/Local/mcp-here",
}


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def place(home, name):
    path = home / re.sub(OLD_FOLDERS, OTHER_FOLDERS.get(sys.platform, r"\g<0>"), name)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    return path


def run(*arguments, cwd=None):
    done = mcp_here(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def hosts_files(home):
    files = (path for path in home.rglob("*") if path.is_file() and "mcp-here" not in path.parts)
    return {path.relative_to(home).as_posix(): path.read_bytes().decode() for path in files}


@pytest.fixture
def installed(home):
    """Only the paths in our own files change, and the names that are made from them."""

    def moved(old):
        return str(home / old.removeprefix(OLD_HOME))

    files = {name: text for name, text in AFTER.items() if "/oauth/" not in name}
    ids = {}
    for name, text in files.items():
        if re.search(r"/installs/.*\.json", name):
            record = json.loads(text)
            ids[sha256(record["path"])[:16]] = sha256(moved(record["path"]))[:16]
            record["path"] = moved(record["path"])
            record["created_folders"] = list(map(moved, record["created_folders"]))
            files[name] = json.dumps(record)
        elif name.endswith("projects.json"):
            files[name] = text.replace(OLD_HOME, f"{home.as_posix()}/")
    for name, text in files.items():
        place(home, re.sub("[0-9a-f]{16}", lambda id: ids[id[0]], name)).write_bytes(text.encode())


@pytest.mark.usefixtures("installed")
def test_saved_projects_are_found_and_outlast_a_new_one(home, repo):
    run("projects", "add", "widgets", repo.path)
    saved = json.loads(run("projects", "list", "--json"))
    assert {name: Path(folder) for name, folder in saved.items()} == {
        "shop": home / "shop",
        "café": home / "café",
        "widgets": repo.path,
    }
    assert json.loads(run("where", "shop", "--json", cwd=repo.path))["root"] == str(home / "shop")


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("is_installed_again", [False, True])
def test_uninstall_restores_every_file_byte_for_byte(home, is_installed_again):
    if is_installed_again:
        run("install", "claude-code", "codex", "gemini", "opencode", "cursor", "--yes", cwd=home)
        assert [name for name, text in hosts_files(home).items() if ".local/bin/" in text] == []
    run("uninstall", "--yes")
    assert hosts_files(home) == BEFORE
    assert not (home / ".cursor").exists()
    assert not list(home.rglob("installs/*"))


@pytest.mark.usefixtures("installed")
def test_uninstall_keeps_what_was_edited_since(home):
    def edited(text):
        for old, new in ("mcp-server-git", "mcp-server-git@2"), ("opus", "haiku"), ("Mine", "Ours"):
            text = text.replace(old, new)
        return text

    for name in BEFORE:
        (home / name).write_bytes(edited(AFTER[name]).encode())
    run("uninstall", "--yes")
    # A value that is written back, such as the headers, may be spaced in another way.
    restored = {name: text.replace(" ", "") for name, text in hosts_files(home).items()}
    assert restored == {name: edited(text).replace(" ", "") for name, text in BEFORE.items()}


def write_tokens(home, url, issued):
    """For a server on another port, which is in the store and in the names made from its URL."""

    def moved(text):
        for part in (
            lambda url: url.removesuffix("/mcp"),
            lambda url: sha256(url)[:32],
            lambda url: sha256(json.dumps(["", "local", url, None])),
        ):
            text = text.replace(part(OLD_URL), part(url))
        times = f'"issued_at":{issued},"expires_at":{issued + 3600}'
        return re.sub(r'"issued_at":[\d.]+,"expires_at":[\d.]+', times, text)

    for name in (name for name in AFTER if "/oauth/" in name):
        (path := place(home, moved(name))).touch(0o600)
        if path.suffix == ".sqlite3":
            with closing(sqlite3.connect(path)) as store:
                # SQLite cannot read its own spelling of infinity.
                store.executescript(moved(AFTER[name]).replace(",Inf)", ",9e999)"))


@pytest.mark.parametrize("is_expired", [False, True])
def test_tokens_are_used_refreshed_and_revoked_with_no_new_sign_in(home, connect, is_expired):
    [client] = re.findall(r'"client_id":"(.*?)"', "".join(AFTER.values()))
    authority, granted = Authority(), {"client_id": client, "scopes": ["issues"]}
    authority.clients[client] = OAuthClientInformationFull(
        client_id=client, redirect_uris=None, token_endpoint_auth_method="none"
    )
    authority.access["old-access"] = AccessToken(token="old-access", **granted)
    authority.refresh["old-refresh"] = RefreshToken(token="old-refresh", **granted)
    with closing(Served(authority=authority)) as server:
        write_tokens(home, server.url, time.time() - (7200 if is_expired else 0))
        no_browser = {"BROWSER": f"{Path(sys.executable).as_posix()} -c pass %s"}
        host = connect([*MCP_HERE, "wrap", "--url", server.url], env=no_browser)
        assert "list_issues" in host.tools()
        assert (authority.prompts, "old-refresh" in authority.refresh) == (0, not is_expired)
        assert "revoked the tokens" in run("wrap", "--url", server.url, "--sign-out")

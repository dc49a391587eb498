"""The tests themselves change nothing outside their scratch folders."""

import os
import subprocess
import sys

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from mcp_here import folders
from mcp_here.hosts.known import known_hosts


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_every_file_that_we_would_edit_is_in_the_scratch_home(system, home):
    hosts = known_hosts(system).values()
    theirs = [file for host in hosts for file in (*host.files, host.hook_file) if file]
    ours = [folders.config_folder(), folders.state_folder()]
    assert [path for path in ours + theirs if not path.is_relative_to(home)] == []


def test_on_windows_our_folders_are_where_its_variable_says(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        found = folders.config_folder(), folders.state_folder()
    assert found == (tmp_path / "mcp-here", tmp_path / "mcp-here")


@pytest.mark.skipif(os.name == "nt", reason="There it would give the real user's folders.")
@pytest.mark.parametrize("given", ["", "relative", "/srv/mine"])
@pytest.mark.parametrize(("system", "theirs"), [("linux", Unix), ("darwin", MacOS)])
def test_elsewhere_they_are_where_platformdirs_has_them(system, theirs, given, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", given)
    monkeypatch.setenv("XDG_STATE_HOME", given)
    usual = theirs("mcp-here").user_config_path, theirs("mcp-here").user_state_path
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        found = folders.config_folder(), folders.state_folder()
    assert found == usual


@pytest.mark.parametrize(
    "change",
    [
        "file.write_text('new')",
        "file.unlink()",
        "file.rename(file.with_name('other'))",
        "file.with_name('folder').mkdir()",
        "shutil.rmtree(file.parent)",
        "sqlite3.connect(file.with_name('store'))",
    ],
)
def test_a_change_outside_is_stopped_and_noted(change, tmp_path):
    inside, file = tmp_path / "inside", tmp_path / "outside" / "file"
    inside.mkdir()
    file.parent.mkdir()
    file.write_text("old")
    fence = {"TEST_SCRATCH": str(inside), "TEST_TRESPASSES": str(inside / "notes")}
    code = f"import pathlib, shutil, sqlite3, sys; file = pathlib.Path(sys.argv[1]); {change}"
    subprocess.run([sys.executable, "-c", code, file], env=os.environ | fence, capture_output=True)
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], "old")
    assert "outside" in (inside / "notes").read_text()

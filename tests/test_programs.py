"""The current folder never supplies a program."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.command import ECHO, mcp_here, wrapped

from mcp_here.hosts.known import known_hosts
from mcp_here.programs import find_program, on_path
from mcp_here.setup.launcher import own_path

NAMES = "git", "ssh", "mcp-here", "codex", "no-such-server"


@pytest.fixture
def clone(repo, monkeypatch):
    """The current folder. It holds programs, and even PATH leads there."""
    for name in NAMES:
        for extension in "", ".exe", ".bat":
            (repo.path / f"{name}{extension}").write_text("#!/bin/sh\nexit 9\n")
            (repo.path / f"{name}{extension}").chmod(0o755)
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.path.dirname(on_path("git"))]))
    return repo.path


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_not_looked_for_there(name, clone):
    assert not Path(find_program(name) or os.sep).is_relative_to(clone)
    assert Path(find_program(f"./{name}")).parent == clone


def test_git_is_the_real_one(clone):
    assert "acme/widgets" in mcp_here("where").stdout


def test_install_writes_our_own_path(clone, home):
    assert mcp_here("install", "cursor", "--yes").returncode == 0
    written = json.loads((home / ".cursor/mcp.json").read_bytes())["mcpServers"]["mcp-here"]
    assert not Path(written["command"]).is_relative_to(clone)


@pytest.mark.parametrize("before", [[], ["cmd", "/c"]], ids=["alone", "cmd /c"])
def test_doctor_does_not_take_a_file_there_for_the_server(before, clone, home):
    entry = {"command": own_path(), "args": ["wrap", "--", *before, "no-such-server", "x"]}
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": {"db": entry}}))
    assert "its server, no-such-server, is not found" in mcp_here("doctor").stdout


@pytest.mark.skipif(os.name != "nt", reason="needs cmd")
@pytest.mark.parametrize("folder", ["Jo Doe", "R&D"])
def test_cline_can_start_us_from_any_folder(folder, tmp_path):
    (tmp_path / folder).mkdir()
    program = shutil.copy(own_path(), tmp_path / folder)
    install = [program, "install", "cline", "--yes"]
    subprocess.run(install, check=True, capture_output=True)
    entry = json.loads(known_hosts()["cline"].files[0].read_bytes())
    line = f"{entry['mcpServers']['mcp-here']['command']} --version"
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 0
    assert b"nothing to change" in subprocess.run(install, capture_output=True).stdout
    assert "mcp-here: registered" in mcp_here("doctor", "--host", "cline").stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows passes over a relative folder on PATH")
def test_a_relative_folder_on_path_does_not_lead_into_the_next_project(connect, make_repo):
    launch, other = make_repo("launch").path, make_repo("other").path
    for project in launch, other:
        (project / "bin").mkdir()
        (project / "bin/srv").write_text(f"#!/bin/sh\nexec {shlex.join(ECHO)} {project.name}")
        (project / "bin/srv").chmod(0o755)
    path = {"PATH": f"bin:{os.environ['PATH']}"}
    host = connect(wrapped(server=["srv"]), cwd=launch, env=path, roots=[other])
    report = host.json("echo")
    assert (report["cwd"], report["argv"]) == (str(other), ["launch"])

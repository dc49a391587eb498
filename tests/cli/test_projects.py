import json
import os
import subprocess
import sys

import pytest
from support.command import MCP_HERE, mcp_here

from mcp_here import HereError, NoProject, find_project
from mcp_here.project import saved


def listed():
    return json.loads(mcp_here("projects", "list", "--json").stdout)


def store(content):
    saved.location().parent.mkdir(parents=True, exist_ok=True)
    saved.location().write_bytes(content)


def test_add_list_and_remove(repo):
    assert mcp_here("projects", "add", "shop", cwd=repo.path / "src").returncode == 0
    assert mcp_here("projects", "list").stdout == f"shop  {repo.path}\n"
    assert mcp_here("projects", "remove", "shop").returncode == 0
    assert listed() == {}
    assert "No project is saved as shop" in mcp_here("projects", "remove", "shop").stderr


def test_a_name_works_as_a_directory_and_is_offered_but_never_assumed(repo, monkeypatch):
    saved.add("shop", repo.path)
    monkeypatch.chdir("/")
    assert find_project("shop").root == repo.path
    with pytest.raises(NoProject, match="in place of a path: shop"):
        find_project()
    monkeypatch.setenv("MCP_HERE_PROJECT", "shop")
    assert find_project().root == repo.path


def test_a_name_that_is_also_a_folder_here_is_refused(repo, make_repo, monkeypatch):
    saved.add("src", make_repo("other").path)
    monkeypatch.chdir(repo.path)
    with pytest.raises(HereError, match="both a saved project"):
        find_project("src")
    assert find_project("./src").root == repo.path


def test_a_taken_name_is_not_overwritten(repo, tmp_path):
    saved.add("shop", repo.path)
    assert mcp_here("projects", "add", "shop", tmp_path).returncode == 1
    assert listed() == {"shop": str(repo.path)}


def test_version_1_opens_and_keeps_what_it_does_not_know(repo):
    entry = {"directory": str(repo.path), "note": "mine"}
    document = {"version": 1, "projects": {"shop": entry}, "comment": "hello"}
    store(b"\xef\xbb\xbf" + json.dumps(document, indent=1).replace("\n", "\r\n").encode())
    saved.add("other", repo.path)
    saved.remove("other")
    assert json.loads(saved.location().read_bytes()) == document


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"version": 1, "proj',
        b"[]",
        b'{"version": 2}',
        b'{"version": 1, "projects": {"a": 1}}',
    ],
)
def test_a_damaged_file_is_reported_and_left_alone(content, repo):
    store(content)
    done = mcp_here("projects", "add", "shop", repo.path)
    assert done.returncode == 1
    assert str(saved.location()) in done.stderr
    assert saved.location().read_bytes() == content


def test_concurrent_adds_all_land(repo):
    names = [f"p{number}" for number in range(8)]
    adding = [
        subprocess.Popen([*MCP_HERE, "projects", "add", name, repo.path], stdout=subprocess.DEVNULL)
        for name in names
    ]
    assert [process.wait() for process in adding] == [0] * 8
    assert sorted(listed()) == names


@pytest.mark.skipif(os.name == "nt", reason="needs resource limits")
@pytest.mark.parametrize(
    "fault",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))",
        "os.fsync = lambda descriptor: os.kill(os.getpid(), 9)",
    ],
    ids=["full disk", "killed"],
)
def test_a_failed_write_loses_nothing(fault, repo):
    saved.add("shop", repo.path)
    code = f"import os, sys; from mcp_here.cli import main; {fault}; sys.exit(main())"
    command = [sys.executable, "-B", "-c", code, "projects", "add", "new", repo.path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert listed() == {"shop": str(repo.path)}
    assert mcp_here("projects", "add", "new", repo.path).returncode == 0

"""Hosts that say where they work only in their own command line."""

import json
import os
import sys

import pytest
from support import host_process
from support.command import wrapped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="renames Python by a link")

# It takes its server from a variable, so that its arguments can be anything.
HOST = """
import json, os, runpy, sys
sys.argv[1:] = json.loads(os.environ["SERVER"])
runpy.run_path(os.environ["STAND_IN"], run_name="__main__")
"""
CLIENTS = {"cline": "@cline/core", "code": "@cline/core", "crush": "crush"}


@pytest.fixture
def start(connect, repo, tmp_path, monkeypatch):
    def start(program, first, *arguments, options=("--directory-tools",)):
        (tmp_path / program).symlink_to(os.path.realpath(sys.executable))
        (repo.path / first).write_text(HOST)
        monkeypatch.setenv("SERVER", json.dumps(wrapped(*options)))
        monkeypatch.setenv("STAND_IN", host_process.__file__)
        command = [str(tmp_path / program), first, *arguments]
        return connect(command, cwd=repo.path, name=CLIENTS[program])

    return start


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ([], "widgets"),
        (["--cwd", "../blog"], "blog"),
        (["-yc../blog"], "blog"),
        (["--cwd=.", "--thinking", "high", "--cwd=../blog"], "blog"),
        (["--system", "--cwd=../blog", "--", "--worktree"], "widgets"),
    ],
)
def test_cline_works_where_its_command_line_says(arguments, name, start, make_repo):
    folder = make_repo("blog").path.with_name(name)
    host = start("cline", "prompt", *arguments)
    assert host.json("create_issue")["arguments"] == {"owner": "acme", "repo": name}
    assert host.json("edit")["cwd"] == str(folder)


@pytest.mark.parametrize(
    "command",
    [
        ["cline", "prompt", "--worktree"],
        ["cline", "prompt", "--acp"],
        ["cline", "prompt", "--cwd", "/"],
        ["cline", "connect"],
        ["code", "extensions"],
        ["crush", "server"],
    ],
)
def test_a_host_whose_tasks_may_be_elsewhere_holds_writes(command, start, repo):
    host = start(*command)
    assert "set_working_directory" in host.error("commit")
    host.text("set_working_directory", {"working_directory": str(repo.path)})
    assert host.json("commit")["arguments"] == {"repo_path": str(repo.path)}


@pytest.mark.parametrize(
    "command", [["cline", "entry", "--cline-hub-daemon", "--cwd", "."], ["crush", "server"]]
)
def test_under_a_host_of_many_terminals_each_server_takes_its_own_choice(command, start, repo):
    host = start(*command, options=())
    assert "set_working_directory" in host.error("commit")
    reply = host.text("set_working_directory", {"working_directory": str(repo.path)})
    assert "this server only" in reply
    assert host.json("commit")["arguments"] == {"repo_path": str(repo.path)}

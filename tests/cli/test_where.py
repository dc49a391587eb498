import json
import os
import subprocess
import sys

import pytest
from support.command import mcp_here

from mcp_here.cli import COMMANDS


def test_json_has_the_project_and_a_step_for_every_source(repo):
    found = json.loads(mcp_here("where", "--json", cwd=repo.path / "src").stdout)
    trail = found.pop("trail")
    assert found == {
        "root": str(repo.path),
        "directory": str(repo.path / "src"),
        "source": "cwd",
        "branch": "main",
        "repo": {"host": "github.com", "owner": "acme", "name": "widgets"},
        "alternatives": [],
    }
    assert [step["verdict"] == "used" for step in trail] == [False] * 7 + [True]


def test_a_hosts_variables_do_not_redirect_it_and_the_trail_says_so(repo, make_repo):
    other = str(make_repo("other").path)
    env = {"CLAUDE_PROJECT_DIR": other, "MCP_HERE_PROJECT": other}
    shown = mcp_here("where", cwd=repo.path, env=env).stdout
    assert f"Root          {repo.path}\n" in shown
    assert shown.count("goes by its own directory") == 2


def test_a_relative_argument_works_from_outside_any_project(repo, tmp_path):
    assert "github.com/acme/widgets" in mcp_here("where", "widgets/src", cwd=tmp_path).stdout


def test_a_remotes_password_never_shows(make_repo):
    repo = make_repo(origin="https://me:hunter2@github.com/acme/widgets.git")
    for form in [], ["--json"]:
        shown = mcp_here("where", *form, cwd=repo.path).stdout
        assert "acme" in shown
        assert "hunter2" not in shown


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_folders_name_cannot_drive_the_terminal(tmp_path):
    folder = tmp_path / "a\x1b[2J\nRoot b"
    folder.mkdir()
    assert "a\\x1b[2J\\nRoot b" in mcp_here("where", folder).stdout


def test_failure_is_status_1_and_misuse_2(tmp_path):
    done = mcp_here("where", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "no project marker" in done.stderr
    assert [mcp_here(*words).returncode for words in (["where", "--x"], ["nope"], [])] == [2, 2, 2]


@pytest.mark.parametrize("command", ["", *COMMANDS, "projects add", "projects list"])
def test_every_help_has_an_example(command):
    done = mcp_here(*command.split(), "--help")
    assert done.returncode == 0
    assert "mcp-here" in done.stdout.partition("examples:")[2]


@pytest.mark.parametrize(
    "module", ["cli.where", "cli.hook", "cli.summary", "cli.wrap", "proxy.stdio.loop"]
)
def test_the_quick_commands_do_not_load_the_sdk(module):
    code = f"import sys, mcp_here.{module}; print({{'mcp', 'pydantic', 'rich'}} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_forge_shows_what_a_server_for_that_forge_would_get(repo):
    repo.git("remote", "add", "work", "https://h.io/git/team/shop")
    found = json.loads(mcp_here("where", "--json", "--forge", "https://h.io/git", repo.path).stdout)
    assert found["repo"] == {"host": "h.io/git", "owner": "team", "name": "shop"}
    assert "no remote on gitlab.com" in mcp_here("where", "--forge=gitlab.com", repo.path).stdout
    done = mcp_here("where", "--forge", "gitlab", repo.path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "--forge does not name a host" in done.stderr

import json
import os
import subprocess
import sys

import pytest
from support.command import MCP_HERE, mcp_here

from mcp_here.summary.render.marks import unmarked


@pytest.fixture
def work(repo):
    repo.git("switch", "--create", "work")
    repo.commit("Add the `café` page\n\nPeople asked for it.", {"docs/page.md": "text\n"})
    return repo


def test_a_pipe_gets_plain_markdown_in_any_locale(work):
    done = mcp_here("summary", cwd=work.path / "src", env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert unmarked(done.stdout).startswith("# Add the `café` page\n\nPeople asked for it.\n")
    assert str(work.path) not in done.stdout


def test_title_and_body_are_the_two_halves(work):
    whole, title, body = (
        mcp_here("summary", "--format", form, cwd=work.path).stdout
        for form in ("markdown", "title", "body")
    )
    assert whole == f"# {title}\n{body}"


def test_the_title_keeps_to_the_limit(work):
    done = mcp_here("summary", "--format", "title", "--max-chars", "10", cwd=work.path)
    assert done.stdout == "Add the…\n"


@pytest.mark.parametrize("base", [(), ("--base", "origin/release/1"), ("--base", "origin/HEAD")])
def test_the_base_is_printed_as_the_forge_names_it(work, base):
    work.git("update-ref", "refs/remotes/origin/release/1", "main")
    work.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/1")
    assert mcp_here("summary", "--format", "base", *base, cwd=work.path).stdout == "release/1\n"


def test_local_file_names_reach_the_author_and_not_the_body(work):
    work.write({"salary.txt": "1\n"})
    done = mcp_here("summary", "--format", "body", cwd=work.path)
    assert "salary" not in done.stdout
    assert "`salary.txt`. To cover them, use `--uncommitted`" in done.stderr


def test_a_description_is_updated_in_place_or_through_a_pipe(work, tmp_path):
    file = tmp_path / "description.md"
    body = mcp_here("summary", "--format", "body", cwd=work.path).stdout
    file.write_text(f"Déjà vu.\n\n{body}", encoding="utf-8-sig", newline="\r\n")
    work.commit("Add a menu", {"docs/menu.md": "tea\n"})
    piped = subprocess.check_output(
        [*MCP_HERE, "summary", "--update", "-"], input=file.read_bytes(), cwd=work.path
    )
    mcp_here("summary", "--update", file, "--output", file, cwd=work.path)
    assert file.read_bytes() == piped
    assert piped.decode().startswith("Déjà vu.\n")
    assert b"menu.md" in piped


def test_the_default_limit_leaves_room_for_a_long_description(work, tmp_path):
    words = "All my own words.\n" * 2000
    (tmp_path / "long.md").write_text(words)
    done = mcp_here("summary", "--update", tmp_path / "long.md", cwd=work.path)
    assert done.stdout.startswith(words)
    assert "page.md" in done.stdout


def test_json_goes_to_a_file(work, tmp_path):
    arguments = ("--repo", work.path, "--base", "main", "--current", "work", "--format", "json")
    done = mcp_here("summary", *arguments, "--output", "out.json", "docs", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    summary = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
    assert summary["project"]["root"] == str(work.path)
    assert summary["files_affected"] == ["docs/page.md"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--base", "mian"], 1, "Did you mean main?"),
        (["--base=-p"], 1, "Not a revision"),
        (["--template", "nope"], 1, "No template"),
        (["--output", "src"], 1, "not a regular file"),
        (["--update", "nope.md"], 1, "Cannot read nope.md"),
        (["--update", "-", "--format", "title"], 2, "leaves out"),
        (["--uncommitted", "--current", "main"], 1, "main is not checked out"),
        (["--format", "base", "--base", "HEAD~1"], 1, "not a branch"),
        (["--max-chars", "0"], 2, "invalid budget"),
        (["--template", "a", "--no-template"], 2, "not allowed"),
    ],
)
def test_a_failure_is_explained_without_a_traceback(work, arguments, status, message):
    done = mcp_here("summary", *arguments, cwd=work.path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_git_is_explained(work):
    done = mcp_here("summary", cwd=work.path, env={"PATH": ""})
    assert done.returncode == 1
    assert "Install git" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_rendered_text(work):
    reader, terminal = os.openpty()
    options = {"stdout": terminal, "stderr": terminal, "env": {**os.environ, "TERM": "xterm"}}
    subprocess.run([*MCP_HERE, "summary"], cwd=work.path, check=True, **options)
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(terminal)
    assert "\x1b[" in shown
    assert "Add the" in shown
    assert "# Add" not in shown

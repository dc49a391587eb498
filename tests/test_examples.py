import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import MCP_HERE
from support.serving import serving

from mcp_here import find_project, pin

CHECKOUT = Path(__file__).parent.parent
EXAMPLES = CHECKOUT / "examples"


def example(name):
    return [sys.executable, EXAMPLES / name]


def test_sdk_server(connect, repo):
    repo.write({"src/app.py": "# TODO\n# TODO\n"})
    assert connect(example("sdk_server.py"), roots=[repo.path]).text("count_todos") == "2"


def test_a_server_started_in_its_own_checkout_does_not_answer_about_that(connect):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a clone")
    assert "own checkout" in connect(example("sdk_server.py"), cwd=CHECKOUT).error("count_todos")


def test_fastmcp_server(connect, repo):
    host = connect(example("fastmcp_server.py"), cwd=repo.path)
    assert host.text("current_branch", {"cwd": str(repo.worktree("fix").path)}) == "fix"


def test_required_marker(connect, repo):
    host = connect(example("required_marker.py"), roots=[repo.path / "src"])
    assert "Call init_notes first." in host.error("count_notes")
    host.text("init_notes")
    assert host.text("count_notes") == "0"


def test_hosted_server(connect, era, repo):
    with serving(example("hosted_server.py"), "/") as url:
        wrap = [*MCP_HERE, "wrap", "--url", url]
        carried = connect([*wrap, "--roots"], era, cwd=repo.path)
        assert carried.text("issues_url") == "https://github.com/acme/widgets/issues"
        named = connect([*wrap, "--header", "X-Repository: a/b"], era)
        assert named.text("issues_url") == "https://github.com/a/b/issues"


def test_host(repo):
    printed = subprocess.check_output(example("host.py"), cwd=repo.path, text=True)
    assert "must give: []" in printed
    assert "gets: {'owner': 'acme', 'repo': 'widgets'}" in printed


def test_pinned(tmp_path):
    command = [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider"]
    printed = subprocess.check_output(
        [*command, EXAMPLES / "test_pinned.py"], cwd=tmp_path, text=True
    )
    assert "1 passed" in printed


def test_a_pin_ends_with_its_block(repo, make_repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("GH_REPO", "a/b")
    with pin(make_repo("other").path):
        assert find_project().repo.name == "other"
    assert (find_project().root, find_project().repo.name) == (repo.path, "b")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_the_manual_shows_each_example_as_it_is(path):
    manual = (CHECKOUT / "docs/library.md").read_text(encoding="utf-8")
    assert path.read_text(encoding="utf-8") in manual

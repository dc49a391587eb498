"""A server that we started in a worktree does not keep that from being removed."""

import time

import pytest
from support.command import wrapped


@pytest.fixture
def worktree(repo, tmp_path):
    """Of a usual size: git takes a moment over it, however busy this machine is."""
    repo.commit("Add files", {f"src/{number}.txt": "" for number in range(200)})
    repo.git("worktree", "add", "--quiet", tmp_path / "fix")
    return (tmp_path / "fix").resolve()


@pytest.mark.parametrize("below", ["", "src"])
def test_an_idle_one_makes_way_and_the_next_call_is_served(below, worktree, repo, connect):
    host = connect(wrapped(), cwd=repo.path, roots=[worktree / below])
    assert host.json("echo")["cwd"] == str(worktree / below)
    repo.git("worktree", "remove", worktree)
    assert not worktree.exists()
    host.roots = [repo.path]
    assert host.json("echo")["cwd"] == str(repo.path)


def test_until_then_it_keeps_its_state(worktree, repo, connect):
    host = connect(wrapped(), cwd=repo.path, roots=[worktree])
    host.json("echo")
    (worktree / "notes").touch()
    (worktree / "notes").unlink()
    repo.git("worktree", "repair", worktree)
    time.sleep(0.3)
    assert host.json("echo")["calls"] == 2


def test_a_busy_one_answers_first(worktree, repo, connect):
    host = connect(wrapped(), cwd=repo.path, roots=[worktree])
    host.json("echo")
    call = host.start("tools/call", {"name": "echo", "arguments": {"sleep": 1.5}})
    host.step()  # We are asked for our roots.
    time.sleep(0.5)
    (worktree / ".git").unlink()
    assert not host.wait(call)["result"].get("isError")
    deadline = time.monotonic() + 10
    while worktree.exists():
        try:
            worktree.rename(worktree.with_name("gone"))
        except PermissionError:
            assert time.monotonic() < deadline
            time.sleep(0.05)

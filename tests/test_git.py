import os
import subprocess
import threading

import pytest
from support.command import mcp_here

from mcp_here.git import Git, GitError


def waiting(git):
    """A command that runs until it is stopped, because its input never ends."""
    reader, writer = os.pipe()
    process = git.start("cat-file", "--batch", stdin=reader)
    os.close(reader)
    try:
        return git.finish(process)
    finally:
        os.close(writer)


def test_inherited_variables_cannot_point_git_elsewhere(repo, make_repo, monkeypatch):
    other = make_repo("other")
    other.commit("Elsewhere")
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert Git(repo.path).run("log", "-1", "--format=%s") == b"Start the project\n"


def test_a_damaged_repository_is_not_answered_by_an_outer_one(repo):
    (repo.path / "src" / ".git").mkdir()
    with pytest.raises(GitError, match="Not a git repository"):
        Git(repo.path / "src").run("rev-parse", "HEAD")


def test_a_failure_carries_gits_own_words_unless_it_was_expected(repo):
    with pytest.raises(GitError, match="Not a valid object name"):
        Git(repo.path).run("cat-file", "-t", "nope")
    assert Git(repo.path).run("config", "no.such", ok=(1,)) == b""


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="needs root to chown")
def test_dubious_ownership_is_explained(repo):
    subprocess.run(["chown", "-R", "12345", repo.path], check=True)
    with pytest.raises(GitError, match=r"dubious ownership(?s:.*)safe\.directory"):
        Git(repo.path).run("log")


def test_a_command_is_stopped_at_the_time_limit(repo):
    with pytest.raises(GitError, match=r"did not finish within 0\.1 seconds"):
        waiting(Git(repo.path, time_limit=0.1))


def test_cancelling_stops_running_and_later_commands(repo):
    git = Git(repo.path)
    threading.Timer(0.05, git.cancel).start()
    for _ in range(2):
        with pytest.raises(GitError, match="Cancelled"):
            waiting(git)


def test_objects_are_read_up_to_a_limit_and_stay_in_step(repo):
    repo.commit("Add a large file", {"large": b"x" * 3_000_000, "empty": b""})
    with Git(repo.path).objects() as objects:
        assert objects.read("HEAD:large", 5) == b"xxxxx"
        assert objects.read("HEAD:no such 5", 5) is None
        assert objects.read("HEAD:two\nlines", 5) is None
        assert objects.read("HEAD:empty", 5) == b""
        assert objects.read("HEAD:README.md", 99) == b"# Sample\n"


def test_reading_objects_can_be_cancelled(repo):
    git = Git(repo.path)
    with git.objects() as objects:
        git.cancel()
        with pytest.raises(GitError, match="Cancelled"):
            objects.read("HEAD", 99)


def test_settings_and_messages_in_an_old_code_page_are_read(repo):
    with (repo.path / ".git/config").open("ab") as config:
        config.write(b'[branch "main"]\ndescription = caf\xe9\n[remote "caf\xe9"]\nurl = caf\xe9\n')
    repo.git("switch", "--create", "work")
    repo.commit("Add a thing")
    assert "acme/widgets" in mcp_here("where", cwd=repo.path).stdout
    assert "Add a thing" in mcp_here("summary", cwd=repo.path).stdout

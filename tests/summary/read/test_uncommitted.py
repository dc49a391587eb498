import pytest

from mcp_here.errors import HereError
from mcp_here.summary.read import uncommitted


def state_of(folder):
    """Any `git status` touches a shared index."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: "sharedindex" in path.name or path.stat().st_mtime_ns for path in files}


@pytest.mark.parametrize("setting", ["core.splitIndex=true", "core.autocrlf=true", "a.b=c"])
def test_the_summary_is_the_one_that_committing_would_give(branch, setting):
    files = {"a.py": "def a(x): pass\n", "gone.txt": "1\n", "old.txt": "1\n2\n", "was/dir": "1\n"}
    branch.start_from(files | {".gitignore": "*.log\n", "crlf.txt": "1\r\n2\r\n", "both": "1\n"})
    branch.git("config", *setting.split("="))
    branch.commit("Add a page", {"page.md": "text\n"})
    branch.git("mv", "old.txt", "new.txt")
    branch.git("rm", "--quiet", "was/dir")
    branch.write({"staged.py": "def b(): pass\n", "both": "2\n"})
    branch.git("add", "staged.py", "both")
    branch.write({"a.py": "def a(y): pass\n", "gone.txt": None, "both": "1\n", "was": "file\n"})
    branch.write({"deep/er/é.bin": b"\0", "x.log": "1\n", "crlf.txt": "1\r\n3\r\n"})
    branch.write({"CHANGELOG.md": "- Pages are here\n", "requirements.txt": "rich\n"})
    nested = branch.repository.worktree("agent")

    before = state_of(branch.path)
    early = branch.json(uncommitted=True)
    assert state_of(branch.path) == before
    assert "with uncommitted work" in early["description"]

    branch.git("worktree", "remove", nested.path)
    branch.commit("wip")
    late = branch.json(base="main")
    for key in "files", "symbols", "api_breaks", "dependencies", "changelog", "uncommitted":
        assert early[key] == late[key]


def test_a_branch_with_only_uncommitted_work_names_the_option(branch):
    branch.write({"src/net.py": "def backoff(): pass\n"})
    assert "only changes are uncommitted. To cover them, use `--uncommitted`" in branch.markdown()
    assert "net.py" not in branch.markdown()
    assert branch.json(uncommitted=True)["title"] == "Add backoff"


def test_a_commit_that_is_undone_in_the_work_tree_closes_nothing(branch):
    branch.commit("Add cache\n\nFixes #7", {"cache.py": "cache = {}\n"})
    branch.write({"cache.py": None})
    assert branch.json(uncommitted=True)["issues"] == []


def test_a_sparse_worktree_loses_no_files(branch):
    branch.start_from({"docs/a.md": "1\n"})
    tree = branch.repository.worktree("sparse")
    tree.git("sparse-checkout", "set", "--sparse-index", "src")
    tree.write({"src/app.py": "x = 2\n"})
    branch.path = tree.path
    assert branch.json(uncommitted=True)["files_affected"] == ["src/app.py"]


def test_too_much_is_refused_unless_it_is_narrowed(branch, monkeypatch):
    monkeypatch.setattr(uncommitted, "MAX_FILES", 1)
    branch.write({"build/a": "", "build/b": "", "src/app.py": "x = 2\n"})
    with pytest.raises(HereError, match="gitignore"):
        branch.summary(uncommitted=True)
    assert branch.json(uncommitted=True, paths=["src"])["files_affected"] == ["src/app.py"]

from concurrent.futures import ThreadPoolExecutor

import pytest

from mcp_here.git import Git, GitError


def test_summaries_made_at_once_are_identical(branch):
    branch.change({"lib.py": "def old(a): pass\n"}, {"lib.py": "class New: pass\n"})
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: branch.markdown(), range(8))) == {branch.markdown()}


@pytest.mark.parametrize("step", ["Finding", "Reading", "Inspecting"])
def test_a_summary_can_be_cancelled_at_each_step(branch, step):
    branch.commit("Edit", {"src/app.py": "x = 2\n"})
    git = Git(branch.path)
    with pytest.raises(GitError, match="Cancelled"):
        branch.summary(git=git, progress=lambda now: now.startswith(step) and git.cancel())

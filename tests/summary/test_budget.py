import json
import subprocess

import pytest

from mcp_here.errors import HereError
from mcp_here.project.resolver import project_at
from mcp_here.summary import list_commits, summarize, to_json, to_markdown


@pytest.fixture
def large(branch):
    """400 commits that each add a file. The last is breaking."""
    stream = ""
    for number in range(400):
        message = f"feat{'!' * (number == 399)}: add part {number}\n\n{'Some reasons. ' * 200}"
        code = f"def part_{number}(): pass\n"
        stream += (
            f"commit refs/heads/large\ncommitter A <a@example.com> {number} +0000\n"
            f"data {len(message)}\n{message}\n{'from refs/heads/main' * (number == 0)}\n"
            f"M 644 inline pkg{number % 4}/part{number}.py\ndata {len(code)}\n{code}\n"
        ).replace("\n\nM 644", "\nM 644")
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=branch.path)
    branch.git("switch", "large")
    return branch


def test_markdown_fits_keeps_what_matters_and_counts_the_rest(large):
    summary = large.summary()
    for budget in (1000, 4000, 16_000):
        markdown = to_markdown(summary, budget)
        assert budget * 0.8 < len(markdown) <= budget
        assert "## Breaking changes\n\n- add part 399" in markdown
        assert "400 commits, 400 files, +400" in markdown
        listed = markdown.count("\n- add part") - 1
        assert f"…and {400 - listed} more commits" in markdown
    assert "left out to fit the budget: 1 declared breaking change" in to_markdown(summary, 200)
    with pytest.raises(HereError, match="Raise max_chars"):
        to_markdown(summary, 10)


def test_json_stays_valid_and_is_complete_without_a_budget(large):
    summary = large.summary()
    assert len(json.loads(to_json(summary))["commits"]) == 400
    for budget in (1000, 3000, 16_000):
        text = to_json(summary, budget)
        cut = json.loads(text)
        assert len(text) <= budget
        assert cut["total_commits"] == len(cut["commits"]) + cut["omitted"]["commits"] == 400


def test_the_list_of_commits_fits_too(large):
    text = list_commits(project_at(str(large.path)), max_chars=1000)
    assert len(text) <= 1000
    assert "## feat (400)" in text


def test_paths_narrow_the_change_from_any_folder(large):
    inside = project_at(str(large.path / "pkg1"))
    for path in (".", "pkg1", "pkg1/*.py", str(large.path / "pkg1")):
        summary = summarize(inside, paths=[path])
        assert (len(summary.commits), len(summary.files)) == (100, 100)
    assert "only `pkg1`" in to_markdown(summary)
    with pytest.raises(HereError, match="outside the repository"):
        summarize(inside, paths=["../.."])
    with pytest.raises(HereError, match="Nothing under 'pgk1'"):
        summarize(inside, paths=["pgk1"])


def test_a_closing_keyword_outlasts_the_lists(branch):
    branch.commit("Retry uploads\n\nLinks drop.\n\nCloses #7", {"src/upload.py": "retry = 1\n"})
    whole = to_markdown(branch.summary())
    cut = to_markdown(branch.summary(), len(whole) - 1)
    assert "Closes #7." in cut
    assert "left out to fit the budget" in cut

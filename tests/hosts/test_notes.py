"""Hosts differ in which part of a result they show the model, and in what they check."""

import pytest
from hosts.agent import HOSTS, results
from hosts.rig import Step
from support.command import wrapped

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", HOSTS)
def test_the_model_gets_the_note_of_a_structured_result(host, repo, from_npm):
    repo.worktree("fix", repo.path.with_name("fix"))
    files = wrapped(server=[from_npm("mcp-server-filesystem"), "."])
    [seen] = results(host, files, repo.path, [Step("read_text_file", {"path": "README.md"})])
    assert "# Sample" in seen
    assert "other worktrees" in seen

import json

import pytest

from mcp_here.project.resolver import project_at
from mcp_here.summary import summarize, to_json, to_markdown
from mcp_here.summary.render.marks import unmarked


class Branch:
    """A repository with a branch off `main`, and its summary in each form."""

    def __init__(self, repository):
        self.repository = repository
        self.path, self.git = repository.path, repository.git
        self.commit, self.write = repository.commit, repository.write
        self.git("switch", "--quiet", "--create", "patch-1")

    def start_from(self, files):
        """Puts these files on `main` too. Call it before the branch has commits."""
        self.commit("Prepare the ground", files)
        self.git("branch", "--force", "main")

    def change(self, old, new):
        self.start_from(old)
        self.commit("Change things", dict.fromkeys(old) | new)

    def summary(self, **options):
        return summarize(project_at(str(self.path)), **options)

    def markdown(self, **options):
        return unmarked(to_markdown(self.summary(**options)))

    def json(self, **options):
        return json.loads(to_json(self.summary(**options)))


@pytest.fixture
def branch(repo):
    return Branch(repo)

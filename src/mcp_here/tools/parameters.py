"""The parameters that mean the project, whatever server has them."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NotRequired, TypedDict

from mcp_here.project.model import Repo
from mcp_here.project.resolution import Unfit

REPO_PARAMETERS = {"owner": "{owner}", "repo": "{name}"}
FOLDER_PARAMETERS: Mapping[str, str] = {
    "repo_path": "{git_root}",
    "project_root": "{root}",
    "project_path": "{root}",
    "project_dir": "{root}",
    "workspace_root": "{root}",
    "working_directory": "{directory}",
    "cwd": "{directory}",
}
_PATH = r".*(path|file|filename|dir|folder)s?|.*director(y|ies)|source|destination|src|dest"


class RequestForm(TypedDict):
    """How a server's tools open a pull or merge request, as its profile says."""

    tools: Sequence[str]
    head: str
    """The parameter for the branch that has the work."""
    base: str
    prefix: NotRequired[str]
    """What a branch's name is written after."""
    from_fork: NotRequired[Mapping[str, str]]
    """Templates, in which the repository is the fork. Absent if the tools cannot name one."""
    fork_needs: NotRequired[Mapping[str, str]]
    """What else a fork's request takes that is not on the disk, and how a model gets it."""


@lru_cache(1024)
def plain(name: str) -> str:
    """`repo_path`, `repoPath` and `repo-path` are one name."""
    return re.sub("[-_?]", "", name).lower()


@lru_cache(1024)
def is_path(name: str) -> bool:
    """Whether a parameter is named like one that holds files or folders."""
    return bool(re.fullmatch(_PATH, plain(name)))


def half_a_name(current: Repo) -> Unfit:
    """For a call that gives `owner` or `repo` alone, and not that of the current repository."""
    return Unfit(
        f"The call gives half a repository's name, and the current one is {current}.",
        "Name the repository in full, or leave it out to use the current one.",
    )

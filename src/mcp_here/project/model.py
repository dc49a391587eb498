"""The values that the resolver answers with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mcp_here.errors import HereError

Source = Literal["argument", "chosen", "config", "meta", "hook", "roots", "environment", "cwd"]


class NoProject(HereError):
    """No source named a project, or several did."""


@dataclass(frozen=True)
class Repo:
    """A repository on a forge. `owner` may hold GitLab subgroups: `group/subgroup`.

    `host` ends with the forge's path, if it is known to be served under one: `example.com/git`.
    """

    host: str
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    def __str__(self) -> str:
        return f"{self.host}/{self.owner}/{self.name}"

    def matches(self, other: "Repo") -> bool:
        """Whether both are one repository. Forges ignore letter case."""
        return str(self).casefold() == str(other).casefold()


@dataclass(frozen=True)
class Project:
    """The project that one call is about."""

    root: Path
    """The nearest folder with a marker, at or above `directory`; with none, the folder named."""
    directory: Path
    """Where the agent is."""
    source: Source
    git_root: Path | None = None
    """Git's top level, or a bare repository's folder."""
    branch: str | None = None
    """None on a detached head, and outside git."""
    repo: Repo | None = None
    alternatives: tuple[Repo | Path, ...] = ()
    """Other repositories or folders that the user may have meant."""

    def as_json(self) -> dict[str, Any]:
        return {
            "root": str(self.root),
            "directory": str(self.directory),
            "source": self.source,
            "branch": self.branch,
            "repo": self.repo and vars(self.repo).copy(),
            "alternatives": [str(alternative) for alternative in self.alternatives],
        }

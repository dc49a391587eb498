"""What goes into the resolver, before any of it is checked against the disk."""

from pathlib import Path
from typing import Literal, NamedTuple

from mcp_here.project.model import Repo, Source
from mcp_here.project.remotes import Remote
from mcp_here.project.spelling import quoted

SAVED = "a saved project"
"""The origin of an argument that is a saved project's name."""
UNANSWERED = "the host has not answered yet"
"""In place of the roots of a host that may only be slow."""
Purpose = Literal["read", "write", "propose"]
"""To propose a branch is to open a pull or merge request for it."""


class Carried(NamedTuple):
    """What else a proxy or host that has already resolved the project passed on."""

    alternatives: tuple[Repo | Path, ...] = ()
    doubt: str = ""
    """Why the agent could be anywhere else."""
    problem: str = ""
    """Why there is no project."""
    stated: str | None = None
    """Its `--repo`, which may leave the forge open."""
    is_final: bool = False
    """Whether it has weighed the roots, the hook and the variables, so that we must not."""


class Clue(NamedTuple):
    source: Source
    origin: str
    """The option, variable or key that held it. Clues of one origin are rivals."""
    path: str | None = None
    """As it was spelled."""
    repo: Repo | None = None
    remotes: tuple[Remote, ...] = ()
    """The host's view of the remotes, for when `path` cannot be read here."""
    carried: Carried = Carried()

    def __str__(self) -> str:
        return " ".join(str(part) for part in (quoted(self.path or ""), self.repo) if part)


class Preference(NamedTuple):
    """What the user said when asked which of a fork's repositories counts."""

    options: tuple[str, ...]
    picked: str | None


class Clues(NamedTuple):
    """What the host and the user say, for one call."""

    told: tuple[Clue, ...] = ()
    """All but the roots. Within one source, the strongest comes first."""
    roots: tuple[Clue, ...] | str = "the host offers none"
    """Or why there are none."""
    thread: str | None = None
    """The conversation, where the host names it."""
    agent: str = ""
    """The sub-agent whose call this is."""
    first_root_is_current: bool = False
    launches_in_project: bool = True
    is_one_window: bool = True
    """Whether the host's process serves one window, or its windows' roots tell them apart."""
    pick: str | None = None
    """The option that the user picked when asked; empty if they declined."""
    preferences: tuple[Preference, ...] = ()

    @property
    def share_choices(self) -> bool:
        """Behind a proxy, the host's choices are the proxy's business."""
        return self.is_one_window and not any(clue.carried.is_final for clue in self.told)


class Requirement(NamedTuple):
    """A marker that a tool cannot do without, and the author's words on how to get one."""

    marker: str
    guidance: str


class Topic(NamedTuple):
    """The branch or commit that a call is about. In a fork, the base repository may lack it."""

    purpose: Purpose
    name: str = ""
    """Empty for the branch that is checked out."""


class Query(NamedTuple):
    """What the call itself says."""

    folder: str | None = None
    """A path or a saved project's name, from its arguments."""
    forge: str | None = None
    """The only host whose repositories count."""
    markers: tuple[str, ...] = ()
    """Those of a server that we came to know only once it ran."""
    needs: Requirement | None = None
    chooses: bool = False
    """Whether `folder` is to hold for later calls too."""
    skips_git: bool = False
    """For a call that needs only the folder. The repository is then left unknown."""
    topic: Topic | None = None

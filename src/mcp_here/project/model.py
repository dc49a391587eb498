"""The values that the resolver answers with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Source = Literal["argument", "chosen", "config", "meta", "hook", "roots", "environment", "cwd"]


@dataclass(frozen=True)
class Repo:
    """A repository on a forge. `owner` may hold GitLab subgroups: `group/subgroup`."""

    host: str
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    def __str__(self) -> str:
        return f"{self.host}/{self.owner}/{self.name}"

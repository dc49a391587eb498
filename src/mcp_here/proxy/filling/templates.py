"""The templates that say what goes into a parameter, such as `{owner}/{name}`."""

import re
from collections.abc import Callable
from functools import lru_cache

from mcp_here.errors import HereError
from mcp_here.project.model import Repo

REPO_FIELDS: dict[str, Callable[[Repo], str]] = {
    "host": lambda repo: repo.host,
    "owner": lambda repo: repo.owner,
    "group": lambda repo: repo.owner.rpartition("/")[2],
    "name": lambda repo: repo.name,
}
PATH_FIELDS = ("root", "git_root", "directory")
FIELDS = (*REPO_FIELDS, *PATH_FIELDS, "branch")
_FIELD = re.compile(r"\{(\w+)\}")


class ValueTemplate:
    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces = _FIELD.split(text)
        self.fields = frozenset(self._pieces[1::2])
        if unknown := sorted(self.fields.difference(FIELDS)):
            known = ", ".join(f"{{{field}}}" for field in FIELDS)
            raise HereError(f"A template has no field {{{unknown[0]}}}.", f"Use {known}.")
        self.names_repo = not self.fields.isdisjoint(REPO_FIELDS)
        self.holds_path = not self.fields.isdisjoint(PATH_FIELDS)
        self.is_folder = text[1:-1] in PATH_FIELDS and self.holds_path

    def render(self, field_value: Callable[[str], str]) -> str:
        pieces = self._pieces.copy()
        pieces[1::2] = map(field_value, pieces[1::2])
        return "".join(pieces)

    def fits(self, given: object, repo: Repo) -> bool:
        """Whether a caller's value is what this template gives for that repository."""
        if not self.fields.issubset(REPO_FIELDS):
            return True
        ours = self.render(lambda field: REPO_FIELDS[field](repo))
        return ours.lower() == str(given).lower().replace("%2f", "/")


template = lru_cache(256)(ValueTemplate)

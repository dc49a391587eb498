"""What .gitattributes says is generated, vendored or documentation.

`git check-attr` reads the work tree, and before git 2.40 cannot be pointed at a commit.
"""

import re
from collections.abc import Callable, Iterable

from mcp_here.summary.files.patterns import PathPatterns
from mcp_here.summary.model import Role
from mcp_here.summary.read.tree import Tree, folder_of

_ATTRIBUTES: dict[str, Role] = {
    "linguist-generated": "generated",
    "gitlab-generated": "generated",
    "linguist-vendored": "vendored",
    "linguist-documentation": "docs",
}

Marks = dict[Role, bool | None]  # True if set, False if denied, None if left open again.


def read_attributes(tree: Tree, paths: Iterable[str]) -> Callable[[str], Marks]:
    folders = {""}
    for path in paths:
        while (path := folder_of(path)) not in folders:
            folders.add(path)
    rules: PathPatterns[Marks] = PathPatterns()
    for folder in sorted(folders):  # A deeper file comes later, and so wins.
        path = f"{folder}/.gitattributes".lstrip("/")
        for line in ((tree.find(path) and tree.text(path)) or "").split("\n"):
            if any(attribute in line for attribute in _ATTRIBUTES):
                pattern, *settings = re.findall(r'"[^"]*"|\S+', line)
                if not pattern.startswith(("#", "[attr]")) and not pattern.endswith("/"):
                    pattern = pattern.strip('"').replace("[[:space:]]", " ")
                    rules.add(pattern, _marks(settings), folder)

    def marks_of(path: str) -> Marks:
        matches = rules.matching(path) if rules else ()
        return {role: mark for marks in matches for role, mark in marks.items()}

    return marks_of


def _marks(settings: list[str]) -> Marks:
    marks: Marks = {}
    for setting in settings:
        name, _, value = setting.lstrip("-!").partition("=")
        if name in _ATTRIBUTES:
            denied = setting.startswith("-") or value == "false"
            marks[_ATTRIBUTES[name]] = None if setting.startswith("!") else not denied
    return marks

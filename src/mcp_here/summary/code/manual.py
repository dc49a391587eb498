"""Which names a project's documentation mentions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcp_here.summary.read.tree import Tree, folders_of

_FOLDERS = ("doc", "docs", "documentation")
_PAGES = (".md", ".mdx", ".rst", ".txt", ".qmd", ".adoc")
# An import, a directive, or a word beside a backtick, a dot or a call's bracket.
_CODE = r"(?:import|::) .*|[`.@]\w+|\b\w++(?=[`(]|\.\w)"
_HISTORY = r"change(s|log)|history|news|releases?[-_./]"
_MAX_ENTRIES, _MAX_READ = 5000, 8 << 20  # Files and folders; characters.


class Manual(NamedTuple):
    names: set[str]  # The words that are written as code.
    members: set[str]  # Those that follow a dot.
    modules: set[str]  # Those whose docstrings Sphinx or mkdocstrings is told to publish.
    exists: bool  # Whether there is more than a README.


def read_manual(tree: Tree, near: str) -> Manual:
    """The READMEs and documentation around a file. A changelog names inner parts too."""
    around = [entry for folder in folders_of(near) for entry in tree.listing(folder).items()]
    readmes = (tree.text(path) or "" for name, path in around if name.startswith("readme"))
    pages = list(_pages(tree, [path for name, path in around if name in _FOLDERS]))
    text = "\n".join([*readmes, *pages])
    return Manual(
        set(re.findall(r"\w+", " ".join(re.findall(_CODE, text)))),
        set(re.findall(r"(?:\.|attribute:: )(\w+)", text)),
        set(re.findall(r"(?:automodule::|:::|\{automodule\}) +([\w.]+)", text)),
        bool(pages),
    )


def _pages(tree: Tree, pending: list[str]) -> Iterator[str]:
    room = _MAX_READ
    for count, path in enumerate(pending):
        if room < 0 or count == _MAX_ENTRIES:
            return
        if path.lower().endswith(_PAGES) and not re.search(_HISTORY, path.lower()):
            yield (page := tree.text(path) or "")
            room -= len(page)
        elif "." not in path.rpartition("/")[2]:
            pending += tree.listing(path).values()

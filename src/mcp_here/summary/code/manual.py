"""Which names a project's documentation mentions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcp_here.git import PartialClone
from mcp_here.summary.read.tree import Tree, folders_of

_FOLDERS = ("doc", "docs", "documentation")
_PAGES = (".md", ".mdx", ".rst", ".txt", ".qmd", ".adoc", ".ipynb")
_HISTORY = r"\b(change(s|log)|history|news|releases?([-_]notes)?)\b"
# An import, a directive, an indented list of names, or a word beside code's punctuation.
_CODE = r"(?m)(?:import|::) .*|^[ \t]++[\w.~]++,?$|(?:[`.@]|::)\w+|\b\w++(?=[`(]|\.\w| :\w)"
_OF_A_MODULE = r"(?:automodule::|:::|\{automodule\}) +([\w.]+)"
_OF_ALL_MODULES = r":recursive:|show_submodules|autoapi"
_OF_ANYTHING = r"auto(module|class|summary|api)|::: \w+\.\w"
_MANY_METHODS = 5
_MAX_ENTRIES, _MAX_READ = 5000, 8 << 20  # Files and folders; characters.


class Manual(NamedTuple):
    packages: set[str]  # Those that pages beyond the README use.
    names: set[str]  # The words that are written as code.
    members: set[str]  # Those that follow a dot.
    modules: set[str] | None  # Those whose docstrings are published. None is all.
    quotes_docstrings: bool  # Those of methods that it does not name.


def read_manual(tree: Tree, near: str) -> Manual | None:
    """The READMEs and documentation around a file, or None if we cannot read all of that."""
    around = [entry for folder in folders_of(near) for entry in tree.listing(folder).items()]
    try:
        readmes = [tree.text(path) or "" for name, path in around if name.startswith("readme")]
        texts = list(_pages(tree, [path for name, path in around if name in _FOLDERS]))
    except PartialClone:
        return None
    if None in texts:
        return None
    pages = "\n".join(filter(None, texts))
    text = "\n".join([*readmes, pages])
    return Manual(
        set(re.findall(r"\b(\w++)(?:\.\w| import)", pages)),
        set(re.findall(r"\w+", " ".join(re.findall(_CODE, text)))),
        set(re.findall(r"(?:\.|attribute:: )(\w+)", text)),
        None if re.search(_OF_ALL_MODULES, pages) else set(re.findall(_OF_A_MODULE, pages)),
        # One that mostly names each method has left the others out on purpose.
        bool(re.search(_OF_ANYTHING, pages))
        and pages.count("automethod::") <= _MANY_METHODS * (1 + pages.count(":members:")),
    )


def _pages(tree: Tree, pending: list[str]) -> Iterator[str | None]:
    """Without a changelog, which names inner parts too. None stands for what is too much."""
    room = _MAX_READ
    for count, path in enumerate(pending):
        if room < 0 or count == _MAX_ENTRIES:
            yield None
            return
        if path.lower().endswith(_PAGES) and not re.search(_HISTORY, path.lower()):
            yield (page := tree.text(path))
            room -= len(page or "")
        elif not re.search(r"\.[^\W\d]\w+$", path):  # `v1.0` and `2.x` are folders.
            pending += tree.listing(path).values()

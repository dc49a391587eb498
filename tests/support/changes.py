"""The symbols that differ between two sets of files, without the cost of a repository."""

from mcp_here.summary.code.changes import symbol_changes
from mcp_here.summary.model import File


class Files:
    """Answers as a `Tree` does."""

    def __init__(self, texts):
        self.texts = {path: text for path, text in texts.items() if text is not None}
        self.text = self.texts.get

    def find(self, path):
        return self.listing(path.rpartition("/")[0]).get(path.rpartition("/")[2].lower())

    def listing(self, folder):
        prefix = folder and f"{folder}/"
        inside = (path.removeprefix(prefix) for path in self.texts if path.startswith(prefix))
        return {(name := path.partition("/")[0]).lower(): prefix + name for path in inside}


def changes_in(files):
    """Of `{path: (old, new)}`.

    A file that does not change is given as its text. None is a file that does not exist.
    """
    pairs = {path: (pair, pair) if isinstance(pair, str) else pair for path, pair in files.items()}
    trees = tuple(Files({path: pair[side] for path, pair in pairs.items()}) for side in (0, 1))
    changed = {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}
    sources = [File(path, None, "modified", 1, 1, False, *pair) for path, pair in changed.items()]
    return symbol_changes(
        sources, trees, lambda text: (text or "").encode(), lambda: list(changed), {}
    )


def compare(files):
    """As `{"change name"}`, with a `!` on each break."""
    return {f"{each.change} {each.name}{'!' * each.breaks}" for each in changes_in(files)}


def breaks(files):
    return {change[:-1] for change in compare(files) if change.endswith("!")}

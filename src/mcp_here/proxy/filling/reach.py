"""Which of this machine's paths a server can see, and by what name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mcp_here.errors import HereError

Kind = Literal["local", "isolated", "remote"]


class Reach(NamedTuple):
    kind: Kind = "local"
    """`isolated` is a child in a container, or behind ssh or a bridge. `remote` is a URL."""
    maps: Sequence[tuple[str, str]] = ()
    """Real folders of this machine, or `{root}`, and what the server calls them."""

    @property
    def takes_paths(self) -> bool:
        return self.kind == "local" or bool(self.maps)

    def translate(self, path: Path, root: Path | None = None) -> str | None:
        """None if the path must not be sent."""
        if self.kind == "local":
            return str(path)
        pairs = [(Path(ours.replace("{root}", str(root))), theirs) for ours, theirs in self.maps]
        for ours, theirs in sorted(pairs, key=lambda pair: len(pair[0].parts), reverse=True):
            if path.is_relative_to(ours):
                separator = "\\" if "\\" in theirs else "/"
                below = path.relative_to(ours).parts
                return separator.join((theirs.rstrip("/\\"), *below)) or theirs
        return None

    def insist(self, path: Path, root: Path | None) -> str:
        if translated := self.translate(path, root):
            return translated
        raise HereError(
            f"The server cannot see {path}: no --map covers it.",
            "Give the path as the server knows it, or have the user add a --map.",
        )

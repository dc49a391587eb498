"""From a spelled path, or a saved project's name, to a place on this disk."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.checkout import is_same_folder
from mcp_here.project.places import Missing, Place, Walker
from mcp_here.project.spelling import System, Useless, quoted, readings


class Relative(Useless):
    """A relative path, with nothing for it to be relative to."""


class Locator:
    """With `allowed`, the paths are a remote client's: no other folder is so much as looked at."""

    def __init__(
        self, system: System, markers: Iterable[str], allowed: Sequence[str] | None = None
    ) -> None:
        self.system = system
        self.is_remote = allowed is not None
        forms = os.path.abspath, os.path.realpath
        self._allowed = [form(folder) for folder in allowed or () for form in forms]
        self.walker = Walker(system, markers, self._allowed)

    def locate(self, text: str, base: Path | None = None) -> Place:
        """Raises `Useless` if `text` leads nowhere."""
        missing = None
        for path in readings(text, self.system):
            if not os.path.isabs(path):
                if base is None:
                    raise Relative("it is a relative path")
                path = os.path.join(base, path)
            if self.is_remote:
                path = self._permitted(os.path.realpath(self._permitted(os.path.normpath(path))))
            try:
                return self.walker.place(path)
            except Missing as error:
                missing = missing or error
        raise missing or Useless("it is empty")

    def insist(self, text: str, base: Path | None) -> Place:
        """Locate what a person or a model named on purpose, so that a mistake is an error.

        Raises `Relative` if that needs a `base` and there is none.
        """
        saved = self._saved(text.strip(), base)
        try:
            return self.locate(saved or text, base)
        except Missing as missing:
            problem = "Path is not a directory" if missing.is_file else "Directory does not exist"
            path = os.path.normpath(missing.path)
            raise HereError(f"{problem}: {path}", self.offer_saved()) from None
        except Relative:
            raise
        except Useless as reason:
            raise HereError(
                f"Cannot use {quoted(text)}: {reason}.",
                "Give the absolute path of a folder on this machine.",
            ) from None

    def saved_names(self) -> list[str]:
        if self.is_remote:
            return []
        from mcp_here.project import saved

        return saved.names()

    def is_saved(self, root: Path) -> bool:
        from mcp_here.project import saved

        return any(is_same_folder(path, root) for path in saved.load().values())

    def offer_saved(self) -> str:
        names = ", ".join(self.saved_names()[:50])
        return f"A saved project's name works in place of a path: {names}." if names else ""

    def _saved(self, text: str, base: Path | None) -> str | None:
        if self.is_remote or not re.fullmatch(r"\w[\w.-]*", text):
            return None
        from mcp_here.project import saved

        directory = saved.load().get(text)
        folder = base and base / text
        if directory and folder and os.path.isdir(folder) and not is_same_folder(folder, directory):
            raise HereError(
                f"{text} is both a saved project ({directory}) and a folder ({folder}).",
                "Give the full path of the one you mean.",
            )
        return directory

    def _permitted(self, path: str) -> str:
        if not any(Path(path).is_relative_to(folder) for folder in self._allowed):
            raise Useless("this server does not open a client's folders")
        return path

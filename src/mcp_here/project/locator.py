"""From a spelled path, or a saved project's name, to a place on this disk."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.disk import Disk
from mcp_here.project.places import Missing, Place, Walker
from mcp_here.project.spelling import System, Useless, quoted, readings

_NAME = r"\w[\w.-]*"


class Relative(Useless):
    """A relative path, with nothing for it to be relative to."""


class Locator:
    """With `allowed`, the paths are a remote client's: no other folder is so much as looked at."""

    def __init__(
        self, disk: Disk, system: System, markers: Iterable[str], allowed: Sequence[str] | None
    ) -> None:
        self._disk = disk
        self.system = system
        self._allowed = allowed
        self.is_remote = allowed is not None
        self.walker = Walker(disk, system, markers, allowed or ())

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
        saved = self._saved_as(text)
        folder, disk = base and base / text.strip(), self._disk
        if saved and folder and disk.is_folder(folder) and not disk.is_same(folder, saved):
            raise HereError(
                f"{text} is both a saved project ({saved}) and a folder ({folder}).",
                "Give the full path of the one you mean.",
            )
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

    def _saved_as(self, text: str) -> str | None:
        """The folder, if `text` is a saved project's name."""
        return self._saved().get(text.strip()) if re.fullmatch(_NAME, text.strip()) else None

    def is_saved_name(self, text: str) -> bool:
        return bool(re.fullmatch(_NAME, text.strip())) and text.strip() in self.saved_names()

    def saved_names(self) -> list[str]:
        """To offer in a message about something else, so none if the file is damaged."""
        try:
            return sorted(self._saved())
        except HereError:
            return []

    def is_saved(self, root: Path) -> bool:
        folders = map(self._saved_as, self.saved_names())
        return any(folder and self._disk.is_same(folder, root) for folder in folders)

    def offer_saved(self) -> str:
        names = ", ".join(self.saved_names()[:50])
        return f"A saved project's name works in place of a path: {names}." if names else ""

    def _saved(self) -> dict[str, str]:
        if self.is_remote:
            return {}
        from mcp_here.project import saved

        self._disk.depend_on(saved.location())
        return saved.load()

    def _permitted(self, path: str) -> str:
        if not any(Path(path).is_relative_to(folder) for folder in self._allowed or ()):
            raise Useless("this server does not open a client's folders")
        return path

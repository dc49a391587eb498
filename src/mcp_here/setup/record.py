"""What `install` did to each file, kept so that `uninstall` can take exactly that back."""

import hashlib
import json
import os
from pathlib import Path

import msgspec

from mcp_here.errors import HereError
from mcp_here.files import write_atomically
from mcp_here.folders import state_folder
from mcp_here.hosts.config.changes import Keys
from mcp_here.hosts.config.file import ConfigFile

VERSION = 1


class _Versioned(msgspec.Struct, frozen=True):
    version: int


class Record(_Versioned, frozen=True):
    host: str
    path: str
    touched: tuple[Keys, ...]
    """The entries that we added or changed."""
    original: str | None
    """The file's text without our edits; None if we created it."""
    digests: tuple[str, ...]
    """Of the contents that differ from `original` by nothing but our edits."""
    created_folders: tuple[str, ...]

    @property
    def file(self) -> ConfigFile:
        return ConfigFile(
            Path(self.path), None if self.original is None else self.original.encode()
        )

    @property
    def location(self) -> Path:
        return _location(self.host, Path(self.path))

    @property
    def backup(self) -> Path:
        """A copy of the file from before our last write. It is for the user: we never read it."""
        return self.location.with_suffix(".backup")

    def save(self, current: ConfigFile) -> None:
        """Store this record, and `current` as the backup."""
        # Unlike `json`, msgspec cannot spell a path that is not UTF-8.
        text = json.dumps(msgspec.structs.asdict(self), indent=2)
        write_atomically(self.location, f"{text}\n".encode())
        if current.content is not None:
            write_atomically(self.backup, current.content)


def folder() -> Path:
    return state_folder() / "installs"


def locations(host: str) -> list[Path]:
    return sorted(folder().glob(f"{host}.*.json"))


def find(host: str, path: Path) -> Record | None:
    location = _location(host, path)
    return load(location) if os.path.exists(location) else None


def load(location: Path) -> Record:
    try:
        fields = json.loads(location.read_bytes())
        if msgspec.convert(fields, _Versioned).version > VERSION:
            raise HereError(f"{location} was written by a later mcp-here.", "Upgrade mcp-here.")
        return msgspec.convert(fields, Record)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise HereError(
            f"Cannot read {location}, the record of an earlier install: {error}.",
            "Delete it, and take that install's entries out by hand, or use the backup beside it.",
        ) from error


def digest(file: ConfigFile) -> str:
    return hashlib.sha256(file.content or b"").hexdigest()


def _location(host: str, path: Path) -> Path:
    return folder() / f"{host}.{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.json"

"""Named projects, kept in `projects.json`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcp_here.errors import HereError
from mcp_here.folders import config_folder

VERSION = 1
NAME = re.compile(r"\w[\w.-]{0,63}")
_LARGEST = 1 << 24


def location() -> Path:
    return config_folder() / "projects.json"


def load() -> dict[str, str]:
    """Each name's directory."""
    projects = _read()["projects"]
    return {name: os.path.expanduser(entry["directory"]) for name, entry in projects.items()}


def add(name: str, directory: Path) -> None:
    if not NAME.fullmatch(name):
        raise HereError(
            f"{name!r} cannot be a project's name.",
            "Use up to 64 letters, digits, dots, hyphens and underscores.",
        )
    with _editing() as projects:
        taken = projects.setdefault(name, {"directory": str(directory)})["directory"]
        if taken != str(directory):
            raise HereError(
                f"{name} already stands for {taken}.",
                f"Pick another name, or first run: mcp-here projects remove {name}",
            )


def remove(name: str) -> None:
    with _editing() as projects:
        if projects.pop(name, None) is None:
            raise HereError(f"No project is saved as {name}.", "See: mcp-here projects list")


@contextmanager
def _editing() -> Iterator[dict[str, Any]]:
    from mcp_here.files import locked, write_atomically

    with locked(location()):
        document = _read()
        yield document["projects"]
        write_atomically(location(), (json.dumps(document, indent=2) + "\n").encode())


def _read() -> dict[str, Any]:
    path = location()
    fix = "It was left as it is. Correct it, or move it away to start again."
    try:
        if path.stat().st_size > _LARGEST:
            raise HereError(f"{path} is larger than 16 MiB.", fix)
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {"version": VERSION, "projects": {}}
    except (OSError, ValueError, RecursionError) as error:
        raise HereError(f"Cannot read {path}: {error}.", fix) from None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise HereError(f"{path} was written by a later mcp-here.", "Upgrade mcp-here.")
        case {"version": 1, "projects": dict(projects)}:
            for name, entry in projects.items():
                directory = entry.get("directory") if isinstance(entry, dict) else None
                if not (
                    isinstance(directory, str) and os.path.isabs(os.path.expanduser(directory))
                ):
                    raise HereError(f'{path} has no absolute "directory" for {name}.', fix)
            return dict(document)
    raise HereError(f'{path} lacks "version": 1 or the "projects" object.', fix)

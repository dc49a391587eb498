"""A host's configuration file as we found it: its bytes, and what they mean."""

import codecs
import fnmatch
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.dotenv import assignments

SIZE_LIMIT = 256 * 2**20
_BOM = "\ufeff"
_SYNTAXES = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    content: bytes | None
    """None if there is no such file."""

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        try:
            if not path.is_file() and os.path.exists(path):
                raise HereError(f"{path} is not a regular file.", "Move it away and try again.")
            if path.stat().st_size > SIZE_LIMIT:
                raise HereError(f"{path} is over {SIZE_LIMIT >> 20} MiB.", "Trim it and try again.")
            return cls(path, path.read_bytes())
        except FileNotFoundError:
            return cls(path, None)
        except OSError as error:
            raise HereError(
                f"Cannot read {path}: {error.strerror}.", "Check its permissions and its folder."
            ) from error

    @cached_property
    def text(self) -> str:
        content = self.content or b""
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise HereError(
                f"{self.path}, line {line}: the text is not UTF-8.", "Save the file as UTF-8."
            ) from None

    @cached_property
    def data(self) -> Table:
        try:
            data = self._syntax.loads(self.text.removeprefix(_BOM))
        except json.JSONDecodeError as error:
            raise self.fault(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise self.fault(str(error)) from None
        if not isinstance(data, dict):
            raise self.fault("line 1: expected an object, with names and values")
        return data

    def holding(self, data: Table) -> "ConfigFile":
        """This file as it would be with `data` in it, and all else as it is."""
        if data == self.data:
            return self
        text = self.text.removeprefix(_BOM)
        line_ends = set(re.findall(r"\r\n?|\n", text))
        newline = line_ends.pop() if len(line_ends) == 1 else "\n"
        text = self._syntax.rewrite(text.replace(newline, "\n"), self.data, data)
        # A lone surrogate, legal in a JSON string, goes back to being an escape.
        content = text.replace("\n", newline).encode(errors="backslashreplace")
        changed = ConfigFile(self.path, codecs.BOM_UTF8 * self.text.startswith(_BOM) + content)
        with suppress(HereError):
            if changed.data == data:
                return changed
        raise HereError(
            f"Cannot change {self.path} safely: other settings would change too.",
            "Make this change by hand.",
        )

    def fault(self, what: str) -> HereError:
        return HereError(f"{self.path}, {what.rstrip('.')}.", "Correct the file and try again.")

    @property
    def _syntax(self) -> ModuleType:
        return import_module(f"{__package__}.{_SYNTAXES.get(self.path.suffix, 'jsonc')}")


def listed(folder: Path, pattern: str) -> list[Path]:
    """Unlike `glob`, it does not take a folder that it may not read for an empty one."""
    try:
        return [folder / name for name in sorted(fnmatch.filter(os.listdir(folder), pattern))]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise HereError(
            f"Cannot read {folder}: {error.strerror}.", "Check its permissions."
        ) from error


def in_dotenv(path: Path) -> dict[str, str]:
    """The variables in a `.env` file, if there is one. A virtual environment may have that name."""
    content = ConfigFile.read(path).content if os.path.isfile(path) else None
    return assignments(content or b"")

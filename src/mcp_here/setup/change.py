"""A change to one of a host's files: how it is shown, and how it is written."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp_here.errors import HereError
from mcp_here.files import write_atomically
from mcp_here.hosts.config.changes import Keys
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.nested import dig, obj
from mcp_here.setup.masking import MORE, masked_entry, masked_hooks


@dataclass(frozen=True)
class Change:
    host: Host
    before: ConfigFile
    after: ConfigFile
    touched: tuple[Keys, ...]
    """The entries that may differ."""

    @property
    def path(self) -> Path:
        return self.before.path

    def diff(self) -> Iterator[str]:
        """The settings that differ, not the file's lines: those around them may hold secrets."""
        name = f"{self.path} -> {self.path.resolve()}" if self.path.is_symlink() else self.path
        yield f"--- {name if self.before.content is not None else '(no file)'}"
        yield f"+++ {name if self.after.content is not None else '(no file)'}"
        for keys in self.touched:
            old, new = (self._lines(dig(f.data, *keys)) for f in (self.before, self.after))
            if old != new:
                yield f"@@ {' > '.join(keys)} @@"
                yield from (f"- {line}" for line, value in old if (line, value) not in new)
                yield from (f"+ {line}" for line, value in new if (line, value) not in old)

    def _lines(self, value: Any) -> list[tuple[str, Any]]:
        """Each setting of an entry, or each group of hooks: as it is shown, and as it is."""
        if isinstance(value, list):
            return [(_json(masked_hooks(group)), group) for group in value]
        table = obj(value)
        shown = masked_entry(Entry(self.host, (), table))
        return [(f"{key}: {_json(shown[key])}", setting) for key, setting in table.items()]

    def check(self) -> None:
        if ConfigFile.read(self.path) != self.before:
            raise HereError(
                f"{self.path} changed after it was read, so it was left as it is.",
                f"Run the command again. If it keeps happening, close {self.host.name} first.",
            )
        # Replacing a file needs only its folder's permission, and would override the file's own.
        if self.before.content is not None and not os.access(self.path, os.W_OK):
            raise HereError(
                f"{self.path} is read-only.", "Make it writable, or make the change by hand."
            )

    def write(self) -> None:
        if self.after.content is not None:
            write_atomically(self.path, self.after.content, before_replace=self.check)
        else:
            self.check()
            remove(self.path.resolve())


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise HereError(
            f"Cannot remove {path}: {error.strerror}.", "Check the folder's permissions."
        ) from error


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace(f'"{MORE}"', MORE)

"""Where the cache is, and whose each file is. `wrap` looks here before it loads anything else."""

import os
from contextlib import suppress
from zlib import crc32

from mcp_here.proxy.options import Options


def folder() -> str:
    # Some hosts drop the variables that name a cache folder, and `uninstall` has to find it.
    return os.path.join(os.path.expanduser("~"), ".mcp-here", "lists")


def short(value: object) -> str:
    """Too short to give away a secret that is part of it."""
    return f"{crc32(ascii(value).encode()):08x}"


def prefix(options: Options) -> str:
    """How the names of one server's files start."""
    return f"{short(options.url or list(options.command))}-"


def is_cached(options: Options) -> bool:
    return bool(latest_first(prefix(options)))


def latest_first(start: str) -> list[tuple[str, int]]:
    """The path and size of each file whose name starts so."""
    found = []
    with suppress(OSError), os.scandir(folder()) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.startswith(start):
                    found.append((entry.stat().st_mtime_ns, entry.path, entry.stat().st_size))
    return [(path, size) for _, path, size in sorted(found, reverse=True)]


def clear() -> None:
    import shutil

    shutil.rmtree(folder(), ignore_errors=True)
    with suppress(OSError):
        os.rmdir(os.path.dirname(folder()))

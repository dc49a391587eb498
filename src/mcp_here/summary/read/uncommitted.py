"""The work tree's changes: which there are, and all of them as a tree that git can compare."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.summary.read.history import decode, pathspecs, read_sizes
from mcp_here.text import as_bytes, as_text

MAX_FILES = 20_000
MAX_BYTES = 500 << 20
# With these, git neither writes beside the real index nor passes over a file.
_PLAIN = ("core.splitIndex", "core.sparseCheckout", "index.sparse", "core.safecrlf")


def list_uncommitted(git: Git, config: dict[str, str], paths: Sequence[str]) -> list[str]:
    """The paths that `git status` lists."""
    if (disarmed := _without_filters(config)) is None:
        return []
    return [decode(path) for _, path in _status(git, disarmed, "-unormal", paths)]


@contextmanager
def snapshot(git: Git, config: dict[str, str], head: str, paths: Sequence[str]) -> Iterator[str]:
    """The tree that `git add --all` would make. `git` can read it until the block ends.

    The index and the new objects go to a scratch folder. While git writes, it cannot see the
    repository's objects: it would touch the file of any that it was about to write again.
    """
    import tempfile

    if (disarmed := _without_filters(config)) is None:
        raise HereError(
            "One of git's filters has '=' in its name, so it cannot be kept from running.",
            "Rename that filter, or commit the work.",
        )
    changes = _status(git, disarmed, "-uall", paths)
    gone = [path for state, path in changes if _is_deletion(state)]
    # A path that ends with a slash is another repository, such as an agent's worktree.
    there = [path for state, path in changes if not (_is_deletion(state) or path.endswith(b"/"))]
    _refuse_too_much(git.top, there)
    # Git keeps a file's CRLF only if it can see that the committed version has them.
    earlier = read_sizes(git, [f"{head}:{as_text(p)}" for p in there if b"\n" not in p])
    objects = git.top / as_text(git.run("rev-parse", "--git-path", "objects").rstrip(b"\n"))
    settings = [*disarmed, *(word for name in _PLAIN for word in ("-c", f"{name}=false"))]

    with tempfile.TemporaryDirectory(prefix="mcp-here-") as scratch:
        link = Path(scratch, "info", "alternates")
        link.parent.mkdir()
        with git.using(GIT_INDEX_FILE=os.path.join(scratch, "index"), GIT_OBJECT_DIRECTORY=scratch):
            link.write_bytes(as_bytes(str(objects)))
            git.run(*settings, "read-tree", head)
            Path(scratch, "pack").mkdir()
            ids = "".join(f"{id}\n" for id in earlier).encode()
            git.ask(ids, "pack-objects", "--window=0", os.path.join(scratch, "pack", "earlier"))
            link.unlink()
            for options, names in (["--force-remove"], gone), (["--add", "--remove"], there):
                question = b"".join(name + b"\0" for name in names)
                git.ask(question, *settings, "update-index", *options, "--replace", "-z", "--stdin")
            tree = git.run(*settings, "write-tree", "--missing-ok").decode().strip()
            link.write_bytes(as_bytes(str(objects)))
            yield tree


def _status(
    git: Git, settings: list[str], untracked: str, paths: Sequence[str]
) -> list[tuple[bytes, bytes]]:
    shape = ("--porcelain", "-z", "--no-renames", untracked, "--ignore-submodules=dirty")
    output = git.run(*settings, "status", *shape, *pathspecs(paths))
    return [(entry[:2], entry[len("XY ") :]) for entry in output.split(b"\0")[:-1]]


def _is_deletion(state: bytes) -> bool:
    """A file that only left the index is listed again, as untracked."""
    return b"D" in state and b"U" not in state


def _without_filters(config: dict[str, str]) -> list[str] | None:
    """To read a file, git would run its clean filter. None if `-c` cannot spell a filter's name."""
    filters = {key.rpartition(".")[0] for key in config if key.startswith("filter.")}
    if any("=" in name for name in filters):
        return None
    keys = ("clean", "process", "required")
    return [word for name in filters for key in keys for word in ("-c", f"{name}.{key}=")]


def _refuse_too_much(top: Path, paths: Sequence[bytes]) -> None:
    size = 0
    for path in paths[:MAX_FILES]:
        with suppress(OSError):
            size += os.lstat(top / as_text(path)).st_size
    if len(paths) > MAX_FILES or size > MAX_BYTES:
        raise HereError(
            f"The uncommitted work is over {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB.",
            "Add what does not belong to .gitignore, or name the paths to cover.",
        )

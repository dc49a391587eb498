"""The two forms in which a project travels: a key in a call's `_meta`, and a root's name."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.nested import Json, array, dig, obj, text
from mcp_here.project.clues import Carried, Clue
from mcp_here.project.model import NoProject, Repo, Source
from mcp_here.project.places import Place
from mcp_here.project.resolution import Resolution
from mcp_here.project.urls import repo_named

PROJECT_KEY = "mcp-here/project"
SOURCE_KEY = "mcp-here/source"
"""Only from `serve` to the server behind it."""
ROOT_NAME_PREFIX = "faf:repo="
MOST_ROOTS = 1000

_PINS: dict[object, Source] = {"chosen": "chosen", "config": "config"}


def as_meta(directory: object, repo: Repo | None, alternatives: Iterable[object] = ()) -> Json:
    """The value of `mcp-here/project`."""
    values = {
        "directory": directory and str(directory),
        "repo": repo and str(repo),
        "alternatives": [str(alternative) for alternative in alternatives],
    }
    return {key: value for key, value in values.items() if value}


def resolution_as_meta(
    resolution: Resolution, stated: str | None, translate: Callable[[Path, Path | None], str | None]
) -> Json:
    """All that a server behind us needs to come to the same verdict. It finds worktrees itself.

    `translate` takes a path and its project's root, and gives what the server may see of it.
    """
    place, problem = resolution.place, resolution.best.place
    others = resolution.alternatives(slight=False)
    seen = [
        translate(other, resolution.served_root) if isinstance(other, Path) else other
        for other in others
    ]
    directory = place and translate(place.directory, resolution.served_root)
    unlisted = [
        doubt.reason if directory else "The host may be in another project."
        for doubt, others in resolution.doubts.items()
        if not all(isinstance(other.place, Place) for other in others)
    ]
    extras = {
        "source": directory and resolution.clue and _PINS.get(resolution.clue.source),
        "stated": resolution.repo_origin == "--repo" and stated,
        "doubt": " ".join(unlisted),
    }
    # With no clue at all, the server may as well look for itself, and ask the user.
    if isinstance(problem, HereError) and not isinstance(problem, NoProject):
        is_local = translate(Path(os.sep), Path(os.sep)) == os.sep
        extras["problem"] = str(problem) if is_local else "The host's project cannot be found."
    carried = as_meta(directory, resolution.repo, filter(None, seen))
    return carried | {key: value for key, value in extras.items() if value}


def as_root(uri: str | None, repo: Repo | None, alternatives: tuple[object, ...] = ()) -> Json:
    """A root that carries a project. With no folder to show, it gets one that exists nowhere."""
    root: Json = {"uri": uri or "file:///.mcp-here/no-folder"}
    if repo:
        root["name"] = f"{ROOT_NAME_PREFIX}{repo}"
    if alternatives:
        root["_meta"] = {PROJECT_KEY: as_meta(None, None, alternatives)}
    return root


def in_meta(meta: Json, is_local: bool) -> list[Clue]:
    if not (ours := obj(meta.get(PROJECT_KEY))):
        return []
    directory, repo, source, doubt, problem, stated = (
        text(ours.get(key)) for key in ("directory", "repo", "source", "doubt", "problem", "stated")
    )
    carried = Carried(_alternatives(ours), doubt or "", problem or "", stated, is_final=True)
    # A remote client must not rank itself above the server's own sources.
    rank = _PINS.get(source, "meta") if is_local else "meta"
    return [Clue(rank, PROJECT_KEY, directory, repo_named(repo or ""), (), carried)]


def in_roots(result: object) -> tuple[Clue, ...] | str:
    """The clues in a `roots/list` result, or why there are none."""
    roots = dig(result, "roots")
    if not isinstance(roots, list):
        return "the host did not list them"
    clues = []
    for root in roots[:MOST_ROOTS]:
        uri, name = text(root) or text(dig(root, "uri")), text(dig(root, "name")) or ""
        named = name.startswith(ROOT_NAME_PREFIX)
        repo = repo_named(name.removeprefix(ROOT_NAME_PREFIX)) if named else None
        if uri or repo:
            carried = Carried(_alternatives(dig(root, "_meta", PROJECT_KEY)))
            clues.append(Clue("roots", "roots", uri, repo, (), carried))
    return tuple(clues) or "the host's list is empty"


def _alternatives(carried: object) -> tuple[Repo | Path, ...]:
    names = filter(None, map(text, array(dig(carried, "alternatives"))[:MOST_ROOTS]))
    return tuple(filter(None, (Path(n) if os.path.isabs(n) else repo_named(n) for n in names)))

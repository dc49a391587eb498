"""The roots that a child is given: the host's, repaired, or with `--roots` the project."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from mcp_here.hosts.carried import as_root
from mcp_here.nested import Json, obj, text
from mcp_here.project.model import Repo
from mcp_here.project.resolution import Resolution
from mcp_here.project.spelling import System, Useless, readings
from mcp_here.proxy.filling.reach import Reach
from mcp_here.proxy.policy import Policy


def repaired(result: object, reach: Reach, system: System, lead: Path | None = None) -> Json | None:
    """A `roots/list` result with only sound file URIs, or None if it needs no change.

    One malformed root fails the whole list in some SDKs. `lead` is the opened folder that we
    started a child for. It comes first, and is added if need be: roots may be all that it may read.
    """
    listed = obj(result).get("roots")
    if not isinstance(listed, list):
        return None
    found = [(root, path) for root in listed if (path := _path(root, system))]
    if lead and found and found[0][1] != lead:
        ours = next((root for root, path in found if path == lead), {"name": lead.name})
        found = [(ours, lead), *(pair for pair in found if pair[1] != lead)]
        found.sort(key=lambda pair: not pair[1].is_relative_to(lead))
    roots = [_sound(root, path, reach) for root, path in found]
    roots += [root for root in listed if _is_foreign_file(root, system)]
    return None if roots == listed else {**obj(result), "roots": roots}


def offered(agent: Resolution | None, policy: Policy) -> Json:
    """The project as a root, and then any others that the host has opened."""
    if not (agent and policy.options.roots):
        return {"roots": []}
    root = agent.place and agent.place.root
    seen = policy.reach.translate(root, agent.served_root) if root else None
    others = tuple(other for other in agent.alternatives(slight=False) if isinstance(other, Repo))
    roots = [as_root(seen and _uri(seen), agent.repo, others)] if seen or agent.repo else []
    for path in agent.roots if policy.reach.kind == "local" else ():
        if not (root and path.is_relative_to(root)):
            roots.append(_sound({}, path, policy.reach))
    return {"roots": roots}


def _path(root: object, system: System) -> Path | None:
    try:
        paths = readings(text(root) or text(obj(root).get("uri")) or "", system)
    except Useless:
        return None
    path = next(filter(os.path.isdir, paths), paths[0])
    return Path(path) if os.path.isabs(path) else None


def _is_foreign_file(root: object, system: System) -> bool:
    """A sound URI that means nothing here, such as `file:///C:/x`, may to the server."""
    uri = text(obj(root).get("uri")) or ""
    return uri.startswith("file:///") and "{" not in uri and not _path(root, system)


def _sound(root: object, path: Path, reach: Reach) -> Json:
    given = text(obj(root).get("uri")) or ""
    mapped = reach.translate(path) or str(path)
    is_sound = given.startswith("file:///") and " " not in given and "\\" not in given
    return obj(root) if is_sound and mapped == str(path) else {**obj(root), "uri": _uri(mapped)}


def _uri(path: str) -> str:
    """Of a path in the server's file system, which may not be of our kind."""
    if os.path.isabs(path):
        return Path(path).as_uri()
    return "file://" + quote(str(PurePosixPath("/", path.replace("\\", "/"))), safe="/:")

"""Reads a `Repo` out of a remote's URL, or out of a name that someone typed. No I/O."""

import re
from functools import lru_cache
from urllib.parse import unquote

from mcp_here.errors import HereError
from mcp_here.project.model import Repo

DEFAULT_FORGE = "github.com"
KNOWN_FORGES = frozenset(
    {"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitea.com", "dev.azure.com"}
)
_WITHOUT_SUBGROUPS = KNOWN_FORGES - {"gitlab.com", "dev.azure.com"}
_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_LONGEST = 2000

# The greedy `.*@` drops credentials even when they hold an unescaped `@` or `/`.
_URL = re.compile(r"(?is)(?!file:)([a-z][a-z0-9+.-]*)://(?:.*@)?([\w.-]+)(?::\d*)?/([^?#]*).*")
_SCP = re.compile(r"(?s)(?:[^/]*@)?(\w[\w.-]+):(?!//)([^?#]*).*")
_HOST = re.compile(r"\w[\w.-]*")
_SEGMENT = re.compile(r"(?!\.\.?$)[\w.~+-][\w.~+()' -]*")


def forge_host(text: str) -> str:
    """The host in a name or URL: lower case, with no port, `www.` or a known forge's `ssh.`."""
    authority = text.strip().rpartition("://")[2].rpartition("@")[2]
    host = re.split("[:/]", authority)[0].lower().rstrip(".").removeprefix("www.")
    parent = re.sub(r"^(alt)?ssh\.", "", host)
    return parent if parent in KNOWN_FORGES else host


def checked_forge(text: str, option: str) -> str:
    """The host in what a user gave for `option`."""
    host = forge_host(text)
    # `--forge github` would match no remote, and `--forge acme/shop` is a repository.
    if not _HOST.fullmatch(host) or host in _SHORTHANDS or re.fullmatch(r"[\w-]+/[^/]+", text):
        raise HereError(f"{option} does not name a host.", "Give one such as gitlab.com.")
    return host


def ssh_host(url: str) -> str | None:
    """The host as written, if git would reach this remote by ssh, so that it may be an alias."""
    if match := _URL.fullmatch(url[:_LONGEST]):
        return match[2] if "ssh" in match[1] else None
    return match[1] if (match := _SCP.fullmatch(url[:_LONGEST])) else None


def repo_at(url: str) -> Repo | None:
    """The repository that a remote points to. None for a local path."""
    url = url.strip()
    if len(url) > _LONGEST:
        return None
    if match := _URL.fullmatch(url):
        return _repo(match[2], unquote(match[3]))
    if match := _SCP.fullmatch(url):
        return _repo(match[1], unquote(match[2]))
    return None


@lru_cache(256)
def repo_named(text: str, default_host: str | None = None) -> Repo | None:
    """Read `HOST/OWNER/NAME`, `OWNER/NAME` or a URL.

    With a `default_host`, `group/subgroup/name` is on it, since a host would have a dot or a port.
    """
    text = text.strip()
    prefix, _, path = text.partition(":")
    if prefix in _SHORTHANDS:
        return _repo(_SHORTHANDS[prefix], path)
    first, _, rest = text.strip("/").partition("/")
    if len(text) > _LONGEST or (":" in first and not re.fullmatch(r"[\w.-]+:\d+", first)):
        return repo_at(text)
    has_subgroups = default_host and default_host not in _WITHOUT_SUBGROUPS
    is_host = not has_subgroups or first in (default_host, "localhost") or re.search("[.:]", first)
    if first.lower() in KNOWN_FORGES or ("/" in rest and is_host):
        return _repo(first, rest)
    return _repo(default_host or DEFAULT_FORGE, text)


def _repo(host: str, path: str) -> Repo | None:
    host = forge_host(host)
    # A page's address goes on past the name: `/tree/main`, or on GitLab `/-/tree/main`.
    segments = path.partition("/-/")[0].strip("/").split("/")
    segments = segments[:2] if host in _WITHOUT_SUBGROUPS else segments
    segments[-1] = segments[-1].removesuffix(".git")
    if host == "dev.azure.com" or host.endswith(".visualstudio.com"):
        host, segments = "dev.azure.com", _azure_segments(host, segments)
    if len(segments) < 2 or not _HOST.fullmatch(host) or not all(map(_SEGMENT.fullmatch, segments)):
        return None
    return Repo(host, "/".join(segments[:-1]), segments[-1])


def _azure_segments(host: str, segments: list[str]) -> list[str]:
    """Azure DevOps has four URL forms for `organization/project/repository`."""
    if segments[0] == "v3":
        return segments[1:]
    if host != "dev.azure.com":
        segments = [host.partition(".")[0], *segments]
    named = [s for s in segments if s not in ("_git", "_optimized", "_full", "DefaultCollection")]
    # A repository named after its project may leave the project out.
    return [*named, named[-1]] if len(named) == 2 else named

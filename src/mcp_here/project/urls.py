"""Reads a `Repo` out of a remote's URL, or out of a name that someone typed. No I/O.

A forge is spelled as its host, followed by its path if it is served under one: `example.com/git`.
A URL does not show where that path ends and the owner begins, so only `on_forge` splits it off.
"""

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

_IPV6 = r"\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+\]"
# The greedy `.*@` drops credentials even when they hold an unescaped `@` or `/`.
_URL = re.compile(
    rf"(?is)(?!file:)([a-z][a-z0-9+.-]*)://(?:.*@)?([\w.-]+|{_IPV6})(?::(?!//)\d*)?/([^?#]*).*"
)
# One letter with no user before it is a Windows drive.
_SCP = rf"(?s)(?:[^/]*@|(?!\w:))(\w[\w.-]*|{_IPV6}):(?!//)([^?#]*).*"
_HOST = re.compile(rf"\w[\w.-]*|{_IPV6}")
_SEGMENT = re.compile(r"(?!\.\.?$)[\w.~+-][\w.~+()' -]*")
# The rest are seldom needed, and are left for `re` to compile when they are.
_AZURE_SEGMENT = r"(?!\.\.?$| )[^\\:*?\"<>|;#$@{}]+"
_CLOUD_AGENTS_PROXY = r"(http://[^/]*@(?:127\.0\.0\.1|localhost):\d+)/git(/[^/]+/[^/]+/?)"


def forge_host(text: str) -> str:
    """The host in a name or URL: lower case, with no port, `www.` or a known forge's `ssh.`."""
    authority = _without_login(text)
    address, bracket, _ = authority.partition("]")
    host = address + bracket if address.startswith("[") else re.split("[:/]", authority)[0]
    host = host.lower().rstrip(".").removeprefix("www.")
    parent = re.sub(r"^(alt)?ssh\.", "", host)
    return parent if parent in KNOWN_FORGES else host


def forge_at(text: str) -> str | None:
    """The forge with this name, or with its pages or its API at this URL."""
    host, (scheme, _, _) = forge_host(text), text.strip().lower().rpartition("://")
    if not _HOST.fullmatch(host) or scheme not in ("", "http", "https", "ssh"):
        return None
    if host.removeprefix("api.") in KNOWN_FORGES or scheme == "ssh":
        return host
    path = re.split("[?#]", _without_login(text))[0].partition("/")[2]
    path = re.sub(r"(^|/)(rest/)?api(/.*)?$", "", path).strip("/")
    if not path:
        return host
    return f"{host}/{path}" if all(map(_SEGMENT.fullmatch, path.split("/"))) else None


def checked_forge(text: str, option: str) -> str:
    """The forge in what a user gave for `option`."""
    forge = forge_at(text)
    # `--forge github` would match no remote, and `--forge acme/shop` is a repository.
    if not forge or text.strip().lower() in _SHORTHANDS or re.fullmatch(r"[\w-]+/[^/]+", text):
        raise HereError(
            f"{option} does not name a host.",
            "Give one such as gitlab.com, or a URL such as https://example.com/git.",
        )
    return forge


def on_forge(repo: Repo, forge: str | None) -> Repo | None:
    """The repository as that forge names it. None if it is on another."""
    if forge is None or repo.host == forge:
        return repo
    if is_under(repo, forge):
        owner = f"{repo.host}/{repo.owner}".split("/")[forge.count("/") + 1 :]
        return Repo(forge, "/".join(owner), repo.name)
    is_same_host = forge_host(repo.host) == forge or repo.host == forge_host(forge)
    return Repo(forge, repo.owner, repo.name) if is_same_host else None


def is_under(repo: Repo, forge: str) -> bool:
    """Whether it was read with the forge's path, if there is one, as the start of its owner."""
    return "/" not in repo.host and f"{repo.host}/{repo.owner}".lower().startswith(
        f"{forge.lower()}/"
    )


def ssh_host(url: str) -> str | None:
    """The host as written, if git would reach this remote by ssh, so that it may be an alias."""
    if match := _URL.fullmatch(url[:_LONGEST]):
        return match[2] if "ssh" in match[1] else None
    return match[1] if (match := re.fullmatch(_SCP, url[:_LONGEST])) else None


def repo_at(url: str) -> Repo | None:
    """The repository that a remote points to. None for a local path."""
    url = url.strip()
    if len(url) > _LONGEST:
        return None
    if url.startswith("http://") and (proxied := re.fullmatch(_CLOUD_AGENTS_PROXY, url)):
        url = proxied[1] + proxied[2]
    if match := _URL.fullmatch(url):
        return _repo(match[2], unquote(match[3]))
    if match := re.fullmatch(_SCP, url):
        return _repo(match[1], unquote(match[2]))
    return None


@lru_cache(256)
def repo_named(text: str, default_host: str | None = None) -> Repo | None:
    """Read `HOST/OWNER/NAME`, `OWNER/NAME` or a URL.

    With a `default_host`, `group/subgroup/name` is on it, since a host would have a dot or a port.
    """
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    prefix, _, path = text.partition(":")
    first, _, rest = text.strip("/").partition("/")
    home = default_host and forge_host(default_host)
    has_subgroups = home and home not in _WITHOUT_SUBGROUPS
    is_host = not has_subgroups or first in (home, "localhost") or re.search("[.:]", first)
    if prefix in _SHORTHANDS:
        repo = _repo(_SHORTHANDS[prefix], path)
    elif ":" in first and not re.fullmatch(rf"[\w.-]+:\d+|{_IPV6}(:\d+)?", first):
        repo = repo_at(_without_page(text))
    elif first.lower() in KNOWN_FORGES or ("/" in rest and is_host):
        repo = _repo(first, rest)
    else:
        return repo_within(default_host or DEFAULT_FORGE, text)
    return repo and (on_forge(repo, default_host) or repo)


def repo_within(forge: str, full_name: str) -> Repo | None:
    """Read `OWNER/NAME`, however much its first part may look like a host."""
    repo = _repo(forge, full_name)
    return Repo(forge, repo.owner, repo.name) if repo and "/" in forge else repo


def named_in_gh(text: str, forge: str) -> Repo | None:
    """As gh reads `[HOST/]OWNER/NAME` or a URL. There are no subgroups."""
    repo = repo_named(text, forge if text.strip("/ ").count("/") == 1 else None)
    return repo if repo and "/" not in repo.owner else None


def named_in_glab(text: str, forge: str, is_host: bool = False) -> Repo | None:
    """As glab reads `[HOST/]GROUP/NAME` or a URL.

    A group's name may have a dot, so the first part is a host only if it is known to be one.
    """
    first = text.strip().strip("/").partition("/")[0]
    if is_host and text.strip("/ ").count("/") > 1:
        return repo_named(text)
    if ":" in first or forge_host(first) in (forge_host(forge), *KNOWN_FORGES):
        return repo_named(text, forge)
    return repo_within(forge, text.strip())


def _without_login(text: str) -> str:
    return text.strip().rpartition("://")[2].rpartition("@")[2]


def _without_page(url: str) -> str:
    """A page's address goes on past the repository's name, as in `/tree/main`."""
    match = _URL.fullmatch(url)
    if match and forge_host(match[2]) in _WITHOUT_SUBGROUPS:
        return url[: match.start(3)] + "/".join(match[3].strip("/").split("/")[:2])
    return url


def _repo(host: str, path: str) -> Repo | None:
    host = forge_host(host)
    # On GitLab, the address of a page goes on with `/-/`.
    segments = path.partition("/-/")[0].strip("/").split("/")
    segments[-1] = segments[-1].removesuffix(".git")
    form = _SEGMENT
    if host == "dev.azure.com" or host.endswith(".visualstudio.com"):
        host, segments = "dev.azure.com", _azure_segments(host, segments)
        form = re.compile(_AZURE_SEGMENT)
    if len(segments) < 2 or (len(segments) > 2 and host in _WITHOUT_SUBGROUPS):
        return None
    if _HOST.fullmatch(host) and all(form.fullmatch(s) and s.isprintable() for s in segments):
        return Repo(host, "/".join(segments[:-1]), segments[-1])
    return None


def _azure_segments(host: str, segments: list[str]) -> list[str]:
    """Azure DevOps has four URL forms for `organization/project/repository`."""
    if segments[0] == "v3":
        return segments[1:]
    if host != "dev.azure.com":
        segments = [host.partition(".")[0], *segments]
    named = [s for s in segments if s not in ("_git", "_optimized", "_full", "DefaultCollection")]
    # A repository named after its project may leave the project out.
    return [*named, named[-1]] if len(named) == 2 else named

"""Turns the ways that hosts spell a directory into paths of this system. No I/O."""

import ntpath
import os
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from mcp_here.text import printable

LONGEST = 32_767  # Windows allows the longest paths.

# `$id` and `{{name}}` are real folder names. Home is the one variable whose meaning is certain.
_VARIABLE = re.compile(r"\$\{(?!(env:)?(HOME|userHome)\})[^}]*\}|\{workspace\w*\}|^[$%]workspace")
_HOME = r"(~|\$HOME|\$\{(env:)?(HOME|userHome)\}|%USERPROFILE%)(?=$|[/\\])"
_URI = r"(?is)(file):(?://([^/\\]*))?(.*)|([a-z][a-z0-9+.-]+)://([^/]*)(.*)"
_DRIVE = r"(?is)(?:[/\\]{2}\?[/\\]|/)?([a-z])(?::|%3a)([/\\].*)?"
_MOUNTED_DRIVE = r"(?is)(?:/mnt)?/([a-z])(/.*)?"
_WSL_SHARE = r"(?is)[/\\]{2}wsl(?:\.localhost|\$)[/\\]([^/\\]+)(.*)"

# The kinds of `vscode-remote:` authority, by a variable that is set only on the remote side.
_REMOTE_SIDES = {
    "SSH_CONNECTION": ("ssh-remote",),
    "REMOTE_CONTAINERS": ("dev-container", "attached-container"),
    "CODESPACES": ("codespaces",),
}


class Useless(Exception):
    """A clue that leads to no project. The message says why, as in "it is the home folder"."""


class Elsewhere(Useless):
    """It does name a folder, but none that is on this machine."""


class System(NamedTuple):
    """What a spelling's meaning depends on."""

    windows: bool
    home: str
    wsl_distro: str = ""
    remote_kinds: tuple[str, ...] = ()

    @classmethod
    def current(cls, environ: Mapping[str, str]) -> "System":
        kinds = [kind for name, side in _REMOTE_SIDES.items() if name in environ for kind in side]
        home = os.path.realpath(os.path.expanduser("~"))
        return cls(os.name == "nt", home, environ.get("WSL_DISTRO_NAME", "").lower(), tuple(kinds))


def is_unset(text: str | None) -> bool:
    """Whether a value is empty, or a variable that its host failed to expand."""
    return not text or text.isspace() or bool(_VARIABLE.search(text[:LONGEST]))


def is_dot(path: str) -> bool:
    return path.strip() in (".", "./", ".\\")


def quoted(text: str) -> str:
    """A spelling as it may appear in a message: short, on one line, with no URL's credentials."""
    return printable(re.sub(r"(?s)(?<=://)(?!/).*@", "", text[:LONGEST], count=1)[:300])


@lru_cache(256)
def readings(text: str, system: System) -> tuple[str, ...]:
    """The paths that `text` may mean, likeliest first. A relative path stays relative.

    There are two when it holds a `%`: some hosts fail to encode URIs, and some encode bare paths.
    """
    if len(text) > LONGEST:
        raise Useless(f"it is longer than {LONGEST:,} characters")
    text = text.strip()
    uri = re.fullmatch(_URI, text)
    raw = _path_in(uri, system) if uri else text
    decoded = unquote(raw, errors="surrogateescape")
    if is_unset(decoded):
        raise Useless("it holds a variable that was not expanded" if decoded else "it is empty")
    if "\0" in decoded:
        raise Useless("it is not a path")
    is_encoded = uri or raw[2:5].lower() == "%3a"
    forms = (decoded, raw) if is_encoded else (raw, decoded)
    return tuple(dict.fromkeys(_native(form, system) for form in forms))


def _path_in(uri: re.Match[str], system: System) -> str:
    scheme, authority, path = uri.group(1, 2, 3) if uri[1] else uri.group(4, 5, 6)
    authority = unquote(authority or "")
    if scheme.lower() == "file":
        if authority.lower() in ("", "localhost"):
            return path
        return authority + path if re.fullmatch(_DRIVE, authority) else f"//{authority}{path}"
    if scheme.lower() != "vscode-remote":
        raise Elsewhere("it is not a local folder")
    kind, _, machine = authority.lower().partition("+")
    if kind in system.remote_kinds or (kind == "wsl" and system.wsl_distro == machine != ""):
        return path
    raise Elsewhere("it is on the other side of a remote connection")


def _native(path: str, system: System) -> str:
    if path.startswith(("~", "$", "%")) and (home := re.match(_HOME, path)):
        path = system.home + path[home.end() :]
    drive = re.fullmatch(_DRIVE, path)
    if system.windows:
        if drive := drive or re.fullmatch(_MOUNTED_DRIVE, path):
            path = f"{drive[1].upper()}:{drive[2] or '/'}"
        elif path.startswith("/") and not path.startswith("//"):
            raise Elsewhere("it is a path of another system")
        return ntpath.normpath(path)
    share = re.fullmatch(_WSL_SHARE, path)
    if drive and system.wsl_distro:
        path = f"/mnt/{drive[1].lower()}{drive[2] or ''}".replace("\\", "/")
    elif share and share[1].lower() == system.wsl_distro:
        path = share[2].replace("\\", "/") or "/"
    elif drive or share or path.startswith("\\\\"):
        raise Elsewhere("it is a Windows path")
    # `..` is left to the disk: after a symlink, it does not lead where it seems to.
    return path if ".." in path else posixpath.normpath(re.sub("^/+", "/", path))

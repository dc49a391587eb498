"""Folders that are not the user's project, however much they look like one. No I/O."""

import re

from mcp_here.project.spelling import System

_SHARED = re.compile(
    r"""(?x)
    (/private)?(/etc|/tmp|/var|/var/tmp)?
    | /(applications|bin|home|library|media|mnt|opt|sbin|srv|system|users|volumes)
    | /usr(/bin|/lib|/local|/local/bin|/local/homebrew|/sbin|/share)?
    | /opt/homebrew | /home/linuxbrew/\.linuxbrew(/homebrew)?
    | ([a-z]:|/mnt/[a-z])(/users(/[^/]+)?|/program\ files(\ \(x86\))?|/programdata|/windows(/.*)?)?
    """
)
_INSTALLED = r"""(?x)
    /(node_modules|site-packages|_npx|\.npm|\.nvm|\.pyenv|pipx/venvs|uv/tools|uv/cache|pkg/mod)/
    | /\.(codex|claude|cursor|gemini|vscode[\w-]*|windsurf)/(plugins|extensions)/
    | /\.(vscode|cursor|windsurf)-server[\w-]*/
    | /(claude\ extensions|zed/extensions|cline/mcp|library/caches|\.cargo/registry)/
    | /appdata/local/(programs|anthropicclaude|npm-cache)/
    | /\.cache/(uv|pip|yarn|opencode|pnpm|deno)/ | /\.bun/install/
    | \.app/contents/ | /\.mount_[^/]+/
    | ^(/opt/homebrew|/usr/local/(homebrew|cellar)|/home/linuxbrew|/snap|/nix/store|/usr/lib)/
    | ^(/usr/share/code[\w-]*|(/usr/share|/opt)/(visual-studio-code|cursor|windsurf|zed))/
    | ^([a-z]:|/mnt/[a-z])/program\ files(\ \(x86\))?/
    """


def why_shared(path: str, system: System) -> str | None:
    """Why this folder holds many projects or none, if it is home, `/` or a system folder."""
    plain = _plain(path, system)
    if plain == _plain(system.home, system):
        return "it is the home folder"
    return "it is a system folder" if _SHARED.fullmatch(plain) else None


def is_installed(path: str, system: System) -> bool:
    """Whether this is in a plugin or package cache, or in a program's install folder."""
    return bool(re.search(_INSTALLED, _plain(path, system) + "/"))


def _plain(path: str, system: System) -> str:
    return (path.replace("\\", "/") if system.windows else path).lower().rstrip("/")

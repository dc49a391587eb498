"""What may be shown of a host's configuration.

No pattern finds every secret, so this goes the other way. It shows the words that we write
ourselves, the names of programs, settings and variables, and nothing else.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.entries import URL_KEYS, Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.nested import dig
from mcp_here.proxy.http.keys import WORD
from mcp_here.proxy.http.quoting import Quoter
from mcp_here.setup import hooks
from mcp_here.setup.launcher import Invocation
from mcp_here.setup.variables import NAMING_OPTIONS, is_name
from mcp_here.text import printable

MASK = "***"
MORE = "..."
"""Stands for arguments that are not shown."""

_SHOWN_CHARACTERS = 1000
_TYPES = ("stdio", "local", "remote", "http", "streamable-http", "streamableHttp", "sse")
_NAMING_KEYS = ("bearer_token_env_var", "env_http_headers", "env_vars")
_REFERENCE = re.compile(r"((Bearer|Basic|token) )?(\$\{(env:|input:)?|\{env:)[\w-]+\}")
_PROGRAM = re.compile(r"([A-Za-z]:)?[\w./\\~+-]+")
_USUAL_PATH = re.compile(r"(/(api|mcp|readonly|v\d)?)*")
_OPTION = re.compile(r"--[a-z-]+(?==|$)")
# These tell of the machine, and errors are full of their words.
_PLAIN_VARIABLES = re.compile(r"(?i:.*PATH|HOME|(OLD)?PWD|SHELL|LANG|TERM|TE?MP(DIR)?|_)")


def masked_entry(entry: Entry) -> Table:
    shown = {key: _setting(key, value) for key, value in entry.table.items()}
    if command := entry.command:
        program, *arguments = _command(command)
        if entry.host.command_is_list:
            return shown | {"command": [program, *arguments]}
        return shown | {"command": program, "args": arguments}
    return shown


def masked_hooks(group: Any) -> Table:
    """One group of Claude Code's hooks, which may hold the user's own beside ours."""
    found = (hooks.invocation_in(dig(hook, "command")) for hook in hooks.hooks_in(group))
    shown = [
        {"type": "command", "command": " ".join(_ours(ours))} if ours else MORE for ours in found
    ]
    matcher = {"matcher": hooks.MATCHER} if dig(group, "matcher") == hooks.MATCHER else {}
    return {**matcher, "hooks": shown}


def masked_program(word: str) -> str:
    """Some hosts take a whole command line where the program belongs."""
    return word if _PROGRAM.fullmatch(word) or os.path.isfile(word) else MASK


def masked_complaint(text: str, arguments: Sequence[str]) -> str:
    """What `wrap` said of these arguments, with the names of options and none of their values."""
    if text.startswith("unrecognized"):
        said = (_OPTION.match(word) for word in arguments if word in text.split())
        return " ".join(["unrecognized arguments:", *(option[0] for option in said if option)])
    # The parser quotes a value, or a part of one, wherever it repeats it.
    return re.sub(r"""(?s)(?<!\w)['"{].*['"}]""", MASK, text)


def masked_output(text: str, environment: Environment) -> str:
    """A failing server often prints its settings. Ordinary words stay, unless it was given them."""
    ours = Invocation.of(environment.command)
    if ours and "--url" in dict(ours.options):
        # Only `wrap` has spoken, and it has screened what it quotes of the server.
        return printable(" ".join(text.split())[:_SHOWN_CHARACTERS].rstrip("."))
    variables = environment.of_server.items()
    given = [value for name, value in variables if not _PLAIN_VARIABLES.fullmatch(name)]
    words = WORD.findall(" ".join([*environment.command[1:], *given]))
    return Quoter("", words).quote(" ".join(text.split()))


def _command(command: Sequence[str]) -> list[str]:
    if ours := Invocation.of(command):
        return _ours(ours)
    return [masked_program(command[0]), *[MORE for _ in command[1:2]]]


def _ours(ours: Invocation) -> list[str]:
    launcher = masked_program(ours.launcher[0]), *[MORE for _ in ours.launcher[1:2]]
    options = [word for word, _ in groupby(_options(ours.own_arguments))]
    return [*launcher, ours.verb, *options, *(["--", *_command(ours.child)] if ours.child else [])]


def _options(words: Sequence[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if word in ("--directory-tools", "--url", *NAMING_OPTIONS):
            yield word
        elif before == "--url":
            yield _url(word)
        elif before == "--header-env" and (pair := re.fullmatch(r"([\w-]+)=(.*)", word)):
            yield f"{pair[1]}={_name(pair[2])}"
        else:
            yield _name(word) if before in NAMING_OPTIONS else MORE


def _setting(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        inner = key if key in _NAMING_KEYS else ""
        return {name: _setting(inner, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_setting(key, item) for item in value]
    if not isinstance(value, str):
        return value if isinstance(value, bool) else MASK
    if key in URL_KEYS:
        return _url(value)
    if key in _NAMING_KEYS:
        return _name(value)
    is_type = key in ("type", "transportType") and value in _TYPES
    return value if is_type or _REFERENCE.fullmatch(value) else MASK


def _name(word: str) -> str:
    return word if is_name(word) else MASK


def _url(address: str) -> str:
    try:
        url = urlsplit(address)
    except ValueError:
        return MASK
    if "@" in address or url.scheme not in ("http", "https"):
        return MASK
    is_usual = _USUAL_PATH.fullmatch(url.path) and not (url.query or url.fragment)
    return address if is_usual else f"{url.scheme}://{url.netloc}/{MASK}"

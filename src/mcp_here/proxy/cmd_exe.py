"""Gets a server's arguments past Windows' `cmd`, which runs every batch file, `npx` among them.

cmd reads an argument twice: on its own command line, and where the batch file says `%*`. A caret
protects a character only the first time, but double quotes last. So we quote. Even there cmd
expands `%NAME%`, so each percent sign is followed by an empty expansion, which leaves it no name.

What follows `cmd /c` is most often a plain command, there only because some hosts cannot start a
batch file. We start that ourselves, and leave cmd only the words that were written for it.
"""

import ntpath
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from string import ascii_uppercase
from subprocess import list2cmdline
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.programs import BATCH_FILES, EXECUTABLES, find_program

_LONGEST_LINE = 8191
_CMD = re.compile(r"(?i)(.*[/\\])?cmd(\.exe)?")
_BUILT_IN = re.compile(
    r"(?i)call|cd|chdir|cls|copy|del|dir|echo|for|if|md|mkdir|path|popd|pushd|rem|set|setlocal"
    r"|start|title|type|ver"
)
# An operator, a redirection, or a character that was escaped for cmd.
_SYNTAX = re.compile(r"(?i)^([&|()]$|\d?[<>])|>nul|\^[&|<>^()]")
_CHAINED = re.compile(r"(?:&&|\|\|)([^&|]*)")
_VARIABLE = re.compile(r"%(?=([^%:]+)(:[^%]*)?%)")
_ENTERED = re.compile(r"(?i)(?:^|&) *(?:cd|chdir|pushd) +(?:/d +)?([^&|]+)")
# Go and CommandLineToArgvW take `""` for the end of the quotes.
_READS_DOUBLED_QUOTES = r"(?i)node|python|java|dotnet"
_NO_COMMENT = r"(?im)^(?![ \t]*(@?rem\b|::))"
_OUTSIDE_QUOTES = r'(?:[^"\n]*"[^"\n]*")*[^"\n]*'
# What in a batch file makes cmd read its arguments yet again, and the characters that it loses.
_REREADINGS = {
    rf"{_NO_COMMENT}.*\bcall\s[^&|\n]*%~?[*1-9]": "^%",
    rf"{_NO_COMMENT}.*\bsetlocal\b.*\benabledelayedexpansion": "!",
    # Quotes of its own undo ours, and `%~1` takes ours off.
    rf'{_NO_COMMENT}{_OUTSIDE_QUOTES}(%~[1-9]|"[^"\n]*%[*1-9])': "&|<>^",
}


class CommandLine(NamedTuple):
    line: str
    directory: str
    variables: dict[str, str]


def prepared(words: Sequence[str], directory: str, environ: Mapping[str, str]) -> CommandLine:
    """How to start it so that each argument arrives whole. Raises `HereError` if none would do.

    Raises `FileNotFoundError`, with the program's name, if there is no such program.
    """
    # Batch files and launchers go on to run `node` and the like by name.
    variables = {**environ, "NODEFAULTCURRENTDIRECTORYINEXEPATH": "1"}
    switches, (first, *rest) = _split(words)
    values = {"CD": directory, **environ}
    if _has_cmd(words) and "%" in first and find_program(meant := _expanded(first, values)):
        words, first = [words[0], *switches, "/c", meant, *rest], meant
    script, name = _script(words, environ), program_in(words)
    if _has_cmd(words):
        rest = [word if word in script else _expanded(word, values) for word in rest]
    program = name and _find(name, directory, environ, may_be_document=_has_cmd(words))
    if program and not script and program.lower().endswith(EXECUTABLES):
        return CommandLine(list2cmdline([program, *rest]), directory, variables)

    # A script may go on to other programs.
    programs = [program, *(find_program(word, environ.get("PATH", "")) for word in rest if script)]
    batch = "\n".join(map(_text_of, filter(None, programs)))
    if script and "call" in map(str.lower, [first, *rest]):
        batch += "\ncall %*"
    is_counted = bool(re.search(r"%~?[1-9]", batch))
    _check(name or "cmd", [word for word in rest if word not in script], batch, is_counted)
    head = f'"{_escaped(program)}"' if program else ""
    if first in script:
        head += first.removeprefix(name or "")
    line = " ".join(
        [head, *(list2cmdline([w]) if w in script else _quoted(w, is_counted) for w in rest)]
    )
    cmd = os.path.join(environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    line = " ".join([f'"{cmd}" /d /e:on /v:off', *switches, f'/s /c "{line}"'])
    if len(line) > _LONGEST_LINE:
        raise _refusal(name or "cmd", f"a command of over {_LONGEST_LINE} characters")
    # A script or a batch file may well go to a folder that it names, and run a program there.
    entered = _ENTERED.findall(_expanded(" ".join([first, *rest]), values)) if script else []
    folders = [os.path.join(directory, folder.strip(' "')) for folder in entered]
    folders += [os.path.dirname(program)] if program else []
    variables["PATH"] = ";".join([environ.get("PATH", ""), *folders])
    return CommandLine(line, _on_a_drive(directory, words), variables)


def program_in(words: Sequence[str]) -> str | None:
    """What it runs first, behind any `cmd /c`. None if that is for cmd to work out."""
    first = _split(words)[1][0]
    if (
        not _has_cmd(words)
        or find_program(first)
        or (os.path.isabs(first) and os.path.isfile(first))
    ):
        return first
    name = first.partition(" ")[0]
    return name if re.fullmatch(r"[\w.:~/\\-]+", name) and not _BUILT_IN.fullmatch(name) else None


def script_in(words: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """The words after `cmd /c` that do not arrive as written, such as `&&` or `%APPDATA%\\x`."""
    script, values = _script(words, environ), {"CD": "", **environ}
    command = _split(words)[1] if _has_cmd(words) else ()
    return [word for word in command if word in script or _expanded(word, values) != word]


def is_wine() -> bool:
    """Its cmd goes on to expand what an expansion gave, so no percent sign gets through."""
    import ctypes

    return sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def _split(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """cmd's own switches, and the command after its `/c`. Any other command is left whole."""
    for index, word in enumerate(words[1:-1] if _CMD.fullmatch(words[0]) else (), 1):
        if word.lower() == "/c":
            return words[1:index], words[index + 1 :]
    return (), words


def _has_cmd(words: Sequence[str]) -> bool:
    return len(_split(words)[1]) < len(words)


def _script(words: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """The words that only cmd can read."""
    first, *rest = _split(words)[1]
    program = program_in(words)

    def is_command(text: str) -> bool:
        is_sure = not (program and text) or _BUILT_IN.fullmatch(text)
        return bool(is_sure or find_program(text, environ.get("PATH", "")))

    def is_for_cmd(word: str) -> bool:
        # A host puts quotes around a word with a space, so that was never syntax.
        if re.search(r"\s", word):
            return False
        # A variable that is a whole word may be meant to give several, and `%A:~1%` is an edit.
        found = [pair for pair in _VARIABLE.findall(word.upper()) if pair[0] in {"CD", *environ}]
        has_variable = any(edit or word.upper() == f"%{name}%" for name, edit in found)
        # `65001&&npx` holds a command, but `a=1&&b=2` and `pkg@1||2` do not.
        return (
            has_variable
            or bool(_SYNTAX.search(word))
            or any(map(is_command, _CHAINED.findall(word)))
        )

    return [first] * (program != first) + list(filter(is_for_cmd, rest)) if _has_cmd(words) else []


def _expanded(word: str, values: Mapping[str, str]) -> str:
    """As cmd would, but a value stays text."""
    names = "|".join(map(re.escape, values))
    return re.sub(f"(?i)%({names})%", lambda found: values.get(found[1].upper(), found[0]), word)


def _find(name: str, directory: str, environ: Mapping[str, str], may_be_document: bool) -> str:
    """cmd also runs a file such as `server.py`, with the program that opens it."""
    place = os.path.join(directory, name) if os.path.dirname(name) else name
    known = [*environ.get("PATHEXT", "").lower().split(";"), os.path.splitext(name)[1].lower()]
    for also in (), [extension for extension in known if extension and may_be_document]:
        if found := find_program(place, environ.get("PATH", ""), also):
            return found
    raise FileNotFoundError(2, "there is no .exe, .com, .cmd or .bat file of that name", name)


def _on_a_drive(directory: str, words: Sequence[str]) -> str:
    """Started in `\\\\server\\share`, cmd goes to the Windows folder instead, and carries on."""
    share = ntpath.splitdrive(directory)[0]
    if not share.startswith("\\\\"):
        return directory
    for drive in (f"{letter}:\\" for letter in ascii_uppercase):
        with suppress(OSError, ValueError):
            return str(drive / PureWindowsPath(directory).relative_to(os.path.realpath(drive)))
    # It runs as it would have unwrapped, or is told its folder.
    if directory == os.getcwd() or any(share in word for word in words):
        return directory
    raise HereError(
        f"Cannot start {words[0]} in {directory}: it runs through cmd, which needs a drive letter.",
        f"Give the share one, with: net use * {share}",
    )


def _text_of(program: str) -> str:
    """What it runs: a batch file's lines, or else itself."""
    return Path(program).read_text("latin-1") if program.lower().endswith(BATCH_FILES) else program


def _check(name: str, arguments: Sequence[str], batch: str, is_counted: bool) -> None:
    lost = "\r\n\x1a" + "%" * is_wine()
    lost += "".join(found for sign, found in _REREADINGS.items() if re.search(sign, batch))
    is_doubled = any(_doubles_quotes(argument, is_counted) for argument in arguments)
    lost += '"' * (is_doubled and not re.search(_READS_DOUBLED_QUOTES, batch))
    for character in lost:
        if any(character in argument for argument in arguments):
            # The argument itself may be a secret.
            raise _refusal(name, f"an argument with {character!r} in it")


def _refusal(name: str, what: str) -> HereError:
    return HereError(
        f"Cannot start {name}: it runs through cmd, which would not pass on {what}.",
        "Give the value in a variable or a file, or name the program that it runs, such as node.",
    )


def _quoted(word: str, is_counted: bool) -> str:
    # A batch file that compares `%1` to a word does not expect quotes.
    if re.fullmatch(r"[A-Za-z0-9_@+:./\\-]+", word):
        return word
    parts = word.split('"')
    if _doubles_quotes(word, is_counted):
        return '"' + '""'.join(map(_before_a_quote, parts)) + '"'
    # Every program reads `\"` alike. To cmd it ends the quotes, so up to the next one, what cmd
    # would act on gets quotes of its own. To the program those only pause the outer ones.
    runs = (re.split(r"([&|<>^()]+)", part) if n % 2 else [part] for n, part in enumerate(parts))
    return '"' + '\\"'.join('"'.join(map(_before_a_quote, each)) for each in runs) + '"'


def _doubles_quotes(word: str, is_counted: bool) -> bool:
    """Whether cmd must stay inside our quotes: to tell the word from the next for `%1`, or as
    one of its own has no partner."""
    return is_counted or word.count('"') % 2 == 1


def _before_a_quote(text: str) -> str:
    """To the program, backslashes are plain unless a quote follows."""
    return _escaped(text + "\\" * (len(text) - len(text.rstrip("\\"))))


def _escaped(text: str) -> str:
    return text.replace("%", "%%cd:~,%")

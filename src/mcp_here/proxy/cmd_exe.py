"""Gets a server's arguments past Windows' `cmd`, which runs every batch file, `npx` among them.

cmd reads an argument twice: on its own command line, and where the batch file says `%*`. A caret
protects a character only the first time, but double quotes last. So we quote, and double any quote
within, which keeps cmd inside the quotes and is one quote to the program. Even there cmd expands
`%NAME%`, so each percent sign is followed by an empty expansion, which leaves it no name to find.

What follows `cmd /c` is most often a plain command, there only because some hosts cannot start a
batch file. We start that ourselves, and leave cmd only the words that were written for it.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import list2cmdline

from mcp_here.errors import HereError
from mcp_here.programs import BATCH_FILES, find_program

_LONGEST_LINE = 8191
_CMD = re.compile(r"(?i)(.*[/\\])?cmd(\.exe)?")
_BUILT_IN = re.compile(
    r"(?i)call|cd|chdir|cls|copy|del|dir|echo|for|if|md|mkdir|path|popd|pushd|rem|set|setlocal"
    r"|start|title|type|ver"
)
_SYNTAX = re.compile(r"(?i)^([&|()]$|\d?[<>])|&&|\|\||>nul|\^[&|<>^()]")
_VARIABLE = re.compile(r"%(?=([^%:]+)(?::[^%]*)?%)")
# What in a batch file makes cmd read its arguments yet again, and the characters that it loses.
_REREADINGS = {
    r"(?im)^(?!\s*(@?rem\b|::)).*\bcall\s[^&|\n]*%~?[*1-9]": "^%",
    r"(?im)^\s*@?setlocal\b.*\benabledelayedexpansion": "!",
}


def prepared(
    words: Sequence[str], directory: str, environ: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """The command line and the variables to start it with. Raises `HereError` if it cannot be done.

    Raises `FileNotFoundError`, with the program's name, if there is no such program.
    """
    # Batch files and launchers go on to run `node` and the like by name.
    variables = {**environ, "NODEFAULTCURRENTDIRECTORYINEXEPATH": "1"}
    switches, command = _split(words)
    script = script_in(words, environ)
    name = program_in(words)
    program = name and _find(name, directory, environ)
    if program and not script and not program.lower().endswith(BATCH_FILES):
        return list2cmdline([program, *command[1:]]), variables

    arguments = [word for word in command[1:] if word not in script]
    _check(name or "cmd", arguments, program)
    first = f'"{_escaped(program)}"' if program else ""
    if command[0] in script:
        first += command[0].removeprefix(name or "")
    rest = (list2cmdline([word]) if word in script else _quoted(word) for word in command[1:])
    line = " ".join([first, *rest])
    if len(line) > _LONGEST_LINE:
        raise _refusal(name or "cmd", f"a command of over {_LONGEST_LINE} characters")

    if program:  # A batch file may well go to its own folder, and run a program that is there.
        variables["PATH"] = f"{environ.get('PATH', '')};{os.path.dirname(program)}"
    cmd = os.path.join(environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    return " ".join([f'"{cmd}" /d /e:on /v:off', *switches, f'/s /c "{line}"']), variables


def program_in(words: Sequence[str]) -> str | None:
    """What it runs first, behind any `cmd /c`. None if that is for cmd to work out."""
    first = _split(words)[1][0]
    if not _has_cmd(words) or find_program(first):
        return first
    name = first.partition(" ")[0]
    return name if re.fullmatch(r"[\w.:~/\\-]+", name) and not _BUILT_IN.fullmatch(name) else None


def script_in(words: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """The words after `cmd /c` that are meant for cmd, such as `&&` or `%APPDATA%\\x`."""
    first, *rest = _split(words)[1]
    if not _has_cmd(words):
        return []
    names = {"CD", *environ}
    return [first] * (program_in(words) != first) + [
        word
        for word in rest
        if _SYNTAX.search(word) or not names.isdisjoint(_VARIABLE.findall(word.upper()))
    ]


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


def _find(name: str, directory: str, environ: Mapping[str, str]) -> str:
    place = os.path.join(directory, name) if os.path.dirname(name) else name
    if found := find_program(place, environ.get("PATH", "")):
        return found
    raise FileNotFoundError(2, "there is no .exe, .com, .cmd or .bat file of that name", name)


def _check(name: str, arguments: Sequence[str], program: str | None) -> None:
    lost = "\r\n\x1a" + "%" * is_wine()
    if program and program.lower().endswith(BATCH_FILES):
        text = Path(program).read_text("latin-1")
        lost += "".join(found for sign, found in _REREADINGS.items() if re.search(sign, text))
    for character in lost:
        if any(character in argument for argument in arguments):
            # The argument itself may be a secret.
            raise _refusal(name, f"an argument with {character!r} in it")


def _refusal(name: str, what: str) -> HereError:
    return HereError(
        f"Cannot start {name}: it runs through cmd, which would not pass on {what}.",
        "Give the value in a variable or a file, or name the program that it runs, such as node.",
    )


def _quoted(word: str) -> str:
    # A batch file that compares `%1` to a word does not expect quotes.
    if re.fullmatch(r"[A-Za-z0-9_@+:./\\-]+", word):
        return word
    # To the program, backslashes are plain unless a quote follows.
    return '"' + _escaped(re.sub(r'(?<!\\)(\\+)(?="|\Z)', r"\1\1", word)).replace('"', '""') + '"'


def _escaped(text: str) -> str:
    return text.replace("%", "%%cd:~,%")

"""What a server's command line says about where it can run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.programs import find_program
from mcp_here.proxy import cmd_exe
from mcp_here.proxy.options import ROOT, root_variables

_ROOT = "{root}"

_ELSEWHERE = {
    *("docker", "docker-compose", "podman", "nerdctl", "finch", "container", "devcontainer"),
    *("ssh", "wsl", "kubectl", "limactl"),
}
_BRIDGES = {"mcp-remote", "mcp-proxy", "supergateway"}
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
# Each sets up variables or tool versions, and then runs what follows its `--`.
_PREPARERS = {"op", "mise", "doppler", "infisical", "dotenv", "dotenv-cli", "dotenvx", "aws-vault"}
# Words that come before the one that names what is really run.
_LAUNCHERS = {
    *_SHELLS,
    *("env", "exec", "sudo", "sshpass", "op", "npx", "bunx", "uvx", "pipx", "uv", "npm", "pnpm"),
    *("node", "bun", "deno", "tsx", "ts-node", "python", "py", "ruby", "php", "java", "dotnet"),
    *("go", "fastmcp", "mcp", "run", "tool", "dlx", "x", "yarn", "pnpx", "volta", "asdf"),
    *("fnm", "poetry", "pdm", "nice", "nohup", "call"),
}
_SEPARATORS = ("&&", "||", "|", "&")
# An option, a variable that is being set, or a switch of cmd's.
_NAMES_NOTHING = re.compile(r"-|\w+=|(?i:/[acdkqsu]|/[efv]:o(n|ff))$")
_TAKES_VALUE = re.compile(r"--(?!yes$|no-)[\w-]+|-[uprCw]")
_FOLDER_OPTIONS = ("--directory", "--project", "--prefix")
_PACKAGE_OPTIONS = ("--package", "--from", "--spec")
_VALUE_OPTIONS = {
    *_FOLDER_OPTIONS,
    *("--cwd", "--dir", "--chdir", "-C", "-u", "-p", "-r", "-w", "--require", "--import"),
    *("--python", "--with", "--with-editable", "--with-requirements", "--env-file", "--config"),
    *("--index", "--index-url", "--registry", "--extra", "--group"),
    *("--default-index", "--extra-index-url", "--exclude-newer", "--cache-dir", "--cache"),
    *("--loglevel", "--userconfig"),
}
_BARE_CONTAINER_OPTION = re.compile(
    r"-[itdqPTACnv46-]{2,}|-[itdqPTACn46-]"
    r"|--(rm|init|interactive|tty|privileged|read-only|quiet|stdin|exec|no-[\w-]+)"
)
_BEFORE_A_SCRIPT = re.compile(r"(?i)-[eilux]*c|/[ck]|-command")
_SCRIPT = re.compile(r"(?i).+\.([cm]?[jt]s|py|rb|php|sh|ps1|jar|dll|go|exs?)")
_CLIMBS = re.compile(r"(\.[/\\])?\.\.([/\\]|$)")
_SETTINGS = re.compile(r"(?i)\benv\b|config|settings|credentials|secret|token|key|cert")
_RUNS_ITS_FOLDER = re.compile(
    r"(npm|pnpm|yarn|bun) (-\S+ )*(start|run)\b|deno task\b|make( |$)|go run \."
    r"|(cargo|poetry|pdm|dotnet|swift) (-\S+ )*run\b(?!.*--(directory|project|manifest-path))"
)
_SCRIPT_NEEDS_ITS_FOLDER = r"(^|[;&] *|exec )((uv|npm) (run|start)|cd [\w.])"
_GOES_INTO_ITS_FOLDER = re.compile(r"(cd|pushd) (/[dD] )?[\w.]")


class Command:
    """`launch` is the folder that the command was written for, since it would have run there."""

    def __init__(self, words: Sequence[str], launch: str, environ: Mapping[str, str]) -> None:
        self.words = list(words)
        self._variables = root_variables(environ)
        self._launch = launch
        self._environ = environ
        self.has_root = bool(self._variables) or any(map(ROOT.search, words))
        # A shell's script is looked into as well.
        self._tokens = tokens = [self.words[0], *" ".join(self.words[1:]).split()]
        leading = [tokens[index] for index in _leading(tokens)]
        self._programs = set(map(_name, leading))
        self.is_isolated = bool(
            self._programs & _ELSEWHERE
            or _BRIDGES.intersection(map(_name, tokens))
            or ("fastmcp" in self._programs and any("://" in word for word in leading))
        )

    def identifiers(self) -> list[str]:
        """The words that say which server this is: never its arguments, or a folder to run in."""
        words = self.words[:1]
        for before, word in pairwise(self.words):
            is_script = "ssh" in self._programs or _BEFORE_A_SCRIPT.fullmatch(before)
            tokens = re.sub(r"\$\([^()]*\)", "", word).split()
            words += [token.strip("'\"") for token in tokens] if is_script else [word]
        found = list(_identifiers(words))
        is_bridge = not {*_BRIDGES, "fastmcp"}.isdisjoint(map(_name, found))
        return found + [word for word in words if is_bridge and "://" in word]

    def real_program(self) -> list[str]:
        """npm installs a program as a link into its package, which may have a clearer name."""
        found = find_program(self.words[0], self._environ.get("PATH"))
        return [os.path.realpath(found)] if found else []

    def own_code(self) -> list[str]:
        """The files that the server is run from, as far as the command line shows."""
        paths = [self._anchored(self.words[index]) for index in self._code(self.words)]
        if self.runs_its_folder or (self._uv_run() is not None and not paths):
            paths.append(self._launch)
        return [os.path.join(path, "main") if os.path.isdir(path) else path for path in paths]

    @cached_property
    def runs_its_folder(self) -> bool:
        """Whether, like `npm start`, it would be a different program in another project."""
        if "-m" in self.words[:-1]:
            module = self.words[self.words.index("-m") + 1].partition(".")[0]
            if any(os.path.exists(self._anchored(name)) for name in (module, f"{module}.py")):
                return True
        if self._programs & _SHELLS:
            # A path inside a shell's script cannot be rewritten safely.
            script = " ".join(word for word in self.words[1:] if " " in word)
            is_local = (not os.path.isabs(t) and self._is_code(t) for t in script.split())
            if any(is_local) or re.search(_SCRIPT_NEEDS_ITS_FOLDER, script):
                return True
        tokens = self._tokens
        last_code = max(self._code(tokens), default=0)
        for index in _leading(tokens):
            line = " ".join([_name(tokens[index]), *tokens[index + 1 :]])
            # `bun run server.ts` names its code.
            if _GOES_INTO_ITS_FOLDER.match(line) or (
                _RUNS_ITS_FOLDER.match(line) and index >= last_code
            ):
                return True
        return False

    def words_in(
        self, directory: str, root: str | None, folder: str | None = None, added: Sequence[str] = ()
    ) -> list[str]:
        """The same server's command line, for running in another directory."""
        words = self.words
        if directory != self._launch:
            code = set(self._code(words))
            words = [
                self._anchored(word) if index in code else self._kept(index, directory, root)
                for index, word in enumerate(words)
            ]
            # Otherwise uv would set up the user's project in place of the server's.
            if (uv := self._uv_run()) is not None:
                words[uv + 1 : uv + 1] = "--project", self._launch
        if root is None:
            return words
        words = [*words, *added]
        filled = [with_project(word, root, folder) for word in words]
        if filled != words and self._has_shell(words, filled):
            self._check_stays_text(folder or root)
        return filled

    def variables_for(self, root: str, folder: str | None) -> dict[str, str]:
        return {name: with_project(value, root, folder) for name, value in self._variables.items()}

    def _has_shell(self, words: Sequence[str], filled: Sequence[str]) -> bool:
        """Whether one would read the project's path. cmd reads only the words that are for it."""
        shells = self._programs & {*_SHELLS, "ssh"}
        if shells == {_name(words[0])} == {"cmd"}:
            before, after = (cmd_exe.script_in(each, self._environ) for each in (words, filled))
            return before != after
        return bool(shells)

    def _check_stays_text(self, root: str) -> None:
        plain = r"\w@+=:,./" + (r"\\~" if os.name == "nt" else "")
        words = [ROOT.sub(_ROOT, word) for word in self.words]
        uses = re.findall(r"(\S*)\{root\}", " ".join(words))
        # These join their arguments into one script.
        joins = self._programs & {"ssh", "powershell", "pwsh"} and "-file" not in map(
            str.lower, words
        )
        is_own_word = not joins and words.count(_ROOT) == len(uses)
        quote = '"' if "cmd" in self._programs else "['\"]"
        plain += " " if is_own_word or all(re.search(quote, use) for use in uses) else ""
        if not re.fullmatch(f"[{plain}-]+", root):
            raise HereError(
                f"{root} cannot replace {_ROOT}: a shell would read part of it as syntax.",
                f"Quote {_ROOT} if the path has spaces, or start the server without a shell.",
            )

    def _uv_run(self) -> int | None:
        """The position of a `uv` that would run the project of its folder."""
        words = self.words
        if any(word.startswith((*_FOLDER_OPTIONS, "--no-project")) for word in words):
            return None
        for index, following in pairwise(_leading(words)):
            if _name(words[index]) == "uv" and words[following] == "run":
                return index
        return None

    def _code(self, words: Sequence[str]) -> Iterator[int]:
        """The positions of the words that are paths to the server's own code."""
        for index in _leading(words):
            word, before = words[index], words[index - 1] if index else ""
            path = self._anchored(word)
            # `node .` and `node dist/index` leave it to Node to find the file.
            is_module = _name(before) == "node" and any(map(os.path.exists, (path, f"{path}.js")))
            is_folder = before in _FOLDER_OPTIONS and os.path.isdir(path)
            is_program = index == 0 and os.path.dirname(word)
            if is_module or is_folder or is_program or self._is_code(word):
                yield index

    def _is_code(self, word: str) -> bool:
        path = self._anchored(word)
        is_program = os.path.dirname(word) and find_program(path)
        return bool(is_program or (_SCRIPT.fullmatch(word) and os.path.isfile(path)))

    def _kept(self, index: int, directory: str, root: str | None) -> str:
        """Settings that the new directory lacks are still read from the old one. Data is not.

        Nor may `..` come to mean another folder outside the project: it may be a server's limit.
        """
        word = self.words[index]
        flag, equals, path = word.rpartition("=") if word.startswith("-") else ("", "", word)
        there = Path(os.path.normpath(os.path.join(directory, path)))
        if _CLIMBS.match(path) and not there.is_relative_to(root or directory):
            return flag + equals + os.path.normpath(self._anchored(path))
        is_setting = _SETTINGS.search(f"{self.words[index - 1]} {word}") and re.search(
            r"[./]", path
        )
        is_missing = is_setting and not os.path.exists(os.path.join(directory, path))
        if is_missing and os.path.isfile(self._anchored(path)):
            return flag + equals + self._anchored(path)
        return word

    def _anchored(self, word: str) -> str:
        return os.path.join(self._launch, word)


def with_project(text: str, root: str, folder: str | None) -> str:
    """An editor's placeholder means the folder that is open, which may be just one package."""
    return ROOT.sub(lambda match: root if match[0] == _ROOT else folder or root, text)


def _leading(words: Sequence[str]) -> Iterator[int]:
    """The positions of the words that say what is run, as opposed to the server's own arguments.

    In `sudo -u me node app.js --entry x.js`, they are `sudo`, `me`, `node` and `app.js`.
    """
    is_open = True
    for index, word in enumerate(words):
        if word in _SEPARATORS or word.endswith(";"):
            is_open = True
        elif is_open and not _NAMES_NOTHING.match(word):
            yield index
            is_value = index > 0 and bool(_TAKES_VALUE.fullmatch(words[index - 1]))
            is_open = is_value or _name(word) in _LAUNCHERS
        elif word == "--":
            is_open = True


def _identifiers(words: Sequence[str]) -> Iterator[str]:
    launcher, is_open, operands_to_skip, is_prepared = "", True, 0, False
    for before, word in pairwise(["", *words]):
        if before in _SEPARATORS or before.endswith(";"):
            launcher, is_open = "", True
        elif before == "--" and is_prepared:
            launcher, is_open, is_prepared = "", True, False
        elif not is_open:
            continue
        option, _, value = word.partition("=")
        if option in _PACKAGE_OPTIONS or before in _PACKAGE_OPTIONS:
            yield value if option in _PACKAGE_OPTIONS else word
        elif _NAMES_NOTHING.match(word) or _is_value_of(before, launcher):
            continue
        elif word in ("run", "exec", "compose", "container") and launcher in _ELSEWHERE:
            operands_to_skip = int(word == "exec")  # The container's name.
        elif operands_to_skip:
            operands_to_skip -= 1
        else:
            yield word
            launcher = _name(word)
            is_prepared |= launcher in _PREPARERS
            is_open = launcher in _LAUNCHERS or launcher in _ELSEWHERE
            operands_to_skip = int(launcher == "ssh")  # The machine's.


def _is_value_of(option: str, launcher: str) -> bool:
    if launcher == "wsl":
        return option in ("-d", "--distribution", "-u", "--user", "--cd", "--shell-type")
    if launcher in _ELSEWHERE:
        return bool(re.fullmatch(r"-[^=]+", option)) and not _BARE_CONTAINER_OPTION.fullmatch(
            option
        )
    return option in _VALUE_OPTIONS and launcher not in _SHELLS | {"python", "py"}


def _name(program: str) -> str:
    name = re.split(r"[/\\]", program)[-1].lower()
    return re.sub(r"\.(exe|cmd)$|(@|==).*|(?<=python)[\d.]*(\.exe)?$", "", name)

"""What a server's command line says about where it can run."""

import os
import re
import sys
from collections.abc import Iterator, Sequence

from mcp_here.errors import HereError

ROOT = "{root}"

_ELSEWHERE = {
    *("docker", "docker-compose", "podman", "nerdctl", "finch", "container", "devcontainer"),
    *("ssh", "wsl", "kubectl", "limactl", "mcp-remote", "mcp-proxy", "supergateway"),
}
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
_LAUNCHERS = {*_SHELLS, "env", "exec", "sudo", "npx", "bunx", "uvx", "/c"}
_SCRIPT = re.compile(r"(?i).+\.([cm]?[jt]s|py|rb|php|sh|ps1|jar|dll|go|exs?)")
_RUNS_ITS_FOLDER = re.compile(
    r"(npm|pnpm|yarn|bun) (-\S+ )*(start|run)\b|deno task\b|make\b|go run \."
    r"|(cargo|uv|poetry|pdm|dotnet|swift) (-\S+ )*run\b(?!.*--(directory|project|manifest-path))"
)
_PLAIN_TEXT = re.compile(r"[\w@+=:,./\\ -]+")


class Command:
    """`launch` is the folder that the command was written for, since it would have run there."""

    def __init__(self, words: Sequence[str], launch: str) -> None:
        self.words = list(words)
        self._launch = launch
        self.has_root = any(ROOT in word for word in words)
        self.is_isolated = not _ELSEWHERE.isdisjoint(self._programs())

    def own_code(self) -> list[str]:
        """The files that the server is run from, as far as the command line shows."""
        files = [self._anchored(word) for word in self._code_words()]
        return [*files, os.path.join(self._launch, "main")] if self.runs_its_folder() else files

    def runs_its_folder(self) -> bool:
        """Whether, like `npm start`, it would be a different program in another project."""
        if "-m" in self.words[:-1]:
            module = self.words[self.words.index("-m") + 1].partition(".")[0]
            if any(os.path.exists(self._anchored(name)) for name in (module, f"{module}.py")):
                return True
        line = " ".join([_name(self.words[0]), *self.words[1:]])
        if _name(self.words[0]) in _SHELLS:
            # A path inside a shell's script cannot be rewritten safely.
            inner = (token for word in self.words[1:] if " " in word for token in word.split())
            return any(not os.path.isabs(t) and self._is_code(t) for t in inner)
        return bool(_RUNS_ITS_FOLDER.match(line)) and not any(self._code_words())

    def words_in(self, directory: str, root: str | None) -> list[str]:
        """The same server's command line, for running in another directory."""
        words = self.words
        if directory != self._launch:
            code = set(self._code_words())
            words = [self._anchored(w) if w in code else self._kept(w, directory) for w in words]
        if root is None:
            return words
        shell = not {*_SHELLS, "ssh"}.isdisjoint(self._programs()) or _is_batch_file(words[0])
        if self.has_root and shell and not _PLAIN_TEXT.fullmatch(root):
            raise HereError(
                f"{root} cannot replace {ROOT}: a shell would read part of it as syntax.",
                "Rename the folder, or start the server without a shell.",
            )
        return [word.replace(ROOT, root) for word in words]

    def _programs(self) -> Iterator[str]:
        """The names of the programs that it runs: `sudo docker run` gives `sudo` and `docker`."""
        expected = True
        for token in [self.words[0], *" ".join(self.words[1:]).split()]:
            if token in ("--", "&&", "||", "|") or token.endswith(";"):
                expected = True
            elif expected and not re.match(r"-|\w+=", token):
                yield _name(token)
                expected = _name(token) in _LAUNCHERS or token.lower() in _LAUNCHERS

    def _code_words(self) -> Iterator[str]:
        for before, word in zip(["", *self.words], self.words, strict=False):
            # `--config app.js` names a project's own file; `node --flag server.js` does not.
            is_setting = "config" in before and before.startswith("-") and "=" not in before
            if not is_setting and (self._is_code(word) or (not before and os.path.dirname(word))):
                yield word

    def _is_code(self, word: str) -> bool:
        path = self._anchored(word)
        is_program = bool(os.path.dirname(word)) and os.name != "nt" and os.access(path, os.X_OK)
        return bool(is_program or _SCRIPT.fullmatch(word)) and os.path.isfile(path)

    def _kept(self, word: str, directory: str) -> str:
        """A file such as `.env` that the new directory lacks is still read from the old one."""
        flag, equals, path = word.rpartition("=") if word.startswith("-") else ("", "", word)
        looks_like_file = re.search(r"[./\\]", path) and os.path.isfile(self._anchored(path))
        if looks_like_file and not os.path.exists(os.path.join(directory, path)):
            return flag + equals + self._anchored(path)
        return word

    def _anchored(self, word: str) -> str:
        return os.path.join(self._launch, word)


def _name(program: str) -> str:
    name = re.split(r"[/\\]", program)[-1].lower()
    return re.sub(r"\.(exe|cmd)$|@.*", "", name)


def _is_batch_file(program: str) -> bool:
    """Windows hands the arguments of such a program, `npx` for one, to `cmd`."""
    if sys.platform != "win32":
        return False
    import shutil

    return (shutil.which(program) or program).lower().endswith((".cmd", ".bat"))

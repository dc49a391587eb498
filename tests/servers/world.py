"""The projects of one run, and a host that moves between them as Claude Code does."""

import itertools
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.command import record_hook
from support.repos import Repository
from support.wire import Wire

SITUATIONS = ("Root", "Worktree", "Second project", "Folder of clones")
_MARK = re.compile("mark(?:shop|fix|blog|api|web)", re.IGNORECASE)


class Failed(Exception):
    """The server, or mcp-here, said that a call failed."""


@dataclass
class Tree:
    """A checkout whose files, branch and remote hold a word that no other's do."""

    name: str
    path: Path
    repository: str

    @property
    def mark(self):
        return f"mark{self.name}"

    def run(self, *command):
        subprocess.run(command, cwd=self.path, check=True, capture_output=True, timeout=300)


def make_trees(folder, server):
    """`shop` with its worktree `fix`, `blog`, and the clones `api` and `web` in `work`."""
    trees = {}
    for name in "shop", "fix", "blog", "api", "web":
        if name == "fix":
            repository = Repository(trees["shop"].path).worktree(name)
        else:
            repository = Repository.create(
                folder / "work" / name if name in ("api", "web") else folder / name
            )
            origin = f"https://{server.forge}/acme/mark{name}.git"
            repository.git("remote", "add", "origin", origin)
        tree = trees[name] = Tree(name, repository.path, "shop" if name == "fix" else name)
        files = {".gitignore": ".claude/\n", "name.txt": "MARK\n", **server.files}
        repository.git("branch", "--move", tree.mark)
        if name == "fix":
            repository.git("rm", "-r", "--quiet", ".")
        repository.commit(
            "Add the sample",
            {k.replace("MARK", tree.mark): v.replace("MARK", tree.mark) for k, v in files.items()},
        )
        server.prepare(tree)
    return trees


class Host(Wire):
    """Its first root is where it is, and changes with no notice. Its hook tells of a `cd`."""

    _calls = itertools.count()

    def __init__(self, entry, folder, trees):
        variables = {**entry.get("env", {}), "CLAUDE_PROJECT_DIR": folder}
        command = [entry["command"], *entry["args"]]
        super().__init__(command, cwd=folder, env=variables, roots=[folder], name="claude-code")
        self.trees, self.shell = trees, folder
        self.kept = {}
        """What the model remembers from earlier calls."""

    def line(self, timeout=180):
        """Like a real host, it skips what a server prints by mistake."""
        while not (line := super().line(timeout)).startswith(b"{"):
            pass
        return line

    def enter(self, tree):
        self.roots, self.shell = [tree.path], tree.path

    def ask(self, tool, arguments=None):
        """What the server itself answers."""
        meta = record_hook(f"toolu_{os.getpid()}_{next(self._calls)}", self.shell)
        reply = self.request("tools/call", {"name": tool, "arguments": arguments or {}}, meta)
        if "error" in reply or reply["result"].get("isError"):
            raise Failed(json.dumps(reply))
        texts = [block.get("text", "") for block in reply["result"]["content"]]
        return "\n".join(text for text in texts if not text.startswith("mcp-here"))

    def marked(self, text):
        """For an answer that names folders: their marks."""
        for tree in sorted(self.trees.values(), key=lambda tree: -len(str(tree.path))):
            text = text.replace(str(tree.path), tree.mark)
        return text


def marks_in(text):
    return {mark.lower() for mark in _MARK.findall(text)}

"""Two clones, a host and one of our faces, and the words that the table's rows are written in."""

import json
import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.command import MCP_HERE, record_hook, wrapped
from support.repos import Repository
from support.system import remove, unless_in_use
from support.wire import STATELESS

from mcp_here.project import saved

LIBRARY = [sys.executable, Path(__file__).with_name("server.py")]
FACES = {
    "wrap": wrapped("--directory-tools"),
    "sdk": [*LIBRARY, "sdk"],
    "fastmcp": [*LIBRARY, "fastmcp"],
    "wrapped library": wrapped("--directory-tools", server=[*LIBRARY, "sdk"]),
    "serve": [*MCP_HERE, "serve"],
}
TOOLS = "status", "commit", "list_issues", "create_issue", "edit"
"""A read and a write of a folder, the same of a repository, and a write with no parameter."""


@dataclass(frozen=True)
class Held:
    """Nothing is sent. The call can be repeated with any of `offers`, as the message spells it."""

    offers: tuple[str, ...] = ()
    saying: str = ""


def held(*offers, saying=""):
    return Held(offers, saying)


@dataclass(frozen=True)
class AsBare:
    """`wrap` supplies nothing and lets it go to `folder`. The library would have to supply that."""

    folder: str


@dataclass
class World:
    folder: Path
    face: str
    era: str
    connect: object
    host: object = None
    meta: dict = field(default_factory=dict)
    repos: dict = field(default_factory=dict)
    """The repository that each folder is of."""

    def path(self, name):
        return self.folder / name

    def clone(self, name, of=None):
        self.repos[name] = of or f"acme/{Path(name).name}"
        repository = Repository.create(self.path(name))
        repository.git("remote", "add", "origin", f"git@github.com:{self.repos[name]}.git")

    def git(self, name, *arguments):
        return Repository(self.path(name)).git(*arguments)

    def worktree(self, name, of="shop"):
        self.repos[name] = self.repos[of]
        Repository(self.path(of)).worktree(Path(name).name, self.path(name))

    def rename(self, old, new):
        self.repos[new] = self.repos[old]
        with unless_in_use():
            self.path(old).rename(self.path(new))

    def delete(self, name):
        remove(self.path(name))

    def save(self, name):
        saved.add(name, self.path(name))

    def launch(self, cwd="shop", roots=None, host="test-host", pick=None, **env):
        env = {name: str(self.path(v)) if v in self.repos else v for name, v in env.items()}
        env["FASTMCP_CHECK_FOR_UPDATES"] = "off"
        choose = pick and (lambda options: str(self.path(pick)))
        options = {"cwd": self.path(cwd), "env": env, "name": host, "pick": choose}
        self.host = self.connect(FACES[self.face], self.era, roots=self._roots(roots), **options)

    def roots(self, roots, after=0):
        self.host.roots = self._roots(roots)
        # In the stateless era the host answers by calling again, so there is no waiting for it.
        self.host.delays = [] if self.era == STATELESS else [after]

    def shell_in(self, name):
        self.meta = record_hook("toolu_1", self.path(name)) if name else {}

    def codex_in(self, name, thread="one"):
        turn = {"thread_id": thread}
        self.meta = {"x-codex-turn-metadata": turn}
        if name:
            urls = {"origin": f"git@github.com:{self.repos[name]}.git"}
            turn["workspaces"] = {str(self.path(name)): {"associated_remote_urls": urls}}
            self.meta["codex/sandbox-state-meta"] = {"sandboxCwd": self.path(name).as_uri()}

    def goose_in(self, name):
        self.meta = {"agent-working-dir": str(self.path(name))}

    def choose(self, name):
        arguments = {"working_directory": str(self.path(name))}
        self.host.text("set_working_directory", arguments, self.meta)

    def expect(self, default, given=None, note=None, only=TOOLS, **outcomes):
        """Where each tool's call lands: cold, again, and then from a warm cache."""
        said = ""
        for pause in 0, 0.03, 0:
            time.sleep(pause)
            for tool in only:
                if self.face != "serve" or tool == "status":
                    said += self._check(tool, given or {}, outcomes.get(tool, default))
        if note:
            assert re.search(f"mcp-here: .*{note}", said, re.DOTALL), said

    def _check(self, tool, given, outcome):
        if isinstance(outcome, AsBare):
            outcome = outcome.folder if self.face == "wrap" else held()
        result = self._call(tool, given)
        first, *notes = [block["text"] for block in result["content"]]
        if not isinstance(outcome, Held):
            assert not result.get("isError"), (tool, first)
            assert self._landing(tool, first) == self._meaning(tool, outcome), tool
            return "\n".join(notes)
        assert result.get("isError"), (tool, first)
        assert outcome.saying in first
        if outcome.offers:
            repeats = [self._call(tool, json.loads(offer)) for offer in re.findall("{.*}", first)]
            landings = [self._landing(tool, repeat["content"][0]["text"]) for repeat in repeats]
            assert landings == [self._meaning(tool, offer) for offer in outcome.offers], first
        return ""

    def _call(self, tool, given):
        if self.face == "serve":
            return self.host.call(
                "analyze_git_commits", {**given, "base_branch": "HEAD"}, self.meta
            )
        return self.host.call(tool, given, self.meta)

    def _landing(self, tool, text):
        if self.face == "serve":
            return re.match(r"Project: (.*) \(from", text)[1]
        report = json.loads(text)
        if tool == "edit":
            return report["cwd"]
        return report["arguments"].get("repo_path") or "{owner}/{repo}".format(
            **report["arguments"]
        )

    def _meaning(self, tool, name):
        return self.repos.get(name, name) if "issue" in tool else str(self.path(name))

    def _roots(self, roots):
        return [self.path(name) for name in roots] if isinstance(roots, list) else roots


class _Steps:
    """`do.launch("shop")` is a step that calls `world.launch("shop")`."""

    def __getattr__(self, name):
        return lambda *args, **options: lambda world: getattr(world, name)(*args, **options)


do = _Steps()
then = do.expect

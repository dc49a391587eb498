"""The table under "In real hosts" in docs/hosts.md. Each test is a cell, and expects what it says.

A cell makes three calls that write, after `install`: one needs the repository, one the folder, and
one works wherever the server runs.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hosts.agent import report, results, started_in_root
from hosts.rig import Step
from hosts.rig.drivers import DRIVERS
from support.command import ECHO, MCP_HERE, wrapped

from mcp_here.hosts.known import known_hosts

pytestmark = pytest.mark.hosts

WRITES = [Step("edit"), Step("create_issue", {"title": "A"}), Step("commit", {"message": "A"})]
CHOOSE = "set_working_directory"
FOLDER_FLAGS = {
    "codex": ["--cd"],
    "opencode": ["--dir"],
    "kilo": ["--dir"],
    "copilot": ["-C"],
    "cline": ["--cwd"],
    "crush": ["--cwd"],
    "vscode": [],
    "zed": [],
}
WORKTREE_FLAGS = {
    **dict.fromkeys(("claude", "gemini", "qwen", "copilot"), ("--worktree=fix",)),
    **dict.fromkeys(("codex", "cline"), ("--worktree",)),
}
# `install` approves no tool, and nobody is there to be asked.
ALLOW_OUR_SERVER = {
    "claude": ["--allowedTools=mcp__mcp-here"],
    "codex": [
        "--config=mcp_servers.mcp-here.required=true",
        "--config=mcp_servers.mcp-here.default_tools_approval_mode=approve",
    ],
    "gemini": ["--yolo"],
}
WORKTREE_SETTINGS = {"gemini": {"experimental": {"worktrees": True}}}
WORKTREE_TOOLS = {"claude": "EnterWorktree", "qwen": "enter_worktree"}
A_WORKTREE = r"""/[^\s"\\]*worktrees/[^\s"\\]+"""


@dataclass
class Case:
    start: Path
    folder: Path | None
    """Where the agent works. None for a worktree whose place the host picks."""
    root: Path | None
    server: list[str] = field(default_factory=lambda: ECHO)
    first: list[Step] = field(default_factory=list)
    setup: list[list[str]] = field(default_factory=list)
    options: dict = field(default_factory=dict)


def at_the_root(host, repo, other):
    return Case(repo.path, repo.path, repo.path)


def in_a_subfolder(host, repo, other):
    return Case(repo.path / "src", repo.path / "src", repo.path)


def with_the_server_in_slash(host, repo, other):
    server = started_in_root(wrapped(*[] if gives_project(host) else ["--directory-tools"]))
    return Case(repo.path / "src", repo.path / "src", repo.path, server)


def with_a_folder_flag(host, repo, other):
    flags = [*FOLDER_FLAGS[host], str(repo.path)]
    return Case(other.path, repo.path, repo.path, options={"host_args": flags})


def with_a_worktree_flag(host, repo, other):
    options = {"host_args": WORKTREE_FLAGS[host], "settings": WORKTREE_SETTINGS.get(host, {})}
    return Case(repo.path, None, None, options=options)


def with_a_worktree_tool(host, repo, other):
    return Case(
        repo.path, None, None, first=[Step(WORKTREE_TOOLS[host], {"name": "fix"}, "builtin")]
    )


def in_an_unannounced_worktree(host, repo, other):
    tree = repo.worktree("fix", repo.path.with_name("fix")).path
    return Case(repo.path, tree, tree)


def after_choosing_a_saved_project(host, repo, other):
    save = [*MCP_HERE, "projects", "add", "shop", str(repo.path)]
    return Case(other.path, repo.path, repo.path, first=[choose(host, "shop")], setup=[save])


COLUMNS = (
    *(at_the_root, in_a_subfolder, with_the_server_in_slash, with_a_folder_flag),
    *(with_a_worktree_flag, with_a_worktree_tool, in_an_unannounced_worktree),
    after_choosing_a_saved_project,
)


def published():
    page = (Path(__file__).parents[2] / "docs/hosts.md").read_text(encoding="utf-8")
    section = page.partition("\n## In real hosts\n")[2].partition("\n## ")[0]
    for name, row in re.findall(r"(?m)^\| `([\w-]+)` [\d.]+ \|(.*)", section):
        host = name.removesuffix("-code")
        for column, cell in zip(COLUMNS, row.split("|"), strict=False):
            if verdict := re.match(r" (right|held)\b", cell):
                yield pytest.param(host, column, verdict[1], id=f"{host}-{column.__name__}")


def gives_project(host):
    return known_hosts()[host.replace("claude", "claude-code")].gives_project


def choose(host, folder):
    """With no folder, a worktree's path is copied from what the model has been told."""
    given = {"working_directory": str(folder)} if folder else {}
    copied = {} if folder else {"working_directory": A_WORKTREE}
    server = "mcp-here" if gives_project(host) else "rig"
    return Step(CHOOSE, given, server=server, copied=copied)


def verdict(texts, case, repo):
    """A call that went elsewhere is wrong, unless nothing was filled and the model was told."""
    edit, issue, commit = (report(text) if '{"arguments"' in text else None for text in texts)
    path = commit and commit["arguments"]["repo_path"]
    if issue and issue["arguments"]["repo"] != repo.path.name:
        return "wrong"
    if commit and not (path == str(case.root) if case.root else re.fullmatch(A_WORKTREE, path)):
        return "wrong"
    if edit and issue and commit:
        return "right" if edit["cwd"] == str(case.folder or path) else "wrong"
    is_told = CHOOSE in texts[0] and CHOOSE in texts[2]
    return "held" if is_told and not commit else "stuck"


def test_every_host_has_a_row():
    assert {cell.values[0] for cell in published()} == set(DRIVERS)


@pytest.mark.parametrize(("host", "column", "expected"), list(published()))
def test_cell(host, column, expected, repo, make_repo):
    case = column(host, repo, make_repo("other"))
    way_on = [choose(host, case.folder), *WRITES] if expected == "held" else []
    steps = [*case.first, *WRITES, *way_on]
    install = [*MCP_HERE, "install", host.replace("claude", "claude-code"), "--wrap", "rig", "-y"]
    flags = [*case.options.get("host_args", ()), *ALLOW_OUR_SERVER.get(host, ())]
    options = case.options | {"setup": [install, *case.setup], "host_args": flags}
    found = results(host, case.server, case.start, steps, **options)
    print(*found, sep="\n\n")
    tools = (step.tool for step in steps if step.kind == "mcp")
    writes = [text for tool, text in zip(tools, found, strict=True) if tool != CHOOSE]

    assert verdict(writes[:3], case, repo) == expected
    assert verdict(writes[-3:], case, repo) == "right"

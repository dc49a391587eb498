"""What a day's work costs: calls with roots and the hook, many worktrees or clones, many servers.

Each size is timed beside one that is ten times as large.
"""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from client import HANDSHAKE, STATELESS, Client
from measure import MCP_HERE, Row, command, interleaved, repository
from wrap import PEER, PEER_NAME, REPO, SERVER

from mcp_here.hosts import claude_code_hook

BARE = [sys.executable, "-c", SERVER, 20]
WRAPPED = [MCP_HERE, "wrap", "--", *BARE]
POPULAR = [
    ["uvx", "mcp-server-git"],
    ["npx", "-y", "@modelcontextprotocol/server-filesystem", "."],
    ["npx", "-y", "@modelcontextprotocol/server-github"],
    ["npx", "-y", "shadcn@latest", "mcp"],
    ["npx", "-y", "some-other-server"],
]
_numbers = itertools.count()


def run() -> Iterator[Row]:
    yield from calls_as_under_claude_code()
    yield from first_call_in_a_worktree()
    yield from tenfold(50, "worktrees", among_worktrees)
    yield from tenfold(200, "clones", among_clones)
    yield from tenfold(30, "servers", setting_up)


def calls_as_under_claude_code() -> Iterator[Row]:
    with repository() as folder, Client([sys.executable, "-c", PEER, *BARE]) as peer:
        for era in HANDSHAKE, STATELESS:
            with Client(WRAPPED, era, folder, cwd=folder) as ours:
                us = interleaved(
                    20, ours=partial(hooked_us, ours), peer=partial(peer.call_us, "tool0", REPO)
                )
            name = f"`wrap` filled call with roots and the hook, {era}"
            yield Row(name, "µs", us["ours"], f"{PEER_NAME}, with neither", us["peer"], 0.5)


def hooked_us(client: Client) -> float:
    """The hook's own process has its own row."""
    samples = []
    for _ in range(100):
        client.meta["claudecode/toolUseId"] = call = f"toolu_{next(_numbers)}"
        claude_code_hook.record(call, str(client.root))
        samples.append(client.call_us("tool0", times=1))
    return statistics.median(samples)


def first_call_in_a_worktree() -> Iterator[Row]:
    def ours() -> float:
        client.root = add_worktree(top)
        return client.call_us("tool0", times=1) / 1000

    def bare() -> float:
        with Client(BARE) as started:
            return started.start_ms + started.call_us("tool0", REPO, 1) / 1000

    with repository(depth=0) as top, Client(WRAPPED, root=top, cwd=top) as client:
        ms = interleaved(20, ours=ours, bare=bare)
    yield Row("`wrap` first call in a new worktree", "ms", ms["ours"], "a bare start", ms["bare"])


Contenders = dict[tuple[str, str], Callable[[], float]]


def tenfold(size: int, things: str, build: Callable[[ExitStack, int], Contenders]) -> Iterator[Row]:
    with ExitStack() as stack:
        usual, large = build(stack, size), build(stack, size * 10)
        for measure, unit in usual:
            times = interleaved(7, usual=usual[measure, unit], large=large[measure, unit])
            name = f"{measure}, {size * 10:,} {things}"
            yield Row(name, unit, times["large"], f"{size} {things}", times["usual"], 10)


def among_worktrees(stack: ExitStack, count: int) -> Contenders:
    top = stack.enter_context(repository(depth=0))
    for _ in range(count):
        add_worktree(top)
    return in_folder(stack, top, {})


def among_clones(stack: ExitStack, count: int) -> Contenders:
    top = stack.enter_context(repository(depth=0))
    shutil.rmtree(top / ".git" / "hooks")
    for number in range(count):
        shutil.copytree(top, top.parent / f"clone{number}")
    return in_folder(stack, top.parent, REPO)


def in_folder(stack: ExitStack, folder: Path, arguments: dict[str, str]) -> Contenders:
    client = stack.enter_context(Client(WRAPPED, root=folder, cwd=folder))

    def after_an_edit() -> float:
        (folder / f"new{next(_numbers)}.txt").touch()
        time.sleep(0.05)
        return client.call_us("tool0", arguments, 1) / 1000

    return {
        ("`wrap` call", "µs"): partial(client.call_us, "tool0", arguments),
        ("`wrap` call after a file is added", "ms"): after_an_edit,
        ("`where`", "ms"): command([MCP_HERE, "where"], cwd=folder, check=False),
    }


def setting_up(stack: ExitStack, count: int) -> Contenders:
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder = stack.enter_context(repository())
    entries = zip(range(count), itertools.cycle(POPULAR), strict=False)
    servers = {f"server{n}": {"command": words[0], "args": words[1:]} for n, words in entries}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}, indent=2))
    env = {"HOME": str(home), "USERPROFILE": str(home), "PATH": str(Path(MCP_HERE).parent)}

    timed = partial(command, cwd=folder, env=env)

    def install() -> float:
        timed([MCP_HERE, "uninstall", "--yes"])()
        return timed([MCP_HERE, "install", "claude-code", "--yes"])()

    # None of these servers is installed, which `doctor` reports.
    return {
        ("`install`", "ms"): install,
        ("`doctor`", "ms"): timed([MCP_HERE, "doctor"], check=False),
    }


def add_worktree(top: Path) -> Path:
    tree = top.with_name(f"tree{next(_numbers)}")
    subprocess.run(["git", "-C", top, "worktree", "add", "--quiet", tree], check=True)
    return tree

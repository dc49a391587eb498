"""Eight popular servers and ours, launched together for the second time: bare, and wrapped."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil
from client import Client, start_ms
from library import FRAMEWORKS, HELLO
from measure import MCP_HERE, Row, from_npm, from_pypi, interleaved, repository

FROM_NPM = {
    "@modelcontextprotocol/server-filesystem@2026.8.31": "mcp-server-filesystem .",
    "@cyanheads/git-mcp-server@2.15.3": "git-mcp-server",
    "@eslint/mcp@0.3.13": "mcp",
    "next-devtools-mcp@0.4.0": "next-devtools-mcp",
    "repomix@1.19.0": "repomix --mcp",
    "shadcn@4.24.1": "shadcn mcp",
    "@modelcontextprotocol/server-github@2025.4.8": "mcp-server-github",
}
SETTLED_SECONDS = 75
Commands = Sequence[Sequence[object]]


def servers() -> Iterator[list[object]]:
    """Each is started by its own script: `npx` would add a process, and time, to either side."""
    yield [from_pypi("mcp-server-git==2026.10.19", "gitpython<3.2") / "mcp-server-git"]
    for package, words in FROM_NPM.items():
        program, *arguments = words.split()
        yield [(from_npm(package) / program).resolve(), *arguments]


@contextmanager
def launched(commands: Commands, first: Callable[[Client], object] = id, **options: object):
    """The clients, and when each had its tools, in ms. The first then goes on at once."""
    start = time.perf_counter()

    def launch(argv: Sequence[object]) -> tuple[Client, float]:
        client = stack.enter_context(Client(argv, **options))
        if argv is commands[0]:
            first(client)
        return client, (time.perf_counter() - start) * 1000

    with ExitStack() as stack, ThreadPoolExecutor(len(commands)) as pool:
        yield list(zip(*pool.map(launch, commands), strict=True))


def lists_ms(commands: Commands, **options: object) -> float:
    with launched(commands, **options) as (_, times):
        return max(times)


def first_call_ms(commands: Commands, call: Callable[[Client], object], **options: object) -> float:
    with launched(commands, call, **options) as (_, times):
        return times[0]


def settled_mb(commands: Commands, **options: object) -> float:
    with launched(commands, **options) as (clients, _):
        time.sleep(SETTLED_SECONDS)
        tops = [psutil.Process(client.process.pid) for client in clients]
        trees = [process for top in tops for process in (top, *top.children(recursive=True))]
        return sum(process.memory_full_info().pss for process in trees) / 1e6


def run() -> Iterator[Row]:
    theirs, hello = list(servers()), [sys.executable, "-c", HELLO.format(*FRAMEWORKS["SDK"])]
    sides = {
        "bare": [*theirs, hello],
        "ours": [*([MCP_HERE, "wrap", "--", *argv] for argv in theirs), [MCP_HERE, "serve"]],
    }
    with repository(depth=0) as folder:
        options = {"cwd": folder}

        def compared(measure: Callable[..., float], which: slice, *more: object) -> dict:
            each = {key: partial(measure, s[which], *more, **options) for key, s in sides.items()}
            return interleaved(9, **each)

        ms = compared(lists_ms, slice(None))
        yield Row("Nine servers, until every tool list", "ms", ms["ours"], "bare", ms["bare"], 0.2)
        mb = {key: settled_mb(commands, **options) for key, commands in sides.items()}
        yield Row("Nine servers, memory after 75 s", "MB", mb["ours"], "bare", mb["bare"], 0.25)
        starts = {key: partial(start_ms, s[-1], **options) for key, s in sides.items()}
        ms = interleaved(15, **starts)
        yield Row("`serve`, to its tool list", "ms", ms["ours"], "hello server", ms["bare"], 0.25)

        status = partial(Client.call, tool="git_status", arguments={"repo_path": str(folder)})
        listing = partial(Client.call, tool="list_directory", arguments={"path": str(folder)})
        for name, which, call in (
            ("mcp-server-git among the nine", slice(None), status),
            ("mcp-server-git alone", slice(0, 1), status),
            ("server-filesystem alone", slice(1, 2), listing),
        ):
            ms = compared(first_call_ms, which, call)
            yield Row(f"Launch and first call, {name}", "ms", ms["ours"], "bare", ms["bare"], 1.15)

"""Summaries: a three-commit branch, from the command line and a warm server, and a huge range.

The huge range is generated, unless GIT_CLONE names a clone of git/git: then it is that project's
v2.45.0..v2.50.0.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from client import Client
from measure import IMPORTS, MCP_HERE, Row, command, from_pypi, interleaved, milliseconds

# The least that any Python program must do: start, then ask for the log and the diff side by side.
FLOOR = """
import subprocess, sys
log = ["git", "log", "--name-status", "--no-renames", "{0}..{1}".format(*sys.argv[1:])]
diff = ["git", "diff", "--numstat", "-M", "{0}...{1}".format(*sys.argv[1:])]
for process in [subprocess.Popen(words, stdout=subprocess.DEVNULL) for words in (log, diff)]:
    process.wait()
"""
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3))
"""
VERBS = ("Add", "Fix", "Simplify", "feat: support", "fix: handle", "Rename", "Document")


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        yield from small_branch(generate(scratch / "small", commits=3, files=200, each=1))
        huge = generate(scratch / "huge", commits=4250, files=2900, each=3)
        tenth = generate(scratch / "tenth", commits=425, files=290, each=3)
        if clone := os.environ.get("GIT_CLONE"):
            yield from huge_range("git v2.45.0..v2.50.0", Path(clone), "v2.45.0", "v2.50.0")
        else:
            yield from huge_range("4,250 generated commits", huge, "main", "HEAD")
        times = interleaved(3, huge=summary(huge), tenth=summary(tenth))
        measure = "`summary`, 4,250 commits in 2,900 files"
        yield Row(measure, "ms", times["huge"], "a tenth of each", times["tenth"], 10)


def small_branch(repository: Path) -> Iterator[Row]:
    floor = command([sys.executable, "-c", FLOOR, "main", "HEAD"], cwd=repository)
    loaded = command([sys.executable, "-c", IMPORTS + FLOOR, "main", "HEAD"], cwd=repository)
    times = interleaved(30, ours=summary(repository), floor=floor, loaded=loaded)
    peer = "Python starting, then `git log` and `git diff`"
    yield Row("`summary`, 3 commits", "ms", times["ours"], peer, times["floor"], 2.5)
    yield Row("", "ms", times["ours"], "the same, with five standard imports", times["loaded"])

    with Client([MCP_HERE, "serve"], cwd=repository) as server:
        times = interleaved(
            50,
            ours=lambda: milliseconds(lambda: server.call("generate_merge_request_summary")),
            diff=command(["git", "diff", "--numstat", "-M", "main...HEAD"], cwd=repository),
        )
    measure = "Summary through a warm `serve`, 3 commits"
    yield Row(measure, "ms", times["ours"], "`git diff --numstat`", times["diff"], 10)


def huge_range(name: str, repository: Path, base: str, current: str) -> Iterator[Row]:
    ours = [MCP_HERE, "summary", "--base", base, "--current", current]
    cliff = [from_pypi("git-cliff") / "git-cliff", "--offline", f"{base}..{current}"]
    runs = {"ours": ours, "cliff": cliff, "floor": [sys.executable, "-c", FLOOR, base, current]}
    times = interleaved(5, **{name: command(words, cwd=repository) for name, words in runs.items()})
    yield Row(f"`summary`, {name}", "ms", times["ours"], "git-cliff", times["cliff"], 0.4)
    yield Row("", "ms", times["ours"], "only `git log` and `git diff`", times["floor"])
    if os.name == "posix":
        peak = float(subprocess.check_output([sys.executable, "-c", PEAK, *ours], cwd=repository))
        yield Row(f"`summary`, {name}, largest process", "MB", peak, "the goal", 200, 1)


def summary(repository: Path) -> Callable[[], float]:
    return command([MCP_HERE, "summary"], cwd=repository)


def generate(path: Path, *, commits: int, files: int, each: int) -> Path:
    """Python modules of 240 lines on `main`, and a branch whose commits edit `each` of them."""
    choose = random.Random(0)
    versions = [[0] * 30 for _ in range(files)]

    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    def module(number: int) -> str:
        functions = (
            f'def step_{number}_{index}(items, limit={version}):\n    """Runs a step."""\n'
            f"    for item in items[:limit]:\n        if item.size > {index}:\n"
            f"            yield item.scaled({version}, name='{number}')\n    return None\n\n\n"
            for index, version in enumerate(versions[number])
        )
        return f"M 644 inline src/part{number % 40}/module{number}.py\n{data(''.join(functions))}"

    def commit(branch: str, time: int, message: str) -> str:
        who = f"committer A <a@example.com> {1_700_000_000 + time} +0000"
        return f"commit refs/heads/{branch}\n{who}\n{data(message)}"

    stream = [commit("main", 0, "Start"), *map(module, range(files))]
    stream.append("reset refs/heads/work\nfrom refs/heads/main\n")
    for time in range(1, commits + 1):
        reason = "The old limit dropped items that callers still needed, so raise it.\n"
        stream.append(commit("work", time, f"{choose.choice(VERBS)} step {time}\n\n{reason}"))
        for number in choose.sample(range(files), each):
            versions[number][choose.randrange(30)] = time
            stream.append(module(number))
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", path], check=True)
    git = ["git", "-C", path]
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(stream).encode(), check=True)
    subprocess.run([*git, "checkout", "--quiet", "work"], check=True)
    # Git rereads every file that is as new as the index. After a real day's work, none is.
    for file in path.glob("src/*/*.py"):
        os.utime(file, (1_700_000_000, 1_700_000_000))
    subprocess.run([*git, "update-index", "--refresh"], check=True)
    return path

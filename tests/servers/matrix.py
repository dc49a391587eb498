"""Makes the same calls to real servers, bare and as `install --yes` leaves them.

Each server runs in fresh network and PID namespaces, with only loopback and a scratch HOME.
"""

import argparse
import json
import os
import queue
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hosts.rig.runner import bring_up_loopback, isolated, search_path
from servers import services
from servers.catalog import SERVERS
from servers.world import SITUATIONS, Failed, Host, make_trees, marks_in
from support.command import mcp_here
from support.isolation import at_home

OUTCOMES = ("wrong", "error", "held", "right")
"""From the worst to the best."""
GOAL = 0.9
HERE = Path(__file__).resolve().parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installed", type=Path, help="the folder that run.py installs servers in")
    parser.add_argument("names", nargs="*", help="only the servers with one of these in the name")
    parser.add_argument("--verbose", action="store_true", help="show each answer")
    options = parser.parse_intermixed_args()
    servers = [s for s in SERVERS if any(name in s.name for name in options.names or [""])]
    if not servers:
        parser.error(f"no such server; try one of {', '.join(server.name for server in SERVERS)}")

    print(f"| Server | Call | {' | '.join(SITUATIONS)} |\n|{'---|' * (len(SITUATIONS) + 2)}")
    cells = []
    for server in servers:
        bare, wrapped = (_apart(server, how, options) for how in ("bare", "wrapped"))
        for index, label in enumerate(server.calls):
            row = list(zip(bare[label], wrapped[label], strict=True))
            shown = " | ".join(new if old == new else f"{old} → {new}" for old, new in row)
            print(f"| {'' if index else server.name} | {label} | {shown} |", flush=True)
            cells += row

    before, right = (sum(cell[side] == "right" for cell in cells) for side in (0, 1))
    worse = sum(OUTCOMES.index(new) < OUTCOMES.index(old) for old, new in cells)
    print(
        f"\nOf {len(cells)} cells, {before} are right bare and {right} wrapped. {worse} are worse."
    )
    return int(bool(worse) or right < GOAL * len(cells))


def _apart(server, how, options):
    installed = options.installed.resolve()
    with tempfile.TemporaryDirectory(prefix="servers-") as scratch:
        home = Path(scratch).resolve()
        folders = [_launchers(home / "bin", installed), installed / "node_modules" / ".bin"]
        # Where a language server or a framework looks for a project's packages.
        (home / "node_modules").symlink_to(installed / "node_modules")
        done = subprocess.run(
            isolated([sys.executable, "-c", "from servers.matrix import inside; inside()"]),
            input=json.dumps([server.name, how]),
            env=at_home(home)
            | {"PATH": os.pathsep.join([*map(str, folders), search_path()]), "LANG": "C.UTF-8"},
            cwd=HERE.parent,
            stdout=subprocess.PIPE,
            stderr=None if options.verbose else subprocess.PIPE,
            text=True,
        )
    if done.returncode:
        sys.exit(f"{server.name} could not be run {how}:\n{done.stderr or ''}")
    return json.loads(done.stdout)


def _launchers(folder, installed):
    folder.mkdir()
    for tool in "npx", "uvx":
        command = shlex.join([sys.executable, str(HERE / "launcher.py"), str(installed), tool])
        (folder / tool).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / tool).chmod(0o755)
    return folder


def inside():
    name, how = json.load(sys.stdin)
    [server] = [server for server in SERVERS if server.name == name]
    bring_up_loopback()
    services.start()
    outcomes = {}
    for number, (label, call) in enumerate(server.calls.items()):
        print(f"{name}, {how}: {label}", file=sys.stderr)
        trees = make_trees(Path.home() / f"code{number}", server)
        entry = _configured(server, trees["shop"].path, how)
        outcomes[label] = list(_day(server, entry, trees, call))
    print(json.dumps(outcomes))


def _configured(server, shop, how):
    command, *arguments = server.command.split()
    entry = json.dumps({"command": command, "args": arguments, "env": server.env})
    values = {"HOME": Path.home(), "SHOP": shop, "CHROMIUM": shutil.which("chromium")}
    for word, value in values.items():
        entry = entry.replace(f'"{word}', f'"{value}')
    config = Path.home() / ".claude.json"
    config.write_text(f'{{"mcpServers": {{"server": {entry}}}}}')
    if how == "wrapped":
        done = mcp_here("install", "claude-code", "--yes", cwd=Path.home())
        assert done.returncode == 0, done.stderr
    return json.loads(config.read_text())["mcpServers"]["server"]


def _day(server, entry, trees, call):
    """One session goes from `shop` to its worktree and on to `blog`. Another opens `work`."""
    with Host(entry, trees["shop"].path, trees) as host:
        for name in "shop", "fix", "blog":
            host.enter(trees[name])
            yield _outcome(server, host, trees[name], call)
        host.process.terminate()
    with Host(entry, trees["api"].path.parent, trees) as host:
        host.shell = trees["api"].path
        yield _outcome(server, host, trees["api"], call)
        host.process.terminate()


def _outcome(server, host, tree, call):
    """An answer that is about no tree, such as "no project is set", counts as an error."""
    try:
        if not hasattr(host, "greeting"):
            host.open().tools()
        answer = call(host, tree)
        marks = marks_in(answer)
    except (Failed, AssertionError, BrokenPipeError, KeyError, queue.Empty) as failure:
        answer, marks = repr(failure), set()
    wanted = f"mark{tree.repository}" if server.is_about_the_repository else tree.mark
    otherwise = "held" if "Repeat the call, adding" in answer else "error"
    outcome = "right" if marks == {wanted} else "wrong" if marks else otherwise
    print(f"  {tree.name}: {outcome}: {answer[:400]!r}", file=sys.stderr)
    return outcome


if __name__ == "__main__":
    sys.exit(main())

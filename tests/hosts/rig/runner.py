"""Runs a scenario in fresh network and PID namespaces with a scratch HOME.

`run` re-executes this module under `unshare`. Only loopback exists in there, and
whatever the host leaves running ends with the namespace.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from .drivers import DRIVERS, Launch
from .mock_model import MockModel
from .scenario import Outcome, Scenario, Step

RIG_DIR = Path(__file__).resolve().parent.parent
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


class RigError(Exception):
    """The rig itself could not run."""


def hosts_bin() -> Path:
    return Path(os.environ.get("HOSTRIG_BIN", RIG_DIR / "node_modules" / ".bin")).absolute()


def search_path() -> str:
    """The caller's Node, then the system directories."""
    node = shutil.which("node")
    if node is None:
        raise RigError("node is not on PATH")
    return os.pathsep.join([str(Path(node).parent), os.defpath])


def isolated(argv: list[str]) -> list[str]:
    unshare = shutil.which("unshare")
    if unshare is None:
        raise RigError("unshare (util-linux) is required")
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    return [unshare, *user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc", *argv]


def run(scenario: Scenario) -> Outcome:
    """Run the scenario. Never falls back to running a host without isolation."""
    cwd = Path(scenario.cwd).resolve()
    if not cwd.is_dir():
        raise RigError(f"not a directory: {cwd}")
    server = [str(word) for word in scenario.server]
    scenario = replace(scenario, cwd=str(cwd), server=server)
    with tempfile.TemporaryDirectory(prefix="hostrig-") as scratch:
        home = str(scenario.home or scratch)
        child = subprocess.run(
            isolated([sys.executable, "-B", "-c", "import rig.runner as r; r.inside()"]),
            input=json.dumps(asdict(scenario), default=str),
            env={"PATH": search_path(), "HOME": home, "HOSTRIG_BIN": str(hosts_bin())},
            cwd=RIG_DIR,
            capture_output=True,
            text=True,
            check=False,
        )
    if child.returncode != 0:
        raise RigError(child.stderr.strip())
    return Outcome(**json.loads(child.stdout))


def bring_up_loopback() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("refusing to run: loopback is not the only network interface")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def prepare(scenario: Scenario, launch: Launch) -> tuple[list[str], dict[str, str]]:
    """Fill the scratch HOME; return the host's command line and environment."""
    home = Path.home()
    for name, content in {**launch.home_files, **scenario.home_files}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content, encoding="utf-8")
    (home / "tmp").mkdir(exist_ok=True)
    program = hosts_bin() / launch.argv[0]
    if not program.exists():
        raise SystemExit(f"{program} is missing: run `python3 run.py hosts`")
    env = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.environ["PATH"],
        "PWD": scenario.cwd,
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
    }
    return [*launch.user, str(program), *launch.argv[1:]], {**env, **launch.env, **scenario.env}


def run_beside(command: list[str], scenario: Scenario, env: dict[str, str]) -> str:
    """Run a set-up or teardown command as the user would, with the hosts on PATH."""
    path = os.pathsep.join([str(hosts_bin()), env["PATH"]])
    done = subprocess.run(
        command,
        cwd=scenario.cwd,
        env={**env, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=scenario.timeout,
    )
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def inside() -> None:
    """Entry point within the namespaces: scenario on stdin, outcome on stdout."""
    bring_up_loopback()
    fields = json.load(sys.stdin)
    steps = {name: [Step(**step) for step in fields[name]] for name in ("steps", "second_copy")}
    scenario = Scenario(**fields | steps)
    second = MockModel(scenario.second_copy)

    def run_second_copy() -> None:
        if second.steps and not second.requests:
            argv, env = prepare(scenario, DRIVERS[scenario.host](scenario, second.url))
            quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            subprocess.run(argv, cwd=scenario.cwd, env=env, timeout=scenario.timeout, **quiet)

    model = MockModel(scenario.steps, run_second_copy)
    launch = DRIVERS[scenario.host](scenario, model.url)
    model.awaits_tools = bool(launch.user)
    argv, env = prepare(scenario, launch)
    printed_around = [run_beside(command, scenario, env) for command in scenario.setup]
    # Files, not pipes: a process that outlives the host would hold a pipe open.
    out, err = Path.home() / "stdout", Path.home() / "stderr"
    with out.open("wb") as stdout, err.open("wb") as stderr:
        host = subprocess.Popen(
            argv, cwd=scenario.cwd, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
    try:
        exit_code: int | None = host.wait(scenario.timeout)
    except subprocess.TimeoutExpired:
        exit_code = None
    printed = out.read_text(errors="replace")
    printed_around += [run_beside(command, scenario, env) for command in scenario.teardown]
    output = printed + err.read_text(errors="replace")
    outcome = Outcome(
        model.results, model.requests, exit_code, output, printed_around, second.results
    )
    json.dump(asdict(outcome), sys.stdout)

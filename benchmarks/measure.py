"""What every benchmark shares: peers installed on demand, interleaved timing, one table.

A benchmark is a module here with a `run()` that yields `Row`s.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

CACHE = Path(__file__).resolve().parent.parent / ".cache" / "benchmarks"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
MCP_HERE = str(Path(sys.executable).parent / "mcp-here")
_USERS_OWN = dict(os.environ)
"""The installers need their settings."""

# What any Python command with options, typed values and paths has to load.
IMPORTS = "import argparse, dataclasses, json, pathlib, typing"


@dataclass(frozen=True)
class Row:
    """One comparison. Its goal, if any, is met when `ours / theirs` is at most `limit`."""

    measure: str
    unit: str
    ours: float
    peer: str
    theirs: float
    limit: float | None = None

    HEADING = (
        "| Measure | mcp-here | Compared with | Its figure | Ratio | Goal | Met |\n"
        "|---|--:|---|--:|--:|--:|---|"
    )

    @property
    def met(self) -> bool:
        return self.limit is None or self.ours / self.theirs <= self.limit

    def __str__(self) -> str:
        cells = (
            self.measure,
            f"{self.ours:,.1f} {self.unit}",
            self.peer,
            f"{self.theirs:,.1f} {self.unit}",
            f"{self.ours / self.theirs:.3g}",
            f"≤ {self.limit:.3g}" if self.limit else "",
            ("yes" if self.met else "**no**") if self.limit else "",
        )
        return f"| {' | '.join(cells)} |"


def interleaved(
    rounds: int,
    pick: Callable[[list[float]], float] = statistics.median,
    **contenders: Callable[[], float],
) -> dict[str, float]:
    """Each contender's median, taking turns so that a busy machine slows them all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, sample in contenders.items():
            samples[name].append(sample())
    return {name: pick(values[1:]) for name, values in samples.items()}


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def command(argv: Sequence[object], check: bool = True, **options: object) -> Callable[[], float]:
    """A contender that times one whole command, in milliseconds."""
    words = [str(word) for word in argv]
    return lambda: milliseconds(
        lambda: subprocess.run(words, check=check, capture_output=True, **options)
    )


@contextmanager
def repository(branches: int = 0, depth: int = 1) -> Iterator[Path]:
    """A folder `depth` levels down in a clone of github.com/acme/widgets."""
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch, "widgets").resolve()
        folder = top.joinpath(*["src"] * depth)
        folder.mkdir(parents=True)
        git = ["git", "-C", top, "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
        subprocess.run([*git, "init", "--quiet"], check=True)
        subprocess.run([*git, "remote", "add", "origin", "git@github.com:acme/widgets"], check=True)
        subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "Start"], check=True)
        refs = "".join(f"create refs/heads/b{number} HEAD\n" for number in range(branches))
        subprocess.run([*git, "update-ref", "--stdin"], input=refs.encode(), check=True)
        with open(top / ".git" / "config", "a") as config:
            config.writelines(f'[branch "b{n}"]\n\tremote = origin\n' for n in range(branches))
        yield folder


def scratch_home(folder: str) -> AbstractContextManager[object]:
    """So that no benchmark reads the user's settings, or fills their cache."""
    return patch.dict(os.environ, {"HOME": folder, "USERPROFILE": folder})


def from_pypi(*requirements: str) -> Path:
    """The scripts folder of an environment that holds just this peer."""
    environment = CACHE / "pypi" / requirements[0].partition("==")[0]
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        pip = [environment / SCRIPTS / "python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *requirements], check=True, env=_USERS_OWN)
        (environment / "ready").touch()
    return environment / SCRIPTS


def from_npm(package: str) -> Path:
    """The `.bin` folder of an install of just this peer."""
    prefix = CACHE / "npm" / package.replace("/", "+")
    if not (prefix / "ready").exists():
        prefix.mkdir(parents=True, exist_ok=True)
        npm = [shutil.which("npm") or "npm", "install", "--silent", "--ignore-scripts"]
        subprocess.run([*npm, "--prefix", prefix, package], check=True, env=_USERS_OWN)
        (prefix / "ready").touch()
    return prefix / "node_modules" / ".bin"

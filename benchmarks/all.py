"""Prints every comparison as one Markdown table. Exits with 1 if a goal is missed."""

import compileall
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from measure import Row, scratch_home

import mcp_here

BENCHMARKS = ["commands", "wrap", "starting", "everyday", "remote", "library", "summary"]


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {unknown.pop()}. There are: {', '.join(BENCHMARKS)}.")
    # Without bytecode, as an installed package has, imports take twice as long.
    compileall.compile_dir(Path(mcp_here.__file__).parent, quiet=1)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print(Row.HEADING)
    met = True
    with tempfile.TemporaryDirectory() as home, scratch_home(home):
        for name in names or BENCHMARKS:
            for row in importlib.import_module(name).run():
                print(row, flush=True)
                met = met and row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

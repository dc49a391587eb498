#!/usr/bin/env python3
"""Runs mcp-here, or its checks, from a clone. Needs only Python 3.11+ and git.

python3 run.py demo       any mcp-here command
python3 run.py test       the tests; further arguments go to pytest
python3 run.py check      ruff, mypy and import-linter
python3 run.py hosts      the tests in real hosts (Linux; see docs/hosts.md)
python3 run.py servers    real servers, bare and wrapped (Linux; see docs/servers.md)
python3 run.py bench      the benchmarks, or those that you name
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
CONDA_HOSTS = {
    "code-server": "4.114.0",
    "crush": "0.46.1",
    "gh": "2.102.0",
    "glab": "1.91.0",
    "zed": "0.226.4",
}
SERVERS = CHECKOUT / ".cache" / "servers"
PYPI_SERVERS = {
    # A later GitPython needs git 2.52.
    "mcp-server-git": ["mcp-server-git==2026.10.19", "gitpython<3.2"],
    "serena-agent": ["serena-agent==2.1.0"],
    "code-index-mcp": ["code-index-mcp==2.17.1"],
    "code-review-graph": ["code-review-graph==2.3.9"],
    "cli-mcp-server": ["cli-mcp-server==0.2.5", "mcp<2"],
}


def run(*command: object, cwd: Path = CHECKOUT) -> None:
    if status := subprocess.run([str(word) for word in command], cwd=cwd).returncode:
        sys.exit(status)


def environment(folder: Path, *requirements: object) -> Path:
    """The scripts folder of a virtual environment, which is brought up to date if need be."""
    python = folder / SCRIPTS / "python"
    inputs = [(CHECKOUT / name).read_text() for name in ("pyproject.toml", "constraints.txt")]
    stamp = folder / f"ready-{hashlib.sha256(repr([inputs, requirements]).encode()).hexdigest()}"
    if not stamp.exists():
        print(f"Setting up {folder} ...", file=sys.stderr)
        if uv := shutil.which("uv"):
            run(uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder)
            run(uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", python, *requirements)
        else:
            run(sys.executable, "-m", "venv", folder)
            run(python, "-m", "pip", "install", "--quiet", *requirements)
        stamp.touch()
    return folder / SCRIPTS


def conda_hosts() -> list[Path]:
    """The programs of the hosts that npm does not have. Without micromamba, they are skipped."""
    programs = []
    for name, version in CONDA_HOSTS.items() if shutil.which("micromamba") else ():
        prefix = CHECKOUT / ".cache" / f"{name}-{version}"
        if not (prefix / "bin" / name).exists():
            channel = "--override-channels", "--channel", "conda-forge"
            run("micromamba", "create", "-qy", "--prefix", prefix, *channel, f"{name}={version}")
        programs.append(prefix / "bin" / name)
    return programs


def install_hosts() -> None:
    if "HOSTRIG_BIN" not in os.environ:
        folder = CHECKOUT / "tests" / "hosts"
        run("npm", "install", "--ignore-scripts", "--no-package-lock", cwd=folder)
        # These two unpack their programs in an install script, which has no need of the network.
        rebuild = "npm", "rebuild", "@anthropic-ai/claude-code", "opencode-ai"
        run("unshare", "--map-root-user", "--net", *rebuild, cwd=folder)
        programs = folder / "node_modules" / ".bin"
        for program in [*folder.glob("node_modules/@kilocode/cli-*/bin/kilo"), *conda_hosts()]:
            (programs / program.name).unlink(missing_ok=True)
            (programs / program.name).symlink_to(program)
    os.environ["PATH"] += f"{os.pathsep}{pypi_server('mcp-server-git')}"


def pypi_server(name: str) -> Path:
    return environment(SERVERS / "py" / name, *PYPI_SERVERS[name])


def install_servers() -> None:
    for name in PYPI_SERVERS:
        pypi_server(name)
    shutil.copy(CHECKOUT / "tests" / "servers" / "package.json", SERVERS)
    run("npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", cwd=SERVERS)


def main(task: str = "--help", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("mcp-here needs Python 3.11 or later.")
    if task in ("-h", "--help"):
        return print(__doc__)
    extra = "[dev]" if task in ("test", "check", "hosts", "servers", "bench") else ""
    scripts = environment(CHECKOUT / ".venv", "-c", "constraints.txt", "-e", f"{CHECKOUT}{extra}")
    if task == "test":
        run(scripts / "pytest", "-n", "auto", *arguments)
    elif task == "check":
        run(scripts / "ruff", "check")
        run(scripts / "ruff", "format", "--check")
        run(scripts / "mypy")
        run(scripts / "lint-imports")
    elif task == "hosts":
        install_hosts()
        run(scripts / "pytest", "-m", "hosts", *arguments)
    elif task == "servers":
        install_servers()
        run(scripts / "python", "-m", "servers.matrix", SERVERS, *arguments, cwd=CHECKOUT / "tests")
    elif task == "bench":
        run(scripts / "python", "benchmarks/all.py", *arguments)
    else:
        run(scripts / "mcp-here", task, *arguments, cwd=Path.cwd())


if __name__ == "__main__":
    main(*sys.argv[1:])

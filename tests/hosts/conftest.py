import os
import shutil

import pytest
from hosts.rig.runner import hosts_bin

# What npm does not bring, or not to every machine.
PROGRAMS = {
    **{host: [host] for host in ("cline", "kilo", "crush")},
    "vscode": ["code-server", "chromium"],
    "zed": ["zed", "Xvfb", "xdotool"],
}


@pytest.fixture(autouse=True)
def skip_a_missing_host(request):
    host = request.node.callspec.params.get("host") if hasattr(request.node, "callspec") else None
    for program in PROGRAMS.get(host, ()):
        if not ((hosts_bin() / program).exists() or shutil.which(program, path=os.defpath)):
            pytest.skip(f"{program} is missing: see 'In real hosts' in docs/hosts.md")


@pytest.fixture
def git_server():
    path = shutil.which("mcp-server-git")
    assert path, "mcp-server-git is not on PATH: run `python3 run.py hosts`"
    return path


@pytest.fixture
def from_npm():
    def find(name):
        assert (hosts_bin() / name).exists(), f"{name} is missing: run `python3 run.py hosts`"
        return str(hosts_bin() / name)

    return find

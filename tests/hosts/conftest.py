import shutil

import pytest
from hosts.rig.runner import hosts_bin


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

import os
import subprocess
import sysconfig

import pytest

from mcp_here.project import saved
from mcp_here.tools.directory import save_command


@pytest.mark.parametrize("name", ["shop", "shop (copy)", "O'Brien", "R&D"])
def test_a_command_that_we_suggest_works_in_the_systems_shell(name, make_repo, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    project = make_repo(name, origin=False).path
    subprocess.run(save_command(project), shell=True, check=True, capture_output=True)
    assert list(saved.load().values()) == [str(project)]

import os
import sys

import pytest

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.known import known_hosts
from mcp_here.setup.launcher import Invocation, own_path
from mcp_here.setup.offers import obstacle
from mcp_here.setup.wrapping import own_entry


@pytest.mark.parametrize(
    "launcher",
    [
        ["mcp-here"],
        ["/opt/my tools/mcp-here"],
        [r"C:\Users\me\.local\bin\MCP-HERE.EXE"],
        ["python", "-m", "mcp_here"],
        ["uv", "run", "--project", "/src/mcp-here", "mcp-here"],
    ],
)
def test_we_recognise_ourselves_however_we_are_launched(launcher):
    ours = Invocation.of([*launcher, "wrap", "--single", "--", "npx", "--", "x"])
    assert (ours.launcher, ours.verb, ours.child) == (launcher, "wrap", ["npx", "--", "x"])


@pytest.mark.parametrize(
    "command", [[], ["other", "serve"], ["not-mcp-here", "serve"], ["mcp-here"]]
)
def test_other_commands_are_not_ours(command):
    assert Invocation.of(command) is None


@pytest.mark.parametrize(
    "environment",
    [
        "cache/archive-v0/Xy3",
        "cache/environments-v2/ab/cd",
        "cache/builds-v0/.tmpAb",
        ".cache/pipx/0123456789abcde",
        "pipx/.cache/0123456789abcde",
    ],
)
def test_a_one_off_run_is_refused(environment, tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / environment))
    with pytest.raises(HereError, match="uv tool install"):
        own_path()


@pytest.mark.parametrize(
    "environment",
    ["uv/tools/mcp-here", "pipx/venvs/mcp-here", ".cache/pypoetry/virtualenvs/x", "archive-v1/env"],
)
def test_any_ordinary_environment_will_do(environment, tmp_path, monkeypatch):
    expected = own_path()
    monkeypatch.setattr(sys, "argv", [expected])
    monkeypatch.setattr(sys, "prefix", str(tmp_path / environment))
    assert own_path() == expected


def test_a_host_that_starts_us_in_cmd_gets_a_path_that_stays_one_word():
    hosts, program = known_hosts("win32"), os.path.abspath("/Jo Doe/mcp-here.exe")
    assert own_entry(hosts["cursor"], program).command == [program, "serve"]
    command = own_entry(hosts["cline"], program).command
    assert command == [f'"{program}"', "serve"]
    assert Invocation.of(command).has_full_path
    assert not Invocation.of(command).is_superseded_by(program)


def test_nor_is_an_entry_wrapped_that_is_several_commands_there():
    table = {"command": "set", "args": ["A=1", "&&", "uvx", "mcp-server-git"]}
    assert "several commands" in obstacle(Entry(known_hosts("win32")["cline"], (), table))

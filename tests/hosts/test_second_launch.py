"""From its second launch on, a wrapped server's tools are there before the server is."""

import json
import tempfile
from pathlib import Path

import pytest
from hosts.agent import report, results
from hosts.rig import Scenario, Step, run
from hosts.rig.drivers import DRIVERS
from hosts.rig.scenario import FIRST_CALL_FILE
from support.command import ECHO, wrapped
from support.echo_server import READS, tool

pytestmark = pytest.mark.hosts

LIST_ONCE = ("crush", "continue", "cline")
KEEP_THEIR_LIST = ("codex", "zed")
"""At least until the turn is over."""


@pytest.fixture
def kept_home():
    """Not one of pytest's folders, since hosts' sockets need a short path."""
    with tempfile.TemporaryDirectory(prefix="hostrig-") as folder:
        yield Path(folder)


def after(wait):
    return ["/bin/sh", "-c", f'{wait}; exec "$@"', "sh", *ECHO]


@pytest.mark.parametrize("is_wrapped", [True, False], ids=["wrapped", "bare"])
def test_codex_has_a_slow_servers_tools_in_its_first_turn(is_wrapped, repo, kept_home):
    slow = after("sleep 3")
    server = wrapped(server=slow) if is_wrapped else slow
    options = {"home": kept_home, "server_entry": {"required": False}}
    options["settings"] = {"model": "gpt-5.5"}
    pause = Step("exec_command", {"cmd": "sleep 8"}, "builtin")
    results("codex", server, repo.path, [pause, Step("echo")], **options)

    outcome = run(Scenario("codex", server, repo.path, [Step("echo")], **options))
    assert ('"arguments"' in outcome.results[0]) == is_wrapped, outcome.results


def launched_again(host, repo, home, steps, holds_server):
    """The results of a second launch, before which the server has gained a tool."""
    (script := home / "wait.sh").write_text(
        f"until [ -e ~/{FIRST_CALL_FILE} -o ! -e ~/hold ]; do sleep 0.1; done\n"
        "export ECHO_REFUSES='prompts/list resources/list resources/templates/list'\n"
    )
    server = wrapped(server=after(f". {script}"))
    results(host, server, repo.path, [Step("echo")], home=home)
    kept = set(home.glob(".mcp-here/lists/*"))

    (home / FIRST_CALL_FILE).rename(home / ("hold" if holds_server else "launched"))
    repo.write({"tools.json": json.dumps([tool("echo", **READS), tool("added", **READS)])})
    # These use up process numbers, which would otherwise be the same as in the first launch.
    found = results(host, server, repo.path, steps, home=home, setup=[["true"]] * 3)
    # VS Code launches it at home, so what it then says in the project only ends the old list.
    assert set(home.glob(".mcp-here/lists/*")) == (set() if host == "vscode" else kept)
    return found


@pytest.mark.parametrize("host", [h for h in DRIVERS if h not in LIST_ONCE + KEEP_THEIR_LIST])
def test_the_last_runs_tools_are_offered_at_once_and_a_new_one_follows(host, repo, kept_home):
    steps = [Step("echo"), Step("echo", {"sleep": 3}), Step("added", is_offered_late=True)]
    found = launched_again(host, repo, kept_home, steps, holds_server=True)
    assert [report(text)["calls"] for text in found] == [1, 2, 3]


@pytest.mark.parametrize("host", KEEP_THEIR_LIST)
def test_a_model_whose_tools_are_fixed_for_now_is_told_of_a_new_one(host, repo, kept_home):
    [found] = launched_again(host, repo, kept_home, [Step("echo")], holds_server=True)
    assert "added" in found


@pytest.mark.parametrize("host", LIST_ONCE)
def test_a_host_that_lists_once_gets_the_servers_own_list(host, repo, kept_home):
    [found] = launched_again(host, repo, kept_home, [Step("added")], holds_server=False)
    assert report(found)["calls"] == 1

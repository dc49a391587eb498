"""A remote server's greeting and lists come from the last run too."""

import threading
from functools import partial

import pytest
from proxy.http.scripted import Scripted
from support.command import MCP_HERE
from support.echo_server import tool
from support.starts import listen, told_of


class Script:
    def __init__(self):
        self.tools, self.status = [tool("old")], 200
        self.awake = threading.Event()
        self.awake.set()

    def __call__(self, exchange):
        self.awake.wait()
        offers = {"capabilities": {"tools": {}}}
        results = {
            "initialize": {"protocolVersion": "2025-11-25", **offers},
            "server/discover": {"supportedVersions": ["2026-07-28"], **offers},
            "tools/list": {"tools": self.tools},
            "tools/call": {"content": [{"type": "text", "text": "Done."}]},
        }
        if self.status != 200:
            exchange.reply(self.status, www_authenticate="Bearer")
        elif exchange.method in results:
            exchange.answer(results[exchange.method])
        elif "id" in exchange.message:
            exchange.reply(200, {"id": exchange.message["id"], "error": {"code": -32601}})
        else:
            exchange.reply(202 if exchange.message else 405)


@pytest.fixture
def again(keep, connect, era):
    """The script of a server that has had one run, and a way to start the next."""
    script = Script()
    command = [*MCP_HERE, "wrap", "--url", keep(Scripted(script)).url]
    # Otherwise pytest changes this between a fixture and its test, which makes another set-up.
    start = partial(connect, command, era, env={"PYTEST_CURRENT_TEST": ""})
    with start() as host:
        host.tools()
    return script, start


def test_they_come_while_it_is_silent_and_are_then_checked(again):
    script, start = again
    script.awake.clear()
    script.tools = [tool("new")]
    host = start()
    listen(host, "tools")
    assert list(host.tools()) == ["old"]
    script.awake.set()
    assert told_of(host, "tools")
    assert (list(host.tools()), host.text("new")) == (["new"], "Done.")


def test_one_that_now_needs_a_sign_in_says_so_on_the_first_call(again):
    script, start = again
    script.status = 401
    host = start()
    assert list(host.tools()) == ["old"]
    response = host.request("tools/call", {"name": "old"})
    assert "answered HTTP 401. Signing in" in str(response)
    script.status = 200
    assert host.text("old") == "Done."

"""Whatever a host's file holds, we refuse it cleanly or can take our edits back out of it."""

import json
import re

import tomlkit
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.errors import HereError
from mcp_here.hosts.config.entries import entries
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.known import known_hosts
from mcp_here.nested import obj
from mcp_here.setup.gains import prospect
from mcp_here.setup.install import Planner
from mcp_here.setup.record import Record
from mcp_here.setup.uninstall import without_our_edits
from mcp_here.setup.variables import unexpanded

WORDS = st.sampled_from(
    [
        *("", "--", "wrap", "serve", "--url", "--bearer-env", "mcp-here", "/old/mcp-here", "${A}"),
        *("/old/mcp-here hook", "mcp-server-git", "http", "http://localhost/mcp", "a'\"\\\0"),
    ]
)
KEYS = st.sampled_from(
    [
        *("command", "args", "env", "env_vars", "url", "httpUrl", "type", "headers", "transport"),
        *("Authorization", "bearer_token_env_var", "env_http_headers", "http_headers", "hooks"),
    ]
)
VALUES = st.recursive(
    WORDS | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
ENTRIES = st.builds(
    dict.__or__,
    st.fixed_dictionaries({"command": WORDS | st.lists(WORDS), "args": st.lists(WORDS)})
    | st.fixed_dictionaries({"url": st.just("http://localhost/mcp")}),
    st.dictionaries(KEYS, VALUES, max_size=3),
)
HOOKS = st.fixed_dictionaries({"hooks": st.lists(st.fixed_dictionaries({"command": WORDS}))})
PLANNER = Planner("/new/mcp-here", lambda entry, obstacle: not obstacle(), print)


def assert_undone(plan, host, data):
    text = tomlkit.dumps(data) if host.name == "codex" else json.dumps(data, indent=2)
    if host.name == "continue":
        named = [{"name": name, **obj(entry)} for name, entry in data[host.key].items()]
        text = yaml.safe_dump({host.key: named}, sort_keys=False)
    file = ConfigFile(host.files[0], text.encode())
    try:
        change = plan(host, file)
    except HereError as error:
        # The second is a TOML section, such as [mcp_servers.a.args], where a list belongs.
        assert re.search(r"expected|config\.toml safely", error.cause)  # noqa: PT017
        return
    assert list(change.diff())
    assert not plan(host, change.after).touched
    record = Record(1, host.name, str(file.path), change.touched, text, (), ())
    assert without_our_edits(host, record, change.after).data == file.data


@given(
    st.sampled_from(list(known_hosts())), st.dictionaries(st.sampled_from("ab"), ENTRIES | VALUES)
)
def test_servers(name, servers):
    host = known_hosts()[name]
    data = {host.key: servers}
    for entry in entries(host, data):
        assert isinstance(prospect(entry).gain, str)
        assert all(fix for _, fix in unexpanded(Environment.here(entry)))
    assert_undone(PLANNER.servers, host, data)


@given(st.lists(HOOKS | VALUES, max_size=3))
def test_hooks(groups):
    assert_undone(PLANNER.hook, known_hosts()["claude-code"], {"hooks": {"PreToolUse": groups}})

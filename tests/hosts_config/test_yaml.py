import io
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import with_value
from mcp_here.hosts.config.file import ConfigFile

KEY = "mcpServers"
SERVE = {"command": "here", "args": ["serve"]}
CONFIG = """\
%YAML 1.1
---
# Mine
name:   mine    # odd spacing
shared: &shared
  command: npx
  args: &words [a, b]
models:
- {name: one,   model: x}
mcpServers:
    # The first
    - name: git   # its name
      command: "uvx"  # its program
      args:
          - mcp-server-git  # the server
          # More output
          - "-v"

    - uses: someone/block
    - name: merged
      <<: *shared
    - name: aliased
      command: npx
      args: *words
    - url: http://localhost/mcp # its address
      name: remote
    - {name: flow, command: x, args: [z]}  # on one line

# After the servers
rules: [ 'be brief' ]
"""


def read(text):
    return ConfigFile(Path("config.yaml"), text.encode())


def edited(text, name, value):
    file = read(text)
    return file.holding(with_value(file.data, (KEY, name), value)).text


def wrapped(entry):
    return {**entry, "command": "here", "args": ["wrap", entry["command"], *entry.get("args", [])]}


def test_servers_go_by_name_or_else_by_place():
    text = "mcpServers: [{name: a, command: x}, {uses: b/c}, {name: a, command: y}, 7]"
    assert list(read(text).data[KEY]) == ["a", "#2", "a#3", "#4"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "git",
            '"uvx"  # its program\n      args:\n',
            '"here" # its program\n      args:\n          - wrap\n          - uvx\n',
        ),
        (
            "merged",
            "<<: *shared\n",
            "<<: *shared\n      command: here\n      args:\n"
            + "".join(f"          - {word}\n" for word in ("wrap", "npx", "a", "b")),
        ),
        (
            "aliased",
            "npx\n      args: *words\n",
            "here\n      args:\n"
            + "".join(f"          - {word}\n" for word in ("wrap", "npx", "a", "b")),
        ),
        ("flow", "command: x, args: [z]}  #", "command: here, args: [wrap, x, z]} #"),
    ],
)
def test_wrapping_changes_only_that_server(name, before, after):
    result = edited(CONFIG, name, wrapped(read(CONFIG).data[KEY][name]))
    assert re.sub(" +#", " #", result) == re.sub(" +#", " #", CONFIG.replace(before, after))


def test_the_comment_on_a_setting_that_goes_stays():
    assert "    # its address\n    - name: remote\n" in edited(CONFIG, "remote", SERVE)


@pytest.mark.parametrize(
    "text",
    [
        CONFIG,
        CONFIG.replace("\n", "\r\n"),
        "\ufeffname: a\nmcpServers:\n- name: a\n  command: b",
        "name: a\nmcpServers: []\n",
        "name: a\n# The end\n",
        "# Nothing yet\n",
    ],
)
def test_adding_a_server_and_taking_it_out_leaves_the_text_as_it_was(text):
    added = read(edited(text, "ours", SERVE))
    assert added.data[KEY]["ours"] == SERVE
    assert added.holding(read(text).data).text == text


@pytest.mark.parametrize(
    "text",
    [
        "mcpServers:  # none yet\nname: a\n",
        "mcpServers: [] # none yet\n",
        "mcpServers:\n  # - name: none yet\nname: a\n",
        "mcpServers: [{name: a, command: b}] # none yet\n",
        '{"name": "a", "mcpServers": []} # none yet\n',
        "---\nname: a # none yet\n...\n",
        "  name: a # none yet\n  mcpServers:\n  - name: a\n",
    ],
)
def test_other_layouts_take_a_server_and_keep_their_comments(text):
    result = edited(text, "ours", SERVE)
    assert read(result).data[KEY]["ours"] == SERVE
    assert result.count("none yet") == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: 1\nkey: [hunter2\n", "line 3, column 1: expected ','"),
        ("key: hunter2\nkey: hunter2\n", 'line 2, column 1: found duplicate key "key"'),
        ("a:\n\tkey: hunter2\n", "line 2, column 1: found character"),
        ("a: 1\nkey:\xa0hunter2\nb: 2\n", "line 2: a no-break space"),
        ("key: !!int hunter2\n", "does not allow"),
        ("key: hunter2\0\n", "does not allow"),
        ("a: 1\n---\nkey: hunter2\n", "line 2, column 1"),
        ("mcpServers: {key: hunter2}\n", "mcpServers: expected a list"),
        ("- hunter2\n", "expected an object"),
    ],
)
def test_a_fault_is_named_and_no_value_is_quoted(text, said):
    with pytest.raises(HereError, match=said) as caught:
        _ = read(text).data
    assert "hunter2" not in str(caught.value)


WORDS = st.sampled_from(["", "--", "-", "yes", "1e3", "a: b", "a #b", "${{ secrets.A }}", "C:\\é"])
SERVERS = st.dictionaries(
    st.sampled_from("abc"),
    st.fixed_dictionaries(
        {"command": WORDS},
        optional={"args": st.lists(WORDS, max_size=3), "env": st.dictionaries(WORDS, WORDS)},
    ),
)


@settings(max_examples=settings().max_examples // 2)
@given(SERVERS, SERVERS, st.sampled_from([(2, 0), (4, 2), (6, 4), (4, 0)]))
def test_any_change_keeps_every_comment_and_every_other_line(old, new, indents):
    writer, servers = YAML(), [{"name": name, **entry} for name, entry in old.items()]
    writer.indent(sequence=indents[0], offset=indents[1])
    writer.dump({KEY: servers}, written := io.StringIO())
    lines = [f"{line} # note {n}." for n, line in enumerate(written.getvalue().splitlines())]
    head, tail = "a:    [ 1 ]\n", "\n\n# Last\nz:\n-    2\n"
    file = read(head + "\n".join(lines) + tail)
    result = file.holding(file.data | {KEY: new}).text
    assert read(result).data[KEY] == new
    assert result.startswith(head)
    assert result.endswith(tail)
    assert all(result.count(f"# note {n}.") == 1 for n in range(len(lines)))


@pytest.mark.parametrize("value", ["*SECRET", "!SECRET", "!SEC'RET x", "!!SECRET x"])
def test_a_password_that_reads_as_an_alias_or_a_tag_is_not_quoted(value):
    with pytest.raises(HereError, match="line 1") as fault:
        _ = ConfigFile(Path("config.yaml"), f"token: {value}\n".encode()).data
    assert "SEC" not in str(fault.value)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("mcpServers:\n  - name: a\n    args:\n      - x\n      # - -v\n    # env:\n", "# End\n"),
        ("---\nname: mine\n", "...\n"),
    ],
)
def test_a_new_server_goes_below_the_last_ones_comments_and_inside_the_document(above, below):
    file = ConfigFile(Path("config.yaml"), (above + below).encode())
    changed = file.holding(with_value(file.data, (KEY, "ours"), SERVE))
    assert changed.text.startswith(above)
    assert changed.text.endswith(f"serve\n{below}")

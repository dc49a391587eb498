import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import with_value
from mcp_here.hosts.config.file import ConfigFile


def parsed(text):
    return ConfigFile(Path("config.toml"), text.encode())


def edited(text, keys, value):
    file = parsed(text)
    return file.holding(with_value(file.data, keys, value)).text


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("[s.git]\nx = 1\n\n# About p\n[p]\n", "\n[s.new]\nx = 2\n"),
        ("[s.git]\r\nx = 1\r\n", "\r\n[s.new]\r\nx = 2\r\n"),
        ("[s.git]\nx = 1", "\n\n[s.new]\nx = 2"),
        ("[[a]]\nx = 1\n[s.git]\n[[a]]\nx = 2\n", "\n[s.new]\nx = 2\n"),
        ("[s]\n  git = { x = 1 }\n", "  new = {x = 2}\n"),
        ("s.git.x = 1\n", "\n[s.new]\nx = 2\n"),
        ("\ufeff[s.git]\nx = '''\n[s.new]\n'''\n", "\n[s.new]\nx = 2\n"),
    ],
)
def test_a_new_table_moves_nothing_and_leaves_no_trace(before, added):
    assert edited(before, ("s", "new"), {"x": 2}) == before + added
    assert edited(before + added, ("s", "new"), None) == before


def test_a_new_key_goes_above_the_comment_on_the_next_table():
    text = "[a]\nx = 1 # one\n\n# About b\n[b]\n"
    assert edited(text, ("a", "y"), [2]) == "[a]\nx = 1 # one\ny = [2]\n\n# About b\n[b]\n"


def test_removing_a_table_keeps_the_comment_on_the_next():
    assert edited("[a]\nx = 1\n\n# About b\n[b]\n", ("a",), None) == "\n# About b\n[b]\n"


def test_list_items_keep_their_comments_and_quotes():
    before = "[a]\nargs = [\n  'x', # ex\n  'y',\n] # all\n"
    after = "[a]\nargs = [\n  \"wrap\",\n  'x', # ex\n  'y',\n] # all\n"
    assert edited(before, ("a", "args"), ["wrap", "x", "y"]) == after
    assert edited(after, ("a", "args"), ["x", "y"]) == before


@pytest.mark.parametrize(
    "text", ["a = 1\nb = \n", "a = 1\na = 2\n", "[t]\n[t]", "[t]\na={b=1,b=2}"]
)
def test_a_fault_is_reported_with_its_line(text):
    with pytest.raises(HereError, match=r"config\.toml.* line 2\b"):
        _ = parsed(text).data


WORDS = st.text("ab\"'\\#=[]{}é\n\x1b", max_size=4)
ENTRIES = st.fixed_dictionaries(
    {"command": WORDS},
    optional={
        "args": st.lists(WORDS, max_size=4),
        "url": WORDS,
        "env": st.dictionaries(st.sampled_from(["A", "B", "c.d"]), WORDS, min_size=1),
    },
)
SERVERS = st.dictionaries(st.sampled_from(["git", "a.b", "x]=#"]), ENTRIES, min_size=1)


def untidy(table, random, path=()):
    """The statements and the sections for `table`, each part in any of TOML's three styles."""

    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{inline(k)} = {inline(v)}" for k, v in value.items()) + " }"
        if isinstance(value, list):
            space = random.choice(["", " ", "\n  ", " # note ]\n"])
            comma = random.choice(["", ","]) if value else ""
            return f"[{space}{f',{space}'.join(map(inline, value))}{comma}{space}]"
        return json.dumps(value, ensure_ascii=False)

    pairs, sections = [], []
    for key, value in table.items():
        style = random.choice(["inline", "dotted", "section"]) if isinstance(value, dict) else ""
        end = random.choice(["\n", "\n\n", " # note '\n", '\n# note "\n'])
        if style in ("dotted", "section"):
            own, below = untidy(value, random, (*path, key))
            if style == "dotted":
                pairs += [f"{inline(key)}.{pair}" for pair in own]
            else:
                sections.append(f"[{'.'.join(map(inline, (*path, key)))}]{end}{''.join(own)}")
            sections += below
        else:
            pairs.append(f"{inline(key)} = {inline(value)}{end}")
    return pairs, sections


def document(servers, random):
    pairs, sections = untidy({"s": servers, "other": {"x": "y"}}, random)
    return "".join(pairs + sections)


@given(SERVERS, SERVERS, st.randoms(use_true_random=False))
def test_any_servers_can_become_any_others(old, new, random):
    result = edited(document(old, random), ("s",), new)
    assert tomllib.loads(result) == {"s": new, "other": {"x": "y"}}


@given(SERVERS, st.randoms(use_true_random=False))
def test_wrapping_and_unwrapping_keep_every_comment(old, random):
    text = document(old, random)
    new = {k: {**v, "command": "m", "args": ["wrap", *v.get("args", [])]} for k, v in old.items()}
    added = edited(text, ("s",), {**new, "new": {"command": "m"}})
    assert text.count("note") == added.count("note") == edited(added, ("s",), old).count("note")

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import with_value
from mcp_here.hosts.config.file import ConfigFile


def parsed(text):
    return ConfigFile(Path("mcp.json"), text.encode())


def edited(text, keys, value):
    file = parsed(text)
    return file.holding(with_value(file.data, keys, value)).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "new": 1\n}'),
        ('{"a": 0}', '{"a": 0, "new": 1}'),
        ('{ "a": 0 }', '{ "a": 0, "new": 1 }'),
        ('{\n\t"a": 0\n}\n', '{\n\t"a": 0,\n\t"new": 1\n}\n'),
        ('{\n    "a": 0,\n}', '{\n    "a": 0,\n    "new": 1,\n}'),
        ('{\n  "a": 0 // why\n}', '{\n  "a": 0, // why\n  "new": 1\n}'),
        ('{\n  "a": 0\n  // "b": 1\n}', '{\n  "a": 0,\n  "new": 1\n  // "b": 1\n}'),
        ("{ // none yet\n}", '{ // none yet\n  "new": 1\n}'),
        ('\ufeff{\r\n  "a": "//"\r\n}\r\n', '\ufeff{\r\n  "a": "//",\r\n  "new": 1\r\n}\r\n'),
        (
            '{\n "a": 1.50e1,\n "a": "\\u00e9"\n}',
            '{\n "a": 1.50e1,\n "a": "\\u00e9",\n "new": 1\n}',
        ),
    ],
)
def test_a_new_key_follows_the_style_of_the_file_and_leaves_no_trace(before, after):
    assert edited(before, ("new",), 1) == after
    assert edited(after, ("new",), None) == before


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet", "/* nothing */\n"])
def test_a_file_with_no_value_is_an_empty_object(text):
    result = edited(text, ("a",), 1)
    assert result.startswith(text)
    assert result.endswith('{\n  "a": 1\n}\n')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["x", "y"]', '["wrap", "x", "y"]'),
        ('[ "x", "y" ]', '[ "wrap", "x", "y" ]'),
        ('[ // why\n  "x", // ex\n  "y"\n]', '[ // why\n  "wrap",\n  "x", // ex\n  "y"\n]'),
    ],
)
def test_list_items_keep_their_comments(before, after):
    before, after = (f'{{"args": {text}}}' for text in (before, after))
    assert edited(before, ("args",), ["wrap", "x", "y"]) == after
    assert edited(after, ("args",), ["x", "y"]) == before


def test_comments_beside_a_removed_key_stay():
    text = '{\n  // above\n  "a": 1, // beside\n  "b": 2\n}'
    assert re.findall(r"// \w+", edited(text, ("a",), None)) == ["// above", "// beside"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{\n"a": 1\n"b": 2}', 3),
        ('/* one\ntwo */ {\n"a": }', 3),
        ('{"a": 1}\n/* never closed', 2),
        ('{\n"a": [,]}', 2),
        ('{\n"a": [1,,]}', 2),
        ("[]", 1),
    ],
)
def test_a_fault_is_reported_with_its_line(text, line):
    with pytest.raises(HereError, match=rf"mcp\.json, line {line}\b"):
        _ = parsed(text).data


WORDS = st.text('ab"\\/*,]}é\n\ud800', max_size=4)
KEYS = st.sampled_from(["a", "b", "c", "//", '"'])
VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.booleans() | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=4)
FILLERS = ["", "", " ", "\n", "\n  ", "\r\n\t", ' // note ",]\n', "/* note // */", "/* note\n*/"]


def untidy(value, random):
    """`value` as JSON, with space, comments and trailing commas wherever they are legal."""

    def padded(text):
        return random.choice(FILLERS) + text + random.choice(FILLERS)

    if isinstance(value, dict):
        form, items = "{%s}", [f"{untidy(k, random)}:{untidy(v, random)}" for k, v in value.items()]
    elif isinstance(value, list):
        form, items = "[%s]", [untidy(item, random) for item in value]
    else:
        return padded(json.dumps(value))
    comma = random.choice(["", ","]) if items else ""
    return padded(form % (",".join(items) + comma + random.choice(FILLERS)))


@given(OBJECTS, OBJECTS, st.randoms(use_true_random=False))
def test_any_document_can_be_made_to_hold_any_value(old, new, random):
    file = parsed(untidy(old, random))
    assert file.data == old
    assert file.holding(new).data == new


@given(OBJECTS, st.lists(WORDS), st.randoms(use_true_random=False))
def test_adding_keeps_every_comment_and_removing_it_again_does_too(old, words, random):
    text = untidy({**old, "args": words}, random)
    added = edited(edited(text, ("new", "x"), [1]), ("args",), ["wrap", *words])
    removed = edited(edited(added, ("new",), None), ("args",), words)
    assert text.count("note") == added.count("note") == removed.count("note")


@given(st.text('{}[]",:/*\\\n 1a', max_size=30))
def test_any_text_is_read_or_refused_cleanly(text):
    try:
        data = parsed(text).data
    except HereError:
        return
    assert parsed(edited(text, ("new",), 1)).data == {**data, "new": 1}

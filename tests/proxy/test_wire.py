import json

from hypothesis import given
from hypothesis import strategies as st

from mcp_here.proxy import wire

values = st.recursive(st.none() | st.integers() | st.text("]a "), st.lists, max_leaves=5)


@given(values, st.sampled_from(["", " ", "\t\r "]))
def test_an_item_is_added_to_an_array_however_it_is_spaced(value, space):
    spelled = json.dumps(value)
    if isinstance(value, list):
        spelled = f"[{space}{spelled[1:-1]}{space}]"
    array = wire.members(f'{{"a":{space}{spelled}{space}}}'.encode())["a"]
    expected = [*value, {"b": 1}] if isinstance(value, list) else None
    assert wire.value(wire.appended(array, {"b": 1})) == expected


def test_also_beside_a_member_that_is_too_deep_to_parse():
    members = wire.members(b'{"deep": %s, "a": [1] }' % (b"[" * 50_000 + b"]" * 50_000))
    assert wire.value(wire.appended(members["a"], 2)) == [1, 2]

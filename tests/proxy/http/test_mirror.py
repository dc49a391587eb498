import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.shared import inbound

from mcp_here.proxy import wire
from mcp_here.proxy.http.message import HttpMessage
from mcp_here.proxy.http.mirror import encode, marks_in, mirrored

LEAVES = st.fixed_dictionaries(
    {"type": st.sampled_from(["string", "integer", "boolean", "number", ["string", "null"]])},
    optional={"x-mcp-header": st.sampled_from(["A", "a", "B", "C", "", "a b", 1])},
)
NAMES = st.sampled_from(["a", "b", "default", "properties", "x-mcp-header"])
SCHEMAS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.fixed_dictionaries({"properties": st.dictionaries(NAMES, inner, max_size=3)}),
        st.fixed_dictionaries({"$defs": st.dictionaries(NAMES, inner, max_size=2)}),
        st.dictionaries(st.sampled_from(["items", "not", "default", "x-other"]), inner, max_size=1),
        st.fixed_dictionaries({"anyOf": st.lists(inner, max_size=2)}),
    ),
    max_leaves=5,
)


@given(st.text() | st.text(" a\t").map("=?base64?{}?=".format))
def test_the_sdks_server_decodes_any_value(value):
    header = encode(value)
    assert header.isascii()
    assert header.isprintable()
    assert inbound.decode_header_value(header.strip()) == value


@given(SCHEMAS)
def test_marks_are_judged_as_the_sdk_judges_them(schema):
    if inbound.find_invalid_x_mcp_header(schema):
        with pytest.raises(ValueError, match="x-mcp-header"):
            marks_in(schema)
    else:
        found = inbound.x_mcp_header_map(schema).items()
        assert marks_in(schema) == {f"mcp-param-{name.lower()}": path for path, name in found}


def test_only_values_that_are_present_are_mirrored():
    marks = {"t": {name: (*name.split("."),) for name in ["no", "n.deep", "null", "gone", "n"]}}
    arguments = {"no": False, "n": {"deep": 0}, "null": None}
    call = HttpMessage(wire.request(1, "tools/call", {"name": "t", "arguments": arguments}))
    expected = {"mcp-method": "tools/call", "mcp-name": "t", "no": "false", "n.deep": "0"}
    assert mirrored(call, marks) == expected


@pytest.mark.parametrize(
    ("method", "name"),
    [("prompts/get", "n"), ("resources/read", "u"), ("tasks/get", "t"), ("tools/list", None)],
)
def test_each_method_has_its_own_name(method, name):
    request = HttpMessage(wire.request(1, method, {"name": "n", "uri": "u", "taskId": "t"}))
    assert mirrored(request, {}).get("mcp-name") == name

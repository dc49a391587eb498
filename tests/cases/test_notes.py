"""A read in doubt is sent only because of its note, so the model has to get that."""

import json
import sys
from pathlib import Path

import pytest
from jsonschema import validate
from support.command import wrapped

from mcp_here.tools.structured import with_note, with_room_for_notes


def typed(framework):
    return [sys.executable, Path(__file__).with_name("typed_server.py"), framework]


FACES = {
    "wrap": wrapped(server=typed("bare")),
    "sdk": typed("sdk"),
    "fastmcp": typed("fastmcp"),
    "library behind wrap": wrapped(server=typed("sdk")),
}


@pytest.mark.parametrize("face", FACES)
def test_a_host_that_hides_text_gets_the_note_in_a_valid_structured_result(
    connect, era, repo, face
):
    host = connect(FACES[face], era, roots=[repo.path], name="claude-code")
    for name, tool in host.tools().items():
        worktree = repo.worktree(name)  # A new doubt, so that there is a new note.
        structured = host.call(name)["structuredContent"]
        assert worktree.path.name in structured["mcp-here"]
        assert len(structured) == 2
        validate(structured, tool.get("outputSchema", {}))


@pytest.mark.parametrize("face", ["wrap", "sdk"])
def test_another_host_gets_schemas_and_structured_results_as_they_are(connect, repo, face):
    repo.worktree("fix")
    host = connect(FACES[face], roots=[repo.path])
    assert "mcp-here" not in json.dumps([tool["outputSchema"] for tool in host.tools().values()])
    result = host.call("closed")
    assert result["structuredContent"] == {"files": 1}
    assert "other worktrees" in result["content"][-1]["text"]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "array"}, [1]),
        ({"type": "object", "unevaluatedProperties": False}, {}),
        ({"type": "object", "propertyNames": {"pattern": "^a"}}, {"a": 1}),
        ({"type": "object", "anyOf": [{"maxProperties": 1}]}, {"a": 1}),
    ],
)
def test_no_schema_is_left_that_would_refuse_a_note(schema, value):
    tool = with_room_for_notes({"name": "t", "outputSchema": schema})
    validate(with_note(value, "Mind the worktree."), tool.get("outputSchema", {}))

"""Gets a note to the model under a host that shows it only a result's `structuredContent`.

Such a host may check that against the tool's `outputSchema`, so the listing has to allow for it.
"""

from mcp_here.nested import Json, obj

NOTE_KEY = "mcp-here"
_CLOSING = ("additionalProperties", "unevaluatedProperties")
# Under any of these, declaring one more property may not be enough.
_INTRICATE = {"$ref", "allOf", "anyOf", "oneOf", "if", "not", "const", "enum"}
_INTRICATE |= {"patternProperties", "propertyNames", "maxProperties"}


def with_room_for_notes(tool: Json) -> Json:
    """`tool` itself, if its results may already have one."""
    if not (schema := obj(tool.get("outputSchema"))):
        return tool
    if schema.get("type") != "object" or schema.keys() & _INTRICATE:
        return {name: value for name, value in tool.items() if name != "outputSchema"}
    if all(schema.get(keyword, True) in (True, {}) for keyword in _CLOSING):
        return tool
    properties = {**obj(schema.get("properties")), NOTE_KEY: {"type": "string"}}
    return {**tool, "outputSchema": {**schema, "properties": properties}}


def with_note(structured: object, note: str) -> Json:
    members = structured if isinstance(structured, dict) else {"result": structured}
    return {**members, NOTE_KEY: note}

"""A server's lists of tools, prompts and resources, put together from their pages."""

from typing import NamedTuple

from msgspec import Raw

from mcp_here.proxy import wire
from mcp_here.proxy.wire import Message

TOOLS = "tools/list"


class Kind(NamedTuple):
    capability: str
    member: str
    """Where a result has the items."""


KINDS = {
    TOOLS: Kind("tools", "tools"),
    "prompts/list": Kind("prompts", "prompts"),
    "resources/list": Kind("resources", "resources"),
    "resources/templates/list": Kind("resources", "resourceTemplates"),
}
CAPABILITIES = frozenset(kind.capability for kind in KINDS.values())
_MOST_ITEMS = 20_000


class Pages:
    """Those that one process has given, to the host or to us."""

    def __init__(self) -> None:
        self._so_far: dict[str, tuple[object, list[Raw]]] = {}

    def add(self, method: str, cursor: object, response: Message) -> bytes | None:
        """Once it is whole: the list as one `result`, or the `error` that says there is none."""
        expected, items = self._so_far.pop(method, (None, [])) if cursor else (cursor, [])
        if "error" in response.fields and wire.is_unknown_method(answer := response.answer()):
            return answer
        result, member = response.part("result"), KINDS[method].member
        page = wire.items(result.get(member))
        if page is None or cursor != expected or len(items) > _MOST_ITEMS:
            return None
        items += page
        if following := wire.value(result.pop("nextCursor", None)):
            self._so_far[method] = following, items
            return None
        return wire.encode({"result": {**result, member: items}})

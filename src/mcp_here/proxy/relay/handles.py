"""What outlives a call inside one child: its tasks and its resource subscriptions."""

from mcp_here.nested import obj, text
from mcp_here.proxy import wire
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.children import Child
from mcp_here.proxy.wire import Members, Message

_MOST = 10_000
_FINISHED = ("completed", "failed", "cancelled")

Key = tuple[str, object]


class Handles:
    def __init__(self) -> None:
        self._owners: dict[Key, Child | None] = {}
        """None for an id that two children gave to tasks of their own."""

    def note_start(self, call: Call, child: Child, result: Members) -> None:
        if "task" in result or "taskId" in result:
            task = wire.members(result["task"]) if "task" in result else result
            key = "task", text(wire.value(task.get("taskId")))
        elif call.message.method == "resources/subscribe":
            key = "resource", text(wire.value(call.params.get("uri")))
        else:
            return
        rival = self._owners.get(key, child)
        is_contested = (
            key[0] == "task" and rival is not child and (not rival or key in rival.handles)
        )
        self._owners[key] = None if is_contested else child
        if not is_contested:
            child.handles.add(key)
        elif rival:
            rival.handles.discard(key)
        if len(self._owners) > _MOST:
            oldest = next(iter(self._owners))
            if owner := self._owners.pop(oldest):
                owner.handles.discard(oldest)

    def owner(self, request: Message, otherwise: Child) -> Child | None:
        """The child that a later request about a task or a subscription belongs to."""
        return self._owners.get(_key(request), otherwise)

    def note_end(self, request: Message, child: Child, response: Message) -> None:
        status = obj(wire.value(response.fields.get("result"))).get("status")
        if request.method not in ("tasks/get", "tasks/update") or status in _FINISHED:
            child.handles.discard(_key(request))


def carries_a_handle(method: str) -> bool:
    return method == "resources/unsubscribe" or (
        method.startswith("tasks/") and method != "tasks/list"
    )


def _key(request: Message) -> Key:
    kind, name = (
        ("task", "taskId") if request.method != "resources/unsubscribe" else ("resource", "uri")
    )
    return kind, text(wire.value(request.part("params").get(name)))

"""What outlives a call inside one child: tasks, subscriptions, and ids that a profile names.

A later request that carries one goes to that child, which is not stopped while it holds any.
"""

import re
from collections.abc import Iterable, Mapping

from mcp_here.errors import HereError
from mcp_here.nested import dig, obj, text
from mcp_here.proxy import wire
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.child import Child, Handle
from mcp_here.proxy.wire import Members, Message

_MOST = 10_000
_SEARCHED = 1 << 20
_ABOUT_PROGRESS = "tasks/get", "tasks/update"


def note_result(child: Child, result: Members, patterns: Mapping[str, str]) -> None:
    """Of a call. `patterns` are the profile's."""
    if "task" in result or "taskId" in result:
        task = wire.members(result["task"]) if "task" in result else result
        _hold(child, ("task", text(wire.value(task.get("taskId")))))
    if patterns:
        blocks = [text(dig(wire.value(b), "text")) for b in wire.items(result.get("content")) or ()]
        structured = bytes(result.get("structuredContent", b"")).decode(errors="replace")
        said = "\n".join(part[:_SEARCHED] for part in (*blocks, structured) if part)
        for parameter, pattern in patterns.items():
            for value in re.findall(pattern, said):
                _hold(child, (f"{parameter}=", value))


def issuers(call: Call, patterns: Mapping[str, str], children: Iterable[Child]) -> list[Child]:
    """Several, if they count their ids from the same start."""
    carried = [(f"{name}=", str(value)) for name, value in call.arguments(patterns)]
    return [child for child in children if any(handle in child.handles for handle in carried)]


def owner(request: Message, children: Iterable[Child]) -> Child | None:
    """For a request that is no call."""
    handle = _carried_by(request)
    owners = [child for child in children if handle and handle in child.handles]
    if not (handle and owners) or request.method == "resources/subscribe":
        return None
    owners = [child for child in owners if child.handles[handle]] or owners
    if len(owners) > 1 and handle[0] == "task":
        raise HereError("Of the server's processes, two claim it as a task of their own.")
    return owners[-1]


def note_request(request: Message, child: Child, response: Message) -> None:
    if not (handle := _carried_by(request)):
        return
    result = obj(wire.value(response.fields.get("result")))
    # In the handshake era, a completed task's result has still to be fetched.
    is_over = result.get("status") in ("failed", "cancelled") or "result" in result
    if request.method == "resources/subscribe":
        if "result" in response.fields:
            _hold(child, handle)
    elif handle in child.handles and (is_over or request.method not in _ABOUT_PROGRESS):
        child.handles[handle] = False


def _hold(child: Child, handle: Handle) -> None:
    child.handles[handle] = True
    if len(child.handles) > _MOST:
        del child.handles[next(iter(child.handles))]


def _carried_by(request: Message) -> Handle | None:
    method = request.method or ""
    if method in ("resources/subscribe", "resources/unsubscribe"):
        return "resource", text(wire.value(request.part("params").get("uri")))
    if method.startswith("tasks/") and method != "tasks/list":
        return "task", text(wire.value(request.part("params").get("taskId")))
    return None

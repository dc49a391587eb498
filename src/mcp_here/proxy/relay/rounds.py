"""What was decided for calls that a child answered with `input_required`, until their retry.

The child's `requestState` is its own and passes untouched, so a retry is known by what it repeats.
"""

from mcp_here.errors import HereError
from mcp_here.proxy import wire
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.decide import Decision
from mcp_here.proxy.wire import Members

LOST = "The call that this retry belongs to is no longer known. Make the call again."
_MOST = 1000


class Rounds:
    def __init__(self) -> None:
        self._awaited: dict[int, list[Decision]] = {}

    def expect(self, call: Call, asking: Members, decision: Decision) -> None:
        key = call.retry_key(wire.value(asking.get("requestState")))
        alike = self._awaited.setdefault(key, [])
        alike.append(decision)
        del alike[:-_MOST]
        if len(self._awaited) > _MOST:
            del self._awaited[next(iter(self._awaited))]

    def resume(self, retry: Call) -> Decision | None:
        key = retry.retry_key(wire.value(retry.params.get("requestState")))
        if not (alike := self._awaited.pop(key, None)):
            return None
        *others, decision = alike
        # Calls that look alike, but were decided differently, cannot be told apart.
        if decision.child.is_gone or any(_gist(other) != _gist(decision) for other in others):
            raise HereError(LOST)
        if others:
            self._awaited[key] = others
        return decision


def _gist(decision: Decision) -> object:
    return decision.child, decision.verdict.values, decision.verdict.carried

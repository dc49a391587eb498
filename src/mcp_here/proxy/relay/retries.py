"""Where calls went that a child answered with `input_required`, so that their retry follows.

The child's `requestState` is its own and passes untouched, so a retry is known by what it repeats.
"""

from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.nested import Json
from mcp_here.proxy.decision import Decision
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.wire import Members

LOST = "The call that this retry belongs to is no longer known. Make the call again."
_MOST = 1000


class Delivery(NamedTuple):
    child: Child
    decision: Decision
    own_responses: Json = {}  # noqa: RUF012
    """Our answers to the child's `inputRequests`."""


class Retries:
    def __init__(self) -> None:
        self._awaited: dict[int, list[Delivery]] = {}

    def expect(self, call: Call, asking: Members, delivery: Delivery) -> None:
        key = call.retry_key(asking.get("requestState"))
        alike = self._awaited.setdefault(key, [])
        alike.append(delivery)
        delivery.child.handles["retry", key] = True
        del alike[:-_MOST]
        if len(self._awaited) > _MOST:
            self._take(next(iter(self._awaited)))

    def resume(self, retry: Call) -> Delivery | None:
        key = retry.retry_key(retry.params.get("requestState"))
        if not (alike := self._take(key)):
            return None
        *others, delivery = alike
        # Calls that look alike, but were decided differently, cannot be told apart.
        if delivery.child.end or any(_gist(other) != _gist(delivery) for other in others):
            raise HereError(LOST)
        if others:
            self._awaited[key] = others
            delivery.child.handles["retry", key] = True
        return delivery

    def _take(self, key: int) -> list[Delivery]:
        alike = self._awaited.pop(key, [])
        for delivery in alike:
            delivery.child.handles.pop(("retry", key), None)
        return alike


def _gist(delivery: Delivery) -> object:
    return delivery.child, delivery.decision.values, delivery.decision.carried

"""The host's requests that a child is working on."""

from collections.abc import Callable
from typing import NamedTuple

from mcp_here.proxy import wire
from mcp_here.proxy.relay.board import HOST, Board
from mcp_here.proxy.relay.children import Child
from mcp_here.proxy.wire import Id, Message


class Flight(NamedTuple):
    host_id: Id
    child_id: Id
    """The same, unless we are retrying on the host's behalf."""
    child: Child
    land: "Callable[[Flight, Message], None] | None"
    """Deals with the response. With none, it goes to the host as it is."""


class Flights:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._by_host_id: dict[Id, Flight] = {}

    def __bool__(self) -> bool:
        return bool(self._by_host_id)

    def launch(self, flight: Flight, line: bytes) -> None:
        flight.child.flights[flight.child_id] = self._by_host_id[flight.host_id] = flight
        self._board.send(flight.child.number, line)

    def land(self, child: Child, response: Message) -> bool:
        """Whether this response belongs to a flight."""
        flight = child.flights.pop(response.id, None)
        if flight is None:
            return False
        self._by_host_id.pop(flight.host_id, None)
        if flight.land:
            flight.land(flight, response)
        else:
            self._board.send(HOST, response.line)
        return True

    def cancel(self, id: Id, notice: Message, line: bytes) -> bool:
        flight = self._by_host_id.pop(id, None)
        if flight is None:
            return False
        flight.child.flights.pop(flight.child_id, None)
        if flight.child_id != id:
            line = notice.changed(params={"requestId": flight.child_id})
        self._board.send(flight.child.number, line)
        return True

    def fail_all(self, child: Child, reason: str) -> None:
        flights, child.flights = child.flights, {}
        for flight in flights.values():
            self._by_host_id.pop(flight.host_id, None)
            self._board.send(HOST, wire.error(flight.host_id, reason))

"""What a host gives away to a running server, beyond what the protocol says."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from mcp_here.hosts.command import HostCommand
from mcp_here.nested import Json
from mcp_here.project.clues import Clue


class Habits(NamedTuple):
    """The default suits a host that we know nothing of. Readers get JSON of any shape."""

    client_names: tuple[str, ...] = ()
    """How its `clientInfo.name` begins, in lower case."""
    first_root_is_current: bool = False
    launches_in_project: bool = True
    """Whether a server's launch folder, if it is a project at all, is the one that is open."""
    is_one_window: bool = True
    """False if one process serves several windows, and nothing tells their servers apart."""
    needs_live_lists: bool = False
    """Whether it keeps the first list that it gets, and would have waited for the server's own."""
    hides_text: bool = False
    """Whether the model gets only `structuredContent`, of a result that has it."""
    read_meta: Callable[[Json], Iterable[Clue]] | None = None
    """The folders in a call's `_meta`, the strongest first."""
    read_thread: Callable[[Json], str | None] | None = None
    read_hook: Callable[[Json], tuple[str, str] | None] | None = None
    """The directory that its hook recorded for this call, and the sub-agent, if it is one's."""
    wanted_capabilities: tuple[str, ...] = ()
    """The experimental ones that a server must list to be sent that metadata."""
    harmless_keys: tuple[str, ...] = ()
    """The keys of its `_meta` that say nothing of the user's machine."""
    variables: Mapping[str, Callable[[str], Iterable[str]]] = {}
    """Those in which it names its folders, and how to split each."""
    started_as: Callable[[HostCommand], "Habits"] | None = None
    """Its habits under one command line, for a host whose options change them."""
    commanded: tuple[Clue, ...] = ()
    """The folder that that command line names."""

"""goose. It says where it is with each call. `install` does not set it up."""

from mcp_here.hosts.habits import Habits
from mcp_here.nested import Json, text
from mcp_here.project.clues import Clue


def _folders(meta: Json) -> list[Clue]:
    directory = text(meta.get("agent-working-dir"))
    return [Clue("meta", "goose's agent-working-dir", directory)] if directory else []


HABITS = Habits(
    client_names=("goose",),
    read_meta=_folders,
    read_thread=lambda meta: text(meta.get("agent-session-id")),
)

"""Continue. It has no roots, and starts servers in its folder, or in the editor's first."""

import os
from pathlib import Path

from mcp_here.hosts.config.host import Folders, Host, Variables, moved_by
from mcp_here.hosts.habits import Habits

HABITS = Habits(client_names=("continue-",), needs_live_lists=True)
_OUR_BLOCK = "mcpServers/mcp-here.yaml"


def configuration(folders: Folders) -> Host:
    own = moved_by("CONTINUE_GLOBAL_DIR", folders.home / ".continue")

    def blocks(project: Path | None) -> list[Path]:
        """Its editor extensions read these, and its command line does not."""
        folder = (project / ".continue" if project else own) / "mcpServers"
        return sorted(f for f in folder.rglob("*") if f.suffix in (".yaml", ".yml", ".json"))

    def own_variables(host: Host, folder: Path | None) -> Variables:
        from mcp_here.hosts.config.file import in_dotenv

        places = *((folder, folder / ".continue") if folder else ()), own
        secrets = {k: v for place in places for k, v in in_dotenv(place / ".env").items()}
        return {**secrets, **os.environ}

    # A config.yaml of our making would replace the default one, and its models.
    main = own / "config.yaml"
    return Host(
        "continue",
        (main if os.path.lexists(main) else own / _OUR_BLOCK,),
        (f".continue/{_OUR_BLOCK}",),
        more_files=blocks,
        new_file={"name": "mcp-here", "version": "1.0.0", "schema": "v1"},
        program="cn",
        variables=r"\$\{\{\s*(?:secrets\.(?P<name>\w+)|[^}\s]+)\s*\}\}",
        own_variables=own_variables,
        passed_on=lambda session: {k: v for k, v in os.environ.items() if v},
    )

"""The repository that a `project.faf` file names."""

from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.disk import Disk
from mcp_here.project.model import Repo
from mcp_here.project.urls import repo_named

FILE_NAME = "project.faf"
_LARGEST = 1 << 20
_BLANKS = (None, "", "~", "null", "Null", "NULL", "slotignored")
"""YAML's words for no value, and the format's own."""


def repository_in_faf(disk: Disk, root: Path, default_host: str) -> Repo | None:
    """What `repository` or `project.repo` names."""
    path = root / FILE_NAME
    if not disk.has_file(root, FILE_NAME):
        return None
    import yaml

    fix = "Correct the file, or set MCP_HERE_REPO=HOST/OWNER/NAME."
    try:
        content = disk.read(path, _LARGEST + 1)
        if len(content) > _LARGEST:
            raise HereError(f"{path} is larger than 1 MiB.", fix)
        document = yaml.load(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a URL with a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HereError(f"{path}{line} is not valid YAML: {error.problem}.", fix) from None
    except (OSError, yaml.YAMLError, RecursionError):
        raise HereError(f"{path} cannot be read as YAML in UTF-8 or UTF-16.", fix) from None
    repository = _entry(document, "repository")
    entries = {
        "repository": _entry(repository, "url") if isinstance(repository, dict) else repository,
        "project.repo": _entry(_entry(document, "project"), "repo"),
    }
    for key, value in entries.items():
        if value in _BLANKS:
            continue
        if isinstance(value, str) and (repo := repo_named(value, default_host)):
            return repo
        raise HereError(
            f"`{key}` in {path} does not name a repository.",
            "Write it as HOST/OWNER/NAME or as a URL, or remove it.",
        )
    return None


def _entry(mapping: object, key: str) -> object:
    entries = mapping.items() if isinstance(mapping, dict) else ()
    return next((value for name, value in entries if str(name).lower() == key), None)

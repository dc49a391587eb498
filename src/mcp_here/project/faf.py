"""The repository that a `project.faf` file names."""

from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.disk import Disk

FILE_NAME = "project.faf"
_LARGEST = 1 << 20


def repository_in_faf(disk: Disk, root: Path) -> str | None:
    """The text of `repository` or `project.repo`."""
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
    values = repository, _entry(repository, "url"), _entry(_entry(document, "project"), "repo")
    return next((value for value in values if value and isinstance(value, str)), None)


def _entry(mapping: object, key: str) -> object:
    entries = mapping.items() if isinstance(mapping, dict) else ()
    return next((value for name, value in entries if str(name).lower() == key), None)

"""A title for a change whose authors said nothing of it: what its diff shows."""

from collections.abc import Iterable, Sequence

from mcp_here.summary.model import NOISE, Contents, File, Wording

_NAMED = 3  # How many symbols or files a title names.
_VERBS = {"added": "Add", "removed": "Remove", "deleted": "Remove", "renamed": "Rename"}
_MINOR_KINDS = ("constant", "variable", "field", "variant", "export", "module")


def title_from_diff(contents: Contents) -> str:
    if contents.wording and (title := _from_wording(contents.wording)):
        return title
    symbols = [s for s in contents.symbols if s.change not in ("moved", "removed or moved")]
    symbols = [s for s in symbols if not s.is_nameless]
    symbols = [s for s in symbols if s.kind not in _MINOR_KINDS] or symbols
    for change in ("added", "removed", "renamed", None):
        if chosen := [symbol for symbol in symbols if change in (symbol.change, None)]:
            names = (f"{s.origin} to {s.name}" if change == "renamed" else s.name for s in chosen)
            return f"{_VERBS.get(change or '', 'Change')} {_listed(names)}"
    files = [file for file in contents.files if file.role not in NOISE] or contents.files
    if contents.versions and len(versions := {each.new for each in contents.versions}) == 1:
        return f"Set the version to {versions.pop()}"
    if (changes := contents.dependencies) and all(file.role != "source" for file in files):
        first = changes[0]
        if len(changes) == 1 and first.old and first.new:
            return f"Change {first.name} from {first.old} to {first.new}"
        verbs = {"Add" if d.old is None else "Remove" if d.new is None else "" for d in changes}
        return f"{(len(verbs) == 1 and verbs.pop()) or 'Update'} {_listed(d.name for d in changes)}"
    return _from_files([file for file in files if file.role == files[0].role]) if files else ""


def _from_wording(wording: Wording) -> str:
    name = wording.path.rpartition("/")[2]
    if wording.swap:
        return 'Replace "{}" with "{}" in {}'.format(*wording.swap, name)
    if added := wording.added_sections:
        return f'Add "{added[0]}"{" and more" * (len(added) > 1)} to {name}'
    quoted = [f'"{heading}"' for heading in wording.touched_sections]
    return f"Update {_listed(quoted)} in {name}" if 0 < len(quoted) < _NAMED else ""


def _from_files(files: Sequence[File]) -> str:
    if len(files) == 1 and files[0].role == "renamed":
        return f"Rename {files[0].old_path} to {files[0].path}"
    verbs = {_VERBS.get(file.status, "Update") for file in files}
    paths = [file.path for file in files]
    names = (
        path if len(paths) == 1 and len(path) < 40 else path.rpartition("/")[2] for path in paths
    )
    return f"{verbs.pop() if len(verbs) == 1 else 'Update'} {_listed(names)}"


def _listed(names: Iterable[str]) -> str:
    *most, last = distinct = list(dict.fromkeys(names))
    if len(distinct) > _NAMED:
        most, last = distinct[: _NAMED - 1], f"{len(distinct) - _NAMED + 1} more"
    return f"{', '.join(most)} and {last}" if most else last

"""Which of a monorepo's packages a change touches."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from mcp_here.summary.files.manifests import marks_package, read_manifest
from mcp_here.summary.files.roles import is_beside_product
from mcp_here.summary.model import File, Package
from mcp_here.summary.read.tree import Tree, folder_of

_MAX_SIBLINGS = 20
_MAX_PACKAGES = 300


def changed_packages(tree: Tree, files: Sequence[File]) -> list[Package]:
    """The most changed first. None, unless the repository has several."""
    deleted = {folder_of(f.path): f.path for f in files if not f.new_id and marks_package(f.path)}

    @cache
    def manifest_in(folder: str) -> str | None:
        if is_beside_product(f"{folder}/"):
            return None
        found = filter(marks_package, tree.listing(folder).values())
        # `Shop.Signed.csproj` is only a variant of `Shop.csproj`.
        return min(found, key=lambda path: path.count("."), default=deleted.get(folder))

    @cache
    def home_of(folder: str) -> str:
        return folder if not folder or manifest_in(folder) else home_of(folder_of(folder))

    homes = Counter(home_of(folder_of(file.path)) for file in files if file.role != "vendored")
    if homes.keys() <= {""}:
        return []
    if not manifest_in(""):
        del homes[""]
        siblings = list(tree.listing(folder_of(min(homes))).values())[:_MAX_SIBLINGS]
        if len({*homes, *filter(manifest_in, siblings)}) < 2:
            return []
    elif not any(home_of(folder_of(f.path)) == "" for f in files if f.role == "source"):
        del homes[""]  # The top level's manifest may be only the workspace's.

    def name_of(folder: str) -> str:
        path = manifest_in(folder) or ""
        with suppress(ValueError):
            if name := read_manifest(path, tree.text(path) or "").name:
                return name
        stem, _, kind = path.rpartition("/")[2].rpartition(".")
        return stem if kind in ("csproj", "gemspec") else folder or "."

    return [Package(name_of(folder), folder, n) for folder, n in homes.most_common(_MAX_PACKAGES)]

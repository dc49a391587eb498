"""Checks the API breaks that summaries report, in clones that you already have.

python benchmarks/public_api.py griffe CLONE...   # how many of griffe's breaks we find
python benchmarks/public_api.py claims CLONE...   # a sample of public breaks, to be labelled
"""

import argparse
import io
import json
import random
import re
import subprocess
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from measure import CACHE, from_pypi

from mcp_here.git import PartialClone
from mcp_here.project.model import Project
from mcp_here.summary import summarize
from mcp_here.summary.model import SymbolChange

RELEASES = 8
COMMITS = 300
STRIDE = 10  # Commits to a change.
SAMPLE = 6
# Prints each object that was removed or whose parameters broke: its file, its name there,
# and the names by which heirs have it.
# Nothing of the library is imported. An inherited or re-exported object counts once.
GRIFFE = """
import griffe, json, sys
from pathlib import Path
package, *roots = sys.argv[1:]
old, new = (
    griffe.load(package, search_paths=[root], try_relative_path=False, allow_inspection=False,
                resolve_aliases=True, resolve_external=False)
    for root in roots
)
found = {}
for breakage in griffe.find_breaking_changes(old, new):
    kind, thing = breakage.kind.name, breakage.obj
    if kind == "OBJECT_REMOVED" or (kind.startswith("PARAMETER") and "DEFAULT" not in kind):
        alias = ".".join(thing.path.split(".")[-2:])
        if thing.is_alias:
            try:
                thing = thing.final_target if thing.inherited else thing
            except griffe.GriffeError:
                pass
        is_module = not thing.is_alias and thing.is_module
        module = thing if is_module else thing.parent.module
        if isinstance(module.filepath, Path):
            root = next(root for root in roots if module.filepath.is_relative_to(root))
            file = module.filepath.relative_to(root).as_posix()
            found.setdefault((file, thing.path[len(module.path) + 1 :]), []).append(alias)
print(json.dumps([[*key, *aliases] for key, aliases in sorted(found.items())]))
"""


def git(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], text=True, errors="replace")


def breaks(clone: Path, old: str, new: str) -> list[SymbolChange]:
    project = Project(clone, clone, "argument", git_root=clone)
    try:
        return [each for each in summarize(project, base=old, current=new).symbols if each.breaks]
    except PartialClone:
        return []


def releases(clone: Path) -> Iterator[tuple[str, str]]:
    """The latest feature releases, each with the commit at which it left the one before."""
    tags = {}
    for tag in git(clone, "tag").split():
        if version := re.fullmatch(r"v?(\d+)\.(\d+)(\.0)?", tag):
            tags[int(version[1]), int(version[2])] = tag
    for old, new in pairwise(tags[version] for version in sorted(tags)[-RELEASES - 1 :]):
        with suppress(subprocess.CalledProcessError):  # Their histories are unrelated.
            yield git(clone, "merge-base", old, new).strip(), new


def package_folder(clone: Path, revision: str) -> str | None:
    """The top package with the most modules, tests aside. A lone module has none."""
    files = git(clone, "ls-tree", "-r", "--name-only", revision).splitlines()
    front = r"((?:src/|lib/)?(?!test|doc|example|bench)\w+)/__init__\.py"
    folders = [found[1] for file in files if (found := re.fullmatch(front, file))]
    return max(folders, key=lambda top: sum(f.startswith(f"{top}/") for f in files), default=None)


def griffe_breaks(clone: Path, old: str, new: str) -> list[list[str]]:
    saved = CACHE / "griffe" / f"{old}-{new}.json"
    if not saved.exists():
        with tempfile.TemporaryDirectory() as scratch:
            roots = []
            for side, revision in enumerate((old, new)):
                folder = package_folder(clone, revision)
                archive = subprocess.check_output(["git", "-C", clone, "archive", revision, folder])
                with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                    files.extractall(Path(scratch, str(side)), filter="data")
                roots.append(Path(scratch, str(side), folder).resolve().parent)
            command = [from_pypi("griffe==2.5.0") / "python", "-c", GRIFFE, Path(folder).name]
            answer = subprocess.check_output([*command, *roots], stderr=subprocess.DEVNULL)
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(answer)
    found = json.loads(saved.read_bytes())
    return [each for each in found if not re.search(r"(^|/)(tests?/|conftest)", each[0])]


def is_found(ours: list[SymbolChange], file: str, name: str, *aliases: str) -> bool:
    """A module is found if a break names a file of it. Anything else is found by its own name, or
    as part of a class that we say is gone."""
    if not name:
        stem = file.removesuffix("__init__.py")
        return any(stem in f"{each.path} {each.origin}" for each in ours)
    gone = [each.name for each in ours if each.change == "removed" and each.path.endswith(file)]
    return name.rpartition(".")[0] in gone or any(
        {name, *aliases} & {each.name, each.origin} for each in ours
    )


def recall(clones: list[Path], *, verbose: bool) -> None:
    totals = Counter[str]()
    report = "{found} of griffe's {wanted}, {headlined} of them as public; we report {claimed}"
    for clone in clones:
        counts = Counter[str]()
        for old, new in releases(clone):
            if not (package_folder(clone, old) and package_folder(clone, new)):
                continue
            theirs, ours = griffe_breaks(clone, old, new), breaks(clone, old, new)
            missed = [each for each in theirs if not is_found(ours, *each)]
            public = [each for each in ours if each.public]
            counts.update(
                found=len(theirs) - len(missed),
                wanted=len(theirs),
                headlined=sum(is_found(public, *each) for each in theirs),
                claimed=len(ours),
            )
            for each in missed if verbose else ():
                print("  missed in", new, *each[:2])
        print(f"{clone}:", report.format_map(counts))
        totals += counts
    print("All:", report.format_map(totals))


def claims(clones: list[Path]) -> None:
    """From each clone's latest changes, one break each of a few changes, picked at random."""
    for clone in clones:
        choose, picked = random.Random(0), 0
        commits = git(clone, "rev-list", "--first-parent", f"-n{COMMITS + 1}", "HEAD").split()
        changes = list(pairwise(commits[::STRIDE]))
        for new, old in choose.sample(changes, len(changes)):
            if picked < SAMPLE and (found := [b for b in breaks(clone, old, new) if b.public]):
                each, picked = choose.choice(found), picked + 1
                where = clone, f"{old[:8]}..{new[:8]}", f"1 of {len(found)}", each.path
                signatures = (each.old_signature or "")[:150], (each.new_signature or "")[:150]
                print(*where, each.name, each.change, *signatures, sep="\t", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=("griffe", "claims"))
    parser.add_argument("clones", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--verbose", action="store_true", help="list what was missed")
    options = parser.parse_args()
    if options.check == "griffe":
        recall(options.clones, verbose=options.verbose)
    else:
        claims(options.clones)

"""Checks summaries against real history, in clones that you already have.

python benchmarks/summary_accuracy.py exactness CLONE...   # totals against git's, merge by merge
python benchmarks/summary_accuracy.py types CLONE...       # inferred types against the authors'
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from mcp_here.git import Git
from mcp_here.project.model import Project
from mcp_here.summary import summarize, to_json
from mcp_here.summary.messages.commits import split_prefix
from mcp_here.summary.messages.inference import infer_type
from mcp_here.summary.read.history import parse_log

MERGES = 40
COMMITS = 1000
CLASSES = ("feat", "fix", "docs", "refactor", "perf", "test", "chore")


def git(clone: Path, *arguments: str) -> str:
    return Git(clone).run(*arguments).decode(errors="backslashreplace")


def exact_merges(clone: Path) -> Iterator[bool]:
    """For each recent merge, whether its branch's summary agrees with git, twice running."""
    project = Project(clone, clone, "argument", git_root=clone)
    for line in git(clone, "log", "--merges", f"-n{MERGES}", "--format=%P").splitlines():
        base, current = line.split()[:2]
        diff = ["git", "-C", clone, "diff", "--numstat", "-M", "-z", f"{base}...{current}"]
        answer = subprocess.run(diff, capture_output=True)
        if answer.returncode:  # Unrelated histories, or a blob that this clone lacks.
            continue
        fields = iter(answer.stdout.decode(errors="backslashreplace").split("\0")[:-1])
        files = {}
        for field in fields:
            *counts, path = field.split("\t", 2)
            files[path or (next(fields), next(fields))[1]] = [
                int(n.strip("-") or 0) for n in counts
            ]
        first, second = (to_json(summarize(project, base=base, current=current)) for _ in "12")
        ours = json.loads(first)
        yield (
            first == second
            and files == {f["path"]: [f["insertions"], f["deletions"]] for f in ours["files"]}
            and ours["total_files_changed"] == len(files)
            and ours["total_insertions"] == sum(added for added, _ in files.values())
            and ours["total_deletions"] == sum(deleted for _, deleted in files.values())
            and ours["total_commits"]
            == int(git(clone, "rev-list", "--count", f"{base}..{current}"))
        )


def verdicts(clone: Path, *, bots: bool) -> list[tuple[bool, bool]]:
    """For the latest commits that declare a type: whether we infer it, and whether we are sure."""
    shape = ("--format=%H%x00%P%x00%an%x00%s%x00%b", "--name-status", "--no-renames", "-z")
    found = []
    for entry in parse_log(Git(clone).run("log", "--no-merges", f"-n{4 * COMMITS}", *shape)):
        declared, _, _, headline = split_prefix(entry.subject)
        is_bot = any(word in entry.author.lower() for word in ("bot", "renovate", "release"))
        if declared and declared != "revert" and (bots or not is_bot):
            kind, confident = infer_type(headline, entry.body, entry.touched)
            found.append((as_class(kind) == as_class(declared), confident))
    return found[:COMMITS]


def as_class(kind: str) -> str:
    return kind if kind in CLASSES else "chore"


def report_exactness(clones: list[Path]) -> None:
    results = {clone: list(exact_merges(clone)) for clone in clones}
    for name, exact in (*results.items(), ("all", [e for each in results.values() for e in each])):
        print(f"{sum(exact):5} of {len(exact):5} merges exact  {name}")


def report_types(clones: list[Path]) -> None:
    """Bots are counted apart, because their dependency updates are many and easy."""
    results = {str(clone): verdicts(clone, bots=False) for clone in clones}
    people = results["all by people"] = [each for found in results.values() for each in found]
    results["  those marked confident"] = [each for each in people if each[1]]
    results["  the others"] = [each for each in people if not each[1]]
    results["all, bots included"] = [each for c in clones for each in verdicts(c, bots=True)]
    for name, found in results.items():
        accuracy = sum(right for right, _ in found) / max(1, len(found))
        print(f"{accuracy:.3f} of {len(found):6} commits  {name}")


if __name__ == "__main__":
    reports = {"exactness": report_exactness, "types": report_types}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=reports)
    parser.add_argument("clones", nargs="+", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    reports[options.check](options.clones)

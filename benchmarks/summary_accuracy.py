"""Checks summaries against real history, in clones that you already have.

python benchmarks/summary_accuracy.py exactness CLONE...   # totals against git's, merge by merge
python benchmarks/summary_accuracy.py types CLONE...       # inferred types against the authors'
python benchmarks/summary_accuracy.py titles CLONE...      # titles against the requests' own
python benchmarks/summary_accuracy.py sample CLONE...      # whole summaries, for a judge to read
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.project.model import Project
from mcp_here.summary import Summary, summarize, to_json, to_markdown
from mcp_here.summary.messages.commits import precedents_in, split_prefix
from mcp_here.summary.messages.inference import infer_type, sources_in
from mcp_here.summary.read.history import LOG_FORMAT, parse_log, read_growth, read_recent_titles
from mcp_here.summary.render.marks import unmarked

MERGES = 40
COMMITS = 1000
REQUESTS = 60
SAMPLE = 30
BOTS = ("bot", "renovate", "release")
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


class Verdict(NamedTuple):
    is_right: bool
    is_confident: bool
    is_right_alone: bool  # As in a repository whose titles declare no types.


def titles_before(clone: Path) -> Callable[[str], list[str]]:
    """The titles that a commit's author could have had: those that had landed before it."""
    begun = dict(line.split() for line in git(clone, "log", "--format=%H %at").splitlines())
    landed = git(clone, "log", "--first-parent", "--format=%ct %H").splitlines()
    bases = sorted((int(time), commit) for time, commit in map(str.split, landed))

    def titles(commit: str) -> list[str]:
        earlier = bisect_left(bases, (int(begun[commit]), ""))
        return read_recent_titles(Git(clone), bases[earlier - 1][1]) if earlier else []

    return titles


def verdicts(clone: Path) -> list[Verdict]:
    """For the latest commits by people that declare a type. Bots' updates are many and easy."""
    shape = (LOG_FORMAT, "--name-status", "--no-renames", "-z")
    entries = parse_log(Git(clone).run("log", "--no-merges", f"-n{4 * COMMITS}", *shape))
    files = [(entry.hash, path) for entry in entries for path in sources_in(entry.touched)]
    found, growth, titles = list[Verdict](), read_growth(Git(clone), files), titles_before(clone)
    for entry in entries:
        declared, _, _, headline = split_prefix(entry.subject)
        is_bot = any(word in entry.author.lower() for word in BOTS)
        if declared and declared != "revert" and not is_bot and len(found) < COMMITS:
            facts = headline, entry.body, entry.touched, growth.get(entry.hash)
            kind, confident = infer_type(*facts, precedents_in(titles(entry.hash)))
            alone, _ = infer_type(*facts, precedents_in([]))
            wanted = as_class(declared)
            found.append(Verdict(as_class(kind) == wanted, confident, as_class(alone) == wanted))
    return found


class Request(NamedTuple):
    clone: Path
    title: str
    branch: str
    base: str
    tip: str

    def summary(self) -> Summary:
        """As its author would have got it: on a branch of that name, in a scratch repository."""
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder).resolve()
            git(scratch, "init", "--bare")
            objects = self.clone / git(self.clone, "rev-parse", "--git-path", "objects").strip()
            (scratch / "objects/info/alternates").write_bytes(bytes(objects))
            (scratch / "HEAD").write_text(self.tip)
            git(scratch, "update-ref", "refs/heads/base", self.base)
            project = Project(scratch, scratch, "argument", git_root=scratch, branch=self.branch)
            return summarize(project, base="base")


def requests(clone: Path, *, fewest_commits: int) -> list[Request]:
    """The latest that people opened. GitHub's merge commit records the branch and the title."""
    found = []
    log = git(clone, "log", "--merges", "-z", "--grep=^Merge pull request", "--format=%P %s%n%b")
    for message in log.split("\0"):
        match = re.match(r"(\w+) (\w+) Merge pull request #\d+ from [^/]+/(\S+)\n(.+)", message)
        if len(found) == REQUESTS:
            break
        if match:
            base, tip, branch, title = match.groups()
            names = git(clone, "log", "--no-merges", "--format=%an", f"{base}..{tip}").splitlines()
            if len(names) >= fewest_commits and not any(b in names[-1].lower() for b in BOTS):
                found.append(Request(clone, title, branch, base, tip))
    return found


def overlap(title: str, other: str) -> float:
    """The F1 score of their sets of words, in any letter case."""
    ours, theirs = (set(re.findall(r"\w+", text.lower())) for text in (title, other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def title_scores(clone: Path) -> Iterator[tuple[float, float]]:
    """For each request of several commits: our title's overlap, and the first subject's."""
    for request in requests(clone, fewest_commits=2):
        try:
            summary = request.summary()
        except HereError:  # A blob that this clone lacks.
            continue
        first = next(commit for commit in summary.commits if commit.folded != "merge")
        yield overlap(summary.story.title, request.title), overlap(first.subject, request.title)


def report_titles(clones: list[Path]) -> None:
    results = {str(clone): list(title_scores(clone)) for clone in clones}
    results["all"] = [each for found in results.values() for each in found]
    for name, found in filter(lambda item: item[1], results.items()):
        ours, first = map(statistics.mean, zip(*found, strict=True))
        print(f"{ours:.3f}, first subject {first:.3f}, of {len(found):4} requests  {name}")


def report_sample(clones: list[Path]) -> None:
    everything = [request for clone in clones for request in requests(clone, fewest_commits=1)]
    for request in random.Random(0).sample(everything, min(SAMPLE, len(everything))):
        print(f"===== {request.clone} {request.base[:9]}...{request.tip[:9]}: {request.title}\n")
        print(unmarked(to_markdown(request.summary())))


def as_class(kind: str) -> str:
    return kind if kind in CLASSES else "chore"


def report_exactness(clones: list[Path]) -> None:
    results = {clone: list(exact_merges(clone)) for clone in clones}
    for name, exact in (*results.items(), ("all", [e for each in results.values() for e in each])):
        print(f"{sum(exact):5} of {len(exact):5} merges exact  {name}")


def report_types(clones: list[Path]) -> None:
    results = {str(clone): verdicts(clone) for clone in clones}
    everything = results["all"] = [each for found in results.values() for each in found]
    results["  those marked confident"] = [each for each in everything if each.is_confident]
    results["  the others"] = [each for each in everything if not each.is_confident]
    for name, found in filter(lambda item: item[1], results.items()):
        right, _, alone = map(statistics.mean, zip(*found, strict=True))
        print(f"{right:.3f}, without precedents {alone:.3f}, of {len(found):6} commits  {name}")


if __name__ == "__main__":
    reports = {
        "exactness": report_exactness,
        "types": report_types,
        "titles": report_titles,
        "sample": report_sample,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=reports)
    parser.add_argument("clones", nargs="+", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    reports[options.check](options.clones)

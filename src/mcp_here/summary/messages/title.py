"""The title: the authors' best words, or failing those, what the diff shows."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mcp_here.project.base import TRUNKS
from mcp_here.summary.messages.commits import is_vague, names_a_chore, split_prefix, still_true
from mcp_here.summary.messages.references import TICKET, says_it_closes, ticket_in
from mcp_here.summary.model import NOISE, Commit, Contents, File

MAX_TITLE = 120
_MANY_COMMITS = 50
_MAIN_WORK = {"feat", "fix", "perf"}
_SIDE_WORK = {"docs", "test", "ci", "style", "chore", "build"}
_BRANCH_KINDS = {"feat", "feature", "fix", "bugfix", "hotfix", "chore", "docs", "patch", "issue"}
_NAMED = 3  # How many symbols or files a title names.
_VERBS = {"added": "Add", "removed": "Remove", "deleted": "Remove", "renamed": "Rename"}
_VERSION = r"\d+(?:\.\d+)+"
_BUMP = (
    rf"(?i)\b(?:bump|update|upgrade) `?([\w@/.:-]+)`? (?:version |from \S+ )?to `?v?({_VERSION})"
)
_MINOR_KINDS = ("constant", "variable", "field", "variant", "export", "module")


def choose_title(
    commits: Sequence[Commit], contents: Contents, branch: str | None, recent: Sequence[str]
) -> tuple[str | None, Commit | None]:
    """The title, and the commit that stands for the whole.

    `recent` are titles from the base, which show how this repository writes one.
    """
    paths = {path for file in contents.files for path in (file.path, file.old_path)}
    told: list[Commit] = []
    undone: list[Commit] = []
    for commit in (commit for commit in commits if commit.folded in (None, "reverted")):
        # One that has lost most of its work, and a whole file, would promise what is not there.
        is_held = not commit.folded and (commit.held >= 0.5 or paths.issuperset(commit.touched))
        (told if is_held else undone).append(commit)
    topic = _topic(branch)
    if undone and _stems(topic) & (_stems_of(undone) - _stems_of(told)):
        topic = ""  # The branch was named for that work.
    if (branch or "").startswith("claude/") and topic.count(" ") == 1:
        names = (*filter(None, paths), *(symbol.name for symbol in contents.symbols))
        if _stems(topic).isdisjoint(_stems_of(told) | _stems(" ".join(names))):
            topic = ""  # It is drawn at random, as `festive-hopper` is.
    is_many = len(told) > _MANY_COMMITS
    if is_many:  # No one commit speaks for so many, unless the branch says so.
        told = [commit for commit in told if topic and _stems(topic) <= _stems(commit.subject)]
    best, merit = _best(told, contents, topic)
    is_all = (
        best and all(file.path in best.touched for file in contents.files) and not contents.news
    )
    if not is_many and merit < _merit_of(topic, told):
        words = _spelled_as_in(told, topic)
    elif best and (not is_vague(best.headline) or (is_all and names_a_chore(best.headline))):
        words = _with_true_version(still_true(best), contents)
    elif is_many:
        words = topic
    else:
        words = _from_news(contents) or (" " in topic and topic) or _from_diff(contents) or topic
    return (_restyle(words, best, branch, recent) if words else None), best


def _with_true_version(subject: str, contents: Contents) -> str:
    """`Bump rich to 13.1` is out of date once the branch has gone on to 13.2."""
    bump = contents.dependencies and re.search(_BUMP, subject)
    named = [
        each for each in contents.dependencies if bump and each.name.lower() == bump[1].lower()
    ]
    versions: set[str] = {found for each in named for found in re.findall(_VERSION, each.new or "")}
    if not bump or len(versions) != 1 or f"{min(versions)}.".startswith(f"{bump[2]}."):
        return subject
    return subject[: bump.start(2)] + versions.pop() + subject[bump.end(2) :]


def _topic(branch: str | None) -> str:
    """The words of a branch's name: `alice/fix/123-slow-start` gives `slow start`."""
    folder, _, name = (branch or "").rpartition("/")
    if name in (*TRUNKS, "dev", "HEAD") or name.startswith("worktree-"):
        return ""
    name = name if name.islower() else re.sub(TICKET, "", name)
    words = re.sub(r"^\d+[-_]", "", name).replace("_", " ").replace("-", " ").split()
    if words and _is_random(words[-1], folder):
        words.pop()
    telling = [word for word in words if word not in _BRANCH_KINDS and word.isalpha()]
    return " ".join(words) if telling and not is_vague(" ".join(telling)) else ""


def _is_random(word: str, folder: str) -> bool:
    """Whether it is a suffix that makes a name unique, rather than a word such as `oauth2`."""
    kinds = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" for c in word)
    turns = sum(a != b for a, b in pairwise(kinds))
    if folder in ("claude", "codex", "cursor", "copilot", "jules") and len(word) >= 4 and turns > 1:
        return True
    return (len(word) >= 6 and "0" in kinds and turns > 2) or kinds.count("0") >= 4


def _merit_of(topic: str, commits: Sequence[Commit]) -> float:
    """The more commits there are, the less any one of them says, and the more the branch does."""
    telling, wanted = [c for c in commits if not is_vague(c.headline)], _stems(topic)
    if len(telling) < 2 or " " not in topic or not wanted:
        return -math.inf
    return 1 + 3 * math.log(len(telling)) + 1.5 * len(wanted & _stems_of(telling)) / len(wanted)


def _spelled_as_in(commits: Sequence[Commit], topic: str) -> str:
    """A branch's name is in lower case, but the subjects show where a word has capitals."""
    words = (word for commit in commits for word in re.findall(r"\w+", commit.headline))
    spellings = {word.lower(): word for word in words if not word[1:].islower()}
    text = " ".join(spellings.get(word, word) if len(word) > 1 else word for word in topic.split())
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def _best(commits: Sequence[Commit], contents: Contents, topic: str) -> tuple[Commit | None, float]:
    """The one that best stands for the whole, and how well. The weights are fitted to requests."""
    declared = [commit for commit in commits if commit.certainty == "declared"]
    if any(c.type in _MAIN_WORK and not is_vague(c.headline) for c in declared):
        commits = [c for c in commits if not (c in declared and c.type in _SIDE_WORK)]
    if len(commits) < 2:
        return next(iter(commits), None), math.inf
    first = next((commit for commit in commits if not is_vague(commit.headline)), None)
    files = contents.files
    churn = {file.path: file.churn for file in files if file.role not in NOISE}
    source = {file.path for file in files if file.role == "source"}
    touches = Counter(path for commit in commits for path in commit.touched)
    total, wanted = sum(churn.values()) or 1, _stems(topic)
    news = _stems(" ".join(entry.text for entry in contents.news[:_NAMED]))

    def merit(commit: Commit) -> float:
        words = _stems(commit.subject)
        share = sum(churn.get(path, 0) / touches[path] for path in commit.touched) / total
        side_work = bool(source) and commit.type in _SIDE_WORK and commit.certainty != "guessed"
        return (
            6.5 * len(wanted & words) / max(2, len(wanted))
            + 1.5 * len(news & words) / max(3, len(words))
            + 4 * (commit is first)
            + 1.5 * math.sqrt(share)
            + 2 * min(1, len(commit.body) / 300)
            + 1.5 * says_it_closes(f"{commit.subject}\n{commit.body}")
            + 2 * (commit.certainty == "declared" and commit.type in _MAIN_WORK)
            + (commit.type == "feat")
            - (commit.type == "refactor")
            + bool(commit.breaking)
            + (not source.isdisjoint(commit.touched))
            - 1.5 * side_work
            - 2 * bool(source and not words.isdisjoint(("test", "tests", "spec", "specs")))
            - 20 * is_vague(commit.headline)
        )

    best = max(commits, key=merit)
    return best, merit(best)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def _stems_of(commits: Iterable[Commit]) -> set[str]:
    return _stems(" ".join(commit.headline for commit in commits))


def _from_news(contents: Contents) -> str:
    """The first entry's first sentence, without its links and credits."""
    if not 0 < len(contents.news) <= _NAMED:  # More would be a release.
        return ""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", contents.news[0].text)
    text = re.sub(r"^#\d+\W+|\s+([-–]\s+|by |\()?[#@][\w-]+\b.{0,40}$", "", text)  # noqa: RUF001
    sentence = re.split(r"(?<=[^.]{3})\.(?: |$)", text)[0]
    return sentence if len(sentence) <= MAX_TITLE else ""


def _from_diff(contents: Contents) -> str:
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


def _from_files(files: Sequence[File]) -> str:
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


def _restyle(words: str, best: Commit | None, branch: str | None, recent: Sequence[str]) -> str:
    """Changes only the prefix and the first letter, and only where the custom is clear."""

    def customary(votes: Iterable[object]) -> bool:
        return sum(map(bool, votes)) >= max(3, 0.7 * len(recent))

    samples = [split_prefix(title) for title in recent]
    declared, _, _, headline = split_prefix(words)
    prefix = words.removesuffix(headline)
    is_conventional = customary(kind for kind, *_ in samples)
    if is_conventional and not declared and best and best.certainty != "guessed":
        prefix = f"{best.type}{'!' * bool(best.breaking)}: "
    elif declared == "feat" and len(recent) >= 20 and not any(kind for kind, *_ in samples):
        prefix = ""
    if re.match(r"[A-Za-z][a-z]*( |$)", headline):  # Not an identifier, an acronym or an area.
        is_branch_name = not best or is_vague(best.headline)
        if is_conventional and prefix and customary(s[-1][:1].islower() for s in samples):
            headline = headline[0].lower() + headline[1:]
        elif not prefix and (is_branch_name or customary(t[:1].isupper() for t in recent)):
            headline = headline[0].upper() + headline[1:]
    title = prefix + (headline if headline.endswith("..") else headline.removesuffix("."))
    if (ticket := ticket_in(branch)) and ticket not in title:
        forms = [re.match(rf"(\[?){TICKET}([]:]* )", each) for each in recent]
        if customary(forms) and (form := next(filter(None, forms))):
            return f"{form[1]}{ticket}{form[2]}{title}"
    return title

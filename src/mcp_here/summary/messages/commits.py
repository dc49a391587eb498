"""Reads what each commit says of itself, and folds away those that add nothing to the story."""

import re
from collections.abc import Mapping, Sequence

from mcp_here.git import Git
from mcp_here.summary.messages.inference import infer_type, sources_in
from mcp_here.summary.messages.precedents import Precedents
from mcp_here.summary.messages.references import says_it_closes
from mcp_here.summary.model import Commit, Survival
from mcp_here.summary.read.history import LogEntry, read_growth

TYPES = {
    "feat": "Features",
    "fix": "Fixes",
    "perf": "Performance",
    "refactor": "Refactoring",
    "revert": "Reverts",
    "docs": "Documentation",
    "test": "Tests",
    "build": "Build",
    "ci": "CI",
    "style": "Style",
    "chore": "Chores",
}
_SPELLINGS = {name: name for name in TYPES} | {
    "feature": "feat",
    "bugfix": "fix",
    "hotfix": "fix",
    "doc": "docs",
    "tests": "test",
    "deps": "build",
}
_PREFIX = re.compile(r"(\w+)(?:\(([^()]*)\))?(!)?: *(?=\S)")
BREAKING_LABEL = r"(?:^BREAKING(?:[ -]CHANGES?)?:|\A\[BREAKING\]:?)\s*"
_BREAKING = rf"(?ms){BREAKING_LABEL}(.+?)(?:\n\n|\n[\w-]+: |\Z)"
_NOTHING = r"(?i)(none?|no|n/a|nothing)\W*"
MAX_COMMITS = 200  # Of a range in which each commit is looked into.
_MAX_SIZED = 2000  # Versions of files.
_LONG_BODY = 200  # Whoever wrote this much had something to say.
_INTACT = Survival()
_TRACE, _MOST, _NEARLY_ALL = 0.2, 0.5, 0.85  # Shares of a commit's lines.
_REVIEW = (
    r"(address|apply|respond).*\b(reviews?|feedback|suggestions?)( comments?| findings)?( from .*)?"
)
# What a forge's editor, an agent or a hurried author writes.
_STOCK = (
    r":\w+:|\[(skip ci|ci skip)\]|[a-z]{2,10}-\d+"
    r"|(updated?|create) \S*\.[a-z]{1,5}|add files via upload|changes before error encountered"
    r"|(checkpoint before|wip on|auto-?save \d).*|.*auto(matic)? fixes.*"
    r"|(fix(ed)? )?tests?( commit)?"
    r"|(this )?fix(es|ed)? (an? )?(bug|regression) (introduced )?(by|from|in) [0-9a-f]{7,}"
    r"|(fix(ed)? |after )+(the )?(merge|rebase)( with \S+| conflicts?)?"
    rf"|{_REVIEW}"
)
_AUTOSQUASH = ("fixup! ", "squash! ", "amend! ")

# A subject made of nothing but these two kinds of words only tidies the commits around it.
_CHORES = frozenset(
    """black checkstyle ci clippy codestyle eslint flake fmt format formatter formatting gofmt
    grammar indentation isort lint linter linting lints mypy pep phpstan prettier reformat rubocop
    ruff rustfmt spacing spelling spotless style styleci swiftlint typo typos warning warnings
    whitespace wording""".split()  # noqa: SIM905
)
_TIDYING = _CHORES | frozenset(
    """a add added address addressed addressing adjustment adjustments after again and another
    appease applied apply as asdf bug bugfix cargo change changes checkpoint clean cleanup code
    comment comments commit corrections cosmetic cosmetics cr done edit edits error errors feedback
    few final first fix fixed fixes fixing fixup fixups foo for from happy in initial issue issues
    it make minor misc modifications more nit nits now of oops per plan pr progress ran refactor
    requested resolve review reviewer reviews revisions run satisfy save small snapshot some still
    stuff suggested suggestion suggestions temp the things tidy tmp to try trying tweak tweaks up
    update updated updates various wip work working works x""".split()  # noqa: SIM905
)


def split_prefix(subject: str) -> tuple[str | None, str | None, bool, str]:
    """A Conventional Commits subject's type, scope, `!` and remaining words."""
    match = _PREFIX.match(subject)
    if match and (declared := _SPELLINGS.get(match[1].lower())):
        return declared, match[2] or None, bool(match[3]), subject[match.end() :]
    return None, None, False, subject


def promises_too_much(commit: Commit) -> bool:
    """Whether its subject names something that a later commit dropped."""
    dropped = {name for name, heir in commit.lost_names if not heir}
    return bool(dropped) and not dropped.isdisjoint(re.findall(r"\w+", commit.subject))


def with_true_names(text: str, commit: Commit) -> str:
    heirs = dict(commit.lost_names)
    return re.sub(r"\w+", lambda word: heirs.get(word[0]) or word[0], text) if heirs else text


def still_true(commit: Commit) -> str:
    """Its subject, without the mark of a break that was taken back."""
    prefix = commit.subject.removesuffix(commit.headline)
    if commit.breaking:
        return commit.subject
    return prefix.replace("!:", ":") + re.sub(BREAKING_LABEL, "", commit.headline)


def precedents_in(titles: Sequence[str]) -> Precedents:
    """Where most declare no type, `doc:` and `ci:` only name areas, and would outvote the rest."""
    typed = [(kind, words) for kind, _, _, words in map(split_prefix, titles) if kind]
    return Precedents(typed if 2 * len(typed) > len(titles) else [])


def read_commits(git: Git, entries: Sequence[LogEntry], recent: Sequence[str]) -> list[Commit]:
    """`recent` are the base's latest titles."""
    precedents = precedents_in(recent)
    untyped = (each for each in entries if not split_prefix(each.subject)[0])
    sized = untyped if len(entries) <= MAX_COMMITS else ()
    files = [(each.hash, path) for each in sized for path in sources_in(each.touched)]
    growth = read_growth(git, files) if len(files) <= _MAX_SIZED else {}
    return [_read(entry, growth.get(entry.hash), precedents) for entry in entries]


def fold(commits: Sequence[Commit], survival: Mapping[str, Survival]) -> list[Commit]:
    commits = list(commits)
    undone = _undone(commits)
    undone |= {
        hash for hash, left in survival.items() if max(left.overall, left.of_source) < _TRACE
    }
    has_work = any(commit.touched for commit in commits)
    has_words = not all(c.folded or c.hash in undone or is_vague(c.headline) for c in commits)
    told: dict[str, str] = {}
    for index, commit in enumerate(commits):
        if commit.folded:
            continue
        left = survival.get(commit.hash, _INTACT)
        # An empty commit, such as `Fixes #7`, speaks of the one before it.
        held = commits[index - 1].held if index and not commit.touched else left.of_source
        if held < 1 or left is not _INTACT:
            commit = _as_left(commit._replace(held=held), left, commits[index + 1 :])
        if commit.hash in undone or (held < _MOST and promises_too_much(commit)):
            commit = commit._replace(folded="reverted")
        elif (has_work and not commit.touched) or (
            (told or has_words) and _only_tidies(commit, told)
        ):
            commit = commit._replace(folded="fixup")
        else:
            told[commit.subject] = commit.body
        commits[index] = commit
    return commits


def makes_claim(entry: LogEntry) -> bool:
    """Whether it says that it breaks something or closes an issue."""
    message = f"{entry.subject}\n{entry.body}"
    return "BREAKING" in message or "!:" in entry.subject or says_it_closes(message)


def is_vague(headline: str) -> bool:
    """Whether it says nothing of the change: `wip 2`, `Update app.py`, `Address Ada's review`."""
    headline = headline.lower()
    if "." in headline and re.search(r"\d\.\d", headline):
        return False  # It names a release, ours or a tool's.
    words = (word.strip(".,:;!?-()[]#0123456789") for word in headline.split())
    return _TIDYING.issuperset(filter(None, words)) or bool(
        re.fullmatch(_STOCK, headline.rstrip("."))
    )


def answers_review(subject: str) -> bool:
    return bool(re.fullmatch(_REVIEW, split_prefix(subject)[-1].lower().rstrip(".")))


def names_a_chore(headline: str) -> bool:
    """`Fix a typo` is vague beside other work, but says it all where there is none."""
    return not (_CHORES | {"tests"}).isdisjoint(headline.lower().rstrip(".").split())


def _read(entry: LogEntry, growth: int | None, precedents: Precedents) -> Commit:
    body = entry.body.replace("\r\n", "\n").strip("\n")
    declared, scope, bang, headline = split_prefix(entry.subject)
    message = f"{entry.subject}\n\n{body}"
    note = re.search(_BREAKING, message) if "BREAKING" in message else None
    note = None if note and re.fullmatch(_NOTHING, note[1]) else note
    is_merge = len(entry.parents) > 1
    if declared:
        kind, clear = declared, True
    elif is_merge:
        kind, clear = "chore", True
    else:
        kind, clear = infer_type(headline, body, entry.touched, growth, precedents)
    return Commit(
        entry.hash,
        entry.author,
        entry.subject,
        body,
        entry.touched,
        type=kind,
        certainty="declared" if declared else "inferred" if clear else "guessed",
        scope=scope,
        headline=headline,
        breaking=" ".join(note[1].split()) if note else headline if bang else None,
        folded="merge" if is_merge else None,
    )


def _as_left(commit: Commit, left: Survival, later: Sequence[Commit]) -> Commit:
    """What it can still claim."""
    is_reworked = (not commit.touched.keys().isdisjoint(each.touched) for each in later)
    is_overtaken = left.of_source < _NEARLY_ALL and any(is_reworked)
    commit = commit._replace(is_overtaken=is_overtaken, lost_names=left.lost_names)
    if commit.breaking and commit.held >= _TRACE and left.of_removals >= _MOST:
        return commit._replace(breaking=with_true_names(commit.breaking, commit))
    return commit._replace(breaking=None)


def _only_tidies(commit: Commit, earlier: Mapping[str, str]) -> bool:
    """`earlier` has the body under each subject that was told before it."""
    if commit.subject.startswith(_AUTOSQUASH):
        return True
    adds_nothing = is_vague(commit.headline) or commit.subject in earlier
    has_more = len(commit.body) >= _LONG_BODY and commit.body != earlier.get(commit.subject)
    return adds_nothing and not (commit.breaking or has_more)


def _undone(commits: Sequence[Commit]) -> set[str]:
    """Each commit that a later one reverts, and that revert.

    Newest first, so that reverting a revert restores the original. A rebase leaves the hash in a
    revert's message stale, so the quoted subject counts too.
    """
    undone: set[str] = set()
    waiting: dict[str, str] = {}
    for commit in reversed(commits):
        revert = waiting.pop(commit.hash, None) or waiting.pop(commit.subject, None)
        if revert and revert not in undone:
            undone |= {commit.hash, revert}
        elif commit.subject.lower().startswith(("revert", "reapply")):
            quoted = re.findall(r'^Revert "(.+)"$', commit.subject)
            named = re.findall(r"This reverts commit ([0-9a-f]{40,})", commit.body)
            waiting |= dict.fromkeys(quoted + named, commit.hash)
    return undone

"""The type of a commit whose author declared none.

Its opening verb, its other words, the files that it touches, how much source it adds and the base's
precedents each give points to some types, and the type with the most points wins.
`benchmarks/summary_accuracy.py` measures the result.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from mcp_here.summary.files.roles import SIDE_FOLDERS, role_of
from mcp_here.summary.messages.precedents import Precedents

Points = Mapping[str, float]

_CLEAR_LEAD = 2  # A type that wins by less is only a guess.
_A_LINE, _A_FUNCTION = 50, 400  # Bytes.
_MANY_FILES = 4
# In a tie, the earlier wins.
_TYPES = ("chore", "style", "revert", "docs", "test", "fix", "feat", "refactor", "perf")

_VERBS: list[tuple[Points, str]] = [
    ({"feat": 3.5, "docs": 2.5, "test": 1.5, "chore": 1}, "add adds added adding create"),
    ({"feat": 4}, "support introduce implement implemented expose new provide enhance"),
    (
        {"feat": 2.5, "fix": 0.5},
        "allow export enable accept extend deprecate show display print warn",
    ),
    ({"feat": 1.5}, "make track include"),
    ({"fix": 3, "docs": 3, "chore": 2, "test": 2}, "fix fixes fixed fixing correct"),
    ({"fix": 3}, "prevent handle ensure don't preserve restore resolve respect keep stop guard"),
    ({"fix": 3}, "properly correctly reject escape harden repair workaround honor catch"),
    ({"fix": 1.5, "perf": 2}, "avoid skip only cache reduce"),
    ({"fix": 1}, "do always ignore disable return reset clear treat strip normalize"),
    ({"refactor": 5, "test": 2}, "refactor refactored refactoring simplify extract restructure"),
    ({"refactor": 4}, "reorganize consolidate deduplicate unify inline split rework centralize"),
    ({"refactor": 2.5, "chore": 1}, "rename move moved replace migrate convert clean cleanup"),
    (
        {"refactor": 1.8, "chore": 1.5, "fix": 0.5},
        "remove removed drop delete reuse rewrite switch",
    ),
    ({"perf": 4.5}, "optimize optimise speed"),
    ({"docs": 5}, "document clarify mention explain note"),
    ({"test": 3}, "test cover"),
    ({"chore": 4}, "bump release upgrade prepare regenerate merge"),
    ({"chore": 1.5, "docs": 1.5}, "update updated"),
    ({"style": 5}, "format reformat fmt"),
    ({"revert": 12}, "revert reapply"),
]
_WORDS: list[tuple[Points, str]] = [
    ({"feat": 1.5}, "support option options flag new ability configurable allow"),
    ({"fix": 2.5}, "when crash panic leak race regression bug broken incorrect incorrectly wrong"),
    ({"fix": 1.5}, "correctly properly should not doesn't fail fails deadlock overflow hang"),
    ({"fix": 2}, "if error errors missing invalid empty null nil undefined before after during"),
    ({"fix": 1}, "on from windows same non around fix fixes"),
    ({"refactor": 2.5, "chore": 0.5}, "unused redundant dead duplicated deprecated"),
    ({"refactor": 1.5, "perf": 2}, "unnecessary needless useless"),
    ({"refactor": 3}, "simplify refactor refactoring readability clarity maintainability favor"),
    ({"refactor": 1.2}, "internal helper helpers code logic into utils constants variable"),
    ({"perf": 6}, "performance perf faster speedup allocations allocating"),
    ({"perf": 3}, "optimize optimization memory speed fast"),
    ({"docs": 4.5, "chore": 1}, "docs doc documentation docstring docstrings readme"),
    ({"docs": 4.5, "chore": 1}, "jsdoc javadoc godoc rustdoc"),
    ({"docs": 4, "chore": 3}, "typo typos comment comments spelling grammar wording"),
    ({"docs": 3, "chore": 1}, "example examples"),
    ({"docs": 2}, "section link links guide about page note reference instructions"),
    ({"test": 4, "chore": 1}, "test tests flaky coverage benchmark benchmarks"),
    ({"chore": 3.5, "refactor": 3}, "lint lints linter linting clippy mypy ruff pylint"),
    ({"chore": 3.5}, "prettier formatting gofmt rustfmt deps dependencies ci workflow eslint"),
    ({"chore": 1.5, "docs": -1}, "script scripts release generated license"),
    ({"chore": 2, "docs": 1}, "version"),
]
# What else a commit touches, when it touches source and when it does not.
_BESIDE_SOURCE: dict[str, Points] = {
    "test": {"fix": 1.7, "feat": 1, "test": 1.5, "chore": 0.3, "docs": -3},
    "docs": {"feat": 2, "docs": 3, "fix": -0.5},
    "changelog": {"feat": 1, "fix": 0.5, "chore": 1},
    "example": {"feat": 1, "refactor": 0.5},
    "build": {"chore": 1.3, "feat": 0.3},
    "ci": {"chore": 1.5},
    "config": {"chore": 1, "feat": 0.3},
}
_WITHOUT_SOURCE: dict[str, Points] = {
    "test": {"test": 5.5},
    "docs": {"docs": 5.5, "chore": 0.5},
    "changelog": {"docs": 5, "chore": 1},
    "example": {"docs": 4},
    "build": {"chore": 2.5},
    "ci": {"chore": 4},
    "config": {"chore": 2},
}
_LEAD_IN = re.compile(r"(?:\[[^]]*\] *|[^\s:]+: +|\W+ )*")  # `[ABC-1] net/http: `
_WORD = re.compile(r"[a-z']+")
_RELEASE = re.compile(r"(?:release |version |prepare )?v?\d+\.\d+")

_BY_VERB = {verb: points for points, verbs in _VERBS for verb in verbs.split()}
_ROW_OF_WORD = {word: row for row, (_, words) in enumerate(_WORDS) for word in words.split()}


def infer_type(
    headline: str,
    body: str,
    touched: Mapping[str, str],
    growth: int | None,
    precedents: Precedents,
) -> tuple[str, bool]:
    """The likeliest type, and whether the evidence for it is clear.

    `growth` is how many bytes its source gained, if it has any and that is known.
    """
    purposes = frozenset(map(_purpose, touched))
    source = [touched[path] for path in sources_in(touched)]
    scores = _from_files(purposes, min(len(source), _MANY_FILES), frozenset(source)).copy()
    for points in (*_from_words(headline.lower(), body), _from_growth(growth)):
        for kind, amount in points.items():
            scores[kind] += amount
    for kind, amount in precedents.points(headline).items():
        if kind != "revert" and not (source and kind in ("docs", "test")):  # Words cannot tell.
            scores[kind if kind in scores else "chore"] += amount
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    clear = scores[best] - scores[second] >= _CLEAR_LEAD
    return min(purposes) if best == "chore" and purposes in ({"ci"}, {"build"}) else best, clear


def sources_in(touched: Iterable[str]) -> list[str]:
    return [path for path in touched if _purpose(path) == "source"]


def _from_growth(growth: int | None) -> Points:
    if growth is None or _A_LINE < growth <= _A_FUNCTION:
        return {}
    return {"feat": -2} if growth <= _A_LINE else {"chore": -2}


def _from_words(headline: str, body: str) -> Iterator[Points]:
    sentence = _LEAD_IN.sub("", headline, count=1)
    verb = sentence.partition(" ")[0]
    yield _BY_VERB.get(verb, {})
    words = set(_WORD.findall(headline)) - (_BY_VERB.keys() & {verb})
    for row in sorted({_ROW_OF_WORD[word] for word in words if word in _ROW_OF_WORD}):
        yield _WORDS[row][0]
    if _RELEASE.match(sentence):
        yield {"chore": 8}
    if "ixes #" in body or "ix #" in body or "fix #" in headline:
        yield {"fix": 2.5, "feat": 0.5}


@cache
def _from_files(purposes: frozenset[str], sources: int, states: frozenset[str]) -> dict[str, float]:
    """Every type's points. `states` are the status letters of the source files."""
    rows = list(_rows_for(purposes, sources, states))
    return {kind: sum(row.get(kind, 0) for row in rows) for kind in _TYPES}


def _rows_for(purposes: frozenset[str], sources: int, states: frozenset[str]) -> Iterator[Points]:
    table = _BESIDE_SOURCE if "source" in purposes else _WITHOUT_SOURCE
    yield from (points for purpose, points in table.items() if purpose in purposes)
    if "source" not in purposes:
        yield {"chore": 2.5, "fix": 1.5, "feat": -0.5, "refactor": -1, "perf": -2}
        return
    yield {"fix": 2.5, "feat": 1, "refactor": 1, "chore": 1.4, "test": -1.5, "docs": -0.5}
    if sources > 1:
        yield {"feat": 0.6}
    if sources == _MANY_FILES:
        yield {"feat": 0.8, "refactor": 1.3, "chore": 0.7, "fix": -0.5}
    if "A" in states:
        yield {"feat": 1.3, "refactor": 0.7}
    if "D" in states:
        yield {"fix": -1}


@lru_cache(maxsize=1 << 14)
def _purpose(path: str) -> str:
    """A file's role, with what only supports the product set apart from the product itself."""
    role = role_of(path)
    if role == "docs" and any(word in path.lower() for word in ("change", "news", "history")):
        return "changelog"
    if role == "docs" and path.startswith(".github/"):  # Templates and policies.
        return "config"
    if role in ("source", "config", "asset"):
        if path.startswith((".", "script/", "scripts/", "hack/", "xtask/")):
            return "config"
        for folder in path.split("/")[:-1]:
            if folder in SIDE_FOLDERS:
                return SIDE_FOLDERS[folder]
    return {"lock": "build", "migration": "source"}.get(role, role)

"""The facts of a summary. All text in them is raw: escaping is the renderers' job.

These are named tuples because a dataclass takes five times as long to define, on every run.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mcp_here.project.model import Project

Role = Literal[
    "source", "migration", "test", "build", "ci", "config", "docs", "asset", "submodule",
    "lock", "generated", "vendored", "renamed",
]  # fmt: skip
NOISE: tuple[Role, ...] = ("lock", "generated", "vendored", "renamed")

Status = Literal["added", "deleted", "modified", "renamed"]

# "declared" by the author's prefix; "inferred" from clear evidence; "guessed" from weak evidence.
Certainty = Literal["declared", "inferred", "guessed"]


class Span(NamedTuple):
    """What is compared: the names as a user knows them, and the commits that they stand for."""

    base: str
    current: str
    base_hash: str
    current_hash: str
    merge_base: str
    base_reason: str | None = None  # Why this base, if it was detected.
    commits_behind: int = 0


class Reference(NamedTuple):
    """An issue that the authors mention: `#12`, `owner/repo#12`, `ABC-12` or a URL."""

    text: str
    closes: bool


class Commit(NamedTuple):
    hash: str
    author: str
    subject: str
    body: str
    touched: dict[str, str]  # Each path's status letter.
    type: str
    certainty: Certainty
    scope: str | None
    headline: str  # The subject without its type prefix.
    breaking: str | None
    folded: Literal["merge", "fixup", "reverted"] | None  # The last: lost in any way.
    held: float = 1  # The share of its work that the diff holds.
    is_overtaken: bool = False  # Whether later commits redid or dropped much of it.
    lost_names: tuple[tuple[str, str], ...] = ()  # See `Survival`.


class Survival(NamedTuple):
    """Shares of a commit's lines."""

    overall: float = 1
    of_source: float = 1  # The same as `overall`, if it has no source.
    landed: float = 0  # Those that the base has, though the diff still shows them.
    of_removals: float = 1  # Of the base's lines of source that it took out, those still gone.
    # The names and numbers in its message that the diff lacks, each with any that took its place.
    lost_names: tuple[tuple[str, str], ...] = ()


class File(NamedTuple):
    path: str
    old_path: str | None
    status: Status
    insertions: int
    deletions: int
    binary: bool
    old_id: str | None
    new_id: str | None
    role: Role = "source"
    owners: tuple[str, ...] = ()

    @property
    def churn(self) -> int:
        return self.insertions + self.deletions


class SymbolChange(NamedTuple):
    path: str
    kind: str
    name: str
    change: Literal[
        "added", "removed", "removed or moved", "renamed", "moved", "signature", "modified"
    ]
    old_signature: str | None = None
    new_signature: str | None = None
    origin: str | None = None  # The earlier name if renamed, or the earlier file if moved.
    public: bool = False
    breaks: bool = False
    purpose: str | None = None  # Of one that was added, in the words of its documentation.

    @property
    def breaks_api(self) -> bool:
        """One that only `breaks` can be reached, but its package does not advertise it."""
        return self.breaks and self.public

    @property
    def is_nameless(self) -> bool:
        """Whether it is, or is in, a JavaScript default export that has no name of its own."""
        is_script = self.path.removesuffix("x").endswith(("js", "ts"))
        return is_script and self.name.partition(".")[0] == "default"


class Dependency(NamedTuple):
    """`old` is None if it was added and `new` if it was removed; "" means any version."""

    manifest: str
    name: str
    old: str | None
    new: str | None
    is_runtime: bool = False


class Manifest(NamedTuple):
    """What a manifest declares. Each pair is a name and a version."""

    dependencies: Iterable[tuple[str, str]] = ()
    runtimes: Iterable[tuple[str, str]] = ()
    name: str | None = None
    version: str | None = None


class Version(NamedTuple):
    """A change of a package's own version."""

    manifest: str
    name: str | None
    old: str
    new: str


class Package(NamedTuple):
    name: str
    path: str
    files: int  # How many of them changed.


class News(NamedTuple):
    """An entry that was added to a changelog."""

    path: str
    text: str


class Wording(NamedTuple):
    """How a lone page was edited. Sections go by their headings."""

    path: str
    swap: tuple[str, str] | None  # The old word and the new, if that is all.
    added_sections: list[str]
    touched_sections: list[str]


class Contents(NamedTuple):
    """What the diff shows."""

    files: Sequence[File] = ()
    symbols: Sequence[SymbolChange] = ()
    dependencies: Sequence[Dependency] = ()
    versions: Sequence[Version] = ()
    news: Sequence[News] = ()
    wording: Wording | None = None


class Flag(NamedTuple):
    """Something that a reviewer should check, and the paths or places that show it."""

    kind: str
    message: str
    evidence: tuple[str, ...] = ()


class Story(NamedTuple):
    """Why the change was made, in its authors' words."""

    title: str
    lead: str
    teller: Commit | None  # The commit that the lead comes from.
    references: list[Reference]
    co_authors: list[str]


class Template(NamedTuple):
    path: str
    text: str


class Summary(NamedTuple):
    project: Project
    span: Span
    paths: list[str]
    story: Story
    commits: list[Commit]  # Oldest first.
    files: list[File]  # In review order.
    symbols: list[SymbolChange]
    not_inspected: dict[str, str]  # Each path's reason.
    dependencies: list[Dependency]
    versions: list[Version]
    packages: list[Package]
    news: list[News]
    flags: list[Flag]
    review_minutes: int
    warnings: list[str]  # Why this may be only part of the branch.
    uncommitted: list[str]  # Those that are not covered.
    covers_uncommitted: bool
    base_branch: str | None  # Its name on the forge. None if the base is no branch.
    template: Template | None

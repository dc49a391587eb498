"""What a change adds to a changelog, a changeset or a news fragment."""

import re
from collections import Counter
from collections.abc import Iterator

_LOG = r"(change[-_]?log|changes|history|news|releases|release[-_]?notes)([-_.][\w.-]*)?"
_FRAGMENT_FOLDER = (
    r"\.?(changesets?|changes|changelogs?(\.d)?|news(\.d|fragments)?|rel(ease[-_]?)?notes)"
)
_TEXT = ("", "md", "mdx", "markdown", "rst", "txt", "adoc", "rdoc")
# A fragment's name may end in its kind.
_KINDS = (
    r"ya?ml|feat(ure)?|bug(fix)?|fix(ed)?|added|changed?|remov(al|ed)|deprecat(ion|ed)|breaking"
    r"|security|improvement|enhancement|doc|misc|internal|chore|trivial"
)
_BULLET = r"( *)(?:[-*+]|\d\d?\.) +"
_LABELLED = r"(New|Add(ed)?|Fix(ed)?|Changed|Removed): "  # In a log with no bullets.
# Headings and their underlines, link targets, directives, comments, and a release's date.
_LAYOUT = (
    r"[#=]+ |[-=~^*+#]{3,}$|\[[^]]+\]: |\.\. |<[!/a-z]|(?i:unreleased|released? [\d-]+)\W*$"
    r"|\*\*[^*]+\*\*:?$|__[^_]+__:?$|\d{4}-\d\d-\d\d .*>$"
)
_REVERSING = r"(?i)^\W*(remov|deprecat)\w*(?: \w+)?\W*$"
_KIND = r"(?im)(?:\A[^\n]*\.|^kind: *)(remov|deprecat)"  # A fragment's, by its name or its field.
_LABELS = {"remov": "Removed", "deprecat": "Deprecated"}
_SAYS_SO = r"(?i)remov|deprecat|drop|delet|no longer"
_PREAMBLE = (
    r"^(All notable changes|The format is based on|This project adheres to|Nothing yet"
    r"|Your contribution here)"
)
_YAML_TEXT = r"(?m)^(?:body|title|summary|note|description): *[|>]?[-+]?((?:.*)(?:\n +.*)*)"


def holds_news(path: str) -> bool:
    *folders, name = path.lower().split("/")
    suffix = name.rpartition(".")[2] if "." in name else ""
    if not any(word in path.lower() for word in ("change", "history", "news", "notes", "release")):
        return False
    if not suffix and folders[-1:] and folders[-1] in ("bin", "script", "scripts", "tools", "hack"):
        return False
    is_in_manual = folders[-2:] in (["docs", "releases"], ["doc", "releases"])
    if is_in_manual or any(re.fullmatch(_FRAGMENT_FOLDER, folder) for folder in folders[-2:]):
        is_about_them = name.startswith((".", "_", "readme", "template", "config"))
        is_text = suffix in _TEXT or bool(re.fullmatch(_KINDS, suffix))
        return is_text and not is_about_them and not _is_content(folders, name)
    return suffix in _TEXT and bool(re.fullmatch(_LOG, name))


def added_entries(path: str, old: str, new: str) -> list[str]:
    """One that was moved, rewrapped or touched up is no news."""
    before, after = Counter(_entries(path, old)), Counter(_entries(path, new))
    gone = [_words(entry) for entry in before if entry not in after][:100]
    return [
        _plain(entry)
        for entry in after - before
        if _says_something(entry) and not any(_is_same(_words(entry), other) for other in gone)
    ]


def _says_something(entry: str) -> bool:
    """Not just a link, a name, a heading such as `Bug Fixes`, or a new log's preamble."""
    if re.search(_PREAMBLE, entry):
        return False
    words = re.findall(r"[^\W\d]+", re.sub(r"\[\S*\]\(\S*\)|https?://\S+", "", entry))
    is_label = len(words) <= 3 and all(word[0].isupper() for word in words)
    # Some scripts put no spaces between words.
    return not is_label and (len(words) > 1 or not entry.isascii())


def _is_same(words: set[str], other: set[str]) -> bool:
    """Whether two entries share most of their words, or an issue's number."""
    shared = words & other
    is_alike = len(shared) >= 0.7 * max(len(words), len(other))
    return is_alike or any(word.isdigit() and len(word) > 2 for word in shared)


def _is_content(folders: list[str], name: str) -> bool:
    """A site's `news/` holds articles. A fragment is named for its issue or its kind."""
    return folders[-1] == "news" and not re.fullmatch(r"[^.]+\.[a-z]+(\.\d+)?\.\w+|\d+\.\w+", name)


def _entries(path: str, text: str) -> Iterator[str]:
    """Each list item or paragraph, as one line."""
    text = "\n".join(text.splitlines())
    kind = "".join(re.findall(_KIND, f"{path.rpartition('/')[2]}\n{text}")[:1])
    if path.endswith((".yaml", ".yml")):  # Changie's field, or reno's lists.
        fields = "\n\n".join(field.strip("\"' ") for field in re.findall(_YAML_TEXT, text))
        text = re.sub(r"(?m)^ +", "", fields) or re.sub(r"(?m)^\w+:.*|(?<=- )[|>][-+]?$", "", text)
    text = re.sub(r"(?ms)^```release-note.*?$(.*?)^```", r"\1", text)  # HashiCorp's form.
    text = re.sub(r"(?ms)\A---\n.*?^---$|<!--.*?(-->|\Z)|^ *```.*?(^ *```|\Z)", "", text)
    text = re.sub(r"(?m)^(\S.*)\n[-=~^*]{3,}$", r"# \1", text)
    label, label_indent = kind, -1
    for item, indent, is_label in _items(text):
        label = kind if 0 <= indent <= label_indent else label
        if is_label:
            label, label_indent = "".join(re.findall(_REVERSING, item)) or kind, indent
        else:  # `Support for Python 3.8` means the opposite under `Removed`.
            is_bare = label and not re.search(_SAYS_SO, item)
            yield f"{_LABELS[label.lower()]}: {item}" if is_bare else item


def _items(text: str) -> Iterator[tuple[str, int, bool]]:
    """Each entry or label, its bullet's indent or else -1, and whether it is a label."""
    entry: list[str] = []
    indent, depth = -1, 3  # A bullet that is deeper gives details, unless it is under a label.
    for line in (*text.split("\n"), ""):
        bullet = re.match(_BULLET, line)
        is_alone = len(entry) == 1 and (indent < 0 or bool(bullet and len(bullet[1]) > indent))
        is_label = is_alone and _is_label(entry[0])
        if bullet and len(bullet[1]) > depth and not is_label:
            bullet = None
        depth = max(3, len(bullet[1])) if bullet else depth
        is_layout = re.match(_LAYOUT, line.strip())
        ends = is_layout or not line.strip()
        if entry and (bullet or ends or re.match(_LABELLED, line)):
            yield " ".join(" ".join(entry).split()), indent, is_label
            entry = []
        if is_layout and line.startswith(("#", "=", "**", "__")):
            yield line, -1, True
        # An indented paragraph gives an entry's details, or is code.
        if not ends and (bullet or entry or not line.startswith(("  ", "\t"))):
            indent = len(bullet[1]) if bullet else indent if entry else -1
            entry.append(line[bullet.end() :] if bullet else line)


def _is_label(line: str) -> bool:
    return not _says_something(line) or (line.rstrip("* ").endswith(":") and line.count(" ") < 3)


def _plain(entry: str) -> str:
    """Without emphasis, escapes and reStructuredText's markup, which would show as written."""
    if not any(mark in entry for mark in ("`", "**", "[", "\\")):
        return entry
    entry = re.sub(r"\[(#\d+)\](?![(\[])", r"\1", entry)  # Its address is elsewhere in the log.
    entry = re.sub(r"^:(bug|feature|support):`-[^`]*` ", "", entry)  # With no issue.
    entry = re.sub(
        r"[:{](?:issue|pr|pull|gh|bug|feature|support)[:}]`#?(\d+)[ \w]*`", r"#\1", entry
    )
    entry = re.sub(r"`([^`<]+?) ?<(https?://[^>`]+)>`__?", r"[\1](\2)", entry)
    entry = re.sub(r"(?::[\w:-]+:|\{[\w:-]+\})`[~!.]*([^`<]+?)(?: ?<[^>`]*>)?`", r"`\1`", entry)
    entry = re.sub(r"``([^`]+)``", r"`\1`", entry)
    markup = r"(`+).+?\1|\*\*([^*]+)\*\*|\[([^][]+)\]\[\]|\\([#()_*])"
    return re.sub(markup, lambda match: match[2] or match[3] or match[4] or match[0], entry)


def _words(entry: str) -> set[str]:
    return set(re.findall(r"\w+", entry.lower()))

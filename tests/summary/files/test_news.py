import pytest

from mcp_here.summary.files.news import added_entries

OLD = "# Changelog\n\n## 1.0\n\n- Uploads can be resumed after a crash.\n"
ENTRY = "Retry uploads that `time out`."


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CHANGELOG.md", OLD.replace("## 1", f"## Unreleased\n\n### Added\n\n- {ENTRY}\n\n## 1")),
        ("CHANGELOG.md", OLD.replace("crash", "fault") + "* **Retry** uploads\n  that `time out`."),
        ("docs/changes.rst", "Version 2\n---------\n\n-   Retry uploads that :func:`~time out`.\n"),
        (".changeset/brave-owls.md", f'---\n"@acme/ui": minor\n---\n\n{ENTRY}\n'),
        ("newsfragments/12.feature.rst", ENTRY),
        ("news/12.bugfix.rst", ENTRY),
        ("changes/12.improvement", ENTRY.replace("`", "``")),
        (".changelog/12.txt", f"```release-note:bug\n{ENTRY}\n```\n"),
        ("HISTORY.rst", f"-  Unreleased\n    - {ENTRY}\n\n-  1.0\n"),
        ("RELEASES.md", f"* {ENTRY}\n"),
        ("changelog.d/20260105_ada.md", f"### Fixed\n\n<!-- - A bullet item -->\n- {ENTRY}\n"),
        (".changes/unreleased/Added-1.yaml", f"kind: Added\nbody: {ENTRY}\ntime: 2026-01-05\n"),
        ("releasenotes/notes/retry-1a.yaml", f"---\nfeatures:\n  - |\n    {ENTRY}\n"),
    ],
)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_new_entry_is_quoted_at_the_top(branch, path, text, save):
    branch.start_from({"CHANGELOG.md": OLD})
    branch.commit("wip", {path: save(text)})
    assert branch.json()["changelog"] == [{"path": path, "text": ENTRY}]
    assert branch.markdown().startswith(f"# {ENTRY[:-1]}\n\nFrom `{path}`:\n\n> {ENTRY}\n")


@pytest.mark.parametrize(
    "path",
    [
        ".changeset/README.md",
        "src/history.py",
        "site/news/we-are-hiring.md",
        "tests/NEWS",
        "bin/changelog",
    ],
)
def test_other_files_are_no_news(branch, path):
    branch.commit("wip", {path: f"- {ENTRY}\n"})
    assert branch.json()["changelog"] == []


def test_an_entry_in_a_script_without_spaces_is_quoted(branch):
    branch.commit("wip", {"CHANGELOG.md": "# 变更\n\n- 修复上传超时的问题\n"})
    assert branch.json()["title"] == "修复上传超时的问题"


def test_an_old_entry_that_was_reworded_is_no_news(branch):
    branch.change({"NEWS": "- 200 for DELETE (#1550)\n"}, {"NEWS": "- Fix a status (#1550)\n"})
    assert branch.json()["changelog"] == []


def test_names_headings_and_bare_links_are_no_news(branch):
    new = "Ada Lovelace\n\n[v1...v2](https://e.com/c)\n\nFixed: a hang\nFixed: an old leak\n"
    branch.change({"NEWS": "Fixed: an old leak\n"}, {"NEWS": new})
    assert [entry["text"] for entry in branch.json()["changelog"]] == ["Fixed: a hang"]


def test_an_entry_that_an_earlier_release_had_too_is_news(branch):
    old = f"## 1.0\n- {ENTRY}\n"
    branch.change({"CHANGELOG.md": old}, {"CHANGELOG.md": f"## 1.1\n- {ENTRY}\n{old}"})
    assert [entry["text"] for entry in branch.json()["changelog"]] == [ENTRY]


def test_a_link_whose_address_is_elsewhere_is_quoted_as_its_issue(branch):
    branch.commit("wip", {"CHANGELOG.md": "- Retry uploads ([#12])\n\n[#12]: https://a.org/12\n"})
    assert branch.json()["changelog"][0]["text"] == "Retry uploads (#12)"


def test_a_release_is_quoted_in_part(branch):
    branch.commit("Release 2", {"CHANGELOG.md": "".join(f"- Mend part {n}\n" for n in range(30))})
    assert "> - Mend part 9\n> - …and 20 more items\n" in branch.markdown()
    assert len(branch.json()["changelog"]) == 30


@pytest.mark.parametrize(
    "frame",
    ["### Removed\n\n{}", "Removed\n-------\n\n{}", "- Removed:\n    - The old flag\n    {}"],
)
def test_an_entry_keeps_the_label_that_reverses_it(branch, frame):
    branch.start_from({"CHANGELOG.md": frame.format("")})
    branch.commit("wip", {"CHANGELOG.md": frame.format("- Support for @tags in names\n")})
    assert branch.json()["title"] == "Removed: Support for @tags in names"


@pytest.mark.parametrize(
    ("path", "text", "entries"),
    [
        ("CHANGES", "Removed:\n\n- Old flags\n\nv2.0 (2024)\n\n- New flags", "Removed: Old|New"),
        ("CHANGES", "- Removed:\n  - Old flags\n- New flags", "Removed: Old|New"),
        (
            "CHANGES",
            "=== Removed features\n1. Old flags\n\n__Added__\n- New flags",
            "Removed: Old|New",
        ),
        ("changelog.d/12.removal.md", "Old flags", "Removed: Old"),
        (".changes/unreleased/a.yaml", "kind: Deprecated\nbody: Old flags", "Deprecated: Old"),
        ("CHANGELOG.md", "## Unreleased\n\nNothing yet.\n\n## 1.0\n\n- New flags", "New"),
    ],
)
def test_a_label_covers_its_own_entries_and_no_others(path, text, entries):
    assert added_entries(path, "", text) == [f"{each} flags" for each in entries.split("|")]


@pytest.mark.parametrize(
    ("path", "is_news"), [("docs/releases/v6.7.rst", True), ("releases/shop.yaml", False)]
)
def test_a_manual_may_have_a_page_for_each_release(branch, path, is_news):
    branch.commit("wip", {path: "- Uploads are tried again.\n"})
    assert bool(branch.json()["changelog"]) == is_news


def test_an_entrys_link_to_its_commit_is_only_the_hash(branch):
    link = "[c7b597b](https://example.com/a/b/commit/c7b597b9ec9c)"
    branch.commit("wip", {"CHANGELOG.md": f"- Polyfill the missing method ({link})\n"})
    assert "> Polyfill the missing method (c7b597b)\n" in branch.markdown()


def test_a_log_may_end_its_lines_with_a_carriage_return():
    assert added_entries("CHANGES", "", "# Changes\r\r- Retry uploads\r") == ["Retry uploads"]

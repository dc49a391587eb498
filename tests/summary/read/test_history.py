import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.git import Git
from mcp_here.project.resolver import project_at
from mcp_here.summary import summarize, to_json
from mcp_here.summary.read.history import parse_diff, parse_log
from mcp_here.summary.read.tree import Tree

LINES = "".join(f"line {number}\n" for number in range(40))
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs any byte in a file name")


def totals(summary):
    keys = ("total_commits", "total_files_changed", "total_insertions", "total_deletions")
    return tuple(summary[key] for key in keys)


def gits_totals(branch):
    rows = [row.split("\t") for row in branch.git("diff", "--numstat", "-M", "main...").split("\n")]
    counts = (sum(int(row[column].strip("-") or 0) for row in rows) for column in (0, 1))
    return int(branch.git("rev-list", "--count", "main..")), len(rows), *counts


def eventful_history(branch):
    branch.start_from({"moved.txt": LINES, "edited.txt": LINES.upper(), "gone.txt": "x\n"})
    branch.commit("Draft", {"edited.txt": "draft\n", "scratch.txt": "temporary\n"})
    branch.commit("Redo", {"edited.txt": LINES.upper() + "end", "scratch.txt": None})
    branch.commit("Nothing at all")
    branch.commit("Move", {"moved.txt": None, "to/moved.txt": LINES + "more\n", "gone.txt": None})
    branch.commit("Add a logo", {"logo.png": b"\x89PNG\0\1\2"})
    branch.git("switch", "main")
    branch.commit("Meanwhile", {"elsewhere.txt": LINES})
    branch.git("switch", "-")
    branch.git("merge", "--no-edit", "main")
    branch.git("update-index", "--add", "--cacheinfo", f"160000,{branch.git('rev-parse', '@')},sub")
    branch.git("commit", "--message", "Add a submodule")


def test_counts_are_the_net_change_as_git_counts_it(branch):
    eventful_history(branch)
    summary = branch.json()
    assert totals(summary) == gits_totals(branch) == (7, 5, 3, 1)
    assert set(summary["files_affected"]) == {
        *("to/moved.txt", "edited.txt", "gone.txt", "logo.png", "sub")
    }
    assert {commit["hash"] for commit in summary["commits"]} == set(
        branch.git("rev-list", "main..").split()
    )


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_newer_repository_formats_work(branch, tmp_path, option):
    branch.repository.path = branch.path = tmp_path.resolve() / "newer"
    branch.path.mkdir()
    try:
        branch.git("init", "--initial-branch=main", option)
    except AssertionError:
        pytest.skip(f"this git has no {option}")
    branch.commit("Start", {".github/CODEOWNERS": "* @team", "a.py": "def f(): pass\n"})
    branch.git("switch", "--create", "work")
    eventful_history(branch)
    branch.commit("Drop f", {"a.py": ""})
    assert totals(branch.json()) == gits_totals(branch)
    assert "`@team`" in branch.markdown()
    assert "Removed `def f()`" in branch.markdown()


def test_the_users_settings_change_nothing(branch, home):
    eventful_history(branch)
    expected = to_json(branch.summary())
    (home / "attributes").write_text("* -diff\n")
    for setting in (
        *("diff.renames=false", "diff.algorithm=patience", "diff.renameLimit=1", "color.ui=always"),
        *("diff.ignoreSubmodules=all", "diff.orderFile=missing", "diff.submodule=log"),
        *("log.follow=true", "log.showRoot=false", "log.decorate=full", "format.pretty=oneline"),
        *("i18n.logOutputEncoding=UTF-16", "core.abbrev=5", "core.bigFileThreshold=1"),
        *("status.branch=true", "status.showUntrackedFiles=all", "log.diffMerges=first-parent"),
        f"core.attributesFile={home / 'attributes'}",
    ):
        branch.git("config", "--global", *setting.split("="))
    assert to_json(branch.summary()) == expected


@posix_only
def test_odd_file_names_survive(branch):
    names = [
        "a b.txt",
        "tab\there",
        "new\nline/x",
        'q"uote',
        "-rf",
        ":colon",
        "日本語.md",
        "a => b",
    ]
    branch.commit("Add odd names", {name: ascii(name) for name in [*names, "caf\udce9"]})
    assert set(branch.json()["files_affected"]) == {*names, "caf\\xe9"}


@posix_only
def test_a_message_in_another_encoding_is_converted(branch):
    branch.git("config", "i18n.commitEncoding", "ISO-8859-1")
    branch.commit("Caf\udce9 support")
    assert branch.json()["title"] == "Café support"


def test_an_empty_message_is_still_a_commit(branch):
    branch.git("commit", "--allow-empty", "--allow-empty-message", "--message", "")
    assert totals(branch.json()) == (1, 0, 0, 0)
    assert branch.markdown().startswith("# Merge patch-1 into main")


def test_an_empty_range_is_a_summary_of_zeros(branch):
    assert totals(branch.json()) == (0, 0, 0, 0)
    assert "0 commits, 0 files" in branch.markdown()


def test_a_subfolder_a_worktree_a_detached_head_and_a_bare_clone_agree(branch, tmp_path):
    branch.commit("Add a page", {"docs/page.md": LINES, "src/app.py": "x = 2\n"})
    branch.git("worktree", "add", "--detach", tmp_path / "detached")
    branch.git("clone", "--bare", ".", tmp_path / "bare.git")
    for place in (branch.path / "docs", tmp_path / "detached", tmp_path / "bare.git"):
        summary = summarize(project_at(str(place)))
        assert [file.path for file in summary.files] == ["src/app.py", "docs/page.md"]
        assert summary.uncommitted == []


def test_uncommitted_work_is_named_but_not_counted(branch):
    branch.commit("Add a page", {"page.md": "text\n"})
    branch.write({"page.md": "more\ntext\n", "notes.txt": "new\n"})
    assert totals(branch.json()) == (1, 1, 1, 0)
    assert branch.json()["uncommitted"] == ["page.md", "notes.txt"]
    assert "notes.txt" not in branch.markdown()
    assert branch.summary(current="main", base="main").uncommitted == []


@posix_only
@pytest.mark.parametrize("driver", ["plain", "with=sign"])
def test_no_program_that_the_repository_names_is_run(branch, tmp_path, driver):
    branch.commit(
        "Edit", {".gitattributes": f"* filter={driver} diff=d\n", "src/app.py": "y = 1\n"}
    )
    signed = branch.git("cat-file", "commit", "@").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "signed").write_text(signed)
    branch.git("update-ref", "HEAD", branch.git("hash-object", "-wtcommit", tmp_path / "signed"))
    program = tmp_path / "hooks" / "post-index-change"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\necho $0 $* >> {tmp_path / 'ran'}\n")
    program.chmod(0o755)
    for key in (
        *("core.fsmonitor", "core.pager", "pager.log", "diff.external", "diff.d.textconv"),
        *("diff.d.command", f"filter.{driver}.clean", f"filter.{driver}.process", "gpg.program"),
    ):
        branch.git("config", key, program)
    for key in (f"filter.{driver}.required", "log.showSignature"):
        branch.git("config", key, "true")
    branch.git("config", "core.hooksPath", program.parent)
    os.utime(branch.path / "src/app.py", (0, 0))
    index = (branch.path / ".git/index").read_bytes()
    assert totals(branch.json()) == (1, 2, 2, 1)
    assert not (tmp_path / "ran").exists()
    assert (branch.path / ".git/index").read_bytes() == index


texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))
paths = texts.filter(bool)
statuses = st.dictionaries(paths, st.sampled_from("AMDT"), max_size=3)


@given(st.lists(st.tuples(texts, texts, statuses), max_size=4))
def test_any_log_is_read_back_whole(commits):
    output = ""
    for *words, touched in commits:
        listed = "".join(f"{status}\0{path}\0" for path, status in touched.items())
        output += "\0".join(("a" * 40, "b" * 40, *words, listed and f"\n{listed}"))
    read = [
        (e.author, f"{e.subject} {e.body}".split(), e.touched) for e in parse_log(output.encode())
    ]
    assert read == [(author, message.split(), touched) for author, message, touched in commits]


@given(st.lists(st.tuples(paths, st.none() | paths, st.integers(0), st.integers(0)), max_size=4))
def test_any_diff_is_read_back_whole(files):
    raw = counts = ""
    for path, old, added, deleted in files:
        names = f"{old}\0{path}\0" if old else f"{path}\0"
        raw += f":100644 100644 {'a' * 40} {'b' * 40} {'R090' if old else 'M'}\0{names}"
        counts += f"{added}\t{deleted}\t" + (f"\0{names}" if old else names)
    parsed = parse_diff((raw + counts).encode())
    assert [(f.path, f.old_path, f.insertions, f.deletions) for f in parsed] == files


def test_a_file_has_no_entries_however_much_it_looks_like_a_folder(branch):
    branch.commit("Add a list", {"modes": "100644 a line\n" * 50_000})
    with Git(branch.path).objects() as objects:
        assert Tree(objects, branch.git("rev-parse", "HEAD").strip(), {}).listing("modes") == {}

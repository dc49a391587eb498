import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.summary import list_commits
from mcp_here.summary.messages.survival import _counted, _without_shared_ends

PLAIN = "def get(key):\n    return load(key)\n"
CACHED = (
    "cache = {}\ndef get(key):\n    if key not in cache:\n"
    "        cache[key] = load(key)\n    return cache[key]\n"
)
LOG = "def get(key):\n    log('cache miss', key)\n"


def logged(text):
    return text.replace("def get(key):\n", LOG)


def told(summary):
    return [commit["subject"] for commit in summary["commits"] if not commit["folded"]]


@pytest.mark.parametrize(
    "steps",
    [
        [("Drop the cache again", PLAIN), ("Log misses", logged(PLAIN))],
        [("Log misses", logged(CACHED)), ("Drop the cache again", logged(PLAIN))],
        [("Log misses", logged(PLAIN))],
    ],
)
def test_work_that_was_undone_by_hand_is_not_told(branch, steps):
    branch.start_from({"src/app.py": PLAIN})
    branch.commit("feat!: add cache (Fixes #7)", {"src/app.py": CACHED})
    for message, text in steps:
        branch.commit(message, {"src/app.py": text})
    summary = branch.json()
    assert (summary["title"], told(summary)) == ("Log misses", ["Log misses"])
    assert (summary["issues"], summary["breaking_changes"]) == ([], [])
    assert "#7" not in summary["description"]
    assert "(reverted)" in list_commits(branch.summary().project)


@pytest.mark.parametrize(
    "later",
    [
        {"src/app.py": CACHED.replace("cache", "store")},
        {"src/app.py": CACHED.replace("    ", "\t")},
        {"src/app.py": None, "src/main.py": CACHED},
        {"src/app.py": PLAIN, "src/cache.py": CACHED},
    ],
)
def test_work_that_was_reworded_or_moved_still_counts(branch, later):
    branch.start_from({"src/app.py": PLAIN})
    branch.commit("Add cache\n\nFixes #7", {"src/app.py": CACHED})
    branch.commit("Address review comments", later)
    assert "Add cache" in told(branch.json())
    assert "Closes #7." in branch.markdown()


def test_a_fix_whose_test_alone_is_left_closes_nothing(branch):
    branch.start_from({"src/app.py": PLAIN})
    test = "def test_get():\n    assert get(1)\n    assert get(2)\n"
    branch.commit("Cache reads, fixes #7", {"src/app.py": CACHED, "tests/test_app.py": test})
    branch.commit("Take the cache out", {"src/app.py": PLAIN})
    assert branch.json()["title"] == "Add tests/test_app.py"
    assert [issue["closes"] for issue in branch.json()["issues"]] == [False]


@pytest.mark.parametrize("keeps_parent", [True, False])
@pytest.mark.parametrize("merges_main", [True, False])
def test_a_squashed_parents_work_is_not_the_childs(branch, keeps_parent, merges_main):
    rest = "".join(f"LIMIT_{n} = {n}\n" for n in range(9))
    branch.start_from({"src/app.py": f"def v1():\n    pass\n{rest}"})
    branch.commit("feat!: drop v1\n\nCloses #7", {"src/app.py": rest})
    branch.git("switch", "--create", "child")
    branch.commit("Serve gets", {"src/app.py": rest + PLAIN})
    branch.git("switch", "main")
    branch.git("merge", "--squash", "patch-1")
    branch.commit("feat!: drop v1 (#8)")
    branch.git("switch", "child")
    if merges_main:
        branch.git("merge", "--no-edit", "main")
    if not keeps_parent:
        branch.git("branch", "--delete", "--force", "patch-1")
    summary = branch.json()
    assert (summary["base"], summary["title"]) == ("main", "Serve gets")
    assert (summary["issues"], summary["breaking_changes"]) == ([], [])
    assert ("until a rebase" in summary["description"]) != merges_main


def test_a_squashed_parent_stays_landed_after_the_base_moves_on(branch):
    branch.commit("feat!: add cache\n\nCloses #7", {"cache.py": CACHED})
    branch.commit("Serve gets", {"get.py": "def serve():\n    pass\n"})
    branch.git("switch", "main")
    branch.commit("feat!: add cache (#8)", {"cache.py": CACHED})
    branch.commit("Use the library's cache", {"cache.py": "import lru\n"})
    summary = branch.json(current="patch-1")
    assert (told(summary), summary["issues"]) == (["Serve gets"], [])


def test_a_break_that_was_taken_back_is_not_told_though_the_rest_stays(branch):
    branch.start_from({"src/app.py": PLAIN})
    branch.commit(
        "feat!: cache reads", {"src/app.py": None, "src/reads.py": "a = 1\nb = 2\nc = 3\n"}
    )
    assert branch.json()["breaking_changes"] == ["cache reads"]
    branch.commit("Keep get for now", {"src/app.py": PLAIN})
    summary = branch.json()
    assert (summary["title"], summary["breaking_changes"]) == ("feat: cache reads", [])


def test_an_empty_commits_keyword_goes_with_the_work_before_it(branch):
    branch.commit("Add cache", {"cache.py": CACHED})
    branch.commit("Fixes #7")
    assert "Closes #7" in branch.markdown()
    branch.commit("Log misses", {"cache.py": None, "log.py": "level = 1\n"})
    assert "Closes" not in branch.markdown()


def test_reverting_the_bases_fix_does_not_close_its_issue(branch):
    branch.commit("Add cache (Fixes #7)", {"cache.py": CACHED})
    branch.git("branch", "--force", "main")
    branch.git("revert", "--no-edit", "HEAD")
    summary = branch.json()
    assert (summary["title"], summary["issues"]) == ('Revert "Add cache (See #7)"', [])


@pytest.mark.parametrize("base", [None, "patch-1"])
def test_an_amended_parents_work_is_not_the_childs(branch, base):
    branch.commit("feat!: add cache\n\nCloses #7", {"cache.py": CACHED})
    branch.git("switch", "--create", "child")
    branch.commit("Serve gets", {"get.py": PLAIN})
    branch.git("switch", "patch-1")
    branch.write({"cache.py": "import lru\n"})
    branch.git("commit", "--all", "--amend", "--no-edit")
    summary = branch.json(current="child", base=base)
    assert (summary["base"], told(summary), summary["issues"]) == ("patch-1", ["Serve gets"], [])


def test_a_branch_that_ends_where_it_began_says_so(branch):
    branch.commit("Add cache\n\nFixes #7", {"cache.py": CACHED})
    branch.commit("Never mind", {"cache.py": None})
    assert branch.json()["title"] == "No changes from main to patch-1"


def test_a_shallow_clone_says_that_commits_are_missing(branch, tmp_path):
    for number in range(10):
        branch.commit(f"Add part {number}", {f"part{number}.txt": "1\n"})
    branch.git("switch", "main")
    branch.commit("Move on", {"other.txt": "1\n"})
    branch.git("switch", "patch-1")
    branch.git("merge", "--no-edit", "main")
    assert branch.json()["warnings"] == []
    clone = tmp_path / "shallow"
    branch.git("clone", "--depth=3", "--no-single-branch", branch.path.as_uri(), clone)
    branch.path = clone
    assert "> This clone is shallow" in branch.markdown(base="origin/main")


def test_a_stopped_rebase_says_so(branch):
    branch.commit("Add one", {"one.txt": "1\n"})
    branch.commit("Add two", {"two.txt": "2\n"})
    editor = {"GIT_SEQUENCE_EDITOR": "sed -i.bak 1s/pick/edit/"}
    branch.git("rebase", "--interactive", "main", env=editor)
    assert "> A rebase is in progress" in branch.markdown()
    assert branch.json()["current"] == "patch-1"
    assert branch.json(current="patch-1")["warnings"] == []


def test_work_survives_in_a_new_file_that_the_branch_then_renames(branch):
    steps = "".join(f"def step_{n}(): return {n}\n" for n in range(9))
    branch.commit("Add the steps", {"src/a.py": steps})
    branch.commit("Stop after nine (Fixes #7)", {"src/a.py": f"{steps}LIMIT = 9\n"})
    branch.commit("Name the module", {"src/a.py": None, "src/steps.py": f"{steps}LIMIT = 9\n"})
    assert "Closes #7" in branch.markdown()


@given(*[st.lists(st.sampled_from([b"a", b"b ", b"\n", b"\r\n", b"\r"])).map(b"".join)] * 4)
def test_leaving_out_what_two_versions_share_at_their_ends_loses_no_difference(head, a, b, tail):
    def difference(old, new):
        counts = _counted(new)
        counts.subtract(_counted(old))
        return {line: count for line, count in counts.items() if line and count}

    whole = head + a + tail, head + b + tail
    assert difference(*_without_shared_ends(*whole)) == difference(*whole)


def test_work_that_was_commented_out_is_not_told(branch):
    branch.commit("feat!: add cache (Fixes #7)", {"src/cache.py": CACHED})
    branch.commit("Shelve it", {"src/cache.py": "# " + CACHED.replace("\n", "\n# ")})
    summary = branch.json()
    assert (summary["issues"], summary["breaking_changes"]) == ([], [])
    assert "cache (" not in summary["title"]


def test_a_fix_that_a_review_rewrote_still_closes_its_issue(branch):
    frame = "def parse(text):\n{}\n".format
    branch.start_from({"src/a.py": frame("    return text.split(',')")})
    guarded = "    if text is None:\n        return []\n    return text.split(',')"
    branch.commit("Survive missing input\n\nFixes #7", {"src/a.py": frame(guarded)})
    rewritten = "    text = text or str()\n    return text.split(',')"
    branch.commit("Apply suggestions from code review", {"src/a.py": frame(rewritten)})
    assert "Closes #7." in branch.markdown()


def test_a_title_has_the_value_that_the_branch_ends_with(branch):
    frame = "RETRIES = 3\nTIMEOUT = {}\n".format
    branch.start_from({"src/a.py": frame(5)})
    branch.commit("Raise the timeout to 30 seconds", {"src/a.py": frame(30)})
    branch.commit("Address review comments", {"src/a.py": frame(60)})
    assert branch.json()["title"] == "Raise the timeout to 60 seconds"


def test_a_squashed_parents_news_and_versions_are_not_told_before_a_rebase(branch):
    manifest = '{{"name": "a", "version": "{0}.0.0", "dependencies": {{"lodash": "{0}"}}}}'.format
    branch.start_from({"package.json": manifest(1), "CHANGELOG.md": "# Changes\n"})
    parents = {"package.json": manifest(2), "CHANGELOG.md": "# Changes\n\n- Drop the v1 API\n"}
    branch.commit("Drop v1", parents)
    branch.commit("wip", {"src/retry.py": "def backoff(): pass\n"})
    branch.git("switch", "main")
    branch.commit("Drop v1 (#7)", parents)
    branch.git("switch", "patch-1")
    summary = branch.json()
    assert summary["title"] == "Add backoff"
    assert summary["changelog"] == summary["versions"] == summary["dependencies"] == []

import pytest

from mcp_here.summary import list_commits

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
    assert branch.json()["title"] == "Cache reads, see #7"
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


def test_an_amended_parents_work_is_not_the_childs(branch):
    branch.commit("feat!: add cache\n\nCloses #7", {"cache.py": CACHED})
    branch.git("switch", "--create", "child")
    branch.commit("Serve gets", {"get.py": PLAIN})
    branch.git("switch", "patch-1")
    branch.write({"cache.py": "import lru\n"})
    branch.git("commit", "--all", "--amend", "--no-edit")
    summary = branch.json(current="child")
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

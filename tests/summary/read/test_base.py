import pytest

from mcp_here.errors import HereError


def base_of(branch, **options):
    return branch.summary(**options).span.base


def stack(branch, name="child"):
    branch.commit("Lay the ground", {"ground.txt": "1\n"})
    branch.git("switch", "--create", name)
    branch.commit("Build on it", {"house.txt": "1\n"})


def test_the_remotes_default_branch_beats_the_usual_names(branch):
    branch.git("update-ref", "refs/remotes/origin/stable", "main")
    branch.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    assert "against `origin/stable` (the default branch of origin)" in branch.markdown()


def test_the_remotes_copy_beats_a_stale_local_one(branch):
    branch.git("update-ref", "refs/remotes/origin/main", branch.commit("Somebody else's work"))
    branch.commit("Our work")
    assert [commit.subject for commit in branch.summary().commits] == ["Our work"]


def test_a_fork_is_compared_with_upstream(branch):
    for remote in ("origin", "upstream"):
        branch.git("update-ref", f"refs/remotes/{remote}/main", "main")
    branch.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    assert base_of(branch) == "upstream/main"


def test_the_merge_base_setting_comes_first(branch):
    branch.git("config", "branch.patch-1.gh-merge-base", "release")
    with pytest.raises(HereError, match="'release', which is not a branch"):
        branch.summary()
    branch.git("branch", "release")
    assert base_of(branch) == "release"


def test_with_no_usual_name_the_user_is_asked_to_name_one(branch):
    branch.git("branch", "--move", "main", "production")
    with pytest.raises(HereError, match="Cannot tell the base"):
        branch.summary()


def test_a_tag_with_the_bases_name_is_not_mistaken_for_it(branch):
    branch.git("tag", "main", branch.commit("Our work"))
    assert len(branch.summary().commits) == 1


def test_a_stacked_branch_is_compared_with_its_nearest_parent(branch):
    stack(branch)
    assert "against `patch-1` (this branch is stacked on it" in branch.markdown()
    branch.git("switch", "--create", "grandchild")
    branch.commit("Add a roof")
    assert base_of(branch) == "child"
    assert base_of(branch, current="child") == "patch-1"


def test_a_parent_that_has_moved_on_is_still_the_parent(branch):
    stack(branch)
    branch.git("switch", "patch-1")
    branch.commit("Answer the review")
    assert base_of(branch, current="child") == "patch-1"
    assert base_of(branch) == "main"


def test_work_that_started_from_develop_is_compared_with_it(branch):
    branch.git("branch", "--move", "develop")
    stack(branch)
    branch.git("switch", "develop")
    branch.commit("Later work")
    branch.git("reflog", "expire", "--expire=all", "--all")
    assert base_of(branch, current="child") == "develop"


@pytest.mark.parametrize(
    "copy",
    [
        *("remotes/origin/patch-1", "remotes/fork/me/patch-1", "heads/backup/before-rebase"),
        *("heads/patch-1-old", "heads/tmp2", "heads/backup-2026-01-05"),
    ],
)
def test_an_earlier_copy_of_the_same_work_is_no_parent(branch, copy):
    branch.git("update-ref", f"refs/{copy}", branch.commit("One"))
    branch.commit("Two")
    assert base_of(branch) == "main"


def test_work_pushed_under_another_name_is_no_parent(branch):
    branch.git("update-ref", "refs/remotes/origin/published", branch.commit("One"))
    branch.git("branch", "--set-upstream-to=origin/published")
    branch.commit("Two")
    assert base_of(branch) == "main"


def test_a_parent_may_share_the_end_of_our_name(branch):
    branch.git("branch", "--move", "login")
    stack(branch, "tests/login")
    assert base_of(branch) == "login"


def test_a_detached_head_is_not_stacked_on_its_own_stale_copy(branch):
    branch.git("update-ref", "refs/remotes/origin/patch-1", branch.commit("One"))
    branch.commit("Two")
    branch.git("switch", "--detach")
    assert base_of(branch) == "main"


def test_a_branch_that_was_merged_in_is_no_parent(branch):
    branch.commit("One")
    branch.git("switch", "--create", "side", "main")
    branch.commit("Side work")
    branch.git("switch", "patch-1")
    branch.git("merge", "--no-edit", "side")
    assert base_of(branch) == "main"


@pytest.mark.parametrize("name", ["remove-old-api", "add-backup", "save-drafts", "wip/parser"])
def test_a_parent_may_have_a_word_like_old_in_its_name(branch, name):
    branch.git("branch", "--move", name)
    stack(branch)
    assert base_of(branch) == name


@pytest.mark.parametrize("start", [(), ("HEAD~0",)])
def test_a_parent_that_was_amended_is_still_the_parent(branch, start):
    branch.commit("Lay the ground", {"ground.txt": "1\n"})
    branch.git("switch", "--create", "child", *start)
    branch.commit("Build on it", {"house.txt": "1\n"})
    branch.git("switch", "patch-1")
    branch.write({"ground.txt": "2\n"})
    branch.git("commit", "--all", "--amend", "--message", "Lay other ground")
    assert base_of(branch, current="child") == "patch-1"


def test_a_parent_that_was_squashed_into_the_trunk_is_no_parent(branch):
    stack(branch)
    branch.git("switch", "main")
    branch.git("merge", "--squash", "patch-1")
    branch.commit("Lay the ground (#1)")
    branch.commit("Move on", {"ground.txt": "2\n"})
    assert base_of(branch, current="child") == "main"


def test_a_branch_that_was_emptied_is_no_parent(branch):
    stack(branch)
    branch.git("branch", "--force", "patch-1", "main")
    assert base_of(branch) == "main"


@pytest.mark.parametrize(
    ("setting", "value", "remote"),
    [
        ("remote.origin.glab-resolved-base", "base", "origin"),
        ("remote.origin.gh-resolved", "base", "origin"),
        ("remote.origin.glab-resolved", "head", "upstream"),
        ("remote.origin.gh-resolved", "team/shop", "upstream"),
    ],
)
def test_the_base_is_in_the_repository_that_where_names(branch, setting, value, remote):
    branch.git("remote", "add", "upstream", "https://github.com/team/shop")
    for each in ("origin", "upstream"):
        branch.git("update-ref", f"refs/remotes/{each}/main", "main")
    branch.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    branch.git("config", setting, value)
    assert f"against `{remote}/main` (the default branch of {remote})" in branch.markdown()


def test_what_a_stacked_branch_took_from_the_trunk_is_not_its_own(branch):
    stack(branch)
    branch.git("switch", "main")
    branch.commit("Add billing\n\nCloses #19", {"src/billing.py": "bill = 1\n"})
    branch.git("switch", "child")
    branch.git("merge", "--no-edit", "main")
    summary = branch.json()
    assert (summary["base"], summary["title"], summary["issues"]) == ("patch-1", "Build on it", [])


def test_a_long_lived_branch_that_took_our_commits_is_no_parent(branch):
    branch.git("branch", "staging", branch.commit("Add the export", {"export.txt": "1\n"}))
    branch.commit("Quote its fields", {"export.txt": "2\n"})
    assert base_of(branch) == "main"


def test_uncommitted_work_on_a_new_branch_is_compared_with_where_that_started(branch):
    branch.commit("Add the parser\n\nCloses #3", {"parser.txt": "1\n"})
    branch.git("switch", "--create", "child")
    branch.write({"lexer.txt": "1\n"})
    summary = branch.json(uncommitted=True)
    assert (summary["base"], summary["issues"]) == ("patch-1", [])
    assert base_of(branch) == "main"


@pytest.mark.parametrize("line", ["release/2", "1.x", "stable"])
def test_a_backport_is_aimed_at_its_line_without_any_reflog(branch, line):
    fork = branch.commit("Backport a fix", {"old.txt": "1\n"})
    branch.git("update-ref", f"refs/remotes/origin/{line}", branch.commit("Release", {"v": "2\n"}))
    branch.git("switch", "--create", "fix-crash", fork)
    branch.commit("Stop the crash", {"crash.txt": "1\n"})
    branch.git("branch", "--delete", "--force", "patch-1")
    branch.git("reflog", "expire", "--expire=all", "--all")
    assert base_of(branch) == f"origin/{line}"


def test_a_release_line_that_merged_our_first_commit_is_no_parent(branch):
    branch.commit("Stop the crash", {"crash.txt": "1\n"})
    branch.git("switch", "--detach", "main")
    branch.git("merge", "--no-ff", "--no-edit", "patch-1")
    branch.git("update-ref", "refs/remotes/origin/release/2", "HEAD")
    branch.git("switch", "patch-1")
    branch.commit("Test it", {"test.txt": "1\n"})
    assert base_of(branch) == "main"

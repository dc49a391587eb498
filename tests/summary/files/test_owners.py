import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.summary.files.owners import parse_gitea_owners, parse_owners


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*.js", "a/b/c.js", "a/c.jsx"),
        ("/build/logs/", "build/logs/a/b", "x/build/logs/a"),
        ("docs/*", "docs/a.md", "docs/deep/a.md"),
        ("apps/", "x/apps/a/b", "apps"),
        ("**/logs", "a/logs/b", "a/logs.txt"),
        ("/src", "src/a.py", "lib/src/a.py"),
        ("a/**/z", "a/z", "a/zz"),
        ("/lib/**", "lib/a/b", "lib"),
        (r"my\ folder/", "my folder/a", "my/a"),
        ("/README.md", "README.md", "readme.md"),
    ],
)
def test_patterns_match_as_on_github(pattern, owned, not_owned):
    owners_of = parse_owners(f"{pattern} @a b@example.com # not @c", gitlab=False)
    assert (owners_of(owned), owners_of(not_owned)) == (("@a", "b@example.com"), ())


def test_the_last_match_wins_even_if_it_names_nobody():
    owners_of = parse_owners("* @all\n/src/ @dev\n/src/free\n", gitlab=False)
    assert [owners_of(path) for path in ("a", "src/a", "src/free/a")] == [("@all",), ("@dev",), ()]


def test_each_gitlab_section_adds_its_owners():
    text = "* @all\n^[Docs][2] @writers\ndocs/*.md\n!/docs/draft.md\n"
    owners_of = parse_owners(text, gitlab=True)
    assert owners_of("a/docs/b.md") == ("@all", "@writers")
    assert owners_of("docs/draft.md") == ("@all",)


def test_every_gitea_rule_that_applies_adds_its_owners():
    owners_of = parse_gitea_owners("# all\n.*\\\\.go @go # @no\n!docs/.* @dev\n*broken @no\n")
    assert [owners_of(path) for path in ("a/b.go", "docs/ago")] == [("@go", "@dev"), ()]


@pytest.mark.parametrize(
    "pattern", ["(a+)+b", ".*" * 20 + "b", "(a|a)" * 40 + "b", "a?" * 40 + "b"]
)
def test_a_gitea_rule_that_could_backtrack_is_skipped(pattern):
    assert parse_gitea_owners(f"{pattern} @slow\n.* @all")("a" * 60) == ("@all",)


def test_a_gitea_folder_selects_its_dialect(branch):
    branch.git("remote", "set-url", "origin", "https://git.example.com/acme/app")
    branch.start_from({".gitea/CODEOWNERS": "\ufeffsrc/.* @ada\r\n"})
    branch.commit("Tune it", {"src/app.py": "x = 2\n"})
    assert "Code owners: `@ada` (1 file)." in branch.markdown()


def test_many_wildcards_do_not_backtrack():
    owners_of = parse_owners("**/" * 30 + "*a" * 30 + "b/* @a", gitlab=False)
    assert owners_of("/".join(["a" * 99] * 40)) == ()


@given(st.text("ab/*?[]!^\\# @\n"), st.booleans())
def test_no_earlier_line_disturbs_a_final_catch_all(text, gitlab):
    assert "@last" in parse_owners(f"{text}\n[Final]\n* @last", gitlab=gitlab)("a/b")


def test_owners_come_from_the_base_and_are_not_mentioned(branch):
    branch.start_from({".github/CODEOWNERS": "\ufeff*.py @acme/core\r\n"})
    branch.commit("Take over", {".github/CODEOWNERS": "* @me\n", "src/app.py": "x = 2\n"})
    assert "Code owners: `@acme/core` (1 file)." in branch.markdown()

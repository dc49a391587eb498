import pytest

from mcp_here.summary.messages.inference import infer_type
from mcp_here.summary.messages.precedents import Precedents

SOURCE = {"src/app.py": "M"}


@pytest.mark.parametrize(
    ("headline", "touched", "kind"),
    [
        ("Add support for YAML", SOURCE, "feat"),
        ("[APP-1] http: handle a closed socket", SOURCE, "fix"),
        ("Extract the parser", SOURCE, "refactor"),
        ("Optimize the lookup for performance", SOURCE, "perf"),
        ("Fix a typo", {"README.md": "M"}, "docs"),
        ("Update the bug template", {".github/ISSUE_TEMPLATE/bug.md": "M"}, "chore"),
        ("Handle a null schema", {"shop/openapi/spec/schema.py": "M"}, "fix"),
        ("Handle a null marker", {"shop/env_spec.py": "M"}, "fix"),
        ("Add a case", {"shop/spec/cart_spec.rb": "M"}, "test"),
        ("Add a case", {"tests/test_app.py": "M"}, "test"),
        ("Use a newer runner", {".github/workflows/test.yml": "M"}, "ci"),
        ("Bump left-pad", {"package.json": "M", "yarn.lock": "M"}, "build"),
        ("v1.2.0", {"src/version.py": "M", "CHANGELOG.md": "M"}, "chore"),
    ],
)
def test_clear_evidence_gives_a_confident_type(headline, touched, kind):
    assert infer_type(headline, "", touched, None, Precedents([])) == (kind, True)


def test_a_weak_guess_is_marked_and_not_presented_as_fact(branch):
    branch.commit("feat: add export", {"src/export.py": "a = 1\n"})
    branch.commit("fix: close the file", {"src/export.py": "a = 2\n"})
    branch.commit("The second half", {"src/export.py": "a = 3\n"})
    summary = branch.json()
    marks = [(commit["type_source"], commit["confident"]) for commit in summary["commits"]]
    assert marks == [("declared", True), ("declared", True), ("inferred", False)]
    assert summary["bug_fixes"] == ["close the file"]
    assert "**Other**\n\n- The second half" in summary["description"]


@pytest.mark.parametrize("kind", ["feat", "fix"])
def test_what_adds_next_to_no_source_is_no_feature(branch, kind):
    branch.start_from({"src/limits.py": "SIZES = [1]\n"})
    added = "".join(f"def size_{n}(): return {n}\n" for n in range(30 * (kind == "feat")))
    branch.commit("Allow larger sizes", {"src/limits.py": f"SIZES = [1, 2]\n{added}"})
    assert branch.json()["commits"][0]["type"] == kind


@pytest.mark.parametrize("kind", ["fix", "feat", "chore"])
def test_a_type_follows_the_repositorys_precedents(branch, kind):
    for country in "Chad", "Peru", "Oman":
        branch.commit(f"{kind}: update the tax rates of {country}")
    branch.git("branch", "--force", "main")
    branch.commit("Update the tax rates of Fiji", {"src/rates.py": "FIJI = 15\n" * 9})
    assert [commit["type"] for commit in branch.json()["commits"]] == [kind]


def test_a_few_titles_that_name_an_area_are_no_precedents(branch):
    for title in "doc: update the tax rates", "Round prices", "cart: keep the order":
        branch.commit(title)
    branch.git("branch", "--force", "main")
    branch.commit("Update the tax rates", {"src/rates.py": "FIJI = 15\n" * 9})
    assert branch.json()["commits"][0]["type"] != "docs"


@pytest.mark.parametrize("kind", ["docs", "revert"])
def test_a_title_about_the_same_thing_does_not_outvote_the_files(branch, kind):
    branch.commit(f"{kind}: add retry to uploads")
    branch.commit("fix: round prices")
    branch.git("branch", "--force", "main")
    branch.commit("Add retry to uploads", {"src/retry.py": "def retry():\n    pass\n" * 9})
    assert branch.json()["commits"][0]["type"] == "feat"

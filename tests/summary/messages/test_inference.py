import pytest

from mcp_here.summary.messages.inference import infer_type

SOURCE = {"src/app.py": "M"}


@pytest.mark.parametrize(
    ("headline", "touched", "kind"),
    [
        ("Add support for YAML", SOURCE, "feat"),
        ("[APP-1] http: handle a closed socket", SOURCE, "fix"),
        ("Extract the parser", SOURCE, "refactor"),
        ("Optimize the lookup for performance", SOURCE, "perf"),
        ("Fix a typo", {"README.md": "M"}, "docs"),
        ("Add a case", {"tests/test_app.py": "M"}, "test"),
        ("Use a newer runner", {".github/workflows/test.yml": "M"}, "ci"),
        ("Bump left-pad", {"package.json": "M", "yarn.lock": "M"}, "build"),
        ("v1.2.0", {"src/version.py": "M", "CHANGELOG.md": "M"}, "chore"),
    ],
)
def test_clear_evidence_gives_a_confident_type(headline, touched, kind):
    assert infer_type(headline, "", touched) == (kind, True)


def test_a_weak_guess_is_marked_and_not_presented_as_fact(branch):
    branch.commit("feat: add export", {"src/export.py": "a = 1\n"})
    branch.commit("fix: close the file", {"src/export.py": "a = 2\n"})
    branch.commit("The second half", {"src/export.py": "a = 3\n"})
    summary = branch.json()
    marks = [(commit["type_source"], commit["confident"]) for commit in summary["commits"]]
    assert marks == [("declared", True), ("declared", True), ("inferred", False)]
    assert summary["bug_fixes"] == ["close the file"]
    assert "**Other**\n\n- The second half" in summary["description"]

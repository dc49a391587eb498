import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.errors import HereError
from mcp_here.summary import asides, to_description
from mcp_here.summary.render.marks import Draft, unmarked
from mcp_here.summary.render.template import fill

TEMPLATE = """## Description
<!-- Say why.
## Not a heading -->

## Type of change
- [ ] Bug fix

## Related issues

## How has this been tested?

## Checklist
- [ ] I ran the tests
"""
MESSAGE = "Fix the total\n\nIt was one short.\n\nFixes #3"


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_known_sections_are_filled_and_the_rest_is_left(branch, save):
    branch.start_from({".github/PULL_REQUEST_TEMPLATE.md": save(TEMPLATE)})
    branch.commit(MESSAGE, {"src/app.py": "x = 2\n"})
    filled = TEMPLATE.replace("-->\n", "-->\n\nIt was one short.\n")
    filled = filled.replace("issues\n", "issues\n\nCloses #3.\n")
    assert branch.markdown().startswith(f"# Fix the total\n\n{filled}\n## Files")
    assert "Checklist" not in branch.markdown(template=False)


@pytest.mark.parametrize(
    "path",
    [
        "pull_request_template.md",
        "docs/Pull_Request_Template.txt",
        ".gitea/PULL_REQUEST_TEMPLATE.md",
        ".gitlab/merge_request_templates/Default.md",
    ],
)
def test_each_forges_template_is_found(branch, path):
    branch.start_from({path: "---\nname: Change\nabout: Any\n---\nWhy\n---\n"})
    branch.commit(MESSAGE)
    assert branch.markdown().startswith("# Fix the total\n\nWhy\n---\n\nIt was one short.")


def test_one_of_several_templates_is_chosen_by_name_or_path(branch, tmp_path):
    folder = ".github/PULL_REQUEST_TEMPLATE"
    branch.start_from({f"{folder}/Bug.md": "## Bug\n", f"{folder}/idea.md": "## Idea\n"})
    branch.write({"draft.md": "## Draft\n", "../secret.md": "## Secret\n"})
    assert branch.summary().template is None
    assert "## Bug" in branch.markdown(template="bug")
    assert "## Draft" in branch.markdown(template="draft.md")
    for missing in ("nope", "../secret.md", str(tmp_path / "secret.md"), ".git/config", "src"):
        with pytest.raises(HereError, match="Choose from: bug, idea"):
            branch.summary(template=missing)


def test_the_reason_goes_under_why_and_the_title_under_an_idle_summary(branch):
    branch.start_from({"pull_request_template.md": "## Summary\n## Motivation\n"})
    branch.commit(MESSAGE)
    assert "## Summary\n\nFix the total\n\n## Motivation\n\nIt was one short." in branch.markdown()


def test_a_template_that_is_not_utf8_is_named(branch):
    branch.start_from({"pull_request_template.md": TEMPLATE.encode("utf-16")})
    assert "`pull_request_template.md` (not UTF-8)" in "".join(asides(branch.summary()))


PIECES = ["## Why", "**Changes**", "Issues", "---", "<!--", "-->", "```", "- [ ] Done", "", "text"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_filling_only_inserts(lines):
    parts = {"lead": "LEAD", "issues": "ISSUES", "changes": "CHANGES"}
    draft = Draft(lines, {}, {}, is_template=True)
    filled = list(filter(None, unmarked(fill(draft, "title", parts, {})).split("\n")))
    assert [line for line in filled if line != "title" and not line.isupper()] == list(
        filter(None, lines)
    )
    assert sorted(filter(str.isupper, filled)) == sorted(parts.values())


def test_the_main_section_says_more_than_which_issue_it_closes(branch):
    branch.start_from({"pull_request_template.md": "## Description\n"})
    branch.commit("Fix the total\n\nFixes #3", {"src/app.py": "x = 2\n"})
    assert "## Description\n\nFix the total\n\nCloses #3.\n" in branch.markdown()


def test_an_issue_alone_beside_the_authors_words_is_updated_once(branch):
    branch.commit("Fix the total\n\nFixes #3", {"src/app.py": "x = 2\n"})
    once = to_description(branch.summary(), update="## Description\n\nMy own words.\n")
    assert to_description(branch.summary(), update=once) == once

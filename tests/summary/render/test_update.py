import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcp_here.errors import HereError
from mcp_here.summary import asides, to_description, to_json

TEMPLATE = "## Summary\n<!-- Why? -->\n\n## Changes\n\n## Checklist\n- [ ] Tested\n"


def grow(branch, template=None):
    """The summaries of a branch before and after it gains a breaking commit and loses a fix."""
    if template:
        branch.start_from({"pull_request_template.md": template})
    branch.commit("Add cache\n\nReads were slow.\n\nFixes #7", {"cache.py": "cache = {}\n"})
    early = branch.summary()
    branch.commit("feat!: read in bulk\n\nOne trip.", {"cache.py": None, "bulk.py": "size = 9\n"})
    branch.commit("Require rich", {"requirements.txt": "rich\n"})
    return early, branch.summary()


@pytest.mark.parametrize("template", [None, TEMPLATE, "## Summary\n## Why\n", "Thanks!\n"])
def test_an_untouched_description_becomes_the_fresh_one(branch, template):
    early, late = grow(branch, template)
    fresh = to_description(late)
    assert to_description(late, update=to_description(early)) == fresh
    assert to_description(late, update=fresh) == fresh
    assert to_description(late, update=" \n") == fresh


def test_the_authors_words_and_ticks_stay(branch):
    early, late = grow(branch, TEMPLATE)
    posted = to_description(early).replace("[ ]", "[x]").replace("slow.\n", "slow.\nAsk Ada.\n")
    updated = to_description(late, update=f"Look first!\n\n{posted}\nThanks.".replace("\n", "\r\n"))
    for words in "Look first!", "- [x] Tested", "Ask Ada.", "Thanks.", "One trip.", "bulk.py":
        assert updated.count(words) == 1
    assert "#7" not in updated
    assert "slow" not in updated
    assert json.loads(to_json(late, update=updated))["description"] == updated


def test_a_part_that_the_author_edited_is_theirs(branch):
    early, late = grow(branch)
    posted = to_description(early).replace("were slow", "were very slow")
    updated = to_description(late, update=posted)
    assert "Reads were very slow." in updated
    assert "One trip." not in updated
    assert "Left as you edited them: lead." in asides(late, posted)[0]


def test_the_authors_words_are_never_cut_to_fit(branch):
    _, late = grow(branch)
    words = "Mine. " * 100
    assert to_description(late, 800, words).startswith(words)
    with pytest.raises(HereError, match="Raise max_chars"):
        to_description(late, 500, words)


def test_whatever_the_author_adds_stays_and_twice_is_once(branch):
    early, late = grow(branch)
    pieces = ["## Summary", "## Changes", "## Issues", "- [x] Done", "", "```", "<!--", "-->", "Me"]

    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.booleans(), st.lists(st.tuples(st.integers(0, 20), st.sampled_from(pieces))))
    def check(is_ours, additions):
        lines = to_description(early).split("\n") if is_ours else []
        for position, line in additions:
            lines.insert(position, line)
        once = to_description(late, update="\n".join(lines))
        assert to_description(late, update=once) == once
        for line in filter(None, pieces):
            assert once.split("\n").count(line) >= lines.count(line)

    check()


def test_a_section_that_loses_our_part_is_not_left_empty(branch):
    branch.start_from({"pull_request_template.md": "## Summary\n\n## Issues\n\n## Checklist\n"})
    branch.commit("Add cache\n\nReads were slow.\n\nFixes #7", {"cache.py": "cache = {}\n"})
    early = to_description(branch.summary())
    branch.commit("Read in bulk", {"cache.py": None, "bulk.py": "size = 9\n"})
    assert to_description(branch.summary(), update=early) == to_description(branch.summary())


def test_a_description_that_was_pasted_twice_keeps_no_stale_copy(branch):
    early, late = grow(branch)
    assert to_description(late, update=to_description(early) * 2) == to_description(late)

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mcp_here.summary import list_commits, to_json, to_markdown
from mcp_here.summary.render.escape import code, inline, prose
from mcp_here.summary.render.marks import unmarked

TRICKS = [
    *("<img src=x>", "<!--", "![a](http://e.com/a.png)", "[a](b)", "[a]: b", "# ", "===", "---"),
    *("@all", "&#64;all", "/merge", "- [x] ", "> ", "|a|b|", "|-|-|", "```", "~~~", "`", "``"),
    *("\x1b[2J", "\x9b", "\u202e", "\r", "\n", "\n\n", "    ", " ", "\\", "*", "_", "1. ", "- "),
    *("https://e.com/a_b", "[", "](", ")", "a", "<", ">", "\t", "!", "\xa0"),
]
tricky = st.lists(st.sampled_from(TRICKS) | st.text(max_size=2), max_size=12).map("".join)
HARMLESS = {"paragraph", "inline", "text", "code_inline", "fence", "softbreak", "hardbreak"}
HARMLESS |= {"bullet_list", "ordered_list", "list_item", "link", "blockquote"}


def assert_inert(markdown, also=()):
    assert not re.search(r"(?m)^/|^ *(- |\d+\. )\[[ x]\]", re.sub(r"(?ms)^```.*^```", "", markdown))
    assert not re.search("(?m)^/|[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", markdown)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for block in parser.parse(markdown):
        linked = False
        for token in (block, *(block.children or ())):
            assert re.sub("_open|_close", "", token.type) in (*HARMLESS, *also)
            linked = {"link_open": True, "link_close": False}.get(token.type, linked)
            assert token.type != "link_open" or token.markup == "autolink"
            if token.type == "text" and not linked:
                assert not re.search(r"(?<![A-Za-z0-9])@[A-Za-z0-9]", token.content)


@given(tricky)
def test_no_text_can_become_markup(text):
    for written in (inline(text), f"- {inline(text)}", code(text), prose(text)):
        assert_inert(written)
    assert "<p>after</p>" in MarkdownIt().render(f"{prose(text)}\n\nafter")


def test_what_authors_mean_survives():
    body = (
        "Call `a_b(<T>)` from snake_case code, and see the long discussion of it\n"
        "at https://example.com/a_b.\n\n* one\n  more\n* two\n\n    if a < b:\n        go()"
    )
    assert prose(body) == (
        "Call `a_b(<T>)` from snake_case code, and see the long discussion of it at "
        "<https://example.com/a_b>.\n\n- one more\n- two\n\n```\nif a < b:\n    go()\n```"
    )


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("See [the spec](https://e.com/spec).", "See the spec (<https://e.com/spec>)."),
        ("![logo](https://e.com/a.png)", "logo (<https://e.com/a.png>)"),
        ("[#12](https://e.com/pull/12)", "<https://e.com/pull/12>"),
        ("[bank.com](https://e.com/A_(b))", "bank.com (<https://e.com/A_%28b%29>)"),
        ("[the guide](docs/guide.md)", "the guide (`docs/guide.md`)"),
        ("`[a](https://e.com)`", "`[a](https://e.com)`"),
    ],
)
def test_a_link_shows_where_it_leads(text, written):
    assert inline(text) == written


def test_a_link_by_reference_shows_where_it_leads():
    text = "See [it][a] and [1].\n\n[a]: https://e.com/a\n[1]: https://e.com/1"
    assert prose(text) == "See it (<https://e.com/a>) and \\[1\\].\n\n\\[1\\]: <https://e.com/1>"


def test_a_list_keeps_its_levels():
    assert prose(" * a\n   * b\n * c") == "- a\n  - b\n- c"
    assert prose("1. a\n    - b") == "1. a\n   - b"


def test_a_quote_stays_a_quote():
    text = "The spec says:\n> Clients *must* retry,\n> as needed.\n>\n>> # Really\n\nSo we do."
    quote = "> Clients \\*must\\* retry,\n> as needed.\n>\n> \\# Really"
    assert prose(text) == f"The spec says:\n\n{quote}\n\nSo we do."


def test_a_table_keeps_its_rows():
    assert prose("| a | b |\n| 1 | 2 |") == "```\n| a | b |\n| 1 | 2 |\n```"


def test_every_borrowed_word_in_a_summary_is_inert(branch):
    trick = "<img src=x> ![a](b) @all \x1b[2J \x9b `"
    branch.git("branch", "--move", "@all`" if os.name == "nt" else "@all<b>`")
    for kind in ("feat(@all)!", "fix"):
        branch.commit(
            f"{kind}: {trick}\n\n/merge\n# {trick}\n\nBREAKING CHANGE: {trick}\n\n"
            f"Co-authored-by: {trick} <script>",
            {
                f"@all`![a](b){kind}.py": f"def f(a='{trick}'): pass\n",
                "package.json": '{"dependencies": {"@all` <b>": "\\n/merge"}}',
            },
        )
    summary = branch.summary()
    markdown = unmarked(to_markdown(summary))
    assert_inert(markdown, also=("heading", "hr", "strong"))
    assert_inert(list_commits(summary.project), also=("heading",))
    assert len(re.findall("(?m)^# ", markdown)) == 1
    assert to_json(summary).isprintable()

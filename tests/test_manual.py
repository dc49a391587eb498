import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parent.parent
PAGES = [*CHECKOUT.glob("*.md"), *sorted(CHECKOUT.glob("docs/*.md"))]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    links = (token.attrs["href"] for token in inline if token.type == "link_open")
    return [link for link in links if "://" not in link]


def anchors_in(page):
    tokens = tokens_of(page)
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / (name or page.name)
    return target.exists() and (not anchor or anchor in anchors_in(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links_in(page) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    pages = {f"docs/{page.name}" for page in CHECKOUT.glob("docs/*.md")}
    assert pages - set(links_in(CHECKOUT / "README.md")) == set()

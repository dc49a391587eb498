import pytest
from support.changes import changes_in

SAID = "Retries a call that failed."


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f'@cache\ndef retry():\n    """{SAID} It waits.\n\n    More."""\n'),
        ("a.rs", f"/// {SAID}\n///\n/// More.\n#[inline]\npub fn retry() {{}}\n"),
        (
            "a.ts",
            "/**\n * Retries a call\n * that failed.\n * @param a\n */\nexport function f() {}",
        ),
        ("a.cs", f"/// <summary>\n/// {SAID}\n/// </summary>\npublic class Retry {{}}\n"),
        ("a.rb", f"# {SAID}\ndef retry_it\nend\n"),
    ],
)
def test_a_new_definitions_purpose_is_its_documentations_first_sentence(path, text):
    assert [each.purpose for each in changes_in({path: ("", text)})] == [SAID]


@pytest.mark.parametrize(
    "text",
    [
        f"// {SAID}\n\npub fn retry() {{}}\n",
        "// TODO: make this one faster.\npub fn retry() {}\n",
        "// let old = retry(1);\npub fn retry() {}\n",
        f"/// {SAID}\nfn retry() {{}}\n",
        f"//! {SAID}\npub fn retry() {{}}\n",
        "// Licensed under the usual terms.\npub fn retry() {}\n",
        f"/// {SAID}\n#[cfg(unix)] use a::b;\npub fn retry() {{}}\n",
    ],
)
def test_another_comment_is_none(text):
    assert [each.purpose for each in changes_in({"a.rs": ("", text)})] == [None]


@pytest.mark.parametrize("body", ["", "\n\nLinks drop."])
def test_purposes_lead_only_where_the_author_gave_no_reason(branch, body):
    text = "package p\n// Retry calls <b>again</b> after a failure.\nfunc Retry() {}\n"
    branch.commit(f"Retry uploads{body}", {"retry.go": text})
    lead = "New, as the code describes it:\n\n- `Retry` calls \\<b>again\\</b> after a failure.\n"
    assert (lead in branch.markdown()) == (not body)


def test_code_in_a_javadoc_stays_whole():
    text = "/** Holds {@code a + b} for later. */\npublic class Sum {}"
    assert changes_in({"Sum.java": ("", text)})[0].purpose == "Holds `a + b` for later."

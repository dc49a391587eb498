import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.summary.messages.commits import TYPES, fold, read_commits
from mcp_here.summary.messages.story import tell
from mcp_here.summary.model import Contents, Span
from mcp_here.summary.read.history import LogEntry


def test_a_one_commit_fix_takes_a_few_lines(branch):
    branch.start_from({"src/app.py": "def total(items):\n    return sum(items)\n"})
    branch.commit(
        "Count an empty basket as zero\n\n"
        "The checkout page crashed for anyone who removed the last item from\ntheir basket.\n\n"
        "Fixes #12\nSigned-off-by: A <a@example.com>\nCo-authored-by: Ada L <ada@example.com>",
        {"src/app.py": "def total(items):\n    return sum(items or ())\n"},
    )
    assert branch.markdown() == (
        "# Count an empty basket as zero\n\n"
        "The checkout page crashed for anyone who removed the last item from their basket.\n\n"
        "Closes #12.\n\n"
        "- `src/app.py` (+1 -1): changes `total`\n\n"
        "---\n\n"
        "1 commit, 1 file, +1 -1 · about 1 minute to review · "
        "`patch-1` against `main` (found by its usual name)\n\n"
        "Co-authored-by: Ada L <ada@example.com>\n"
    )


def test_the_title_is_the_commit_that_the_branch_is_named_for(branch):
    branch.git("branch", "--move", "ada/retry-uploads")
    branch.commit("Extract the client", {"src/client.py": "a = 1\n" * 50})
    branch.commit("Retry uploads that time out", {"src/upload.py": "b = 1\n"})
    assert branch.json()["title"] == "Retry uploads that time out"


def test_where_no_commit_speaks_for_the_rest_the_branchs_name_does(branch):
    branch.git("branch", "--move", "support-json-exports")
    for part in "orders", "users", "carts", "prices", "taxes", "stock", "refunds", "JSON notes":
        branch.commit(f"Write {part} to a file", {f"src/{part[-5:]}.py": f"{part[-5:]} = 1\n"})
    assert branch.json()["title"] == "Support JSON exports"


def test_a_branch_that_is_named_for_undone_work_gives_no_title(branch):
    branch.git("branch", "--move", "add-page-cache")
    branch.commit("Add a page cache", {"src/cache.py": "pages = {}\n"})
    branch.commit("wip", {"src/cache.py": None, "src/log.py": "def log_miss():\n    pass\n"})
    assert branch.json()["title"] == "Add log_miss"


def test_vague_commits_leave_the_title_to_the_branchs_name(branch):
    branch.git("branch", "--move", "fix/123-slow-start")
    branch.commit("wip", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Slow start"


@pytest.mark.parametrize(
    ("custom", "subject", "title"),
    [
        ("feat(ui): show thing", "Fix crash when empty.", "fix: fix crash when empty"),
        ("feat(ui): show thing", "Cheese", "Cheese"),
        ("Show thing", "handle an empty file", "Handle an empty file"),
        ("Show thing", "os.walk is slow", "os.walk is slow"),
        ("Show thing", "fix: empty files", "fix: empty files"),
        ("[APP-1] Show thing", "Handle an empty file", "[APP-42] Handle an empty file"),
    ],
)
def test_the_title_follows_the_repositorys_custom(branch, custom, subject, title):
    for _ in range(5):
        branch.commit(custom)
    branch.git("branch", "--force", "main")
    branch.git("branch", "--move", "APP-42")
    branch.commit(subject, {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == title


def test_fixups_and_a_commit_with_its_revert_fold_away(branch):
    branch.commit("feat: add export", {"export.py": "a = 1\n"})
    branch.commit("feat!: drop import\n\nCloses #9", {"src/app.py": None})
    branch.git("revert", "--no-edit", "HEAD")
    branch.commit("fixup! feat: add export")
    branch.commit("Address review comments\n\nRefs #7")
    summary = branch.json()
    folded = [commit["folded"] for commit in summary["commits"]]
    assert folded == [None, "reverted", "reverted", "fixup", "fixup"]
    assert (summary["new_features"], summary["breaking_changes"]) == (["add export"], [])
    assert [issue["text"] for issue in summary["issues"]] == ["#7"]
    assert "import" not in summary["description"]


def test_reverting_a_revert_restores_the_original(branch):
    branch.commit("Add export", {"export.py": "a = 1\n"})
    branch.git("revert", "--no-edit", "HEAD")
    branch.git("revert", "--no-edit", "HEAD")
    assert [commit.folded for commit in branch.summary().commits] == [None, "reverted", "reverted"]


def test_declared_types_and_breaks_are_read(branch):
    branch.commit("feat(api)!: require a token")
    branch.commit("fix: round down\n\nWhy.\n\nBREAKING CHANGE: totals may\nshrink\nRefs: #3")
    branch.commit("refactor: split the parser")
    summary = branch.json()
    assert summary["breaking_changes"] == ["require a token", "totals may shrink"]
    assert summary["bug_fixes"] == ["round down"]
    assert summary["refactoring"] == ["split the parser"]
    assert "**Features**\n\n- api: require a token" in summary["description"]


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@github.com:acme/app.git", "https://github.com/acme/app/issues/5"),
        (
            "https://u:secret@gitlab.example.com/a/b/c",
            "https://gitlab.example.com/a/b/c/-/issues/5",
        ),
        ("https://codeberg.org/acme/app", "https://codeberg.org/acme/app/issues/5"),
        ("https://git.example.com/acme/app", None),
    ],
)
def test_references_link_to_the_repositorys_own_forge(branch, remote, url):
    branch.git("remote", "set-url", "origin", remote)
    branch.commit("Tune the cache\n\nSee #5")
    assert branch.json()["issues"] == [{"text": "#5", "closes": False, "url": url}]
    assert (f"See [#5]({url})." if url else "See #5.") in branch.markdown()


def test_a_negated_keyword_closes_nothing(branch):
    branch.commit("Tune the cache\n\nThis does not fix #5, and only partially fixes #6.")
    assert [issue["closes"] for issue in branch.json()["issues"]] == [False, False]


@pytest.mark.parametrize(
    ("body", "closes"),
    [
        ("This doesn\u2019t fix #7.", False),
        ("Fixes #7 (partially)", False),
        ("Fixes #7?", False),
        ("We will fix #7 in a later PR.", False),
        ("A follow-up will close #7.", False),
        ("TODO: fix #7", False),
        ("A step towards fixing #7.", False),
        ("Needed before we can\nclose #7.", False),
        ("Do this until upstream fixes acme/lib#7.", False),
        ("fixes #7", True),
        ("This will finally fix #7.", True),
        ("Fixes #7, later reads are fast.", True),
    ],
)
def test_a_keyword_that_is_hedged_or_put_off_closes_nothing(branch, body, closes):
    branch.commit(f"Cache the help\n\n{body}", {"help.py": "cache = {}\n"})
    assert [issue["closes"] for issue in branch.json()["issues"]] == [closes]


def test_numbers_in_code_and_pasted_output_are_not_issues(branch):
    body = "See #7, in step #2.\n\n    #0 0x55 in read\n    #1 0x56 in main\n\n```\n#3\n```\n`#4`"
    branch.commit(f"Stop the crash\n\n{body}")
    assert [issue["text"] for issue in branch.json()["issues"]] == ["#7"]


PIECES = [
    "feat",
    "(a)",
    "!",
    ": ",
    " ",
    ".",
    "fixup! ",
    'Revert "a"',
    "BREAKING CHANGE:",
    "#1",
    "a",
]
words = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join)


@given(st.lists(st.tuples(words, words), max_size=4), st.none() | words, st.lists(words))
def test_any_messages_give_a_title_and_a_type_each(messages, branch, recent):
    entries = [LogEntry(str(n), ["0"], "A", *message, {}) for n, message in enumerate(messages)]
    commits = fold(read_commits(None, entries, []), {})
    assert all(commit.type in TYPES for commit in commits)
    span = Span("main", "work", "", "", "")
    assert tell(commits, Contents(), span, branch, "main", recent).title.strip()


BACKOFF = {"src/net.py": "def backoff(attempt):\n    return 2**attempt\n"}


@pytest.mark.parametrize(
    ("files", "title"),
    [
        (BACKOFF, "Add backoff"),
        (BACKOFF | {"CHANGELOG.md": "- Uploads back off. See the guide.\n"}, "Uploads back off"),
        ({"requirements.txt": "httpx\nrich\n"}, "Add httpx and rich"),
        ({"docs/setup.md": "Run it.\n"}, "Add docs/setup.md"),
    ],
)
def test_commits_that_say_nothing_leave_the_title_to_the_diff(branch, files, title):
    branch.commit("wip", files)
    branch.commit("wip 2")
    branch.commit("checkpoint")
    assert branch.json()["title"] == title


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("claude/add-upload-retry-011CUoVx3kLm9Qw", "Add upload retry"),
        ("codex/add-upload-retry-x7k2pq", "Add upload retry"),
        ("cursor/add-upload-retry-4f2a", "Add upload retry"),
        ("claude/festive-hopper-Xk3pQ", "Add backoff"),
        ("claude/slower-backoff-Xk3pQ", "Slower backoff"),
        ("ada/support-oauth2", "Support oauth2"),
        ("worktree-bright-running-fox", "Add backoff"),
    ],
)
def test_an_agents_suffix_and_empty_plan_are_left_out(branch, name, title):
    branch.git("branch", "--move", name)
    branch.commit("Initial plan")
    branch.commit("wip", BACKOFF)
    assert branch.json()["title"] == title
    assert "Initial plan" not in branch.markdown()


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Fix a typo", "Fix a typo"),
        ("Fix tests", "Fix tests"),
        ("Add files via upload", "Add backoff"),
        ("Checkpoint before follow-up message", "Add backoff"),
        ("Checkpoint the model every epoch", "Checkpoint the model every epoch"),
    ],
)
def test_a_lone_commit_is_the_title_unless_it_says_nothing(branch, subject, title):
    branch.commit(subject, BACKOFF)
    assert branch.json()["title"] == title
    assert "Changes" not in branch.markdown()


@pytest.mark.parametrize(("said", "told"), [("13.1", "13.2.0"), ("13.2", "13.2")])
def test_a_title_gives_the_version_that_the_branch_ends_with(branch, said, told):
    branch.start_from({"requirements.txt": "rich==13.0.0\n"})
    branch.commit(f"Bump rich to {said}", {"requirements.txt": "rich==13.1.0\n"})
    branch.commit("Update requirements.txt", {"requirements.txt": "rich==13.2.0\n"})
    assert branch.json()["title"] == f"Bump rich to {told}"


def test_a_body_with_no_blank_line_before_it_is_not_the_title(branch):
    reason = "Slow links failed. " * 5
    branch.commit(f"Back off between\ntries\n{reason}", BACKOFF)
    assert branch.markdown().startswith(f"# Back off between tries\n\n{reason.strip()}\n")


def test_a_failing_test_that_comes_first_is_not_the_title(branch):
    branch.commit(
        "Add a test for slow links", {"tests/test_net.py": "def test_slow():\n    pass\n"}
    )
    branch.commit("Back off between tries", BACKOFF)
    assert branch.json()["title"] == "Back off between tries"


def test_a_fix_outranks_side_work_that_is_named_like_the_branch(branch):
    branch.git("branch", "--move", "version-files")
    branch.commit("fix: Support regexes with colons", {"src/app.py": "x = 2\n"})
    branch.commit("ci: Include : in version_files regex", {"pyproject.toml": "a = 1\nb = 2\n"})
    assert branch.json()["title"] == "fix: Support regexes with colons"


def test_a_keyword_that_is_not_earned_does_nothing_when_posted(branch):
    body = "This does not fix #5, and might close\nacme/app#6. It fixes #7, #8."
    branch.commit(f"Tune the cache\n\n{body}", {"CHANGES.md": "- Faster cache, fixes #9\n"})
    markdown = branch.markdown()
    assert "not fix `#5`, and might close `acme/app#6`. It fixes #7, `#8`." in markdown
    assert "> Faster cache, fixes `#9`" in markdown
    assert "Closes #7.\n" in markdown


def test_a_subject_that_is_too_long_gives_its_first_sentence(branch):
    branch.commit(f"Check the claims. {'Then some more words. ' * 6}", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Check the claims"


def test_a_message_of_many_squashed_ones_does_not_fill_the_page(branch):
    branch.commit(
        "Add exports" + "".join(f"\n\nMend part {n} of them." for n in range(300)),
        {"a.py": "x = 2\n"},
    )
    assert "more characters in the commit message" in branch.markdown()[:3200]


@pytest.mark.parametrize("before", [".gitignore", "README.md", "tests/test_stream.py"])
def test_what_comes_before_the_work_itself_is_not_the_title(branch, before):
    branch.commit("Cover byte code left by old versions", {before: "pyo = 1\n"})
    branch.commit("Recognize a file as a stream", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Recognize a file as a stream"


def test_nor_is_a_line_of_source_changed_in_passing(branch):
    guide = "".join(f"Step {n} of an upload.\n" for n in range(200))
    branch.commit("Write a tutorial on uploads", {"docs/uploads.md": guide})
    branch.commit("Remove unused import", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Write a tutorial on uploads"


def test_a_small_fix_outranks_the_long_test_that_came_first(branch):
    cases = "".join(f"def test_{n}(): assert wait({n})\n" for n in range(200))
    branch.commit("Add failing test for timeouts", {"tests/test_wait.py": cases})
    branch.commit("Handle timeouts", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Handle timeouts"


def test_a_sentence_that_wraps_before_a_plus_is_no_list(branch):
    body = "Ran the whole suite of the cassettes once more (34 passed: 32 baseline\n+ 2 new)."
    branch.commit(f"Log a warning\n\n{body}", {"src/app.py": "x = 2\n"})
    assert "32 baseline + 2 new)." in branch.markdown()


def test_a_lone_commit_is_not_listed_under_its_disarmed_title(branch):
    branch.commit("Add patches. Implements #400", {"src/app.py": "x = 2\n"})
    assert branch.markdown().count("Add patches") == 1


def test_a_new_changelogs_preamble_is_no_news(branch):
    log = "# Changelog\n\nThe format is based on [Keep a Changelog].\n\n- Write keys bare.\n"
    branch.commit("Add a writer", {"CHANGELOG.md": log})
    assert [entry["text"] for entry in branch.json()["changelog"]] == ["Write keys bare."]


def test_a_title_is_no_list_item(branch):
    branch.commit("- Read the headers first", {"src/app.py": "x = 2\n"})
    assert branch.json()["title"] == "Read the headers first"


def test_a_branchs_name_loses_all_up_to_its_issue(branch):
    branch.git("branch", "--move", "ada_pr_issue-437-mend-the-links")
    branch.commit("wip", {"README.md": "Links.\n"})
    assert branch.json()["title"] == "Mend the links"


def test_an_issue_that_ends_a_sentence_stays_in_it(branch):
    branch.commit("Add chmod\n\nIt helps with issues such as\n#588", {"src/app.py": "x = 2\n"})
    assert "It helps with issues such as #588\n" in branch.markdown().replace("as\n#", "as #")


def test_an_issue_in_a_branchs_name_is_no_count(branch):
    branch.git("branch", "--move", "fix-1552-misleading-messages")
    branch.commit("wip", {"README.md": "Messages.\n"})
    assert branch.json()["title"] == "Fix misleading messages"


def test_a_changelogs_own_markup_is_not_shown(branch):
    branch.commit("Release", {"CHANGELOG.md": "- Fix encode\\(nil\\) in `a\\(b` [#13][]\n"})
    assert branch.json()["changelog"][0]["text"] == "Fix encode(nil) in `a\\(b` #13"


def test_a_bot_gets_no_credit(branch):
    trailer = "Co-authored-by: renovate[bot] <1+renovate[bot]@example.com>"
    branch.commit(f"Use a newer linter\n\n{trailer}", {"src/app.py": "x = 2\n"})
    assert "renovate" not in branch.markdown()


@pytest.mark.parametrize(
    "subject", ["pep8 fix", "Make eslint happy", "[pre-commit.ci] auto fixes from pre-commit.com"]
)
def test_pleasing_a_linter_is_a_fixup(branch, subject):
    branch.commit("Retry uploads", {"src/a.py": "retry = 1\n"})
    branch.commit(subject, {"src/b.py": "b = 1\n"})
    assert [commit["folded"] for commit in branch.json()["commits"]] == [None, "fixup"]


def test_a_message_that_is_used_again_is_listed_once(branch):
    for name in "abc":
        branch.commit("Expose the versions\n\n" + "They were hidden. " * 20, {f"{name}.py": "a\n"})
    assert [commit["folded"] for commit in branch.json()["commits"]] == [None, "fixup", "fixup"]


def test_a_body_that_runs_on_stays_under_its_subject(branch):
    branch.git("branch", "--move", "import-clashes-with-local-names")
    messages = "Check the scope\n\nbefore importing", "Trim", "Wait...", "Sort", "Cache", "Clash"
    for number, message in enumerate(messages):
        branch.commit(message, {f"src/m{number}.py": "a = 1\n"})
    text = branch.markdown()
    assert text.startswith("# Import clashes with local names\n\n## Changes\n\n- Check the scope")
    assert ")  \n  before importing\n" in text
    assert "- Wait... (" in text

import pytest

LONG = "Compare the throughput of the old parser on Linux vs. Windows and pick the faster one"
README = (
    "# Shop\n\nIt sells.\n\n## Install\n\n```sh\n# As root\npip install shop\n```\n\n"
    "Usage\n-----\n\nAn error occured.\n"
)


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("new", "title"),
    [
        (README.replace("occured", "occurred"), 'Replace "occured" with "occurred" in README.md'),
        (README + "\n## [Licence](LICENSE)\n\nMIT.\n", 'Add "Licence" to README.md'),
        (README.replace("pip ", "uv tool "), 'Update "Install" in README.md'),
        (README.replace("An error", "Sadly a fault"), 'Update "Usage" in README.md'),
        (README + "\n## Using C#\n\n~~~sh\n# Build\n~~~\n", 'Add "Using C#" to README.md'),
        (README + "\n<!--\n## Roadmap\n-->\n", 'Update "Usage" in README.md'),
        (README.replace("Usage", "How to use it"), "Update README.md"),
        (README.partition("Usage")[0], "Update README.md"),
        (README.replace("It sells.", "It sells all day."), "Update README.md"),
        (README.replace("shop\n", "ghp_4fT9x\n"), 'Update "Install" in README.md'),
    ],
)
def test_an_edit_that_says_nothing_is_titled_by_what_it_did(branch, new, title, save):
    branch.start_from({"README.md": save(README)})
    branch.commit("Update README.md", {"README.md": save(new)})
    assert branch.json()["title"] == title


def test_a_stock_subject_yields_to_the_line_below_it(branch):
    branch.commit("Update b.py\n\nimport the missing helper", {"src/b.py": "import helper\n"})
    assert branch.markdown().startswith("# Import the missing helper\n\n- `src/b.py`")


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("Also accept drive letters", "accept drive letters"),
        ("Document the timeouts [skip ci]", "Document the timeouts"),
        ("Test the signers\n- HMAC\n- RSA", "Test the signers"),
        ("Explain [skip ci] to newcomers", "Explain [skip ci] to newcomers"),
        (LONG, LONG),
        ("Update to RuboCop 0.36", "Update to RuboCop 0.36"),
    ],
)
def test_a_title_stands_alone(branch, message, title):
    branch.commit(message, {"src/app.py": "x = 2\n", "src/other.py": "y = 2\n"})
    assert branch.json()["title"] == title


def test_a_version_in_the_branchs_name_points_at_its_commit(branch):
    branch.git("branch", "--move", "py314")
    branch.commit("Use the latest runner image", {"ci.cfg": "image = new\n"})
    branch.commit("Declare support for Python 3.14", {"tox.ini": "envlist = py314\n"})
    assert branch.json()["title"] == "Declare support for Python 3.14"


def test_a_name_that_a_forge_made_up_is_no_title(branch):
    branch.git("branch", "--move", "ada-patch-1")
    branch.commit("wip", {"src/app.py": "def total():\n    pass\n"})
    assert branch.json()["title"] == "Add total"


def test_the_lead_has_no_orders_to_ci_and_no_squashed_fixups(branch):
    body = "\n\n".join(["Slow code went unnoticed.", "Try again", "Try again", "[skip ci]"])
    branch.commit(f"Time each request\n\n{body}", {"src/app.py": "x = 2\n"})
    assert branch.markdown().startswith("# Time each request\n\nSlow code went unnoticed.\n\n- ")


@pytest.mark.parametrize("subject", ["[BREAKING] Drop the cache", "BREAKING: Drop the cache"])
def test_a_subject_can_declare_a_break_in_words(branch, subject):
    branch.commit(subject, {"src/app.py": "x = 2\n"})
    assert branch.json()["breaking_changes"] == ["Drop the cache"]


def test_of_a_message_that_was_overtaken_only_the_problem_is_told(branch):
    body = "Locks went stale.\n\nFloor pytest and tox."
    branch.commit(f"Keep locks fresh\n\n{body}", {"needs.cfg": "pytest = 8\ntox = 4\nruff = 1\n"})
    branch.commit("Do without that tool", {"needs.cfg": "pytest = 8\nruff = 1\n"})
    assert branch.markdown().startswith("# Keep locks fresh\n\nLocks went stale.\n\n- ")


def test_a_fix_of_the_branchs_own_new_files_does_not_speak_for_it(branch):
    branch.commit("chore: run recipes through one driver", {"tools/driver.py": "a = 1\nb = 2\n"})
    fix = {"tools/driver.py": "a = 1\nb = 2\nc = 3\n"}
    branch.commit("fix: set the missing variable\n\n" + "It was unset. " * 30, fix)
    assert branch.json()["title"] == "chore: run recipes through one driver"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("def f(a):\n    return a", "```\ndef f(a):\n    return a\n```"),
        (
            "It failed (again):\n    KeyError\nNo more.",
            "(again):\n\n```\nKeyError\n```\n\nNo more.",
        ),
    ],
)
def test_code_in_a_message_keeps_its_lines(branch, body, shown):
    branch.commit(f"Handle a missing key\n\n{body}", {"src/app.py": "x = 2\n"})
    assert shown in branch.markdown()


def test_a_word_of_a_file_that_is_no_page_stays_out_of_the_title(branch):
    branch.start_from({".env": "PASSWORD=changeme\n"})
    branch.commit("wip", {".env": "PASSWORD=correcthorse\n"})
    assert branch.json()["title"] == "Update .env"


def test_a_note_under_wip_is_no_title(branch):
    branch.commit("wip\n\nAdd retries some day", {"src/b.py": "def total():\n    pass\n"})
    assert branch.json()["title"] == "Add total"


def test_a_note_that_nothing_breaks_is_no_break(branch):
    branch.commit("Round prices\n\nBREAKING CHANGE: none", {"src/app.py": "x = 2\n"})
    assert branch.json()["breaking_changes"] == []


SERVER = "def {}(port):\n    check(port)\n    listen(port)\n    wait(port)\n"


def test_a_definition_that_a_later_commit_renamed_is_told_as_it_is_now(branch):
    message = "Add run_server\n\nNothing served.\n\nBREAKING CHANGE: call run_server"
    branch.commit(message, {"src/server.py": SERVER.format("run_server")})
    branch.commit("Address review", {"src/server.py": SERVER.format("serve_forever")})
    assert branch.markdown().startswith("# Add serve_forever\n\nNothing served.\n")
    assert branch.json()["breaking_changes"] == ["call serve_forever"]


@pytest.mark.parametrize(
    ("subject", "first", "later", "title"),
    [
        ("Wait for MAX_WAIT", "MAX_WAIT = 30\n", {}, "Add serve"),
        ("Wait for MAX_WAIT", "MAX_WAIT = 30\n", {"src/b.py": "MAX_WAIT = 9\n"}, None),
        ("Honour user_id", "user_id = 1\n", {}, None),
        ("Add MAX_WAIT_LIST\n\nIt ends MAX_WAIT.", "MAX_WAIT = 1\n", {}, "Add MAX_WAIT_LIST"),
        ("Serve on macOS", "# For macOS.\n", {}, None),
        ("Serve if load_config fails", "load_config()\n", {}, None),
    ],
)
def test_only_a_dropped_definition_costs_a_commit_the_title(branch, subject, first, later, title):
    branch.commit(subject, {"src/server.py": first + SERVER.format("serve")})
    branch.commit("wip", {"src/server.py": SERVER.format("serve"), **later})
    assert branch.json()["title"] == (title or subject)


def test_a_file_that_was_only_renamed_gives_both_its_names(branch):
    branch.start_from({"notes.txt": "Some words.\n"})
    branch.commit("wip", {"notes.txt": None, "ideas.txt": "Some words.\n"})
    assert branch.json()["title"] == "Rename notes.txt to ideas.txt"


@pytest.mark.parametrize("subject", ["review adjustments 2", "Fix merge with master"])
def test_more_ways_to_say_nothing(branch, subject):
    branch.commit("List the drives", {"src/drives.py": "drives = []\n"})
    branch.commit(subject, {"src/other.py": "x = 2\n"})
    assert [commit["folded"] for commit in branch.json()["commits"]] == [None, "fixup"]


@pytest.mark.parametrize(
    ("name", "title"),
    [("release-2026-09", "chore(release): 4.8.2"), ("polyfills", "fix: polyfill hasOwn")],
)
def test_a_releases_branch_is_titled_by_the_release(branch, name, title):
    branch.start_from({"package.json": '{"name": "a", "version": "4.8.1"}'})
    branch.git("branch", "--move", name)
    branch.commit("fix: polyfill hasOwn", {"lib/a.js": "polyfill()\n"})
    branch.commit("chore(release): 4.8.2", {"package.json": '{"name": "a", "version": "4.8.2"}'})
    assert branch.json()["title"] == title


@pytest.mark.parametrize("words", ["Updated databind to", "Upgrade to databind"])
def test_a_bumps_title_has_the_last_version_however_it_is_worded(branch, words):
    line = "dependencies {{ implementation 'com.acme:databind:{}' }}\n".format
    branch.start_from({"build.gradle": line("2.9.0")})
    branch.commit(f"{words} 2.9.1", {"build.gradle": line("2.9.1")})
    branch.commit("fix", {"build.gradle": line("2.9.3")})
    assert branch.json()["title"] == f"{words} 2.9.3"


def test_an_area_becomes_the_scope_where_titles_declare_a_type(branch):
    for number in range(6):
        branch.commit(f"fix: handle case {number}", {f"m{number}.py": "a = 1\n"})
    branch.git("branch", "--force", "main")
    branch.commit("mangen: document the example", {"README.md": "An example.\n"})
    assert branch.json()["title"] == "docs(mangen): document the example"


@pytest.mark.parametrize(
    ("name", "last", "title"),
    [
        ("next", "Tidy the manifest", "Merge next into main"),
        ("ci-and-exports", "Tidy the manifest", "CI and exports"),
        ("next", "v2.0.0", "v2.0.0"),
    ],
)
def test_a_branch_that_gathers_requests_is_titled_by_none_of_them(branch, name, last, title):
    branch.start_from({"package.json": '{"name": "a", "version": "1.0.0"}'})
    branch.git("branch", "--move", name)
    branch.commit("Stream the responses (#12)", {"lib/a.js": "stream()\n"})
    branch.commit("Sign the cookies (#15)", {"lib/b.js": "sign()\n"})
    branch.commit(last, {"package.json": '{"name": "a", "version": "2.0.0"}'})
    assert branch.json()["title"] == title


def test_a_failing_test_does_not_speak_for_its_fix(branch):
    branch.git("branch", "--move", "less")
    failing = "Test the prereleases of Less\n\nCurrently fails with a panic."
    branch.commit(failing, {"tests/req.rs": "check();\n"})
    branch.commit("Stop matching prereleases", {"src/eval.rs": "fn a() {}\n"})
    assert branch.markdown().startswith("# Stop matching prereleases\n\n## Changes")


@pytest.mark.parametrize(
    ("name", "subject", "title"),
    [
        ("fix/HTTP-500-on-login", "wip", "HTTP 500 on login"),
        ("fix-500-on-login", "[skip ci]", "Fix 500 on login"),
        ("use-SHA-256-checksums", "Create sums.py", "Use SHA 256 checksums"),
        ("PROJ-12-retry-uploads", "PROJ-12", "Retry uploads"),
    ],
)
def test_a_branchs_name_loses_its_ticket_but_no_other_number(branch, name, subject, title):
    branch.git("branch", "--move", name)
    branch.commit(subject, {"src/sums.py": "a = 1\n"})
    assert branch.json()["title"] == title


@pytest.mark.parametrize("form", ["WIP: {}", "[wip] {}", "{} (WIP)"])
def test_a_title_is_not_marked_unfinished_by_its_first_commit(branch, form):
    branch.commit(form.format("Retry uploads"), {"src/a.py": "retry = 1\n"})
    assert branch.json()["title"] == "Retry uploads"


def test_a_long_title_is_cut_between_words(branch):
    branch.commit("Retry " + "interrupted " * 15, {"src/a.py": "retry = 1\n"})
    assert branch.json()["title"] == "Retry" + " interrupted" * 9 + "…"

import pytest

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
        ("Update to RuboCop 0.36", "Update to RuboCop 0.36"),
        (
            "Read the response's stream last in the client so that " + "writers can see it, " * 5,
            "Read the response's stream last in the client",
        ),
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


SERVER = (
    "def serve(port, options):\n    check(options.{}, port)\n    listen(port)\n    wait(port)\n"
)


def test_a_name_that_a_later_commit_changed_is_told_as_it_is_now(branch):
    message = "Add the origin_permitted option\n\nAny site could call.\n\nSet origin_permitted."
    branch.commit(message, {"src/server.py": SERVER.format("origin_permitted")})
    branch.commit("Address review", {"src/server.py": SERVER.format("permitted_origins")})
    opening = "# Add the permitted_origins option\n\nAny site could call.\n\n**Changes**"
    assert branch.markdown().startswith(opening)


def test_a_name_that_a_later_commit_dropped_is_not_promised(branch):
    kept = SERVER.format("sockets")
    branch.commit("Add sockets and bind_sockets", {"src/server.py": f"{kept}bind_sockets = 1\n"})
    branch.commit("Always bind the given sockets", {"src/server.py": f"{kept}bind(all_given)\n"})
    assert branch.json()["title"] == "Always bind the given sockets"


def test_a_name_that_moved_to_another_file_still_stands(branch):
    kept, moved = SERVER.format("sockets"), "bind_sockets = True\n"
    branch.commit("Add bind_sockets\n\nSee bind_sockets.", {"src/server.py": kept + moved})
    branch.commit("Address review", {"src/server.py": kept, "src/settings.py": moved})
    assert branch.markdown().startswith("# Add bind_sockets\n\nSee bind_sockets.")

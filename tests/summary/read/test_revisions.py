import pytest

from mcp_here.errors import HereError
from mcp_here.project.resolver import project_at
from mcp_here.summary import summarize


@pytest.mark.parametrize("base", ["main", "v1", "HEAD~1", "@^", ":/Start the", "refs/heads/main"])
def test_any_revision_can_be_the_base(branch, base):
    branch.git("tag", "--annotate", "--message=One", "v1")
    branch.commit("Add a file named like the base", {"main": "text\n"})
    assert len(branch.summary(base=base).commits) == 1


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("mian", "Unknown revision 'mian'(?s:.*)Did you mean main"),
        ("master", "Did you mean main"),
        ("main..HEAD", "two ends of a range"),
        ("^main", "Unknown revision"),
        ("main:README.md", "Unknown revision"),
        ("main@{upstream}", "Unknown revision"),
        ("main@{99}", "Unknown revision"),
        ("--output=stolen", "Not a revision"),
        ("a\0b", "Not a revision"),
    ],
)
def test_a_bad_revision_is_explained(branch, base, message):
    with pytest.raises(HereError, match=message):
        branch.summary(base=base)


def test_unrelated_histories_are_explained(branch):
    branch.git("switch", "--orphan", "pages")
    with pytest.raises(HereError, match="no commits yet"):
        branch.summary()
    branch.commit("Start again")
    with pytest.raises(HereError, match="unrelated histories"):
        branch.summary()


def test_a_shallow_clone_is_told_to_deepen(branch, tmp_path):
    branch.commit("One")
    branch.commit("Two")
    branch.git("clone", "--depth=1", "--no-single-branch", branch.path.as_uri(), tmp_path / "thin")
    with pytest.raises(HereError, match=r"shallow clone(?s:.*)--unshallow"):
        summarize(project_at(str(tmp_path / "thin")), base="origin/main")


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_told_to_fetch_and_is_not_fetched_into(branch, tmp_path, kind):
    branch.commit("Edit", {"src/app.py": "x = 2\n"})
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", f"--filter={kind}", branch.path.as_uri(), tmp_path / "thin")
    with pytest.raises(HereError, match="partial clone"):
        summarize(project_at(str(tmp_path / "thin")), base="origin/main")


def test_a_partial_clone_never_takes_what_it_lacks_for_undone_work(branch, tmp_path):
    for count in 1, 2, 3:
        steps = "".join(f"def step_{n}(): return {n}\n" for n in range(count))
        branch.commit(f"Add step {count}", {"src/steps.py": steps})
    thin = tmp_path / "thin"
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", "--filter=blob:none", branch.path.as_uri(), thin)
    with pytest.raises(HereError, match="partial clone") as refusal:
        summarize(project_at(str(thin)), base="origin/main")
    advice = str(refusal.value).split("`")[1].replace("BASE", "origin/main")
    branch.git("-C", thin, *advice.split()[1:])
    commits = summarize(project_at(str(thin)), base="origin/main").commits
    assert [commit.folded for commit in commits] == [None] * 3


def test_a_plain_folder_is_not_a_repository(tmp_path):
    with pytest.raises(HereError, match="Not a git repository"):
        summarize(project_at(str(tmp_path)))


@pytest.mark.parametrize("cone", [["shop"], []])
def test_a_sparse_clone_gives_the_full_ones_answer_or_advice_that_works(branch, tmp_path, cone):
    files = {"shop/__init__.py": "from .a import get", "docs/use.md": "Call `tax`."}
    branch.start_from(files | {"shop/a.py": "def get(): 0\ndef tax(): 0"})
    branch.commit("Drop the tax", {"shop/a.py": "def get(): 0"})
    thin = tmp_path / "thin"
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", "--sparse", "--filter=blob:none", branch.path.as_uri(), thin)
    branch.git("-C", thin, "sparse-checkout", "add", *cone)
    branch.git("-C", thin, "log", "-m", "--stat", "origin/main...HEAD")
    if not cone:
        with pytest.raises(HereError, match="partial clone") as refusal:
            summarize(project_at(str(thin)), base="origin/main")
        branch.git("-C", thin, *str(refusal.value).split("`")[3].split()[1:])
    assert summarize(project_at(str(thin)), base="origin/main").symbols == branch.summary().symbols

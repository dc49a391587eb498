from support.command import mcp_here


def test_it_uses_the_current_repository(repo):
    before, after = mcp_here("demo", cwd=repo.path / "src").stdout.split("After:")
    assert "owner and repo are required" in before
    assert "is not a git repository" in before
    assert "/acme/widgets/issues" in after
    assert "Start the project" in after
    assert "README.md src" in after


def test_elsewhere_it_makes_a_sample(tmp_path):
    after = mcp_here("demo", cwd=tmp_path).stdout.split("After:")[1]
    assert "/acme/shop/issues" in after
    assert "cart.py" in after
    assert not list(tmp_path.iterdir())

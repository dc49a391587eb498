import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.project.urls import forge_at, repo_at, repo_named


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        ("https://github.com/acme/widgets.git", "github.com/acme/widgets"),
        ("https://WWW.GitHub.com/Acme/Widgets/", "github.com/Acme/Widgets"),
        ("git@github.com:acme/widgets.git", "github.com/acme/widgets"),
        ("github.com:/acme/widgets", "github.com/acme/widgets"),
        ("ssh://git@ssh.github.com:443/acme/widgets.git", "github.com/acme/widgets"),
        ("ssh://git@ssh.corp.example/acme/widgets.git", "ssh.corp.example/acme/widgets"),
        ("git+ssh://git@altssh.gitlab.com:443/a/b/c.git", "gitlab.com/a/b/c"),
        ("https://me:p@ss/w@rd@git.example:8443/a/b?token=t#x", "git.example/a/b"),
        ("https://org@dev.azure.com/org/My%20Shop/_git/api", "dev.azure.com/org/My Shop/api"),
        ("https://dev.azure.com/org/_git/shop", "dev.azure.com/org/shop/shop"),
        ("git@ssh.dev.azure.com:v3/org/shop/api", "dev.azure.com/org/shop/api"),
        ("org@vs-ssh.visualstudio.com:v3/org/shop/api", "dev.azure.com/org/shop/api"),
        ("https://org.visualstudio.com/DefaultCollection/p/_git/r", "dev.azure.com/org/p/r"),
        ("https://dev.azure.com/org/R&D/_git/api", "dev.azure.com/org/R&D/api"),
        ("git@ssh.dev.azure.com:v3/org/R%26D%20(100%25)!/api", "dev.azure.com/org/R&D (100%)!/api"),
        ("ssh://git@[2001:db8::1]/acme/shop", "[2001:db8::1]/acme/shop"),
        ("https://me:pw@[2001:DB8::1]:8443/acme/shop.git", "[2001:db8::1]/acme/shop"),
        ("git@[2001:db8::1]:acme/shop.git", "[2001:db8::1]/acme/shop"),
        ("http://proxy@127.0.0.1:4001/git/acme/shop", "127.0.0.1/acme/shop"),
        ("http://127.0.0.1:4001/git/acme/shop", "127.0.0.1/git/acme/shop"),
        ("https://me@git.corp:4001/git/acme/shop", "git.corp/git/acme/shop"),
    ],
)
def test_a_remote_names_its_repository(url, repo):
    assert str(repo_at(url)) == repo
    assert repo_named(repo) == repo_at(url)


@pytest.mark.parametrize(
    "url",
    [
        "/srv/git/a/b.git",
        "../a/b",
        "file:///srv/a/b",
        r"C:\a\b",
        "C:/a/b",
        "box:b.git",
        "h.io:../b",
        "https://github.com/acme/shop/issues",
        "ssh://http://git.corp/acme/shop",
        "ssh://git@[2001:db8::1/acme/shop",
        "https://dev.azure.com/org/a%0Ab/_git/api",
    ],
)
def test_a_local_or_ownerless_remote_names_none(url):
    assert repo_at(url) is None


@pytest.mark.parametrize(
    ("text", "default_host", "repo"),
    [
        ("acme/widgets", None, ("github.com", "acme", "widgets")),
        ("https://github.com/acme/x/tree/main", None, ("github.com", "acme", "x")),
        ("https://git.corp/a/b/c/-/tree/main", None, ("git.corp", "a/b", "c")),
        ("github:acme/x", "gitlab.com", ("github.com", "acme", "x")),
        ("ghe/acme/x", "github.com", ("ghe", "acme", "x")),
        ("forge/acme/widgets", None, ("forge", "acme", "widgets")),
        ("group/sub/name", "gitlab.com", ("gitlab.com", "group/sub", "name")),
        ("git.example:8443/a/b/c", "github.com", ("git.example", "a/b", "c")),
        ("first.last/name", "gitlab.com", ("gitlab.com", "first.last", "name")),
        ("git@codeberg.org:a/b.git", "github.com", ("codeberg.org", "a", "b")),
        ("[2001:db8::1]:8443/a/b", None, ("[2001:db8::1]", "a", "b")),
        ("acme/shop", "h.io/git", ("h.io/git", "acme", "shop")),
        ("h.io/acme/shop", "h.io/git", ("h.io/git", "acme", "shop")),
        ("https://h.io/git/acme/shop", "h.io/git", ("h.io/git", "acme", "shop")),
        ("h.io/git/git/acme/shop", "h.io/git", ("h.io/git", "git/acme", "shop")),
    ],
)
def test_a_typed_name_is_read(text, default_host, repo):
    assert tuple(vars(repo_named(text, default_host)).values()) == repo


@pytest.mark.parametrize("text", ["", "widgets", "github.com/acme", "a/../b", "a/b\nc", "a//b"])
def test_half_a_name_is_not_a_repository(text):
    assert repo_named(text) is None


@given(st.text(), st.sampled_from(["https", "ssh", "http"]))
def test_no_password_gets_into_a_repository(password, scheme):
    assert str(repo_at(f"{scheme}://me:{password}@git.example/a/b.git")) == "git.example/a/b"


pieces = st.sampled_from(["https://", "git@", "h.io", ":", "/", "a", ".git", "v3", "dev.azure.com"])


@given(st.lists(pieces | st.text(max_size=2), max_size=12).map("".join))
def test_whatever_is_read_is_printable_and_has_every_part(text):
    for repo in filter(None, (repo_at(text), repo_named(text), repo_named(text, "gitlab.com"))):
        assert all(vars(repo).values())
        assert str(repo).isprintable()
        assert not set(str(repo)) & set("@:?#\\")


def test_a_forge_with_no_subgroups_has_no_longer_names():
    assert repo_named("github.com/acme/team/shop") is None


@pytest.mark.parametrize(
    ("text", "forge"),
    [
        ("Git.Corp:8443", "git.corp"),
        ("https://me:pw@git.corp/api/v4/", "git.corp"),
        ("https://git.corp/tools/git/api/v1?x=1", "git.corp/tools/git"),
        ("https://git.corp/stash/rest/api/1.0", "git.corp/stash"),
        ("git.corp/apiary/", "git.corp/apiary"),
        ("https://dev.azure.com/org", "dev.azure.com"),
        ("http://[2001:db8::1]:3000/git", "[2001:db8::1]/git"),
        *((text, None) for text in ["https://", "a b", "$URL", "op://vault/git/url", "h.io/../x"]),
    ],
)
def test_a_forge_is_its_host_and_the_path_that_it_is_served_under(text, forge):
    assert forge_at(text) == forge

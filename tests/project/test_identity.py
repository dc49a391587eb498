import shutil
import time

import pytest

from mcp_here import HereError, NoProject

FAF_ROOT = {"uri": "file:///not/on/this/disk", "name": "faf:repo=github.com/octocat/Hello-World"}


def add(repo, **remotes):
    for name, path in remotes.items():
        repo.git("remote", "add", name, f"https://{path}.git")


def test_a_changed_branch_or_remote_shows_on_the_next_call(server, repo):
    running = server(repo.path)
    for name in "one", "two", "one":
        repo.git("switch", "--quiet", "-C", name)
        repo.git("remote", "set-url", "origin", f"git@github.com:acme/{name}.git")
        assert (running.project().branch, running.project().repo.name) == (name, name)
    repo.git("switch", "--quiet", "--detach")
    assert running.project().branch is None


def test_a_warm_call_needs_no_git(server, repo, monkeypatch):
    running = server(repo.path)
    time.sleep(0.05)  # A file that has only just changed is not trusted to stay so.
    before = running.project()
    monkeypatch.setenv("PATH", "")
    assert running.project() == before


def test_without_git_the_folder_is_still_found(server, repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert (server(repo.path).project().root, server(repo.path).project().repo) == (repo.path, None)
    with pytest.raises(HereError, match="Install git"):
        server(repo.path).repo()


def test_upstream_wins_and_origin_is_an_alternative(server, repo):
    add(repo, upstream="github.com/big/widgets", friend="github.com/pal/widgets")
    found = server(repo.path).find()
    assert str(found.project.repo) == "github.com/big/widgets"
    assert list(map(str, found.project.alternatives)) == ["github.com/acme/widgets"]
    with pytest.raises(HereError, match=r"(?s)big/widgets.*acme/widgets.*gh repo set-default"):
        server(repo.path).repo(writes=True)


def test_two_spellings_of_one_repository_are_not_alternatives(server, repo):
    add(repo, upstream="github.com/ACME/Widgets")
    assert server(repo.path).project().alternatives == ()


def test_other_remotes_count_when_none_has_a_usual_name(server, make_repo):
    repo = make_repo(origin=False)
    add(repo, a="github.com/a/x", b="github.com/b/x")
    assert list(map(str, server(repo.path).project().alternatives)) == ["github.com/b/x"]


@pytest.mark.parametrize(
    ("key", "value", "owner", "doubts"),
    [
        ("gh-resolved", "base", "acme", 0),
        ("gh-resolved", "third/widgets", "third", 0),
        ("glab-resolved", "base:third/widgets", "third", 0),
        ("glab-resolved-base", "base:my.team/web/widgets", "my.team/web", 0),
        ("gh-resolved", "headless/widgets", "headless", 0),
        ("glab-resolved", "head", "big", 1),
        ("glab-resolved", "head:third/widgets", "big", 1),
    ],
)
def test_a_default_set_in_gh_or_glab_settles_it(key, value, owner, doubts, server, make_repo):
    repo = make_repo(origin="git@git.corp:acme/widgets")
    add(repo, upstream="git.corp/big/widgets")
    repo.git("config", f"remote.origin.{key}", value)
    project = server(repo.path).project()
    assert (project.repo.owner, len(project.alternatives)) == (owner, doubts)


def test_only_remotes_on_the_servers_forge_count(server, repo):
    add(repo, gitlab="gitlab.com/group/sub/widgets")
    running = server(repo.path)
    assert running.repo(forge="gitlab.com", writes=True) == "gitlab.com/group/sub/widgets"
    assert running.repo(forge="github.com", writes=True) == "github.com/acme/widgets"
    with pytest.raises(HereError, match=r"no remote on codeberg\.org"):
        running.repo(forge="codeberg.org")


def test_remotes_follow_insteadof_in_an_included_file_as_it_changes(server, make_repo, home):
    repo = make_repo(origin="work:widgets")
    running = server(repo.path)
    assert running.project().repo is None
    (home / ".gitconfig").write_text(f'[includeIf "gitdir:{repo.path.as_posix()}/"]\npath = work\n')
    assert running.project().repo is None
    for owner in "first", "second":
        (home / "work").write_text(f'[url "https://github.com/{owner}/"]\ninsteadOf = work:\n')
        assert running.repo() == f"github.com/{owner}/widgets"


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_an_ssh_alias_is_resolved_unless_it_is_the_forge(server, make_repo, home):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text(
        "Host work\n HostName ssh.github.com\nHost github.com git.corp\n HostName tunnel.invalid\n"
    )
    assert server(make_repo("a", origin="work:acme/a").path).repo() == "github.com/acme/a"
    assert server(make_repo("b").path).repo() == "github.com/acme/b"
    corp = make_repo("c", origin="git@git.corp:acme/c")
    assert server(corp.path).repo(forge="git.corp") == "git.corp/acme/c"


def test_an_inherited_git_dir_does_not_redirect_us(server, repo, make_repo, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(make_repo("other").path / ".git"))
    assert server(repo.path).repo() == "github.com/acme/widgets"


@pytest.mark.parametrize(
    "content",
    [
        b"repository: https://github.com/acme/named\n",
        b"project:\n  repo: acme/named # the shop\n",
        b"repository:\n  url: git@github.com:acme/named.git\n",
        b"\xef\xbb\xbf# A note\r\nRepository: github.com/acme/named\r\n",
        "repository: acme/named\n".encode("utf-16"),
    ],
)
def test_project_faf_names_a_repository_with_no_remote(content, server, tmp_path):
    (tmp_path / "project.faf").write_bytes(content)
    assert server(tmp_path).repo() == "github.com/acme/named"


def test_project_faf_settles_between_remotes_but_does_not_overrule_them(server, repo):
    running = server(repo.path)
    repo.write({"project.faf": "repository: some/template\n"})
    assert running.repo() == "github.com/acme/widgets"
    add(repo, upstream="github.com/big/widgets")
    assert running.project().alternatives
    repo.write({"project.faf": "repository: acme/widgets\n"})
    assert running.repo(writes=True) == "github.com/acme/widgets"
    repo.write({"src/.blue": ""})
    assert running.repo("src", writes=True) == "github.com/acme/widgets"


def test_a_damaged_project_faf_is_reported_by_line_without_quoting_it(server, tmp_path):
    (tmp_path / "project.faf").write_text("a: b\nrepository: https://me:secret@h.io/a/b: c: [\n")
    with pytest.raises(HereError, match="line 2") as raised:
        server(tmp_path).repo()
    assert "secret" not in str(raised.value)


def test_stated_repositories_come_in_order(server, repo):
    env = {"MCP_HERE_REPO": "a/ours", "GH_REPO": "a/gh", "GITLAB_REPO": "a/b/glab"}
    assert server(repo.path, env, repo="a/flag").repo() == "github.com/a/flag"
    assert server(repo.path, env).repo() == "github.com/a/ours"
    del env["MCP_HERE_REPO"]
    assert server(repo.path, env).repo() == "github.com/a/gh"
    assert server(repo.path, env).repo(forge="gitlab.com") == "gitlab.com/a/b/glab"


def test_a_stated_repository_needs_no_folder_but_must_make_sense(server):
    assert server(repo="a/b").repo(forge="git.corp") == "git.corp/a/b"
    with pytest.raises(HereError, match="--repo does not name a repository"):
        server(repo="widgets").repo()
    with pytest.raises(HereError, match=r"this server is for github\.com"):
        server(repo="gitlab.com/a/b").repo(forge="github.com")


def test_a_stated_or_carried_repository_does_not_follow_an_argument(server, repo, make_repo):
    other, tree = make_repo("other"), repo.worktree("fix")
    carried = {"mcp-here/project": {"directory": str(repo.path), "repo": "github.com/a/b"}}
    for running, meta in (server(repo.path, {"GH_REPO": "a/b"}), {}), (server(), carried):
        assert running.repo("src", meta=meta) == "github.com/a/b"
        assert running.repo(tree.path, meta=meta) == "github.com/a/b"
        assert running.repo(other.path, meta=meta) == "github.com/acme/other"


def test_a_roots_name_carries_a_repository_without_its_folder(server, repo):
    assert server().repo(roots=[FAF_ROOT]) == "github.com/octocat/Hello-World"
    assert server(repo.path).repo(roots=[FAF_ROOT]) == "github.com/octocat/Hello-World"
    with pytest.raises(NoProject, match="a clone of another repository"):
        server(repo.path).project(roots=[FAF_ROOT])
    for relative in ".", "src":
        with pytest.raises(NoProject, match="a clone of another repository"):
            server(repo.path).project(relative, roots=[FAF_ROOT])
    assert server(repo.path).repo(repo.path, roots=[FAF_ROOT]) == "github.com/acme/widgets"
    assert server().repo(".", roots=[FAF_ROOT]) == "github.com/octocat/Hello-World"
    repo.git("remote", "set-url", "origin", "https://github.com/octocat/Hello-World")
    assert server(repo.path).project(roots=[FAF_ROOT]).root == repo.path


def test_codexs_remotes_count_only_when_its_folder_is_not_here(server, repo):
    def meta(folder):
        urls = {"associated_remote_urls": {"origin": "https://github.com/told/me.git"}}
        return {"x-codex-turn-metadata": {"workspaces": {str(folder): urls}}}

    assert server().repo(meta=meta("/not/on/this/disk")) == "github.com/told/me"
    assert server().repo(meta=meta(repo.path)) == "github.com/acme/widgets"


def test_a_passing_fault_is_not_remembered(server, repo, monkeypatch):
    running = server(repo.path)
    time.sleep(0.05)
    with monkeypatch.context() as broken:
        broken.setenv("PATH", "")
        assert running.project().repo is None
    assert running.project().repo.name == "widgets"


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_an_alias_in_an_included_ssh_file_is_followed_as_it_changes(server, make_repo, home):
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/config").write_text(f"Include {home.as_posix()}/.ssh/more/*\n")
    running = server(make_repo(origin="work:acme/a").path)
    for host in "github.com", "gitlab.com":
        (home / ".ssh/more/work").write_text(f"Host work\n HostName {host}\n")
        time.sleep(0.05)
        assert running.repo() == f"{host}/acme/a"


def test_glabs_choice_of_a_head_does_not_undo_a_default(server, repo):
    add(repo, upstream="github.com/big/widgets")
    repo.git("config", "remote.origin.gh-resolved", "base")
    repo.git("config", "remote.origin.glab-resolved", "head")
    assert server(repo.path).repo(writes=True) == "github.com/acme/widgets"


@pytest.mark.parametrize("key", ["gh-resolved", "glab-resolved", "glab-resolved-base"])
def test_an_unreadable_default_is_an_error_where_it_would_count(key, server, repo):
    add(repo, mirror="gitlab.com/acme/widgets")
    repo.git("config", f"remote.mirror.{key}", "https://me:secret@gitlab.com/widgets")
    with pytest.raises(HereError, match=f"remote.mirror.{key} does not name") as raised:
        server(repo.path).repo(forge="gitlab.com")
    assert "secret" not in str(raised.value)
    assert server(repo.path).repo(forge="github.com") == "github.com/acme/widgets"
    repo.git("config", "remote.origin.gh-resolved", "base")
    assert server(repo.path).repo() == "github.com/acme/widgets"


def test_the_url_to_push_to_counts_only_if_the_other_names_nothing(server, repo):
    repo.git("remote", "set-url", "--push", "origin", "git@github.com:me/widgets")
    assert server(repo.path).repo() == "github.com/acme/widgets"
    repo.git("remote", "set-url", "origin", "../cache/widgets.git")
    assert server(repo.path).repo() == "github.com/me/widgets"


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_the_systems_ssh_aliases_come_after_the_users(server, make_repo, home, monkeypatch):
    (home / "system").write_text("Host work play\n HostName 2001:db8::1\n")
    monkeypatch.setattr("mcp_here.project.remotes.SYSTEM_SSH_CONFIG", str(home / "system"))
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host play\n HostName codeberg.org\n")
    assert server(make_repo("a", origin="work:acme/a").path).repo() == "[2001:db8::1]/acme/a"
    assert server(make_repo("b", origin="play:acme/b").path).repo() == "codeberg.org/acme/b"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://h.io/git/acme/shop", "acme/shop"),
        ("https://h.io/Git/acme/web/shop.git", "acme/web/shop"),
        ("git@h.io:acme/shop", "acme/shop"),
        ("ssh://git@h.io:2222/git/acme/shop", "git/acme/shop"),
    ],
)
def test_only_a_web_address_has_the_path_of_its_forge(url, name, server, make_repo):
    repo = make_repo(origin=url)
    assert server(repo.path).project(forge="h.io/git").repo.full_name == name
    repo.git("config", "remote.origin.glab-resolved", "base:big/shop")
    assert server(repo.path).project(forge="h.io/git").repo.full_name == "big/shop"


@pytest.mark.parametrize("path", ["acme/shop", "gitea/acme/shop", "git/shop"])
def test_a_web_address_outside_that_path_is_on_another_forge(path, server, make_repo):
    with pytest.raises(HereError, match=r"no remote on h\.io/git"):
        server(make_repo(origin=f"https://h.io/{path}").path).repo(forge="h.io/git")


@pytest.mark.parametrize(
    ("env", "forge", "named"),
    [
        ({"GITLAB_REPO": "my.team/web/shop"}, None, "gitlab.com/my.team/web/shop"),
        ({"GITLAB_REPO": "my.team/web/shop"}, "gitlab.com", "gitlab.com/my.team/web/shop"),
        ({"GITLAB_REPO": "git.corp/web/shop"}, "git.corp", "git.corp/web/shop"),
        ({"GITLAB_REPO": "https://git.corp/web/shop"}, None, "git.corp/web/shop"),
        ({"GITLAB_REPO": "h.io/a/b", "GITLAB_HOST": "h.io"}, None, "h.io/a/b"),
        ({"GITLAB_REPO": "a.b/c/d", "GITLAB_URI": "https://h.io"}, "h.io", "h.io/a.b/c/d"),
        ({"GITLAB_REPO": "a/b", "GL_HOST": "h.io"}, "h.io/git", "h.io/git/a/b"),
        ({"GITLAB_REPO": "a/b", "GITLAB_HOST": "https://h.io/git"}, "h.io/git", "h.io/git/a/b"),
        ({"GH_REPO": "a/b", "GH_HOST": "ghe.corp"}, None, "ghe.corp/a/b"),
        ({"GH_REPO": "ghe/a/b", "GH_HOST": "ghe.corp"}, None, "ghe/a/b"),
        ({"GH_REPO": "a/b", "GH_HOST": "${env:GH_HOST}"}, None, "github.com/a/b"),
    ],
)
def test_a_tools_variables_mean_what_they_mean_to_it(env, forge, named, server, repo):
    assert server(repo.path, env).repo(forge=forge) == named


def test_a_tools_own_hosts_complete_its_variable(server, repo, home):
    for tool in "gh", "glab-cli":
        (home / ".config" / tool).mkdir(parents=True)
    (home / ".config/gh/hosts.yml").write_text("ghe.corp:\n    user: me\n")
    glab = (
        "host: git.corp\nhosts:\n    git.corp:\n        user: me\n    old.corp:\n        user: me\n"
    )
    (home / ".config/glab-cli/config.yml").write_text(glab)
    assert server(repo.path, {"GH_REPO": "a/b"}).repo() == "ghe.corp/a/b"
    assert server(repo.path, {"GITLAB_REPO": "a.b/c/d"}).repo() == "git.corp/a.b/c/d"
    assert server(repo.path, {"GITLAB_REPO": "old.corp/c/d"}).repo() == "old.corp/c/d"
    (home / ".config/gh/hosts.yml").write_text(
        "ghe.corp:\n    user: me\ngithub.com:\n    user: me\n"
    )
    assert server(repo.path, {"GH_REPO": "a/b"}).repo() == "github.com/a/b"


@pytest.mark.parametrize(
    ("env", "forge"),
    [
        ({"GH_REPO": "shop"}, "github.com"),
        ({"GH_REPO": "one/two/three/four"}, "github.com"),
        ({"GH_REPO": "github.com/acme/team/shop"}, "github.com"),
        ({"GH_HOST": "not a host", "GH_REPO": "a/b"}, "ghe.corp"),
        ({"GITLAB_REPO": "a//b"}, "gitlab.com"),
        ({"GITLAB_REPO": "https://git.corp/shop"}, "git.corp"),
        *(
            ({name: "https://", "GITLAB_REPO": "a/b"}, "gitlab.com")
            for name in ["GITLAB_HOST", "GITLAB_URI", "GL_HOST"]
        ),
    ],
)
def test_a_tools_unreadable_variable_is_an_error_unless_it_is_for_another_forge(
    env, forge, server, repo
):
    for its in forge, None:
        with pytest.raises(HereError, match=f"{next(iter(env))} does not name"):
            server(repo.path, env).repo(forge=its)
    add(repo, mirror="codeberg.org/acme/widgets")
    assert server(repo.path, env).repo(forge="codeberg.org") == "codeberg.org/acme/widgets"


@pytest.mark.parametrize(
    "content",
    ["repository: https://me:secret@h.io/shop", "repository: [a/b]", "project: {repo: shop}"],
)
def test_an_unreadable_name_in_project_faf_is_an_error(content, server, tmp_path):
    (tmp_path / "project.faf").write_text(content)
    with pytest.raises(HereError, match=r"project\.faf does not name a repository") as raised:
        server(tmp_path).repo()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("blank", ["", "null", "~", "slotignored", "{type: git}"])
def test_a_blank_in_project_faf_is_no_name(blank, server, tmp_path):
    (tmp_path / "project.faf").write_text(f"repository: {blank}\nproject: {{repo: a/b}}")
    assert server(tmp_path).repo() == "github.com/a/b"

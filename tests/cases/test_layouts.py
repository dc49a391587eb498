"""Folders of clones, monorepos, submodules, bare repositories, jj and Sapling."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from support.command import MCP_HERE, mcp_here, record_hook, wrapped
from support.echo_server import READS, TOOLS, tool
from support.repos import Repository

from mcp_here import find_project


def ran_in(host, name="edit", arguments=None, shell=None):
    return host.json(name, arguments, shell and record_hook("toolu_1", shell))["cwd"]


@pytest.fixture
def file_tools(tmp_path, monkeypatch):
    more = [tool("read", ["path"], **READS), tool("move", ["source", "destination"])]
    more += [tool("run", ["command"], ["config_file"])]
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS + more))
    monkeypatch.setenv("ECHO_TOOLS", str(tmp_path / "tools.json"))


class TestAFolderOfClones:
    @pytest.fixture
    def work(self, make_repo):
        make_repo("work/team/web")
        make_repo("work/api/vendor/lib")
        return make_repo("work/api").path.parent

    @pytest.fixture
    def host(self, work, connect, era):
        return connect(
            wrapped("--directory-tools"), era, cwd=work, roots=[work], name="claude-code"
        )

    @pytest.mark.parametrize("clone", ["api", "team/web"])
    def test_each_clone_is_opened(self, clone, host, work):
        assert ran_in(host, shell=work / clone / "src") == str(work / clone)
        assert ran_in(host) == str(work)

    def test_and_so_is_a_worktree_that_is_made_of_one(self, host, work):
        tree = Repository(work / "api").worktree("fix", work / "api-fix")
        assert ran_in(host, shell=tree.path) == str(tree.path)

    def test_but_not_one_that_is_vendored_or_cloned_later(self, host, work, make_repo):
        assert ran_in(host, shell=work / "api/vendor/lib") == str(work / "api")
        assert ran_in(host, shell=make_repo("work/fetched").path) == str(work)

    def test_a_call_that_needs_a_repository_lists_them_and_a_choice_settles_it(self, host, work):
        assert f"Repositories inside it: {work / 'api'}\nCall set_working_d" in host.error(
            "list_issues"
        )
        host.text("set_working_directory", {"working_directory": "api"})
        report = host.json("list_issues")
        assert (report["arguments"]["repo"], report["cwd"]) == ("api", str(work / "api"))


@pytest.mark.parametrize("launch", ["/", ".", "services/b"])
def test_a_monorepos_package_stays_that_package(launch, connect, repo):
    repo.commit("Add packages", {"services/a/lib/x": "", "services/b/x": ""})
    host = connect(wrapped(), cwd=repo.path / launch, roots=[package := repo.path / "services/a"])
    assert ran_in(host) == ran_in(host, shell=package / "lib") == str(package)
    tree = repo.worktree("fix")
    assert ran_in(host, shell=tree.path) == str(tree.path / "services/a")


def test_another_package_gets_a_process_if_it_is_chosen_and_otherwise_a_note(connect, repo):
    repo.write({"a/x": "", "b/x": ""})
    host = connect(wrapped("--directory-tools"), roots=[repo.path / "a"])
    note = host.call("edit", meta=record_hook("toolu_1", repo.path / "b"))["content"][1]["text"]
    assert f"runs in {repo.path / 'a'}, and not in {repo.path / 'b'}" in note
    host.text("set_working_directory", {"working_directory": "../b"})
    assert ran_in(host) == str(repo.path / "b")


def test_a_submodule_is_its_own_repository_but_has_no_process(connect, repo, make_repo, file_tools):
    repo.git(
        "-c", "protocol.file.allow=always", "submodule", "add", make_repo("lib").path, "vendor/lib"
    )
    lib = Repository(repo.path / "vendor/lib")
    lib.git("remote", "set-url", "origin", "git@github.com:other/lib.git")
    host = connect(wrapped(), cwd=repo.path, roots=[repo.path])
    assert ran_in(host, "read", {"path": str(lib.path / "README.md")}, lib.path) == str(repo.path)
    assert (
        host.json("list_issues", meta=record_hook("toolu_2", lib.path))["arguments"]["repo"]
        == "lib"
    )


def test_worktrees_beside_a_bare_repository(connect, repo, tmp_path):
    top = tmp_path.resolve() / "project"
    repo.git("clone", "--quiet", "--bare", ".", top / ".bare")
    (top / ".git").write_text("gitdir: ./.bare\n")
    Repository(top).git("remote", "set-url", "origin", "git@github.com:acme/widgets.git")
    trees = [Repository(top).worktree(name, top / name).path for name in ("one", "two")]
    host = connect(wrapped(), cwd=top, roots=[top])
    assert all(json.dumps({"repo_path": str(tree)}) in host.error("commit") for tree in trees)
    assert host.json("create_issue")["arguments"]["repo"] == "widgets"
    assert [ran_in(host, "commit", shell=tree) for tree in trees] == list(map(str, trees))


class TestAnAbsolutePath:
    @pytest.fixture
    def fix(self, repo):
        return repo.worktree("fix", repo.path.with_name("fix")).path

    @pytest.fixture
    def host(self, connect, repo, file_tools):
        return connect(wrapped(), cwd=repo.path, roots=[repo.path], name="claude-code")

    def test_goes_to_the_process_of_its_worktree_or_opened_project(
        self, host, fix, repo, make_repo
    ):
        assert ran_in(host, "read", {"path": str(fix / "new/file.py")}) == str(fix)
        assert ran_in(host, "read", {"path": str(repo.path / "README.md")}, fix) == str(repo.path)
        blog = make_repo("blog").path
        assert ran_in(host, "read", {"path": str(blog / "README.md")}) == str(repo.path)
        host.roots = [repo.path, blog]
        assert ran_in(host, "read", {"path": str(blog / "README.md")}) == str(blog)

    def test_does_not_take_the_rest_of_a_write_with_it(self, host, fix, repo):
        file = str(fix / "README.md")
        assert ran_in(host, "move", {"source": file, "destination": "copy"}) == str(repo.path)
        assert ran_in(host, "run", {"command": "make", "config_file": file}) == str(repo.path)

    def test_is_the_way_on_when_the_agents_folder_has_gone(self, host, fix, repo):
        host.roots = [fix]
        shutil.rmtree(fix)
        assert "give an absolute path" in host.error("read", {"path": "README.md"})
        assert ran_in(host, "read", {"path": str(repo.path / "README.md")}) == str(repo.path)


def test_a_jj_workspace_that_is_not_listed_is_believed_only_outside_any_clone(connect, repo):
    repo.write({".jj/repo/store/git_target": "../../../.git"})
    beside, inside = repo.path.with_name("second"), repo.path / "vendor/claims"
    for folder in beside, inside:
        (folder / ".jj").mkdir(parents=True)
        (folder / ".jj/repo").write_text(str(repo.path / ".jj/repo"))
    assert (find_project(beside).root, find_project(beside).repo.name) == (beside, "widgets")
    host = connect(wrapped(), cwd=repo.path, roots=[repo.path])
    assert [ran_in(host, shell=folder) for folder in (beside, inside)] == [
        str(beside),
        str(repo.path),
    ]


@pytest.mark.hosts
@pytest.mark.parametrize("form", ["--colocate", "--no-colocate"])
def test_a_real_jj_workspace_counts_as_a_worktree(form, connect, tmp_path):
    assert shutil.which("jj"), "jj is not on PATH: install jujutsu from conda-forge"
    main, second = tmp_path.resolve() / "main", tmp_path.resolve() / "second"
    main.mkdir()
    origin = "remote add origin git@github.com:acme/widgets.git"
    for command in f"git init {form}", f"git {origin}", "workspace add ../second":
        subprocess.run(["unshare", "-rn", "jj", *command.split()], cwd=main, check=True)
    host = connect(wrapped("--fill", "commit.repo_path={root}"), cwd=main, roots=[main])
    assert json.dumps({"repo_path": str(second)}) in host.error("commit")
    report = host.json("create_issue", meta=record_hook("toolu_1", second))
    assert (report["arguments"]["repo"], report["cwd"]) == ("widgets", str(second))


@pytest.mark.parametrize("file", [".sl/config", ".hg/hgrc"])
@pytest.mark.parametrize("start", ["", "\ufeff# Made by clone\r\n%include /etc/x\r\n"])
def test_a_sapling_clone(file, start, tmp_path):
    config = "[paths]\ndefault = https://github.com/acme/shop\n[ui]\nother = https://h.io/a/b\n"
    Repository(tmp_path).write({file: start + config, "src/x": ""})
    project = find_project(tmp_path / "src")
    assert (project.root, str(project.repo)) == (tmp_path.resolve(), "github.com/acme/shop")


class TestAdviceWorksWhereItIsGiven:
    def test_for_a_chosen_project_that_is_not_opened(self, connect, repo, make_repo):
        ours, other = (connect(c, roots=[repo.path]) for c in ([*MCP_HERE, "serve"], wrapped()))
        blog = make_repo("my blog", origin=False).path
        said = ours.text("set_working_directory", {"working_directory": str(blog)})
        command = re.search("`(.*)`", other.error("edit"))[1]
        assert command in said
        assert mcp_here(*shlex.split(command)[1:]).returncode == 0
        assert ran_in(other) == str(blog)

    def test_for_a_shell_in_a_project_that_is_not_opened(self, connect, repo, make_repo):
        host, blog = (
            connect(wrapped(), roots=[repo.path], name="claude-code"),
            make_repo("blog").path,
        )
        assert "/add-dir" in host.error("echo", meta=record_hook("toolu_1", blog))
        host.roots = [repo.path, blog]
        assert ran_in(host, shell=blog) == str(blog)

    def test_for_a_host_that_was_launched_at_home_where_only_the_hook_knows(
        self, connect, repo, home
    ):
        ours, other = (connect(c, cwd=home) for c in ([*MCP_HERE, "serve"], wrapped()))
        shell = record_hook("toolu_1", repo.path)
        assert "set_working_directory" in other.error("edit", meta=shell)
        assert "projects add" not in other.error("edit", meta=shell)
        ours.text("set_working_directory", {"working_directory": str(repo.path)}, shell)
        assert ran_in(other, shell=repo.path) == str(repo.path)

    def test_for_no_project_and_no_tool_to_name_one(self, connect, repo):
        host = connect(wrapped())
        for said in host.error("status"), host.call("edit")["content"][1]["text"]:
            assert ("MCP_HERE_PROJECT" in said, "set_working_directory" in said) == (True, False)
        assert ran_in(connect(wrapped(), env={"MCP_HERE_PROJECT": repo.path})) == str(repo.path)

    def test_for_a_worktree_whose_repository_is_out_of_reach(self, connect, repo):
        tree, away = repo.worktree("fix", repo.path.with_name("fix")), repo.path.with_name("away")
        repo.path.rename(away)
        host = connect(wrapped(), cwd=tree.path)
        assert re.search("mount the repository.*MCP_HERE_REPO.*repair", host.error("list_issues"))
        stated = connect(wrapped(), cwd=tree.path, env={"MCP_HERE_REPO": "acme/widgets"})
        assert stated.json("list_issues")["arguments"]["repo"] == "widgets"
        Repository(away).git("worktree", "repair")
        assert host.json("list_issues")["arguments"]["repo"] == "widgets"

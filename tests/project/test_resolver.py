import shutil

import pytest
from support.repos import Repository
from support.system import remove

from mcp_here import HereError, NoProject
from mcp_here.hosts import claude_code_hook
from mcp_here.project.clues import Clues, Query
from mcp_here.project.disk import Disk

ORDER = ["argument", "chosen", "config", "meta", "hook", "roots", "environment", "cwd"]


def hooked(directory):
    claude_code_hook.record("toolu_1", str(directory))
    return {"claudecode/toolUseId": "toolu_1"}


@pytest.mark.parametrize("winner", ORDER)
def test_the_first_source_that_speaks_wins(winner, server, tmp_path):
    at = {source: tmp_path.resolve() / source for source in ORDER[ORDER.index(winner) :]}
    for folder in at.values():
        (folder / ".blue").mkdir(parents=True)
    env = {
        "CLAUDE_PROJECT_DIR": at.get("environment", ""),
        "MCP_HERE_PROJECT": at.get("config", ""),
    }
    meta = hooked(at["hook"]) if "hook" in at else {}
    if "meta" in at:
        meta["codex/sandbox-state-meta"] = {"sandboxCwd": at["meta"].as_uri()}
    told = {"meta": meta, "roots": [at["roots"]] if "roots" in at else []}
    running = server(at["cwd"], env)
    if "chosen" in at:
        running.choose(at["chosen"], **told)
    project = running.project(at.get("argument"), **told)
    assert (project.source, project.root) == (winner, at[winner])


def test_roots_are_asked_for_only_when_they_could_matter(server, repo):
    pinned = server(project=str(repo.path))
    assert not pinned.resolver.needs_roots(Clues(), Query())
    pinned.choose("src")
    assert pinned.resolver.needs_roots(Clues(), Query())
    assert server(repo.path).resolver.needs_roots(Clues(), Query())


def test_a_relative_argument_starts_from_the_agents_directory(server, repo, make_repo):
    running, roots = server(make_repo("elsewhere").path), [repo.path / "src"]
    assert running.project(".", roots=roots).directory == repo.path / "src"
    assert running.project("..", roots=roots).directory == repo.path


def test_a_change_that_leaves_no_trace_shows_within_a_minute(server, repo, monkeypatch):
    now = [0]
    running = server(repo.path / "src", clock=lambda: now[0])
    monkeypatch.setattr(Disk, "had_settled", lambda disk: True)
    monkeypatch.setattr(Disk, "is_unchanged", lambda disk: True)
    assert running.project().root == repo.path
    (repo.path / "src" / ".blue").mkdir()
    now[0] += 60
    assert running.project().root == repo.path / "src"


def test_a_relative_argument_with_no_project_is_refused(server):
    with pytest.raises(NoProject, match="relative"):
        server().project("tmp")


@pytest.mark.parametrize("value", ["${workspaceFolder}", "${workspaceFolder}/sub"])
def test_an_unexpanded_variable_is_unset_everywhere(value, server, repo):
    env = dict.fromkeys(["MCP_HERE_PROJECT", "CLAUDE_PROJECT_DIR", "MCP_HERE_REPO"], value)
    project = server(repo.path, env, project=value).project(value, roots=[value])
    assert (project.source, str(project.repo)) == ("cwd", "github.com/acme/widgets")


def test_a_wrong_explicit_clue_is_an_error_not_a_fallback(server, repo):
    with pytest.raises(HereError, match=r"Directory does not exist: .*gone \(from --project\)"):
        server(repo.path, project=str(repo.path / "gone")).project()
    with pytest.raises(HereError, match="Path is not a directory"):
        server(repo.path).project("README.md")
    with pytest.raises(HereError, match="--project is relative"):
        server("/", project=".").project()


def test_useless_roots_are_skipped_and_the_reasons_kept(server, repo, home):
    missing = (home / "nowhere").as_uri()
    useless = [home, home.anchor, "https://me:secret@example.com/x", missing, {"uri": 7}]
    assert server().project(roots=[*useless, str(repo.path)]).root == repo.path
    with pytest.raises(NoProject) as raised:
        server().project(roots=useless)
    for reason in "home folder", "system folder", "not a local folder", "does not exist":
        assert reason in str(raised.value)
    assert "secret" not in str(raised.value)


def test_a_removed_worktree_is_not_replaced_by_the_main_checkout(server, repo):
    tree = repo.worktree("fix")
    running = server(repo.path, {"CLAUDE_PROJECT_DIR": repo.path})
    assert running.project(roots=[tree.path]).branch == "fix"
    repo.git("worktree", "remove", tree.path)
    with pytest.raises(HereError, match="no longer exists"):
        running.project(roots=[tree.path])
    with pytest.raises(HereError, match="also has open"):
        running.folder_to_write(roots=[tree.path, repo.path])
    assert running.project(repo.path, roots=[tree.path]).branch == "main"


def test_nor_is_one_that_was_beside_it(server, repo, make_repo, tmp_path):
    running, gone = server(repo.path, {"CLAUDE_PROJECT_DIR": repo.path}), tmp_path / "widgets-fix"
    with pytest.raises(HereError, match="no longer exists"):
        running.project(roots=[gone, make_repo("added").path], host="claude-code")
    with pytest.raises(HereError, match="no longer exists"):
        running.project(meta=hooked(gone), roots=[repo.path])
    in_a_container = server(repo.path).folder_to_write(roots=["/host/widgets"], host="claude-code")
    assert in_a_container == str(repo.path)


def test_nor_one_that_any_host_was_seen_in(server, repo, tmp_path):
    running, tree = server(repo.path), repo.worktree("fix", tmp_path.resolve() / "beside")
    assert running.project(roots=[tree.path]).branch == "fix"
    repo.git("worktree", "remove", tree.path)
    with pytest.raises(HereError, match="no longer exists"):
        running.project(roots=[tree.path])


def test_a_variable_that_is_not_a_hosts_placeholder_is_not_passed_over(server, repo):
    with pytest.raises(HereError, match="Directory does not exist"):
        server(repo.path).project("$CODE/other")


def test_workspace_folder_paths_is_tried_whole_and_then_split(server, make_repo):
    odd, plain = make_repo("a,b"), make_repo("plain")
    assert server(env={"WORKSPACE_FOLDER_PATHS": odd.path}).project().root == odd.path
    assert (
        server(env={"WORKSPACE_FOLDER_PATHS": f"/nowhere,{plain.path}"}).project().root
        == plain.path
    )


class TestWalkingUp:
    @pytest.mark.parametrize("marker", [".jj", ".hg", ".blue", "project.faf", "mine.toml"])
    def test_stops_at_the_nearest_marker(self, marker, server, repo):
        repo.write({f"app/{marker}": "", "app/deep/x": ""})
        project = server(repo.path / "app/deep", markers=("mine.toml",)).project()
        assert project.root == repo.path / "app"
        assert project.git_root == (None if marker in (".jj", ".hg") else repo.path)

    def test_does_not_pass_a_nested_worktree(self, server, repo):
        tree = repo.worktree("fix")
        project = server(tree.path / "src").project()
        assert (project.root, project.branch, project.repo.name) == (tree.path, "fix", "widgets")

    def test_ignores_a_repository_in_home(self, server, home):
        dotfiles = Repository.create(home)
        dotfiles.git("remote", "add", "origin", "git@github.com:me/dotfiles.git")
        with pytest.raises(NoProject):
            server(home / "src").project()
        project = server().project(roots=[home / "src"])
        assert (project.root, project.repo, project.branch) == (home / "src", None, None)
        assert server().project(home).repo.name == "dotfiles"

    def test_a_damaged_repository_is_not_taken_for_the_one_around_it(self, server, repo):
        (repo.path / "src/.git").mkdir()
        with pytest.raises(HereError, match="Not a git repository"):
            server(repo.path / "src").repo()

    def test_finds_a_bare_repository(self, server, repo, tmp_path):
        repo.git("clone", "--quiet", "--bare", ".", tmp_path / "bare.git")
        project = server(tmp_path / "bare.git/refs").project()
        assert (project.git_root, project.branch) == (tmp_path.resolve() / "bare.git", "main")

    def test_sees_a_new_marker_and_a_moved_link_at_once(self, server, repo, make_repo, tmp_path):
        running, link, other = server(), tmp_path / "link", make_repo("other")
        link.symlink_to(repo.path / "src")
        assert running.project(link).root == repo.path
        repo.write({"src/.blue": ""})
        assert running.project(link).root == repo.path / "src"
        link.unlink()
        link.symlink_to(other.path)
        assert running.project(link).root == other.path


class TestTheLaunchDirectory:
    def test_is_refused_in_the_servers_own_checkout(self, server, repo):
        running = server(repo.path, code=[repo.path / "src/app.py"])
        with pytest.raises(NoProject, match="own checkout"):
            running.project()
        assert running.project(roots=[repo.path]).root == repo.path

    def test_counts_for_a_server_that_the_project_has_installed(self, server, repo):
        repo.write({".venv/pyvenv.cfg": ""})
        code = [".venv/bin/server", ".venv/lib/site-packages/s/x.py", "node_modules/s/index.js"]
        assert server(repo.path, code=[repo.path / f for f in code]).project().root == repo.path

    def test_is_refused_in_a_plugin_cache(self, server, home):
        plugin = Repository.create(home / ".codex/plugins/cache/x/y/1.0")
        with pytest.raises(NoProject, match="package cache"):
            server(plugin.path).project()

    def test_above_several_clones_suggests_them(self, server, make_repo, tmp_path):
        one, two = make_repo("one"), make_repo("two")
        with pytest.raises(NoProject) as raised:
            server(tmp_path, can_choose=True).project()
        assert f"{one.path}, {two.path}" in raised.value.fix
        assert "set_working_directory" in raised.value.fix

    def test_may_have_been_deleted(self, server, repo):
        running = server(repo.path / "src")
        remove(repo.path / "src")
        with pytest.raises(NoProject, match="does not exist"):
            running.project()


class TestSeveralRoots:
    @pytest.fixture
    def roots(self, make_repo):
        return [make_repo("one").path, make_repo("two").path]

    def test_are_listed_and_not_guessed_between(self, server, roots):
        with pytest.raises(NoProject, match=r"(?s)Several projects.*one.*two"):
            server(env={"CLAUDE_PROJECT_DIR": roots[0]}).project(roots=roots)

    def test_in_one_project_are_no_problem(self, server, repo):
        assert server().project(roots=[repo.path / "src", repo.path]).directory.name == "src"

    def test_claude_codes_first_is_current(self, server, roots):
        assert server(roots[1]).project(roots=roots, host="claude-code").root == roots[0]

    def test_the_launch_directory_settles_it_from_any_worktree(self, server, roots):
        tree = Repository(roots[1]).worktree("fix")
        assert server(tree.path).project(roots=roots).root == roots[1]

    def test_the_users_answer_is_kept(self, server, roots):
        running = server()
        assert running.project(roots=roots, pick=str(roots[1])).source == "chosen"
        assert running.project(roots=roots).root == roots[1]

    def test_an_answer_that_was_not_offered_counts_as_declining(self, server, roots, repo):
        running = server()
        assert running.find(roots=roots, pick=str(repo.path)).place is None
        assert running.find(roots=roots).options == ()


class TestAChosenDirectory:
    def test_outlasts_a_cd_but_not_a_worktree(self, server, repo, make_repo):
        running, other, tree = server(), make_repo("other"), repo.worktree("fix")
        running.choose(other.path, roots=[repo.path])
        repo.write({"src/.blue": ""})
        assert running.project(roots=[repo.path / "src"]).root == other.path
        assert running.project(roots=[tree.path]).root == tree.path
        assert running.project(roots=[repo.path]).root == repo.path

    def test_belongs_to_one_codex_thread(self, server, repo, make_repo):
        def thread(id):
            return {"x-codex-turn-metadata": {"thread_id": id, "workspaces": {str(repo.path): {}}}}

        running, other = server(), make_repo("other")
        running.choose(other.path, meta=thread("a"))
        assert running.project(meta=thread("a")).root == other.path
        assert running.project(meta=thread("b")).root == repo.path

    def test_lapses_after_an_idle_hour_where_the_host_gave_nothing(self, server, repo):
        now = [0]
        running = server(clock=lambda: now[0])
        running.choose(repo.path)
        for now[0] in 3000, 6000:
            assert running.project().root == repo.path
        now[0] += 3601
        assert running.find().place is None
        running.choose(repo.path / "src", roots=[repo.path])
        now[0] += 3601
        assert running.project(roots=[repo.path]).source == "chosen"

    def test_that_has_gone_is_an_error(self, server, repo):
        running = server(repo.path)
        running.choose("src")
        shutil.rmtree(repo.path / "src")
        with pytest.raises(HereError, match="chosen earlier"):
            running.project()


class TestTheHook:
    def test_in_a_worktree_leaves_no_doubt(self, server, repo):
        tree = repo.worktree("fix")
        found = server().find(meta=hooked(tree.path), roots=[repo.path])
        assert (found.project.branch, found.doubts, found.opening.folder) == ("fix", {}, tree.path)

    def test_in_an_unopened_repository_keeps_the_hosts_as_an_alternative(
        self, server, repo, make_repo
    ):
        lib = make_repo("widgets/vendor/lib")
        found = server().find(meta=hooked(lib.path), roots=[repo.path])
        assert found.project.root == lib.path
        assert list(map(str, found.project.alternatives)) == [
            "github.com/acme/widgets",
            str(repo.path),
        ]
        assert found.opening.folder == repo.path
        with pytest.raises(HereError, match="two folders"):
            server().folder_to_write(meta=hooked(lib.path), roots=[repo.path])
        assert server().folder_to_write(lib.path, meta=hooked(lib.path), roots=[repo.path])

    def test_below_a_root_with_no_marker_keeps_that_root(self, server, tmp_path):
        (tmp_path / "notes").mkdir()
        project = server().project(meta=hooked(tmp_path / "notes"), roots=[tmp_path])
        assert (project.root, project.alternatives) == (tmp_path.resolve(), ())

    @pytest.mark.parametrize("target", [".git", ".git/worktrees/fix"])
    def test_a_folder_that_only_claims_to_be_a_worktree_is_not_opened(self, target, server, repo):
        repo.worktree("fix")
        repo.write({"vendor/lib/.git": f"gitdir: {repo.path / target}\n"})
        found = server().find(meta=hooked(repo.path / "vendor/lib"), roots=[repo.path])
        assert found.opening.folder == repo.path

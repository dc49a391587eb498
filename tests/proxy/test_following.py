"""One child for each project."""

import json
import os
import shutil
import sys

import psutil
import pytest
from support.command import ECHO, record_hook, wrapped
from support.echo_server import tool
from support.repos import Repository
from support.waiting import gone
from support.wire import SILENT, STATELESS

from mcp_here.project import saved
from mcp_here.proxy.relay.children import MOST_CHILDREN


def test_each_project_has_its_own_child_and_keeps_it(connect, era, repo, make_repo):
    tree, other = repo.worktree("fix"), make_repo("other")
    host = connect(
        wrapped(), era, cwd=repo.path / "src", roots=[], env={"CLAUDE_PROJECT_DIR": repo.path}
    )
    reports = []
    for folder in repo.path, tree.path, other.path / "src", repo.path:
        host.roots = [folder]
        reports.append(host.json("echo"))
    expected = repo.path / "src", tree.path / "src", other.path / "src", repo.path / "src"
    assert [report["cwd"] for report in reports] == list(map(str, expected))
    assert [report["calls"] for report in reports] == [1, 1, 1, 2]
    assert reports[1]["env"] == str(tree.path)


def test_a_new_child_hears_the_handshake_and_the_unused_first_one_goes(connect, repo):
    host = connect(wrapped(), roots=[repo.path])
    (first,) = psutil.Process(host.process.pid).children()
    host.request("logging/setLevel", {"level": "debug"})
    handshake = host.json("echo")["handshake"]
    assert handshake == ["initialize", "notifications/initialized", "logging/setLevel"]
    assert gone(first.pid)
    assert host.request("ping")["result"]["cwd"] == str(repo.path)


@pytest.mark.parametrize("method", ["resources/read", "prompts/get"])
def test_resources_and_prompts_follow_too(method, connect, era, repo):
    host = connect(wrapped(), era, roots=[repo.path])
    assert host.request(method, {"name": "x"})["result"]["cwd"] == str(repo.path)


def test_single_keeps_one_child(connect, repo):
    report = connect(wrapped("--single"), roots=[repo.path]).json("status")
    assert (report["cwd"], report["arguments"]) == (
        os.path.abspath("/"),
        {"repo_path": str(repo.path)},
    )


def test_a_sub_agent_in_a_worktree_is_followed_by_the_hook(connect, era, repo):
    tree = repo.worktree("agent")
    host = connect(wrapped(), era, cwd=repo.path, roots=[repo.path], name="claude-code")
    report = host.json("roots", meta=record_hook("toolu_1", tree.path))
    assert report["cwd"] == str(tree.path)
    assert [root["uri"] for root in report["answer"]["roots"]] == [
        tree.path.as_uri(),
        repo.path.as_uri(),
    ]
    assert host.json("echo", meta={"claudecode/toolUseId": "toolu_2"})["cwd"] == str(repo.path)


def test_no_child_starts_where_only_a_cd_or_an_argument_points(connect, repo, make_repo):
    lib = make_repo("widgets/vendor/lib")
    host = connect(wrapped(), cwd=repo.path, roots=[repo.path])
    strayed = record_hook("toolu_1", lib.path)
    report, note = host.call("edit", meta=strayed)["content"]
    assert json.loads(report["text"])["cwd"] == str(repo.path)
    assert f"not in {lib.path}." in note["text"]
    beside = record_hook("toolu_2", make_repo("beside").path)
    assert "has not opened" in host.error("echo", meta=beside)
    assert "two folders" in host.error("commit", meta=strayed)
    for report in (
        host.json("status", meta=strayed),
        host.json("status", {"repo_path": "vendor/lib"}),
    ):
        assert (report["arguments"], report["cwd"]) == (
            {"repo_path": str(lib.path)},
            str(repo.path),
        )
    host.roots = [repo.path, lib.path]
    assert host.json("echo", meta=strayed)["cwd"] == str(lib.path)


def test_a_choice_starts_no_child_above_or_beside_its_folder_but_in_a_project(connect, home, repo):
    (notes := home / "notes").mkdir()
    host = connect(wrapped("--directory-tools"), cwd=home)
    for folder in notes, repo.path:
        host.text("set_working_directory", {"working_directory": str(folder)})
        assert host.json("echo")["cwd"] == str(folder)
    for folder in home.parent, repo.path.parent:
        host.text("set_working_directory", {"working_directory": str(folder)})
        assert "projects add" in host.error("echo")


def test_a_removed_worktree_is_refused_and_a_remade_one_gets_a_new_child(connect, repo):
    tree = repo.worktree("fix")
    host = connect(wrapped(), cwd=repo.path, roots=[tree.path])
    before = host.json("echo")["pid"]
    repo.git("worktree", "remove", tree.path)
    assert "no longer exists" in host.error("echo")
    repo.git("worktree", "add", "--quiet", tree.path, "fix")
    assert host.json("echo")["pid"] != before


@pytest.mark.parametrize("kind", ["script", "program"])
def test_a_relative_command_still_runs_the_same_code(kind, connect, repo, make_repo):
    if kind == "program" and os.name == "nt":
        pytest.skip("needs a shebang")
    with open(ECHO[1]) as source:
        repo.write(
            {"bin/server.py": f"#!{sys.executable}\n{source.read()}", ".env": "", "my.cfg": ""}
        )
    (repo.path / "bin/server.py").chmod(0o755)
    other = make_repo("other")
    other.write({"bin/server.py": "raise SystemExit('the wrong code')", "my.cfg": ""})
    command = ["./bin/server.py", "src", ".", "my.cfg", "--env=.env"]
    server = [sys.executable, *command] if kind == "script" else command
    report = connect(wrapped(server=server), cwd=repo.path, roots=[other.path]).json("echo")
    assert report["cwd"] == str(other.path)
    assert report["argv"] == ["src", ".", "my.cfg", f"--env={repo.path / '.env'}"]


def test_a_server_that_runs_its_own_folder_stays_there_and_is_not_taken_for_the_project(
    connect, repo, make_repo
):
    shutil.copy(ECHO[1], repo.path / "mine.py")
    host = connect(wrapped(server=[sys.executable, "-m", "mine"]), cwd=repo.path, roots=[])
    assert "own checkout" in host.error("list_issues")
    host.roots = [make_repo("other").path]
    report = host.json("list_issues")
    assert (report["cwd"], report["arguments"]["repo"]) == (str(repo.path), "other")


def test_root_in_the_command_is_the_project(connect, era, repo):
    host = connect(wrapped(server=[*ECHO, "--dir={root}"]), era, roots=[])
    assert "No project is known" in host.error("echo")
    for folder in repo.path, repo.worktree("fix").path:
        host.roots = [folder / "src"]
        assert host.json("echo")["argv"] == [f"--dir={folder}"]


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_folders_name_is_not_run_by_a_shell(connect, make_repo):
    odd = make_repo("a;touch b", origin=False)
    server = ["sh", "-c", f"exec {ECHO[0]} {ECHO[1]} {{root}}"]
    assert "as syntax" in connect(wrapped(server=server), roots=[odd.path]).error("echo")


def test_the_host_is_told_when_the_new_childs_tools_differ(connect, era, repo, make_repo):
    same, different = make_repo("same"), make_repo("different")
    different.write({"tools.json": json.dumps([tool("echo", ["cwd"])])})
    host = connect(wrapped(), era, cwd=repo.path, roots=[same.path])
    if era == STATELESS:
        host.start("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
    host.tools()
    host.call("echo")
    host.roots = [different.path]
    assert host.json("echo")["arguments"] == {"cwd": str(different.path)}
    methods = [notice["method"].rpartition("/")[2] for notice in host.notifications]
    assert methods == ["acknowledged"] * (era == STATELESS) + ["list_changed"]
    assert list(host.tools()) == ["echo"]


def test_two_childrens_questions_do_not_cross(connect, repo):
    folders = [repo.path, repo.worktree("a").path, repo.worktree("b").path]
    host = connect(wrapped(), cwd=repo.path, pick=lambda options: "yes")
    metas = [{"mcp-here/project": {"directory": str(folder)}} for folder in folders]
    ids = [host.start("tools/call", {"name": "confirm"}, meta) for meta in metas]
    reports = [json.loads(host.wait(id)["result"]["content"][0]["text"]) for id in ids]
    assert [report["cwd"] for report in reports] == list(map(str, folders))


def test_only_idle_children_are_retired(connect, tmp_path):
    host = connect(wrapped(), roots=[])

    def visit(number, **params):
        (folder := tmp_path.resolve() / str(number)).mkdir(exist_ok=True)
        host.roots = [folder]
        return host.request("tools/call", {"name": "echo", **params})["result"]

    task = visit(0, task={})["task"]["taskId"]
    oldest_idle = json.loads(visit(1)["content"][0]["text"])["pid"]
    for number in range(2, MOST_CHILDREN + 1):
        visit(number)
    assert gone(oldest_idle)
    assert len(psutil.Process(host.process.pid).children()) == MOST_CHILDREN
    assert host.request("tasks/get", {"taskId": task})["result"]["cwd"] == str(
        tmp_path.resolve() / "0"
    )


def test_one_childs_death_leaves_the_others(connect, repo):
    tree = repo.worktree("fix")
    host = connect(wrapped(), cwd=repo.path, roots=[repo.path])
    host.call("echo")
    host.roots = [tree.path]
    died = host.request("tools/call", {"name": "echo", "arguments": {"exit": 3}})
    assert "status 3" in died["error"]["message"]
    assert host.json("echo")["cwd"] == str(tree.path)


def test_a_child_that_cannot_start_is_not_replaced_by_another_projects(connect, repo, make_repo):
    repo.write({"tools.json": "not json"})
    host = connect(wrapped(), cwd=make_repo("other").path, roots=[repo.path])
    assert f"did not start in {repo.path}" in host.error("echo")
    assert host.json("status")["arguments"] == {"repo_path": str(repo.path)}


def test_one_that_cannot_leave_an_opened_project_does_not_answer_for_another(
    connect, repo, make_repo
):
    shutil.copy(ECHO[1], repo.path / "mine.py")
    roots = [make_repo("other").path, repo.path]
    server = [sys.executable, "-m", "mine"]
    host = connect(wrapped(server=server), cwd=repo.path, roots=roots, name="claude-code")
    assert "would be another program" in host.error("echo")


def test_among_several_projects_the_launch_directory_is_not_a_third(connect, repo, make_repo):
    host = connect(wrapped(), cwd=repo.path, roots=[make_repo("a").path, make_repo("b").path])
    assert "Several projects" in host.error("echo")


def test_a_late_answer_to_one_child_does_not_reach_another(connect, repo, tmp_path):
    host = connect(wrapped(), roots=[repo.path], env={"ECHO_LOG": tmp_path / "log"})
    host.call("echo")
    host.send({"id": 0, "result": {"action": "accept"}})
    host.call("echo")
    assert b"accept" not in (tmp_path / "log").read_bytes()


def test_a_task_id_that_two_children_claim_goes_to_neither(connect, repo):
    host = connect(wrapped(), roots=[])
    for folder in repo.path, repo.worktree("fix").path:
        host.roots = [folder]
        host.request("tools/call", {"name": "echo", "task": {"id": "1"}})
    assert "two claim it" in host.request("tasks/result", {"taskId": "1"})["error"]["message"]


def test_a_root_command_never_serves_a_call_about_another_folder(connect, repo, make_repo):
    lib = make_repo("widgets/vendor/lib")
    host = connect(wrapped("--map", "{root}=/work", server=[*ECHO, "{root}"]), roots=[repo.path])
    assert host.json("status")["arguments"] == {"repo_path": "/work"}
    inside = host.json("status", meta=record_hook("toolu_1", lib.path))
    assert (inside["arguments"], inside["argv"]) == (
        {"repo_path": "/work/vendor/lib"},
        [str(repo.path)],
    )
    assert "has not opened" in host.error(
        "status", meta=record_hook("toolu_2", make_repo("b").path)
    )


def test_a_container_is_in_as_much_doubt_though_every_worktree_is_at_work(connect, repo):
    tree = repo.worktree("fix")
    host = connect(wrapped("--map", "{root}=/work", server=[*ECHO, "{root}"]), roots=[repo.path])
    for given in {}, {"repo_path": "/work"}:
        assert json.dumps({"repo_path": str(tree.path)}) in host.error("commit", given)
    for folder in tree.path, repo.path:
        report = host.json("commit", {"repo_path": str(folder)})
        assert (report["arguments"], report["argv"]) == ({"repo_path": "/work"}, [str(folder)])


def test_a_nested_wrap_gets_its_own_answers(connect, era, repo):
    host = connect(wrapped(server=wrapped()), era, roots=[])
    assert host.json("echo")["calls"] == 1


class TestDirectoryTools:
    def test_give_a_project_to_a_host_with_none(self, connect, era, repo):
        host = connect(wrapped("--directory-tools"), era, env={"ECHO_PAGE": 3})
        assert list(host.tools())[-2:] == ["set_working_directory", "get_working_directory"]
        assert "Call set_working_directory" in host.error("list_issues")
        said = host.text("set_working_directory", {"working_directory": str(repo.path)})
        assert said.startswith(f"Working directory set to: {repo.path}\n")
        assert host.text("get_working_directory").startswith(
            f"Agent working directory: {repo.path}\n"
        )
        missing = repo.path / "nope"
        refusal = host.error("set_working_directory", {"working_directory": str(missing)})
        assert refusal == f"Error: Directory does not exist: {missing}"
        report = host.json("list_issues")
        assert (report["cwd"], report["arguments"]["repo"]) == (str(repo.path), "widgets")

    def test_open_only_a_saved_project_where_the_host_has_its_own(self, connect, repo, make_repo):
        other = make_repo("other")
        host = connect(wrapped("--directory-tools"), roots=[repo.path])
        host.call("set_working_directory", {"working_directory": str(other.path)})
        assert "has not opened" in host.error("echo")
        saved.add("other", other.path)
        assert host.json("echo")["cwd"] == str(other.path)


class TestAServerThatCannotLeaveItsRepository:
    """Like `make mcp`, `python -m mine` would be another program in another project."""

    @pytest.fixture
    def host(self, connect, era, repo):
        with open(ECHO[1]) as source:
            repo.commit("Add a server", {"mine.py": source.read()})
        server = wrapped(server=[sys.executable, "-m", "mine"])
        return connect(server, era, cwd=repo.path, roots=[repo.path])

    def test_is_held_once_the_host_has_left_it(self, host, repo, make_repo):
        assert host.json("edit")["cwd"] == str(repo.path)
        host.roots = [make_repo("other").path]
        for name in "edit", "edit", "echo":
            assert "would be another program" in host.error(name)
        assert host.json("list_issues")["arguments"]["repo"] == "other"

    def test_may_be_in_its_own_checkout_and_then_only_says_so(self, host, repo, make_repo):
        host.roots = [make_repo("other").path]
        assert f"the server runs in {repo.path}" in host.call("echo")["content"][1]["text"]
        assert all("call it again" in host.error(name) for name in ("edit", "unlisted"))
        assert host.json("edit")["cwd"] == str(repo.path)

    def test_does_not_run_a_clone_that_took_a_worktrees_place(self, host, repo, make_repo):
        host.call("edit")
        tree = repo.worktree("fix", repo.path.with_name("fix"))
        host.roots = [tree.path]
        assert host.json("edit")["cwd"] == str(tree.path)
        repo.git("worktree", "remove", "--force", tree.path)
        make_repo("fix").write({"mine.py": "open('ran', 'w')"})
        assert "would be another program" in host.error("edit")
        assert not (tree.path / "ran").exists()

    def test_follows_a_moved_worktree_once_that_is_repaired(self, host, repo):
        host.call("edit")
        moved = Repository(repo.worktree("fix").path.rename(repo.path.with_name("moved")))
        host.roots = [moved.path]
        assert "would be another program" in host.error("edit")
        moved.git("worktree", "repair")
        assert host.json("edit")["cwd"] == str(moved.path)


class TestAfterAMove:
    @pytest.fixture
    def host(self, connect, era, repo):
        env = {"ECHO_CAPABILITIES": "tools resources prompts"}
        host = connect(
            wrapped(), era, cwd=repo.path, roots=[repo.path], env=env, name="claude-code"
        )
        if era == STATELESS:
            wanted = {"resourcesListChanged": True, "promptsListChanged": True}
            host.start("subscriptions/listen", {"notifications": wanted})
        return host

    @pytest.mark.parametrize(
        "method", ["resources/list", "resources/templates/list", "prompts/list"]
    )
    def test_the_host_is_told_and_lists_the_new_projects(self, method, host, repo):
        kind, tree = method.partition("/")[0], repo.worktree("fix")
        assert host.greeting["capabilities"][kind] == {"listChanged": True}
        assert host.request(method)["result"]["cwd"] == str(repo.path)
        host.roots = [tree.path]
        host.call("echo")
        assert host.notifications[-1]["method"] == f"notifications/{kind}/list_changed"
        assert host.request(method)["result"]["cwd"] == str(tree.path)

    def test_a_list_follows_the_agents_shell_though_no_hook_runs_for_it(self, host, repo):
        tree = repo.worktree("fix")
        host.call("echo", meta=record_hook("toolu_1", tree.path))
        assert host.request("resources/list")["result"]["cwd"] == str(tree.path)

    @pytest.mark.parametrize("method", ["resources/list", "resources/read"])
    def test_nothing_from_before_can_be_in_the_hosts_cache(self, method, host):
        result = host.request(method, {"uri": "notes://today"})["result"]
        assert (result["ttlMs"], result["cacheScope"]) == (0, "private")

    def test_a_value_from_before_is_sent_as_given_with_a_note(self, host, repo, make_repo):
        earlier = {name: host.json(name)["arguments"] for name in ("list_issues", "status")}
        host.roots = [other := make_repo("other").path]
        for name, current in ("list_issues", "github.com/acme/other"), ("status", str(other)):
            report, note = host.call(name, earlier[name])["content"]
            assert json.loads(report["text"])["arguments"] == earlier[name]
            assert json.dumps(current)[1:-1] in note["text"]
            assert len(host.call(name, earlier[name])["content"]) == 1


def test_a_server_that_refuses_to_listen_does_not_end_the_stream_that_we_promised(connect, repo):
    env = {"ECHO_CAPABILITIES": "tools resources", "ECHO_REFUSES": "subscriptions/listen"}
    host = connect(wrapped(), STATELESS, cwd=repo.path, roots=[repo.path], env=env)
    stream = host.start("subscriptions/listen", {"notifications": {"resourcesListChanged": True}})
    host.request("resources/list")
    host.roots = [repo.worktree("fix").path]
    host.call("echo")
    acknowledged, changed = host.notifications
    assert acknowledged["params"]["notifications"] == {"resourcesListChanged": True}
    assert changed["method"] == "notifications/resources/list_changed"
    assert not host.has_answered(stream)


def test_an_editors_placeholder_and_one_in_a_variable_are_the_project_too(connect, repo, make_repo):
    env = {"ECHO_SETTING": "{root}/memory.json", "UNRELATED": "${root}"}
    in_variable = connect(wrapped(), roots=[], env=env)
    in_command = connect(wrapped(server=[*ECHO, "${workspaceFolder}/docs", "${root}"]), roots=[])
    for folder in repo.path, make_repo("other").path:
        in_variable.roots = in_command.roots = [folder]
        assert in_variable.json("echo")["setting"] == f"{folder}/memory.json"
        assert in_command.json("echo")["argv"] == [f"{folder}/docs", "${root}"]
    in_command.roots = [repo.path / "src"]
    assert in_command.json("echo")["argv"][0] == f"{repo.path / 'src'}/docs"


def test_a_profiles_marker_finds_its_servers_root(connect, era, repo, tmp_path):
    repo.write({"services/a/.taskmaster/config.json": "{}"})
    (tmp_path / "t.json").write_text(json.dumps([tool("get_tasks", ["projectRoot"])]))
    env = {"ECHO_TOOLS": tmp_path / "t.json", "ECHO_NAME": "Task Master MCP Server"}
    host = connect(wrapped(), era, roots=[package := repo.path / "services/a"], env=env)
    for given in {}, {"projectRoot": "."}:
        report = host.json("get_tasks", given)
        assert (report["arguments"], report["cwd"]) == ({"projectRoot": str(package)}, str(package))


def test_a_list_is_answered_while_the_project_is_open_to_question(connect, repo, make_repo):
    host = connect(wrapped(), roots=[repo.path, make_repo("other").path], pick=min)
    assert "result" in host.request("prompts/list")
    assert "elicitation/create" not in host.asked


def test_a_question_is_taken_back_with_its_call_and_asked_again(connect, repo, make_repo):
    host = connect(wrapped(), roots=[repo.path, make_repo("other").path], pick=max)
    answer = host._answer
    host._answer = lambda request: SILENT if "params" in request else answer(request)
    abandoned = host.start("tools/call", {"name": "create_issue"})
    host.step()
    host.step()
    host.send({"method": "notifications/cancelled", "params": {"requestId": abandoned}})
    host._answer = answer
    assert host.json("create_issue")["arguments"]["repo"] == "widgets"
    assert [notice["method"] for notice in host.notifications] == ["notifications/cancelled"]

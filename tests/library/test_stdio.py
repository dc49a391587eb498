"""One suite for both frameworks. A server takes a second to start, so each test walks a story."""

import importlib
import json
import re

import fastmcp
import pytest
from mcp.server.mcpserver import MCPServer
from mcp_types import Root
from support.command import record_hook, wrapped
from support.wire import SILENT, STATELESS

from mcp_here import HereError, find_project
from mcp_here.project import saved

FAF_ROOT = {"uri": "file:///not/here", "name": "faf:repo=github.com/octocat/Hello-World"}


def test_tools_get_the_hosts_current_project(server, connect, era, repo, make_repo):
    host = connect(server(), era, roots=[])
    assert host.tools()["project"]["inputSchema"].get("properties", {}) == {}
    assert "No project is known" in host.error("project")
    assert host.text("optional") == "None None"

    host.roots = [
        "vscode-remote://wsl%2Bubuntu/p",
        r"C:\p",
        {"name": "no uri"},
        str(repo.path / "src"),
    ]
    found = host.json("project")
    assert (found["root"], found["source"], found["branch"]) == (str(repo.path), "roots", "main")

    host.roots, host.asked = [other := make_repo("other").path], []
    assert host.text("both") == f"{other} github.com/acme/other"
    assert host.asked == ["roots/list"]

    tree = repo.worktree("fix")
    host.roots = [repo.path]
    assert host.json("project", meta=record_hook("toolu_1", tree.path))["branch"] == "fix"
    assert "Traceback" not in host.stderr


def test_a_caller_or_the_authors_own_source_can_override_it(server, connect, era, repo, make_repo):
    other = make_repo("other").path
    host = connect(server(), era, roots=[repo.path])
    assert host.json("edit", {"cwd": "src"})["directory"] == str(repo.path / "src")
    assert host.json("edit", {"cwd": str(other)})["source"] == "argument"
    assert host.json("delegate", {"tool": "edit", "arguments": {"cwd": str(other)}})["root"] == str(
        other
    )
    assert "Directory does not exist" in host.error("edit", {"cwd": "nope"})
    undeclared = host.call("project", {"cwd": str(other)})
    assert str(other) not in undeclared["content"][0]["text"] or undeclared["isError"]

    assert host.text("create_issue", {"owner": "a", "repo": "b"}) == "github.com/a/b"
    assert host.text("create_issue", {"owner": "acme"}) == "github.com/acme/widgets"
    assert "half a repository's name" in host.error("create_issue", {"owner": "my-login"})
    assert "do not name a repository" in host.error("create_issue", {"owner": "..", "repo": "b"})

    assert host.json("project", meta={"ticket": str(other)})["root"] == str(other)
    assert host.text("repo", meta={"ticket": "a/b"}) == "tickets.example/a/b"


def test_a_tool_that_writes_is_refused_while_there_are_alternatives(
    server, connect, repo, make_repo
):
    repo.git("remote", "add", "upstream", "https://github.com/big/widgets")
    host = connect(server(), roots=[repo.path])
    assert host.text("repo") == "github.com/big/widgets"
    assert "acme/widgets" in host.error("create_issue")
    assert "acme/widgets" in host.error("delegate", {"tool": "create_issue", "arguments": {}})
    assert host.json("edit")["root"] == str(repo.path)

    strayed = record_hook("toolu_1", make_repo("widgets/vendor/lib").path)
    assert host.json("project", meta=strayed)["repo"]["name"] == "lib"
    assert "two folders" in host.error("edit", meta=strayed)


def test_an_author_names_markers_requires_one_and_keeps_to_one_forge(server, connect, repo):
    repo.write({"app/mine.toml": "", "app/x/y": ""})
    host = connect(server(markers="mine.toml", forge="gitlab.com"), roots=[repo.path / "app/x"])
    assert host.json("project")["root"] == str(repo.path / "app")
    assert "no remote on gitlab.com" in host.error("repo")
    assert host.json("project")["repo"] is None
    assert "Run `blue init`." in host.error("blue")
    (repo.path / ".blue").mkdir()
    assert host.json("blue")["root"] == str(repo.path)
    host.roots = [repo.worktree("fix").path]
    assert "has no .blue" in host.error("blue")


def test_the_user_is_asked_once_and_offered_saved_projects(server, connect, era, repo, make_repo):
    saved.add("shop", repo.path)
    roots, offered = [make_repo("one").path, make_repo("two").path], []
    host = connect(
        server(), era, roots=roots, pick=lambda options: offered.append(options) or "shop"
    )
    assert [host.json("project")["root"] for _ in range(2)] == [str(repo.path)] * 2
    assert offered == [[*map(str, roots), "shop"]]

    others = [make_repo("three").path, make_repo("four").path]
    host.roots, host.pick, host.asked = others, lambda options: None, []
    assert all("Several projects" in host.error("project") for _ in range(2))
    assert host.asked.count("elicitation/create") == 1


def test_one_option_adds_the_directory_tools(server, connect, era, repo):
    host = connect(server(directory_tools=True), era, roots=[])
    assert "Call set_working_directory" in host.error("project")
    said = host.call("set_working_directory", {"working_directory": str(repo.path)})
    assert said["content"][0]["text"].startswith(f"Working directory set to: {repo.path}\n")
    assert "structuredContent" not in said
    assert host.error("set_working_directory", {"working_directory": "README.md"}) == (
        f"Error: Path is not a directory: {repo.path / 'README.md'}"
    )
    assert host.json("project")["source"] == "chosen"


@pytest.mark.parametrize(
    "roots", [SILENT, {"code": -32601, "message": "no"}], ids=["silent", "error"]
)
def test_a_host_that_gives_no_roots_does_not_fail_the_call(roots, server, connect, repo, make_repo):
    host = connect(server(), cwd=repo.path, roots=roots)
    assert [host.json("project")["source"] for _ in range(2)] == ["cwd", "cwd"]
    host.roots = [other := make_repo("other").path]
    assert other in [type(other)(host.json("project")["root"]) for _ in range(5)]


def test_a_carried_repository_opens_no_file_and_starts_no_process(server, connect, era, repo):
    workspaces = {"/not/here": {"associated_remote_urls": {"origin": "git@github.com:c/codex.git"}}}
    host = connect(server(), era, roots=[FAF_ROOT])
    # The first call has the framework import what it loads lazily.
    host.text("repo")
    host.text("audit")
    assert host.text("repo") == "github.com/octocat/Hello-World"
    host.roots = []
    assert (
        host.text("repo", meta={"x-codex-turn-metadata": {"workspaces": workspaces}})
        == "github.com/c/codex"
    )
    assert host.text("repo", meta={"mcp-here/project": {"repo": "h.io/a/b"}}) == "h.io/a/b"
    assert host.json("audit") == []
    assert host.text("repo", meta={"mcp-here/project": {"directory": str(repo.path)}})
    assert any(event.startswith("subprocess") for event in host.json("audit"))


def test_it_agrees_with_the_proxy(server, connect, era, repo):
    host = connect(wrapped("--single", "--repo", "a/b", server=server()), era, roots=[repo.path])
    assert host.text("both") == f"{repo.path} github.com/a/b"
    assert host.asked == ["roots/list"]


def test_codex_is_asked_for_its_directory(server, connect, era):
    greeting = connect(server(), era, name="codex-mcp-client").greeting
    assert "codex/sandbox-state-meta" in greeting["capabilities"]["experimental"]


def test_the_sdk_needs_no_setup_and_fastmcp_says_that_it_does(
    server, framework, connect, era, repo
):
    host = connect([*server()[:-1], json.dumps(None)], era, roots=["not a uri", repo.path])
    if framework == "sdk":
        assert host.text("both") == f"{repo.path} github.com/acme/widgets"
    else:
        assert "mcp_here.fastmcp.setup(server)" in host.error("project")


@pytest.mark.parametrize("framework", ["sdk"], indirect=True)
def test_a_tools_own_question_is_answered_for_the_same_project(server, connect, repo, make_repo):
    def move_then_confirm(options):
        host.roots = [make_repo("other").path]
        return "yes"

    host = connect(server(), STATELESS, roots=[repo.path], pick=move_then_confirm)
    assert host.text("confirm") == f"{repo.path} yes"


def test_a_dismissed_question_is_asked_again(server, connect, repo, make_repo):
    host = connect(server(), STATELESS, roots=[repo.path, make_repo("other").path], pick=min)
    answer = host._answer
    host._answer = lambda request: {"action": "cancel"} if "params" in request else answer(request)
    assert "Several projects" in host.error("project")
    host._answer = answer
    assert host.json("project")["source"] == "chosen"


@pytest.mark.parametrize("form", [lambda p: [p], str, lambda p: [Root(uri=p.as_uri())]])
def test_find_project_takes_roots_in_any_form(form, repo, make_repo, monkeypatch):
    monkeypatch.chdir(make_repo("other").path)
    assert find_project(roots=form(repo.path)).root == repo.path


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"directory_tool": True}, TypeError),
        ({"sources": ["not a function"]}, TypeError),
        ({"forge": "gitlab"}, HereError),
        ({"markers": ["/"]}, HereError),
    ],
)
def test_setup_refuses_what_it_would_ignore(options, error, framework):
    with pytest.raises(error, match=r"directory_tool'|sources|forge|mark"):
        set_up(framework, **options)


def test_setup_takes_none_for_any_option_and_checks_the_stated_repository(framework, monkeypatch):
    set_up(framework, project=None, forge=None, markers=None, sources=None, allow=None)
    monkeypatch.setenv("MCP_HERE_REPO", "upstream-shop")
    with pytest.raises(HereError, match="MCP_HERE_REPO does not name"):
        set_up(framework)


def set_up(framework, **options):
    server = MCPServer("test") if framework == "sdk" else fastmcp.FastMCP("test")
    importlib.import_module(f"mcp_here.{framework}").setup(server, **options)


def test_a_tool_that_is_hard_to_undo_is_told_its_target(server, connect, era, repo):
    host = connect(server(), era, roots=[repo.path])
    assert '{"owner": "acme", "repo": "widgets"}' in host.error("delete_issue")
    assert host.text("delete_issue", {"owner": "acme", "repo": "widgets"})
    # This one has no parameter to name it with.
    assert f"It would act on {repo.path}" in host.error("tidy", {"what": "all"})
    for _ in range(2):
        assert host.text("tidy", {"what": "all"}) == f"{repo.path} github.com/acme/widgets"


def test_any_usual_folder_parameter_points_it_elsewhere(server, connect, repo, make_repo):
    other = str(make_repo("other").path)
    assert (
        connect(server(), roots=[repo.path]).json("lint", {"projectRoot": other})["root"] == other
    )


def test_what_a_hold_offers_leads_back_to_the_same_root(server, connect, repo):
    repo.commit("Add a package", {"pkg/mine.toml": ""})
    tree = repo.worktree("fix")
    host = connect(server(markers="mine.toml"), roots=[repo.path / "pkg"])
    offers = map(json.loads, re.findall("{.*}", host.error("format_code")))
    roots = [host.json("format_code", offer)["root"] for offer in offers]
    assert roots == [str(repo.path / "pkg"), str(tree.path / "pkg")]


class TestBehindWrap:
    def test_its_own_choice_reaches_the_process_that_gets_the_calls(self, server, connect, repo):
        tree = repo.worktree("fix")
        host = connect(wrapped(server=server(directory_tools=True)), cwd=repo.path)
        said = host.text("set_working_directory", {"working_directory": str(tree.path)})
        assert "this server only" in said
        assert host.json("edit")["root"] == str(tree.path)

    def test_wraps_own_failure_is_final(self, server, connect, repo):
        command = wrapped("--single", "--project", repo.path / "gone", server=server())
        assert "does not exist" in connect(command, roots=[repo.path]).error("project")

    def test_a_repository_stated_with_no_host_is_on_the_servers_forge(self, server, connect, repo):
        command = wrapped("--repo", "a/b", server=server(forge="gitlab.com"))
        assert connect(command, roots=[repo.path]).text("repo") == "gitlab.com/a/b"

    def test_the_servers_own_pin_and_choice_still_hold(self, server, connect, repo, make_repo):
        pinned, chosen = make_repo("pinned").path, make_repo("chosen").path
        command = wrapped(server=server(project=pinned, directory_tools=True))
        host = connect(command, roots=[repo.path])
        assert host.json("project")["root"] == str(pinned)
        host.text("set_working_directory", {"working_directory": str(chosen)})
        assert host.json("project")["root"] == str(chosen)

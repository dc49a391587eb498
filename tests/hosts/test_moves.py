"""An agent that moves, in the hosts where real servers are run, and in Claude Code above all."""

import json
import re

import pytest
from hosts.agent import (
    ENTER_WORKTREE,
    HOSTS,
    WITH_HOOK,
    command_in,
    report,
    results,
    shell,
    started_in_root,
    unconfined,
)
from hosts.rig import Scenario, Step, run
from support.command import MCP_HERE, wrapped
from support.echo_server import tool

pytestmark = pytest.mark.hosts


def calls(agent=None):
    return [Step(tool, agent=agent) for tool in ("list_issues", "status", "echo")]


def cell(texts):
    issues, status, echo = map(report, texts)
    return issues["arguments"]["repo"], status["arguments"]["repo_path"], echo["cwd"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_worktree_that_the_host_does_not_show(host, repo, git_server):
    repo.git("config", "user.name", "Agent")
    repo.git("config", "user.email", "agent@example.com")
    repo.write({"README.md": "The user's unfinished edit\n"})
    tree, start = repo.path.with_name("fix"), repo.git("rev-parse", "main")
    add, commit = {"files": ["README.md"]}, {"message": "Fix it"}
    steps = [
        command_in(host, repo.path, "git worktree add -b fix ../fix"),
        command_in(host, tree, "echo Fixed > README.md"),
        *(Step("git_add", add), Step("git_commit", commit)),
        Step("git_add", {**add, "repo_path": str(tree)}),
        Step("git_commit", {**commit, "repo_path": str(tree)}),
    ]
    install = [[*MCP_HERE, "install", "--yes"]]
    found = results(host, [git_server], repo.path, steps, setup=install, **unconfined(host))
    assert all("was not run" in text and f"{tree}" in text for text in found[:2])
    assert (repo.git("rev-parse", "main"), repo.git("status", "--short")) == (start, "M README.md")
    assert repo.git("show", "fix:README.md") == "Fixed"


@pytest.mark.parametrize("host", HOSTS)
def test_one_call_moves_a_hosts_servers_and_not_a_second_copys(host, repo, git_server, from_npm):
    tree = repo.worktree("fix", repo.path.with_name("fix"))
    repo.write({"where.txt": "in the main checkout"})
    tree.write({"where.txt": "in the worktree"})
    files = wrapped(server=[from_npm("mcp-server-filesystem"), "."])
    more = {"here": ["/bin/sh", "-c", '"$@"; exit', "sh", *MCP_HERE, "serve"], "files": files}
    look = [Step("git_status"), Step("read_text_file", {"path": "where.txt"}, server="files")]
    move = Step("set_working_directory", {"working_directory": str(tree.path)}, server="here")
    settings = {"model": "gpt-5.5"} if host == "codex" else {}
    options = {"more_servers": more, "second_copy": look, "settings": settings}
    steps = [*look, move, *look, look[0]]
    outcome = run(Scenario(host, wrapped(server=[git_server]), repo.path, steps, **options))

    def seen(texts):
        return [re.search(r"On branch \w+|in the \w+", text)[0] for text in texts]

    assert len(outcome.results) == len(steps), outcome.output
    assert seen(outcome.results[:2]) == ["On branch main", "in the main"]
    assert seen(outcome.results[3:]) == ["On branch fix", "in the worktree", "On branch fix"]
    assert seen(outcome.second_results) == ["On branch main", "in the main"]


def test_claude_code_shows_that_the_hook_cannot_write_and_makes_the_call(repo):
    options = {"settings": WITH_HOOK, "home_files": {".mcp-here": "in the way"}}
    options["host_args"] = ["--output-format", "stream-json", "--verbose"]
    outcome = run(Scenario("claude", wrapped(), repo.path, [Step("echo")], **options))
    assert report(outcome.results[0])["cwd"] == str(repo.path)
    assert "mcp-here cannot write" in outcome.output


def test_a_sub_agents_choice_is_its_own(repo):
    tree = repo.worktree("fix", repo.path.with_name("fix")).path
    task = {"description": "Look", "prompt": "LOOK-AROUND", "run_in_background": False}
    move = Step("set_working_directory", {"working_directory": str(tree)}, agent="LOOK-AROUND")
    steps = [Step("Agent", task, "builtin"), move, Step("echo", agent=move.agent), Step("echo")]
    _, *found = results(
        "claude", wrapped("--directory-tools"), repo.path, steps, settings=WITH_HOOK
    )
    assert [report(text)["cwd"] for text in found] == [str(tree), str(repo.path)]


def test_claude_code_enters_a_worktree(repo):
    tree = str(repo.path / ".claude/worktrees/fix")
    found = results("claude", wrapped(), repo.path, [*calls(), ENTER_WORKTREE, *calls()])
    assert cell(found[:3]) == ("widgets", str(repo.path), str(repo.path))
    assert cell(found[3:]) == ("widgets", tree, tree)


def test_claude_code_moves_into_an_added_repository(repo, make_repo):
    other = str(make_repo("other").path)
    options = {"settings": WITH_HOOK, "host_args": ["--add-dir", other]}
    found = results("claude", wrapped(), repo.path, [shell(f"cd {other}"), *calls()], **options)
    assert cell(found) == ("other", other, other)


def test_claude_code_runs_a_sub_agent_in_its_own_worktree(repo):
    task = {"description": "Look", "prompt": "LOOK-AROUND", "isolation": "worktree"}
    start = Step("Agent", {**task, "run_in_background": False}, "builtin")
    steps = [start, *calls("LOOK-AROUND"), *calls()]
    found = results("claude", wrapped(), repo.path, steps, settings=WITH_HOOK)
    name, path, cwd = cell(found[:3])
    assert (name, path) == ("widgets", cwd)
    assert cwd.startswith(str(repo.path / ".claude/worktrees/agent-"))
    assert cell(found[3:]) == ("widgets", str(repo.path), str(repo.path))


@pytest.mark.parametrize("host", HOSTS)
def test_one_call_summarizes_the_branch(host, repo):
    repo.git("switch", "--quiet", "-c", "cart")
    repo.commit("feat: add a shopping cart", {"src/cart.py": "def add():\n    pass\n"})
    server, steps = started_in_root([*MCP_HERE, "serve"]), [Step("generate_merge_request_summary")]
    (summary,) = results(host, server, repo.path / "src", steps)
    assert f"Project: {repo.path} " in summary
    assert "shopping cart" in summary


def test_claude_code_gets_the_worktrees_summary(repo):
    commit = shell(
        "git -c user.name=A -c user.email=a@example.com commit --allow-empty -m 'fix: mend it'"
    )
    steps = [ENTER_WORKTREE, commit, Step("generate_merge_request_summary")]
    (summary,) = results("claude", started_in_root([*MCP_HERE, "serve"]), repo.path / "src", steps)
    assert f"Project: {repo.path}/.claude/worktrees/fix " in summary
    assert "mend it" in summary.lower()


def test_claude_code_learns_the_tools_of_a_worktrees_server(repo):
    tree = repo.worktree("fix")
    tree.write({"tools.json": json.dumps([tool("echo"), tool("only_here")])})
    steps = [shell(f"cd {tree.path}"), Step("echo"), shell("sleep 1"), Step("only_here")]
    options = {"settings": WITH_HOOK, "env": {"ECHO_REFUSES": "server/discover"}}
    assert report(results("claude", wrapped(), repo.path, steps, **options)[1])["cwd"] == str(
        tree.path
    )

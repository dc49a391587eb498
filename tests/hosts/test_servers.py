"""Other people's servers, wrapped."""

import json
import re
import subprocess

import pytest
from hosts.agent import ENTER_WORKTREE, HOSTS, WITH_HOOK, results, shell, started_in_root
from hosts.rig import Step
from support.command import wrapped
from support.repos import Repository
from support.wire import Wire

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", HOSTS)
def test_mcp_server_git(host, repo, git_server):
    repo.git("switch", "--quiet", "-c", "only-here")
    server = started_in_root(wrapped(server=[git_server]))
    steps = [Step("git_status"), Step("git_log", {"repo_path": "."})]
    status, log = results(host, server, repo.path / "src", steps)
    assert "On branch only-here" in status
    assert "Start the project" in log


def test_mcp_server_git_held_to_the_project_by_its_flag(repo, git_server):
    server = started_in_root(wrapped(server=[git_server, "--repository", "{root}"]))
    (status,) = results("gemini", server, repo.path / "src", [Step("git_status")])
    assert "On branch main" in status


@pytest.mark.parametrize("move", ["EnterWorktree", "cd"])
def test_backlog_md_writes_where_the_agent_is(move, repo, from_npm):
    backlog = from_npm("backlog")
    init = [backlog, "init", "widgets", "--defaults", "--integration-mode", "none"]
    subprocess.run(init, cwd=repo.path, check=True, capture_output=True)
    repo.git("remote", "remove", "origin")
    repo.commit("Add a backlog")
    tree = repo.worktree("fix") if move == "cd" else Repository(repo.path / ".claude/worktrees/fix")
    steps = [shell(f"cd {tree.path}") if move == "cd" else ENTER_WORKTREE]
    steps = [
        Step("task_create", {"title": "Before"}),
        *steps,
        Step("task_create", {"title": "After"}),
    ]
    server = wrapped(server=[backlog, "mcp", "start"])
    results("claude", server, repo.path, steps, settings=WITH_HOOK)
    titles = [[p.stem.split()[-1] for p in r.path.glob("backlog/tasks/*.md")] for r in (repo, tree)]
    assert titles == [["Before"], ["After"]]


class Obliging(Wire):
    """A host with every capability, which says yes to everything."""

    @property
    def capabilities(self):
        tasks = {"requests": {"sampling": {"createMessage": {}}, "elicitation": {"create": {}}}}
        return {"roots": {}, "sampling": {}, "elicitation": {"form": {}, "url": {}}, "tasks": tasks}

    def _answer(self, request):
        if request["method"] == "sampling/createMessage":
            content = {"type": "text", "text": json.dumps(request["params"]["messages"])}
            return {"role": "assistant", "model": "none", "content": content}
        if request["method"] == "elicitation/create":
            return {"action": "accept", "content": {"name": "A", "interpretation": "a"}}
        return super()._answer(request)


def tour(host):
    """Uses every tool, prompt and resource. Returns all that the server said."""
    said = {"greeting": host.open().greeting}
    host.request("ping")
    while "get-roots-list" not in (tools := host.tools()):
        pass
    given = {"message": "hi", "messageType": "error", "location": "Chicago", "a": 1, "b": 2}
    given |= {"prompt": "hi", "duration": 0.2, "steps": 2, "topic": "tea", "data": "data:,tea"}
    given |= {"url": "http://127.0.0.1/never-opened", "elicitationId": "e"}
    for name, tool in tools.items():
        params = {"name": name, "arguments": given}
        if tool.get("execution", {}).get("taskSupport") == "required":
            task = host.request("tools/call", {**params, "task": {}})["result"]["task"]
            said[name] = host.request("tasks/result", {"taskId": task["taskId"]})
        elif not name.startswith("toggle-"):
            said[name] = host.request("tools/call", params, {"progressToken": name})
    for kind in "tools", "prompts", "resources", "resources/templates", "tasks":
        said[kind] = host.request(f"{kind}/list")
    given = {"city": "Oslo", "department": "Sales", "name": "A", "resourceType": "Text"}
    for prompt in said["prompts"]["result"]["prompts"]:
        params = {"name": prompt["name"], "arguments": {**given, "resourceId": "1"}}
        said[prompt["name"]] = host.request("prompts/get", params)
    for resource in said["resources"]["result"]["resources"]:
        said[resource["uri"]] = host.request("resources/read", {"uri": resource["uri"]})
    reference = {"type": "ref/prompt", "name": "completable-prompt"}
    asked = {"ref": reference, "argument": {"name": "department", "value": "E"}}
    said["completion"] = host.request("completion/complete", asked)
    said["level"] = host.request("logging/setLevel", {"level": "debug"})
    said["subscribe"] = host.request("resources/subscribe", {"uri": resource["uri"]})
    for name in "toggle-subscriber-updates", "toggle-simulated-logging":
        said[name] = [host.call(name), host.call(name)]
    said["unsubscribe"] = host.request("resources/unsubscribe", {"uri": resource["uri"]})
    said["progress"] = [n for n in host.notifications if n["method"].endswith("progress")]
    said["kinds"] = sorted({notice["method"] for notice in host.notifications})
    volatile = (
        r'"id": \d+|[0-9a-f]{32}|\d{4}-\d\d-\d\dT[\d:.]+Z|\d+:\d\d:\d\d.{1,7}[AP]M|"blob": "[^"]*"'
    )
    return {key: re.sub(volatile, "", json.dumps(entry)) for key, entry in said.items()}


def test_every_feature_of_server_everything_is_the_same_wrapped(repo, from_npm):
    bare, tours = [from_npm("mcp-server-everything")], []
    for command in bare, wrapped(server=bare):
        with Obliging(command, cwd=repo.path, roots=[repo.path]) as host:
            tours.append(tour(host))
            host.process.terminate()
    assert len(tours[0]) > 35
    assert not [key for key, text in tours[0].items() if '"error"' in text[:40]]
    assert tours[1] == tours[0]


def test_server_filesystem_has_its_roots_before_its_first_call(repo, make_repo, from_npm, connect):
    server = [from_npm("mcp-server-filesystem"), make_repo("other").path]
    connect(wrapped(server=server), roots=[repo.path]).text(
        "write_file", {"path": "new", "content": ""}
    )
    assert (repo.path / "new").exists()

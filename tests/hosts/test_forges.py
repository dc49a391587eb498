"""The forges' real servers, bare and wrapped. What counts is the request that reaches the forge."""

import json
import os
import re
import sys
from typing import NamedTuple

import pytest
from hosts import forge_stand_in
from hosts.agent import HOSTS, results
from hosts.rig import Step
from hosts.rig.runner import isolated
from support.command import wrapped
from support.forks import Forge

pytestmark = pytest.mark.hosts

API = forge_stand_in.URL
HERE = "https://127.0.0.1"
WITH_LOOPBACK = (
    "import os, sys; sys.path.insert(0, sys.argv[1]); from rig.runner import bring_up_loopback; "
    "bring_up_loopback(); os.execv(sys.argv[2], sys.argv[2:])"
)


class Server(NamedTuple):
    command: str
    variables: str
    forge: str
    opens: tuple
    """The tool, and what it is given besides a title."""
    posts_to: str
    body: dict
    """Part of what is posted."""
    repo: str = "acme/shop"


GITHUB = Server(
    "mcp-server-github",
    "",
    "https://github.com",
    ("create_pull_request", {}),
    "/repos/acme/shop/pulls",
    {"head": "fix", "base": "main"},
)
GITLAB = Server(
    "mcp-gitlab",
    f"GITLAB_API_URL={API}/api/v4 GITLAB_PERSONAL_ACCESS_TOKEN=none GITLAB_TOOLSETS=all",
    HERE,
    ("create_merge_request", {}),
    "/api/v4/projects/acme/shop/merge_requests",
    {"source_branch": "fix", "target_branch": "main"},
)
SERVERS = [
    GITHUB,
    GITLAB,
    GITLAB._replace(command="mcp-server-gitlab"),
    Server(
        "bitbucket-mcp",
        f"BITBUCKET_URL={API} BITBUCKET_TOKEN=none",
        HERE,
        ("createPullRequest", {}),
        "/repositories/acme/shop/pullrequests",
        {"source": {"branch": {"name": "fix"}}, "destination": {"branch": {"name": "main"}}},
    ),
    Server(
        "bitbucket-mcp-server",
        f"BITBUCKET_BASE_URL={API} BITBUCKET_USERNAME=me BITBUCKET_TOKEN=none",
        HERE,
        ("create_pull_request", {}),
        "/rest/api/1.0/projects/acme/repos/shop/pull-requests",
        {"title": "Fix it"},
    ),
    Server(
        "mcp-server-azuredevops --authentication envvar org",
        "ADO_MCP_AUTH_TOKEN=none",
        "https://dev.azure.com",
        ("repo_pull_request_write", {"action": "create"}),
        "/org/web/_apis/git/repositories/shop/pulls",
        {"sourceRefName": "refs/heads/fix", "targetRefName": "refs/heads/main"},
        "org/web/_git/shop",
    ),
]


class Workplace:
    """One server, a clone with a pushed branch, and the stand-in's log."""

    def __init__(self, server, folder, from_npm, connect, is_fork=False, **fork):
        forge, path = Forge(folder / "forge", server.forge), folder / "shop"
        self.clone = forge.fork(path, **fork) if is_fork else forge.clone(server.repo, path)
        self.clone.work("fix", "-u", "origin", "fix")
        program, *arguments = server.command.split()
        self._bare, self._variables = [from_npm(program), *arguments], server.variables.split()
        self._log, self._connect = folder / "requests", connect
        self._log.touch()

    def command(self, wrap=True):
        beside = [sys.executable, forge_stand_in.__file__, str(self._log)]
        server = wrapped(server=self._bare) if wrap else self._bare
        return ["/usr/bin/env", *self._variables, *beside, *server]

    def host(self, wrap=True):
        rig = os.path.dirname(__file__)
        command = isolated([sys.executable, "-c", WITH_LOOPBACK, rig, *self.command(wrap)])
        return self._connect(command, cwd=self.clone.path)

    def asked(self, method):
        """The paths and bodies since the last look."""
        requests = [json.loads(line) for line in self._log.read_text().splitlines()]
        self._log.write_text("")
        return [(path, body) for verb, path, body in requests if verb == method]


@pytest.fixture
def work(tmp_path, from_npm, connect):
    return lambda server, **options: Workplace(
        server, tmp_path.resolve(), from_npm, connect, **options
    )


def call(host, tool, **arguments):
    """All that the model is told, in a result or an error."""
    response = host.request("tools/call", {"name": tool, "arguments": arguments})
    if "error" in response:
        return response["error"]["message"]
    return "\n".join(block["text"] for block in response["result"]["content"])


@pytest.mark.parametrize("server", SERVERS, ids=lambda server: server.command.split()[0])
def test_a_title_opens_a_request_only_when_wrapped(server, work):
    work, (tool, given) = work(server), server.opens
    call(work.host(wrap=False), tool, title="Fix it", **given)
    assert not [path for path, _ in work.asked("POST") if path == server.posts_to]
    told = call(work.host(), tool, title="Fix it", **given)
    posted = work.asked("POST")
    assert [path for path, _ in posted] == [server.posts_to], told
    assert posted[0][1].items() >= server.body.items()


@pytest.mark.parametrize("server", SERVERS, ids=lambda server: server.command.split()[0])
def test_no_read_is_held_and_nothing_hard_to_undo_is_relaxed(server, work):
    """For a new release, run this with it: it fails for a tool that the profile should list."""
    work = work(server)
    bare, shown = work.host(wrap=False).tools(), work.host().tools()
    assert bare.keys() == shown.keys()
    names = {"repo", "project_id", "repo_slug", "repository", "repositoryId"}
    for name, tool in bare.items():
        if re.match("get|list|search|wait", name):
            assert names.isdisjoint(shown[name]["inputSchema"].get("required", ())), name
        elif re.search("(?i)^merge|delete|push|deploy|pipeline$|variable|webhook|_tag$", name):
            assert shown[name] == tool, name


def test_a_day_on_a_fork_with_github(work):
    work = work(GITHUB, is_fork=True)
    host = work.host()
    call(host, "list_issues")
    call(host, "get_issue", issue_number=7)
    call(host, "list_commits", sha="fix")
    call(host, "get_file_contents", path="fix.txt", branch="fix")
    assert [path for path, _ in work.asked("GET")] == [
        "/repos/acme/shop/issues",
        "/repos/acme/shop/issues/7",
        "/repos/me/shop/commits",
        "/repos/me/shop/contents/fix.txt",
    ]
    assert "current repository, github.com/acme/shop" in call(host, "search_issues", q="bug")
    for tool in "merge_pull_request", "update_pull_request_branch":
        assert '{"owner": "acme", "repo": "shop"}' in call(host, tool, pull_number=3)
    assert not work.asked("PUT")


def test_a_day_on_a_fork_with_gitlab(work):
    work = work(GITLAB, is_fork=True)
    host = work.host()
    call(host, "get_file_contents", file_path="fix.txt", ref="fix")
    assert "/api/v4/projects/me/shop/repository/files/fix.txt" in dict(work.asked("GET"))
    assert '{"project_id": "acme/shop"}' in call(host, "list_merge_requests")
    assert "target_project_id" in call(host, "create_merge_request", title="Fix it")
    assert "hard to undo" in call(host, "create_pipeline", ref="fix")
    assert not work.asked("POST")
    call(host, "create_merge_request", title="Fix it", target_project_id="7")
    [(path, body)] = work.asked("POST")
    assert path == "/api/v4/projects/me/shop/merge_requests"
    assert body.items() >= {**GITLAB.body, "target_project_id": "7"}.items()
    call(host, "update_merge_request", merge_request_iid="3", title="Better")
    assert work.asked("PUT")[0][0] == "/api/v4/projects/acme/shop/merge_requests/3"


@pytest.mark.parametrize("host", HOSTS)
def test_a_real_host_reads_a_project_in_a_subgroup(host, work):
    work = work(GITLAB._replace(repo="group/sub/shop"))
    results(host, work.command(), work.clone.path, [Step("list_labels")])
    assert "/api/v4/projects/group/sub/shop/labels" in dict(work.asked("GET"))


@pytest.mark.parametrize("host", HOSTS)
def test_a_real_host_opens_a_request_from_a_fork(host, work):
    work = work(GITHUB, is_fork=True)
    steps = [Step("create_pull_request", {"title": "Fix it"})]
    results(host, work.command(), work.clone.path, steps)
    assert work.asked("POST") == [
        (GITHUB.posts_to, {"title": "Fix it", "head": "me:fix", "base": "main"})
    ]


@pytest.mark.parametrize("host", HOSTS)
def test_with_no_default_and_no_user_at_hand_it_gets_both_answers(host, work):
    work = work(GITHUB, is_fork=True, default=None)
    steps = [Step("create_pull_request", {"title": "Fix it"})]
    [told] = results(host, work.command(), work.clone.path, steps)
    assert re.findall(r'head\\*": \\*"([\w:]+)', told) == ["me:fix", "fix"]
    assert not work.asked("POST")

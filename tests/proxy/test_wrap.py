"""Filling, carrying and transparency, through the real command."""

import json
import os
import sys
import time

import pytest
from support.command import ECHO, mcp_here, record_hook, wrapped
from support.echo_server import READS, tool
from support.waiting import eventually
from support.wire import HANDSHAKE, SILENT, STATELESS, Wire

ACME = {"owner": "acme", "repo": "widgets"}
ALIAS = '[url "https://github.com/other/"]\ninsteadOf = gh:\n'
SHALLOW_SERVER = r"""
import json, os, re, sys
deep = "[" * int(sys.argv[1]) + "0" + "]" * int(sys.argv[1])
for line in sys.stdin:
    if id := re.search(r'"id": ?("[^"]*"|\d+)', line):
        result = '{"cwd":%s,"deep":%s}' % (json.dumps(os.getcwd()), deep if "edit" in line else 0)
        print('{"jsonrpc":"2.0","id":%s,"result":%s}' % (id[1], result), flush=True)
"""


@pytest.fixture
def received(tmp_path, monkeypatch):
    """The lines that have reached the echo server."""
    monkeypatch.setenv("ECHO_LOG", str(tmp_path / "received"))
    return lambda: (tmp_path / "received").read_bytes().splitlines()


@pytest.fixture
def container(tmp_path):
    """A program named `docker`, which runs the echo server."""
    if os.name == "nt":
        pytest.skip("needs a shell script")
    program = tmp_path / "docker"
    program.write_text(f'#!/bin/sh\nexec {ECHO[0]} {ECHO[1]} "$@"\n')
    program.chmod(0o755)
    return [program, "run"]


def test_a_call_before_any_list_is_filled_and_says_so(connect, era, repo):
    host = connect(wrapped(), era, roots=[repo.path / "src"], env={"ECHO_PAGE": 1})
    report, note = host.call("list_issues", {"state": "open"})["content"]
    assert json.loads(report["text"])["arguments"] == {"state": "open", **ACME}
    assert note["text"] == (
        "mcp-here filled owner=acme, repo=widgets "
        "(from remote origin, in the folder that your editor has open)."
    )
    assert host.tools()["create_issue"]["inputSchema"]["required"] == ["title"]


def test_the_project_is_carried_in_meta(connect, era, repo):
    meta = connect(wrapped(), era, roots=[repo.path / "src"]).json("echo", meta={"mine": 1.5})[
        "meta"
    ]
    assert meta["mine"] == 1.5
    assert meta["mcp-here/project"] == {
        "directory": str(repo.path / "src"),
        "repo": "github.com/acme/widgets",
    }


def test_with_no_project_only_the_calls_that_need_one_fail(connect, era):
    host = connect(wrapped(), era)
    assert "needs `owner` and `repo`" in host.error("list_issues")
    assert host.json("list_issues", ACME)["arguments"] == ACME
    assert "mcp-here/project" not in host.json("echo")["meta"]


def test_a_failed_call_about_another_repository_mentions_this_one(connect, repo):
    host = connect(wrapped(), cwd=repo.path)
    guess = {"owner": "my-login", "repo": "widgets"}
    assert "is github.com/acme/widgets" in host.error("list_issues", {**guess, "fail": 1})
    assert len(host.call("list_issues", guess)["content"]) == 1
    assert len(host.call("list_issues", {**ACME, "fail": 1})["content"]) == 1


def test_a_changed_tool_list_is_learnt_again(connect, repo):
    host = connect(wrapped(), cwd=repo.path)
    host.call("list_issues", {"tools": [tool("list_issues", ["cwd"], ["owner", "repo"])]})
    assert host.json("list_issues")["arguments"] == {"cwd": str(repo.path)}


def test_options_name_the_project_and_what_to_fill(connect, repo, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([tool("get", ["id", "ref", "cwd"], **READS)]))
    fills = "--fill", "get.id={host}:{owner}/{name}", "--fill", "ref={branch}", "--no-fill", "cwd"
    options = "--project", repo.path, "--repo", "g/s/p", "--forge", "https://Git.Corp", "--verbose"
    host = connect(wrapped(*fills, *options), env={"ECHO_TOOLS": tmp_path / "t.json"})
    assert host.json("get")["arguments"] == {"id": "git.corp:g/s/p", "ref": "main"}
    assert eventually(lambda: f"get: {repo.path} (from --project)" in host.stderr)


def test_a_server_is_recognised_by_the_name_it_gives(connect, era, repo, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([tool("push_files", ["owner", "repo", "files"])]))
    env = {"ECHO_TOOLS": tmp_path / "t.json", "ECHO_NAME": "github-mcp-server"}
    assert "hard to undo" in connect(wrapped(), era, cwd=repo.path, env=env).error("push_files")


def test_a_container_gets_no_path_without_a_map(connect, repo, container):
    codex = {"codex/sandbox-state-meta": {"sandboxCwd": repo.path.as_uri()}}
    host = connect(wrapped(server=container))
    assert host.tools()["status"]["inputSchema"]["required"] == ["repo_path"]
    report = host.json("status", {"repo_path": "."}, codex)
    assert report["arguments"] == {"repo_path": "."}
    assert report["meta"] == {"mcp-here/project": {"repo": "github.com/acme/widgets"}}


def test_a_map_translates_paths_and_roots(connect, repo, make_repo, container):
    host = connect(
        wrapped("--map", f"{repo.path}=/work", server=container), roots=[repo.path / "src"]
    )
    report = host.json("status")
    assert report["arguments"] == {"repo_path": "/work"}
    assert report["meta"]["mcp-here/project"]["directory"] == "/work/src"
    assert host.json("roots")["answer"] == {"roots": [{"uri": "file:///work/src"}]}
    host.roots = [make_repo("other").path]
    assert "no --map covers it" in host.error("status")


class TestRoots:
    def test_malformed_ones_are_repaired_for_the_child(self, connect, era, repo):
        roots = [{"uri": str(repo.path), "name": "w"}, "vscode-remote://wsl%2Bx/p", {"uri": None}]
        answer = connect(wrapped(), era, cwd=repo.path, roots=roots).json("roots")["answer"]
        assert answer == {"roots": [{"uri": repo.path.as_uri(), "name": "w"}]}

    def test_the_project_is_offered_under_a_host_with_none(self, connect, era, repo, received):
        host = connect(wrapped("--roots"), era, cwd=repo.path / "src")
        root = {"uri": repo.path.as_uri(), "name": "faf:repo=github.com/acme/widgets"}
        assert host.json("roots")["answer"] == {"roots": [root]}
        assert host.asked == []
        assert b'"roots":{' in received()[0]

    def test_a_single_child_is_told_when_the_offer_changes(
        self, connect, repo, make_repo, received
    ):
        host = connect(wrapped("--roots", "--single"), roots=[repo.path])
        host.call("roots")
        host.roots = [make_repo("other").path]
        assert host.json("roots")["answer"]["roots"][0]["name"].endswith("other")
        assert sum(b"roots/list_changed" in line for line in received()) == 1

    def test_a_silent_host_holds_up_no_other_request_and_is_then_not_waited_for(
        self, connect, repo
    ):
        host = connect(wrapped(), cwd=repo.path, roots=SILENT)
        slow = host.start("tools/call", {"name": "list_issues"})
        assert host.request("ping")["result"]
        assert not host.has_answered(slow)
        assert "widgets" in host.wait(slow)["result"]["content"][0]["text"]

    def test_an_empty_or_failed_answer_is_not_kept(self, connect, repo):
        host = connect(wrapped(), roots={"code": -32601, "message": "no"})
        assert "did not list" in host.error("list_issues")
        host.roots = []
        assert "empty" in host.error("list_issues")
        host.roots = [repo.path]
        assert host.json("list_issues")["arguments"] == ACME

    def test_the_user_picks_among_several_once(self, connect, era, repo, make_repo):
        roots = [make_repo("other").path, repo.path]
        host = connect(wrapped(), era, roots=roots, pick=lambda options: options[1])
        assert [host.json("list_issues")["arguments"] for _ in range(2)] == [ACME, ACME]
        assert host.asked.count("elicitation/create") == 1


class TestTheChildsOwnRounds:
    def test_a_retry_gets_the_first_attempts_values_though_the_agent_has_moved(
        self, connect, repo, make_repo
    ):
        other = make_repo("other")

        def move_then_confirm(options):
            host.roots = [other.path]
            repo.git("remote", "set-url", "origin", "git@github.com:moved/away.git")
            return "yes"

        host = connect(wrapped(), STATELESS, roots=[repo.path], pick=move_then_confirm)
        report = host.json("confirm")
        assert (report["arguments"], report["cwd"]) == (ACME, str(repo.path))
        assert (report["state"], report["answer"]["action"]) == ("the child's", "accept")

    def test_identical_calls_each_get_their_retry(self, connect, repo):
        host = connect(wrapped(), STATELESS, cwd=repo.path, pick=lambda options: "yes")
        call = "tools/call", {"name": "confirm"}, None
        ids = [host.start(*call) for _ in range(3)]
        assert [host.finish(id, *call)["result"]["isError"] for id in ids] == [False] * 3

    def test_a_retry_that_we_never_saw_the_start_of_is_not_guessed_at(self, connect, repo):
        host = connect(wrapped(), STATELESS, roots=[repo.path])
        retry = {"name": "confirm", "requestState": "the child's", "inputResponses": {"mine": {}}}
        assert "Make the call again" in host.request("tools/call", retry)["error"]["message"]


class TestTransparency:
    ODD = b'{ "params":{"n":1.0e2,"big":123456789012345678901234567890,"s":"\\u00e9\\ud83d"},'

    @pytest.mark.parametrize("id", [b"0", b'"0"', b"18446744073709551617"])
    def test_what_we_do_not_change_keeps_its_bytes(self, id, connect, received):
        host = connect(wrapped())
        line = self.ODD + b' "method":"x/later", "id":%s,"jsonrpc":"2.0"}' % id
        host.send(line)
        assert json.loads(host.line())["id"] == json.loads(id)
        assert received()[-1] == line
        notice = self.ODD + b'"method":"notifications/progress","x":NaN,"jsonrpc":"2.0"}'
        host.start("tools/call", {"name": "echo", "arguments": {"raw": notice.decode()}})
        assert host.line() == notice

    def test_the_other_arguments_of_a_filled_call_keep_their_spelling(
        self, connect, repo, received
    ):
        host = connect(wrapped(), cwd=repo.path)
        numbers = b'"n":1.0e2,"big":123456789012345678901234567890,"s":"\\u00e9"'
        params = b'{"name":"list_issues","arguments":{%s},"_meta":{"f":0.10},"later":1E0}' % numbers
        host.send(b'{"jsonrpc":"2.0","id":"a","method":"tools/call","params":%s}' % params)
        host.line()
        assert all(part in received()[-1] for part in (numbers, b'"f":0.10', b'"later":1E0'))

    def test_half_an_emoji_does_not_stop_a_fill(self, connect, repo):
        report = connect(wrapped(), cwd=repo.path).json("list_issues", {"state": "\ud83d"})
        assert report["arguments"] == {"state": "\ud83d", **ACME}

    def test_discover_then_initialize_on_one_connection(self, repo):
        with Wire(wrapped(), STATELESS, roots=[repo.path]) as host:
            host.open()
            host.era = HANDSHAKE
            report = host.open().json("list_issues")
        assert report["arguments"] == ACME
        assert report["handshake"] == ["initialize", "notifications/initialized"]

    @pytest.mark.parametrize("waits_for_roots", [False, True])
    def test_a_batch_is_answered_as_one(self, waits_for_roots, connect, repo):
        host = connect(wrapped(), cwd=repo.path, roots=[repo.path] if waits_for_roots else None)
        host.tools()
        call = {
            "jsonrpc": "2.0",
            "id": "c",
            "method": "tools/call",
            "params": {"name": "list_issues"},
        }
        others = [
            {"jsonrpc": "2.0", "id": "p", "method": "ping"},
            {"jsonrpc": "2.0", "method": "x"},
        ]
        host.send(json.dumps([call, *others]).encode())
        if waits_for_roots:
            host.step()
        answers = {answer["id"]: answer["result"] for answer in json.loads(host.line())}
        assert answers.keys() == {"c", "p"}
        assert "owner=acme" in answers["c"]["content"][1]["text"]

    def test_a_call_cancelled_while_it_waits_never_reaches_the_child(self, connect, repo, received):
        host = connect(wrapped(), roots=[repo.path])
        host.tools()
        id = host.start("tools/call", {"name": "create_issue", "arguments": {"title": "oops"}})
        host.send({"method": "notifications/cancelled", "params": {"requestId": id}})
        host.call("echo")
        assert not any(b"oops" in line for line in received())

    def test_a_slow_call_holds_up_no_other(self, connect, repo):
        host = connect(wrapped(), cwd=repo.path)
        slow = host.start("tools/call", {"name": "echo", "arguments": {"sleep": 1}})
        host.call("list_issues")
        assert not host.has_answered(slow)
        assert host.wait(slow)["result"]

    def test_only_codex_is_asked_for_its_directory(self, connect, era):
        assert "experimental" not in connect(wrapped(), era).greeting["capabilities"]
        capabilities = connect(wrapped(), era, name="codex-mcp-client").greeting["capabilities"]
        assert capabilities["experimental"] == {"codex/sandbox-state-meta": {}}


def test_a_remembered_verdict_gives_way_to_any_change(connect, repo, home):
    host = connect(wrapped("--fill", "create_issue.title={branch} {root}"), cwd=repo.path / "src")
    changes = [
        (lambda: None, "acme", f"main {repo.path}"),
        (lambda: repo.git("switch", "-qc", "next"), "acme", f"next {repo.path}"),
        (lambda: repo.git("remote", "set-url", "origin", "gh:widgets"), None, None),
        (lambda: (home / ".gitconfig").write_text(ALIAS), "other", f"next {repo.path}"),
        (lambda: repo.write({"src/.blue": ""}), "other", f"next {repo.path / 'src'}"),
    ]
    for change, owner, title in changes:
        change()
        for _ in range(3):
            result = host.call("create_issue")
            sent = (
                {} if result["isError"] else json.loads(result["content"][0]["text"])["arguments"]
            )
            assert (sent.get("owner"), sent.get("title")) == (owner, title)
            time.sleep(0.03)


def test_a_cd_into_one_of_several_clones_is_enough_to_commit_there(connect, repo, make_repo):
    make_repo("other")
    host, inside = connect(wrapped(), roots=[repo.path.parent]), record_hook("toolu_1", repo.path)
    assert "Repositories inside it" in host.error("status")
    assert host.json("commit", meta=inside)["arguments"] == {"repo_path": str(repo.path)}
    assert host.json("create_issue", meta=inside)["arguments"] == ACME


def test_a_doubt_is_noted_when_it_arises_and_not_on_every_call(connect, repo):
    host = connect(wrapped(), cwd=repo.path)
    assert len(host.call("edit")["content"]) == 1
    tree = repo.worktree("fix")
    assert f"{tree.path} (" in host.call("edit")["content"][1]["text"]
    assert len(host.call("edit")["content"]) == 1


def test_a_relative_path_that_can_mean_only_one_folder_is_in_no_doubt(connect, repo):
    tree = repo.worktree("fix")
    host = connect(wrapped(), cwd=repo.path)
    assert json.dumps(str(tree.path / "src")) in host.error("commit", {"repo_path": "src"})
    sent = host.json("commit", {"repo_path": ".claude/worktrees/fix"})["arguments"]
    assert sent == {"repo_path": str(tree.path)}


def test_a_branch_is_not_guessed_among_worktrees(connect, repo):
    repo.worktree("fix")
    host = connect(wrapped("--fill", "create_issue.title={branch}"), cwd=repo.path)
    assert '"title": "fix"' in host.error("create_issue")
    assert host.json("create_issue", {"title": "x"})["arguments"] == {"title": "x", **ACME}


@pytest.mark.parametrize("name", ["delete_branch", "git_clean", "mergePullRequest"])
def test_a_tool_that_is_hard_to_undo_is_told_its_target(name, connect, repo, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([tool(name, ["owner", "repo", "which"])]))
    host = connect(wrapped(), cwd=repo.path, env={"ECHO_TOOLS": tmp_path / "t.json"})
    assert host.tools()[name]["inputSchema"]["required"] == ["owner", "repo", "which"]
    assert json.dumps(ACME) in host.error(name, {"which": "x"})
    assert host.json(name, ACME)["arguments"] == ACME


@pytest.mark.parametrize("where", ["arguments", "_meta", "result"])
@pytest.mark.parametrize("depth", [980, 1000, 100_000])
def test_any_depth_of_nesting_is_routed_and_answered(where, depth, connect, repo, make_repo):
    deep = dict.fromkeys(["arguments", "_meta", "result"], b"0")
    deep[where] = b"[" * depth + b'"]}"' + b"]" * depth
    server = [sys.executable, "-c", SHALLOW_SERVER, str(depth * (where == "result"))]
    host = connect(wrapped(server=server), cwd=repo.path)
    other = json.dumps(str(make_repo("other").path)).encode()
    meta = b'{"deep":%s,"agent-working-dir":%s}' % (deep["_meta"], other)
    params = b'{"name":"edit","arguments":{"deep":%s},"_meta":%s}' % (deep["arguments"], meta)
    host.send(b'{"jsonrpc":"2.0","method":"tools/call","params":%s,"id":7}' % params)
    assert b'"id":7,"result":{"cwd":%s' % other in host.line()


@pytest.mark.parametrize(
    ("options", "env", "complaint"),
    [
        (["--repo", "upstream-shop"], {}, "--repo does not name a repository"),
        ([], {"MCP_HERE_REPO": "upstream-shop"}, "MCP_HERE_REPO does not name a repository"),
        (["--repo", "gitlab.com/a/b", "--forge", "github.com"], {}, "is for github.com"),
        (["--forge", "gitlab"], {}, "--forge does not name a host"),
        (["--forge", "acme/shop"], {}, "--forge does not name a host"),
        (["--marker", "."], {}, "cannot mark"),
    ],
)
def test_a_setting_that_makes_no_sense_is_an_error_at_start(options, env, complaint):
    done = mcp_here("wrap", *options, "--", *ECHO, env=env)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert complaint in done.stderr

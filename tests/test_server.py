import os
import shutil
import time
from contextlib import suppress

import psutil
import pytest
from support.command import MCP_HERE

SERVE = [*MCP_HERE, "serve"]


@pytest.fixture
def branch(repo):
    repo.git("switch", "--quiet", "-c", "cart")
    repo.commit("feat: add a cart", {"src/cart.py": "def add(item):\n    pass\n"})
    repo.commit("fix: keep the total", {"src/app.py": "x = 2\n"})
    return repo


def test_one_call_with_no_arguments_summarizes_the_agents_branch(connect, era, branch):
    host = connect(SERVE, era, roots=[branch.path / "src"])
    result = host.call("generate_merge_request_summary", meta={"progressToken": 1})
    (block,) = result["content"]
    assert "structuredContent" not in result
    assert block["text"].startswith(f"Project: {branch.path} (from roots)\n")
    assert "add a cart" in block["text"].lower()
    assert host.notifications[0]["method"] == "notifications/progress"

    summary = host.json("generate_merge_request_summary", {"format": "json", "base_branch": "main"})
    assert (summary["total_commits"], summary["project"]["root"]) == (2, str(branch.path))
    assert "keep the total" in host.text("analyze_git_commits", {"repo_path": "."}).lower()
    assert "main" in host.error("analyze_git_commits", {"base_branch": "mian"})


def test_uncommitted_work_is_named_apart_or_covered(connect, branch):
    branch.write({"salary.txt": "1\n"})
    host = connect(SERVE, cwd=branch.path)
    body, note = host.call("generate_merge_request_summary")["content"]
    assert "salary" not in body["text"]
    assert "`salary.txt`" in note["text"]
    (covered,) = host.call("generate_merge_request_summary", {"uncommitted": True})["content"]
    assert "`salary.txt` (new, +1)" in covered["text"]


@pytest.mark.parametrize("words", ["- [x] Tested by hand\n\n", "[1, 2]\n\n"])
def test_an_updated_description_is_a_block_ready_to_post(connect, branch, words):
    host = connect(SERVE, cwd=branch.path)

    def updated(text):
        description, note = host.call("generate_merge_request_summary", {"update": text})["content"]
        assert note["text"].startswith(f"Project: {branch.path}")
        return description["text"]

    posted = updated(words)
    branch.commit("Add a till", {"src/till.py": "x = 1\n"})
    once = updated(posted)
    assert once.startswith(words)
    assert "till.py" in once
    assert updated(once) == once
    as_json = host.json("generate_merge_request_summary", {"update": once, "format": "json"})
    assert as_json["description"] == once


def test_every_result_keeps_to_its_budget(connect, branch):
    for number in range(30):
        branch.commit(f"feat: add feature {number} " + "word " * 30, {f"f{number}.py": "x = 1\n"})
    host = connect(SERVE, cwd=branch.path)
    for tool in "generate_merge_request_summary", "analyze_git_commits":
        assert len(host.text(tool, {"max_chars": 1000})) <= 1000


def test_the_working_directory_tools(connect, era, branch):
    host = connect(SERVE, era)
    unset = host.text("get_working_directory")
    assert f"MCP server directory: {os.path.abspath('/')}\n" in unset
    assert "set_working_directory" in unset
    assert "relative" in host.error("set_working_directory", {"working_directory": "tmp"})

    for given in str(branch.path), "src":
        said = host.text("set_working_directory", {"working_directory": given})
    assert said.splitlines()[0] == f"Working directory set to: {branch.path / 'src'}"
    missing = str(branch.path / "nope")
    refusal = host.error("set_working_directory", {"working_directory": missing})
    assert refusal == f"Error: Directory does not exist: {missing}"
    assert host.text("get_working_directory").splitlines() == [
        f"Agent working directory: {branch.path / 'src'}",
        f"Project root: {branch.path}",
        "Branch: cart",
        "Repository: github.com/acme/widgets",
        "Source: chosen",
    ]
    assert str(branch.path) in host.text("generate_merge_request_summary")


def test_it_describes_itself_briefly_and_annotates_its_tools(connect):
    host = connect(SERVE)
    assert len(host.greeting["instructions"]) <= 240
    tools = host.tools()
    writers = [name for name, tool in tools.items() if not tool["annotations"]["readOnlyHint"]]
    assert (len(tools), writers) == (4, ["set_working_directory"])
    assert not any("outputSchema" in tool for tool in tools.values())
    prompt = host.request(
        "prompts/get", {"name": "write_merge_request", "arguments": {"base_branch": "dev"}}
    )
    assert "summary with base_branch 'dev'" in prompt["result"]["messages"][0]["content"]["text"]


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_a_slow_call_blocks_no_other_and_cancelling_it_stops_git(connect, branch, tmp_path):
    slow_git = tmp_path / "bin/git"
    slow_git.parent.mkdir()
    slow_git.write_text(
        f'#!/bin/sh\ncase "$*" in *" log "*) exec sleep 60;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    slow_git.chmod(0o755)
    host = connect(SERVE, cwd=branch.path, env={"PATH": f"{slow_git.parent}:{os.environ['PATH']}"})

    def wait_until_sleeping(expected):
        for _ in range(200):
            states = []
            for process in psutil.Process(host.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):  # It can end while we look.
                    states.append(process.as_dict(["name", "status"]))
            if ({"name": "sleep", "status": "sleeping"} in states) == expected:
                return True
            time.sleep(0.05)
        return False

    slow = host.start("tools/call", {"name": "generate_merge_request_summary"})
    assert wait_until_sleeping(True)
    assert "Branch: cart" in host.text("get_working_directory")
    host.send({"method": "notifications/cancelled", "params": {"requestId": slow}})
    assert wait_until_sleeping(False)

"""Each refusal about a repository is met through a real server, and its advice is followed."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.command import ECHO, wrapped
from support.repos import Repository
from support.wire import Wire

LIBRARY = [sys.executable, Path(__file__).parents[1] / "library/server.py", "sdk"]
PROXIED = "http://proxy:hunter2@127.0.0.1:4001/git/acme/shop"


def library(**options):
    return [*LIBRARY, json.dumps(options)]


@pytest.fixture(params=["wrap", "library"])
def github(request):
    """A server for github.com."""
    return wrapped() if request.param == "wrap" else library(forge="github.com")


def refusal(host):
    return host.error("create_issue", {"title": "t"})


def target(host, **arguments):
    """The repository that a write goes to."""
    answer = host.text("create_issue", {"title": "t", **arguments})
    if answer.startswith("{"):
        return "{owner}/{repo}".format(**json.loads(answer)["arguments"])
    return answer.partition("/")[2]


def filled_in(advice):
    return advice.replace("REMOTE", "hub").replace("OWNER/NAME", "acme/shop")


def run_its_git_commands(advice, folder):
    for command in re.findall("`git (.*?)`", filled_in(advice)):
        Repository(folder).git(*command.split())


@pytest.mark.parametrize("origin", [None, False, "../shop.git", "git@gitlab.com:a/b", PROXIED])
def test_with_no_remote_on_the_forge_a_variable_or_a_remote_helps(
    origin, github, connect, make_repo, tmp_path
):
    folder = tmp_path if origin is None else make_repo(origin=origin).path
    host = connect(github, roots=[folder])
    advice = refusal(host)
    assert "hunter2" not in advice
    name, value = re.search(r"(MCP_\w+)=(\S+)", filled_in(advice)).groups()
    assert target(connect(github, roots=[folder], env={name: value})) == "acme/shop"
    run_its_git_commands(advice, folder)
    assert target(host) == "acme/shop"


@pytest.mark.parametrize(
    "origin",
    [
        PROXIED,
        "git@gitlab.com:acme/shop",
        "http://gitlab/acme/shop",
        "https://h/git/acme/shop",
        "ssh://git@[2001:db8::1]/acme/shop",
    ],
)
def test_a_server_taken_for_githubs_is_told_its_forge(origin, connect, make_repo):
    folder = make_repo(origin=origin).path
    option = re.findall("`(--forge .*?)`", refusal(connect(wrapped(), cwd=folder)))[-1]
    assert target(connect(wrapped(*option.split()), cwd=folder)) == "acme/shop"


def test_among_several_repositories_the_call_or_the_user_picks(github, connect, repo):
    repo.git("remote", "add", "upstream", "https://github.com/big/widgets")
    host = connect(github, cwd=repo.path)
    advice = refusal(host)
    offers = [target(host, **json.loads(offer)) for offer in re.findall("{.*}", advice)]
    assert offers == ["big/widgets", "acme/widgets"]
    env = {re.search(r"MCP_\w+", advice)[0]: "acme/widgets"}
    assert target(connect(github, cwd=repo.path, env=env)) == "acme/widgets"
    run_its_git_commands(advice.replace("REMOTE", "origin"), repo.path)
    assert target(host) == "acme/widgets"


def test_a_repository_stated_on_another_forge_is_rewritten_or_the_forge_is(connect, repo):
    env = {"MCP_HERE_REPO": "gitlab.com/team/shop"}
    advice = refusal(connect(wrapped(), cwd=repo.path, env=env))
    option = re.search("`(--forge .*?)`", advice)[1]
    assert target(connect(wrapped(*option.split()), cwd=repo.path, env=env)) == "team/shop"
    env = {"MCP_HERE_REPO": re.search(r"Write it as (\S+),", filled_in(advice))[1]}
    assert target(connect(wrapped(), cwd=repo.path, env=env)) == "acme/shop"


def test_a_library_server_says_the_same_at_start(connect, repo):
    env = {"MCP_HERE_REPO": "gitlab.com/team/shop"}
    with Wire(library(forge="github.com"), env=env) as stopped:
        assert stopped.process.wait(60)
        advice = filled_in(stopped.stderr)
    env = {"MCP_HERE_REPO": re.findall(r"Write it as (\S+),", advice)[-1]}
    assert target(connect(library(forge="github.com"), cwd=repo.path, env=env)) == "acme/shop"


def test_an_unreadable_default_is_removed(github, connect, repo):
    repo.git("config", "remote.origin.gh-resolved", "widgets")
    host = connect(github, cwd=repo.path)
    run_its_git_commands(refusal(host), repo.path)
    assert target(host) == "acme/widgets"


def test_another_tools_variable_stops_only_the_calls_that_need_it(github, connect, repo):
    assert target(connect(github, cwd=repo.path, env={"GITLAB_REPO": "x"})) == "acme/widgets"
    host = connect(github, cwd=repo.path, env={"GH_REPO": "x"})
    assert "GH_REPO does not name a repository" in refusal(host)
    assert target(host, owner="a", repo="b") == "a/b"


@pytest.mark.parametrize("url", ["$TEA", "${TEA}", "op://me:hunter2@vault/tea/url", "https://"])
def test_a_forge_that_only_the_server_can_read_is_given_to_wrap(url, connect, make_repo, tmp_path):
    gitea = [ECHO[0], shutil.copy(ECHO[1], tmp_path / "gitea-mcp")]
    place = {"cwd": make_repo(origin="https://h/git/acme/shop").path, "env": {"GITEA_HOST": url}}
    host = connect(wrapped(server=gitea), **place)
    advice = refusal(host)
    assert "GITEA_HOST cannot be read" in advice
    assert "hunter2" not in advice
    assert target(host, owner="a", repo="b") == "a/b"
    option = re.search("`(--forge .*?)`", advice)[1].replace("HOST", "https://h/git")
    assert target(connect(wrapped(*option.split(), server=gitea), **place)) == "acme/shop"


@pytest.mark.parametrize("origin", ["https://h/git/acme/shop", "git@h:acme/shop"])
@pytest.mark.parametrize("options", [[], ["--forge", "https://h/git"]])
def test_a_forges_path_is_taken_off_once_behind_wrap(origin, options, connect, make_repo):
    command = wrapped(*options, server=library(forge="https://h/git"))
    host = connect(command, cwd=make_repo(origin=origin).path)
    assert host.text("repo") == "h/git/acme/shop"
    assert host.text("create_issue", {"owner": "a", "repo": "b"}) == "h/git/a/b"

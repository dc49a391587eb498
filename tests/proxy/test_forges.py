"""Base and head repositories, and opening a request. tests/hosts has the real servers."""

import json
import re

import pytest
from support.command import wrapped
from support.echo_server import READS, tool
from support.forks import Forge

from mcp_here import HereError, Repo, find_project
from mcp_here.host import fill_arguments, relax_tool

PAIR = ["owner", "repo"]
BASE, FORK = {"owner": "acme", "repo": "shop"}, {"owner": "me", "repo": "shop"}
OPEN = tool("create_pull_request", [*PAIR, "title", "head", "base"])
COMMITS = tool("list_commits", PAIR, ["sha"], **READS)
PUSH = tool("push_files", [*PAIR, "branch", "files"])
ISSUE = tool("create_issue", [*PAIR, "title"])
TOOLS = [
    *(OPEN, COMMITS, PUSH, ISSUE),
    tool("merge_pull_request", [*PAIR, "pullNumber"]),
    tool("search_issues", ["query"], PAIR, **READS),
    tool("search_code", ["query"], **READS),
]


def with_operations(definition, parameter, *operations):
    definition["inputSchema"]["properties"][parameter] = {"type": "string", "enum": [*operations]}
    definition["inputSchema"]["required"].append(parameter)
    return definition


def added(clone, definition, server="github-mcp-server", **arguments):
    """What is added to a call or changed in it."""
    sent = fill_arguments(definition, arguments, find_project(clone.path), server=server.split())
    return {name: value for name, value in sent.items() if arguments.get(name) != value}


def held(*arguments, **more):
    with pytest.raises(HereError) as raised:
        added(*arguments, **more)
    return str(raised.value)


def offers(message):
    return [json.loads(line) for line in re.findall(r"(?m)^  (\{.*\})", message)]


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path.resolve() / "forge")


@pytest.fixture
def clone(forge):
    return forge.clone("acme/shop", forge.folder.parent / "shop")


@pytest.fixture
def fork(forge):
    return forge.fork(forge.folder.parent / "fork")


@pytest.fixture
def github(tmp_path, connect):
    """Starts the echo server as GitHub's, wrapped."""
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    env = {"ECHO_TOOLS": tmp_path / "tools.json", "ECHO_NAME": "github-mcp-server"}
    return lambda clone, *options, **host: connect(
        wrapped(*options), cwd=clone.path, env=env, **host
    )


def pushed_by_another(forge, name, branch):
    forge.clone(name, forge.folder.parent / "another").work(branch, "origin", branch)


def notes(result):
    return "\n".join(block["text"] for block in result["content"][1:])


class TestOpeningInAClone:
    @pytest.mark.parametrize("push", [["-u", "origin", "fix"], ["origin", "HEAD"]])
    def test_it_needs_only_a_title(self, clone, push):
        clone.work("fix", *push, start="origin/main")
        assert added(clone, OPEN) == {**BASE, "head": "fix", "base": "main"}

    def test_the_model_is_told_so(self):
        schema = relax_tool(OPEN, server=["github-mcp-server"])["inputSchema"]
        assert schema["required"] == ["title"]
        assert "current branch" in schema["properties"]["head"]["description"]

    def test_the_base_is_the_one_that_summary_uses(self, clone):
        clone.work("parent", "origin", "parent")
        clone.work("child", "origin", "child")
        assert added(clone, OPEN)["base"] == "parent"
        clone.git("config", "branch.child.gh-merge-base", "main")
        assert added(clone, OPEN)["base"] == "main"

    def test_a_parent_has_to_be_pushed_too(self, clone):
        clone.work("parent")
        clone.work("child", "origin", "child")
        assert "built on `parent`, which github.com/acme/shop is not known" in held(clone, OPEN)
        assert added(clone, OPEN, base="main") == {**BASE, "head": "child"}

    @pytest.mark.parametrize("start", ["HEAD", "origin/main", "origin/parent"])
    def test_tracking_a_branch_is_not_being_pushed(self, clone, start):
        clone.work("parent", "origin", "parent")
        clone.git("switch", "--quiet", "--create", "fix", start)
        clone.git("branch", "--quiet", "-D", "parent")
        assert "`fix` has not been pushed" in held(clone, OPEN)

    def test_nor_is_a_branch_that_was_deleted_there(self, clone):
        clone.work("fix", "-u", "origin", "fix")
        clone.git("push", "--quiet", "origin", ":fix")
        assert "has not been pushed" in held(clone, OPEN)

    def test_a_branch_may_have_another_name_there(self, clone):
        clone.work("fix", "-u", "origin", "fix:me/rounding")
        assert added(clone, OPEN) == {**BASE, "head": "me/rounding", "base": "main"}

    def test_its_local_name_stands_for_that(self, clone):
        clone.work("fix", "-u", "origin", "fix:me/rounding")
        assert added(clone, OPEN, head="fix")["head"] == "me/rounding"

    @pytest.mark.parametrize("how", ["renamed", "pushed aside"])
    def test_its_earlier_copy_under_another_name_is_no_parent(self, clone, how):
        if how == "renamed":
            clone.work("draft", "-u", "origin", "draft")
            clone.git("branch", "--move", "fix")
        else:
            clone.work("fix", "origin", "fix:draft")
        clone.commit("More", {"more.txt": "1"})
        clone.git("push", "--quiet", "-u", "origin", "fix")
        assert added(clone, OPEN) == {**BASE, "head": "fix", "base": "main"}

    def test_a_parent_that_it_was_rebased_onto_is_one(self, clone, forge):
        pushed_by_another(forge, "acme/shop", "parent")
        clone.git("fetch", "--quiet")
        clone.git("switch", "--quiet", "--create", "fix")
        clone.git("rebase", "--quiet", "origin/parent")
        clone.commit("Fix it", {"fix.txt": "1"})
        clone.git("push", "--quiet", "origin", "fix")
        assert added(clone, OPEN)["base"] == "parent"

    @pytest.mark.parametrize(
        ("start", "base"),
        [("develop", "develop"), ("release/2", "release/2"), ("master", "main"), ("done", "main")],
    )
    def test_a_long_lived_branch_is_the_base_even_when_level_with_the_trunk(
        self, clone, start, base
    ):
        clone.git("push", "--quiet", "origin", f"main:{start}")
        clone.git("switch", "--quiet", start)
        clone.work("draft")
        clone.git("branch", "--move", "fix")
        clone.git("push", "--quiet", "origin", "fix")
        assert added(clone, OPEN)["base"] == base
        clone.git("switch", "--quiet", "main")
        clone.commit("Move on", {"later.txt": "1"})
        clone.git("rebase", "--quiet", "main", "fix")
        clone.git("push", "--quiet", "--force", "origin", "main", "fix")
        assert added(clone, OPEN)["base"] == "main"

    def test_a_clone_of_one_branch_keeps_no_track_of_what_it_pushes(self, forge, tmp_path):
        clone = forge.clone("acme/shop", tmp_path / "shallow", "--depth=1")
        clone.work("fix", "-u", "origin", "fix")
        assert added(clone, OPEN) == {**BASE, "head": "fix", "base": "main"}

    def test_a_rewritten_branch_is_held_until_it_is_pushed_or_named(self, clone):
        clone.work("fix", "origin", "fix")
        clone.git("commit", "--quiet", "--amend", "--message", "Better")
        assert "differs from what was pushed" in held(clone, OPEN)
        assert added(clone, OPEN, head="fix") == {**BASE, "base": "main"}

    def test_commits_that_are_not_pushed_get_a_note(self, clone, github):
        clone.work("fix", "origin", "fix")
        clone.commit("More")
        assert "lacks 1 commit of `fix`" in notes(github(clone).call("create_pull_request"))

    def test_and_so_do_commits_that_are_only_on_the_forge(self, clone, github):
        clone.work("fix", "origin", "fix")
        clone.git("reset", "--quiet", "--hard", "HEAD~")
        assert "has 1 commit that your `fix`" in notes(github(clone).call("create_pull_request"))

    def test_there_has_to_be_a_branch_with_work(self, clone):
        assert "`main` is the base branch itself" in held(clone, OPEN)
        clone.git("switch", "--quiet", "--detach")
        assert "No git branch is checked out" in held(clone, OPEN)

    def test_a_branch_that_only_the_forge_knows_is_the_callers_business(self, clone):
        assert added(clone, OPEN, head="theirs", base="main") == BASE
        assert "does not know the branch `theirs`" in held(clone, OPEN, head="theirs")

    def test_our_branches_are_not_sent_to_another_repository(self, clone):
        clone.work("fix", "origin", "fix")
        assert added(clone, OPEN, **BASE) == {"head": "fix", "base": "main"}
        assert "not a remote of this clone" in held(clone, OPEN, owner="acme", repo="blog")

    def test_a_push_is_noticed_at_once(self, clone, github):
        host = github(clone)
        clone.work("fix")
        assert "has not been pushed" in host.error("create_pull_request")
        clone.git("push", "--quiet", "origin", "fix")
        assert host.json("create_pull_request")["arguments"]["head"] == "fix"

    def test_with_other_worktrees_their_branches_are_offered(self, clone, github):
        clone.worktree("fix").commit("Fix it")
        clone.git("push", "--quiet", "origin", "fix")
        host, fix = github(clone), {**BASE, "head": "fix", "base": "main"}
        assert offers(host.error("create_pull_request")) == [fix]
        clone.work("other", "origin", "other")
        assert offers(host.error("create_pull_request")) == [{**fix, "head": "other"}, fix]
        assert host.json("create_pull_request", {"head": "fix"})["arguments"] == fix

    def test_the_options_still_count(self, clone, github):
        clone.work("fix", "origin", "fix")
        sent = github(clone, "--fill", "base=next").json("create_pull_request")["arguments"]
        assert sent == {**BASE, "head": "fix", "base": "next"}
        assert github(clone, "--no-fill", "head").json("create_pull_request")["arguments"] == BASE

    def test_a_host_with_no_clone_is_told_what_is_missing(self):
        shop, server = Repo("github.com", "acme", "shop"), ["github-mcp-server"]
        with pytest.raises(HereError, match="`head` and `base`"):
            fill_arguments(OPEN, {}, shop, server=server)


class TestOpeningInAFork:
    FROM_FORK = {**BASE, "head": "me:fix", "base": "main"}  # noqa: RUF012

    @pytest.mark.parametrize(
        "given", [{}, {"head": "fix"}, {"head": "me:fix"}, BASE, {"head": "fix", "base": "main"}]
    )
    def test_the_head_names_the_fork(self, fork, given):
        fork.work("fix", "origin", "fix", start="upstream/main")
        assert given | added(fork, OPEN, **given) == self.FROM_FORK

    def test_a_request_within_the_fork_can_be_asked_for(self, fork):
        fork.work("fix", "origin", "fix")
        assert added(fork, OPEN, **FORK) == {"head": "fix", "base": "main"}

    def test_a_maintainer_may_push_to_the_base(self, fork):
        fork.work("fix", "upstream", "fix")
        assert added(fork, OPEN)["head"] == "fix"

    def test_work_on_the_forks_own_trunk(self, fork):
        fork.commit("Fix it")
        fork.git("push", "--quiet")
        assert added(fork, OPEN) == {**self.FROM_FORK, "head": "me:main"}

    @pytest.mark.parametrize("layout", ["remote", "push URL", "bare URL", "unfetched", "default"])
    def test_however_the_remotes_are_laid_out(self, layout, forge, tmp_path):
        is_of_base = layout in ("remote", "push URL", "bare URL")
        clone = forge.clone("acme/shop" if is_of_base else "me/shop", tmp_path / "shop")
        mine, theirs, remote = forge.repository("me/shop"), forge.repository("acme/shop"), "origin"
        match layout:
            case "remote":
                clone.git("remote", "add", remote := "mine", mine)
            case "push URL":
                clone.git("config", "remote.origin.pushurl", mine)
            case "bare URL":
                remote = mine
            case "unfetched":
                clone.git("remote", "add", "upstream", theirs)
                clone.git("config", "remote.upstream.gh-resolved", "base")
            case "default":
                clone.git("config", "remote.origin.gh-resolved", "acme/shop")
        clone.work("fix", "-u", remote, "fix")
        assert added(clone, OPEN) == self.FROM_FORK
        if layout != "bare URL":
            assert added(clone, COMMITS, sha="fix") == FORK
        assert added(clone, COMMITS, sha="main") == BASE

    def test_or_if_only_ghs_variable_names_the_base(self, forge, tmp_path, github, monkeypatch):
        clone = forge.clone("me/shop", tmp_path / "shop")
        clone.work("fix", "origin", "fix")
        monkeypatch.setenv("GH_REPO", "acme/shop")
        assert github(clone).json("create_pull_request")["arguments"] == self.FROM_FORK

    def test_an_unpushed_branch_is_not_mistaken_for_one_of_the_bases(self, fork):
        fork.work("fix")
        assert "Push it to github.com/me/shop" in held(fork, OPEN, head="fix", base="main")
        assert added(fork, OPEN, head="you:fix", base="main") == BASE

    @pytest.mark.parametrize("name", ["develop", "release/1.x", "new-parser"])
    def test_work_on_one_of_the_bases_branches_goes_back_to_it(self, fork, forge, name):
        pushed_by_another(forge, "acme/shop", name)
        fork.git("fetch", "--quiet", "upstream")
        fork.git("config", "remote.pushDefault", "origin")
        fork.git("switch", "--quiet", name)
        fork.commit("Fix it", {"fix.txt": "1"})
        assert "Push it to github.com/me/shop" in held(fork, OPEN)
        fork.git("push", "--quiet", "origin", name)
        assert added(fork, OPEN) == {**BASE, "head": f"me:{name}", "base": name}

    @pytest.mark.parametrize("is_the_users_push", [True, False])
    def test_but_not_if_that_is_an_earlier_copy_of_ours(self, fork, forge, is_the_users_push):
        fork.work("fix", "upstream" if is_the_users_push else forge.repository("acme/shop"), "fix")
        fork.git("fetch", "--quiet", "upstream")
        fork.commit("More")
        fork.git("push", "--quiet", "origin", "fix")
        assert added(fork, OPEN) == self.FROM_FORK

    @pytest.mark.parametrize(("owner", "start"), [("acme", "main"), ("bob", "theirs/fix")])
    def test_anothers_branch_of_the_same_name_is_not_ours(self, fork, forge, owner, start):
        pushed_by_another(forge, f"{owner}/shop", "fix")
        remote = "upstream" if owner == "acme" else "theirs"
        fork.git("remote", "add", "theirs", forge.repository("bob/shop"))
        fork.git("fetch", "--quiet", remote)
        fork.git("switch", "--quiet", "--no-track", "--create", "fix", start)
        fork.commit("Our work", {"ours.txt": "1"})
        assert "Push it to github.com/me/shop" in held(fork, OPEN)
        assert offers(held(fork, PUSH, branch="fix")) == [FORK]
        fork.git("push", "--quiet", "origin", "fix")
        assert added(fork, OPEN) == self.FROM_FORK

    def test_a_branch_that_is_pushed_to_a_url_is_there(self, fork, forge):
        fork.git("push", "--quiet", "origin", "main:fix")
        fork.work("fix", "-u", forge.repository("bob/shop"), "fix")
        assert offers(held(fork, PUSH, branch="fix")) == [{**FORK, "owner": "bob"}]
        assert added(fork, OPEN)["head"] == "bob:fix"

    def test_an_owners_two_repositories_cannot_be_told_apart(self, forge, tmp_path):
        fork = forge.fork(tmp_path / "shop", to="acme/shop-next")
        fork.work("fix", "origin", "fix")
        assert "cannot name that" in held(fork, OPEN)

    def test_a_complete_call_is_sent_as_it_is_and_helped_if_it_fails(self, fork, github):
        fork.work("fix", "origin", "fix")
        call = {**BASE, "head": "fix", "base": "main", "fail": True}
        result = github(fork).call("create_pull_request", call)
        assert json.loads(result["content"][0]["text"])["arguments"] == call
        assert "`fix` is pushed to github.com/me/shop" in notes(result)


class TestOtherForges:
    MERGE = tool(
        "create_merge_request",
        ["project_id", "title", "source_branch", "target_branch"],
        ["target_project_id"],
    )
    BRANCHES = {"source_branch": "fix", "target_branch": "main"}  # noqa: RUF012

    def pushed(self, tmp_path, url, **names):
        fork = Forge(tmp_path / "forge", url).fork(tmp_path / "shop", **names)
        fork.work("fix", "origin", "fix")
        return fork

    def test_gitlab_opens_it_in_the_fork_once_it_has_the_bases_number(self, tmp_path):
        fork = self.pushed(tmp_path, "https://gitlab.com", of="acme/web/shop")
        ready = {"project_id": "me/shop", **self.BRANCHES}
        for given in {}, {"project_id": "acme%2Fweb%2Fshop"}:
            [offer] = offers(held(fork, self.MERGE, "mcp-gitlab", **given))
            assert "id of acme/web/shop" in offer.pop("target_project_id")
            assert offer == ready
        assert added(fork, self.MERGE, "mcp-gitlab", target_project_id="7") == ready
        named = {"project_id": "me/shop", "target_project_id": "7"}
        assert added(fork, self.MERGE, "mcp-gitlab", **named) == self.BRANCHES
        named["project_id"] = "acme/web/shop"
        assert offers(held(fork, self.MERGE, "mcp-gitlab", **named)) == [ready]

    def test_gitea_has_one_tool_for_opening_and_merging(self, tmp_path):
        fork = self.pushed(tmp_path, "https://gitea.com")
        write = tool("pull_request_write", PAIR, ["head", "base", "body"])
        write = with_operations(write, "method", "create", "close", "merge", "update_branch")
        opened = added(fork, write, "gitea-mcp", method="create")
        assert opened == {**BASE, "head": "me:fix", "base": "main", "body": " "}
        assert added(fork, write, "gitea-mcp", method="close") == BASE
        for method in "merge", "update_branch":
            assert offers(held(fork, write, "gitea-mcp", method=method)) == [BASE]

    def test_bitbuckets_servers_cannot_name_a_fork(self, tmp_path):
        fork = self.pushed(tmp_path, "https://bitbucket.org")
        names = ["workspace", "repo_slug", "description", "sourceBranch", "targetBranch"]
        create = tool("createPullRequest", names)
        assert "cannot name that" in held(fork, create, "bitbucket-mcp")
        fork.git("remote", "remove", "upstream")
        assert added(fork, create, "bitbucket-mcp") == dict(
            zip(names, ["me", "shop", "", "fix", "main"], strict=True)
        )

    def test_azure_has_whole_refs_and_wants_the_forks_id(self, tmp_path):
        fork = self.pushed(
            tmp_path, "https://dev.azure.com/org", of="web/_git/shop", to="mine/_git/shop"
        )
        names = [
            "repositoryId",
            "project",
            "sourceRefName",
            "targetRefName",
            "forkSourceRepositoryId",
        ]
        write = with_operations(tool("repo_pull_request_write", [], names), "action", "create")
        call, server = {"action": "create"}, "mcp-server-azuredevops org"
        assert "id of org/mine/shop" in held(fork, write, server, **call)
        values = added(fork, write, server, **call, forkSourceRepositoryId="7")
        assert list(values.values()) == ["shop", "web", "refs/heads/fix", "refs/heads/main"]

    @pytest.mark.parametrize(
        "server",
        [
            "https://mcp.dev.azure.com/{}",
            "npx mcp-remote https://mcp.dev.azure.com/{}/",
            "npx -y @azure-devops/mcp --authentication azcli {}",
            "npx -y @azure-devops/mcp -d core repositories --tenant=t {}",
            "mcp-server-azuredevops {} -d core repositories",
        ],
    )
    def test_azures_organisation_is_checked_wherever_it_is_given(self, server):
        branch, api = (
            tool("repo_branch", ["repositoryId"]),
            Repo("dev.azure.com", "org/shop", "api"),
        )
        branch["inputSchema"]["properties"]["project"] = {"type": "string"}
        ours, theirs = (server.format(name) for name in ("Org", "other"))
        ours, theirs = (text.split() if " " in text else text for text in (ours, theirs))
        assert fill_arguments(branch, {}, api, server=ours)["project"] == "shop"
        with pytest.raises(HereError, match="not in this server's"):
            fill_arguments(branch, {}, api, server=theirs)


class TestCommitsAndFiles:
    def test_they_are_read_where_the_branch_is(self, fork):
        fork.work("theirs", "upstream", "theirs")
        fork.work("local", start="main")
        commit, start = (
            fork.work("fix", "origin", "fix", start="main"),
            fork.git("rev-parse", "main"),
        )
        for ref in "fix", "refs/heads/fix", "local", commit, commit[:7]:
            assert added(fork, COMMITS, sha=ref) == FORK, ref
        for ref in None, "main", "theirs", start, "v1.0", "0" * 40, "../../x", "--all", "a\0b", 7:
            assert added(fork, COMMITS, sha=ref) == BASE, ref

    def test_half_a_name_picks_either(self, fork):
        fork.work("fix", "origin", "fix")
        for owner in "me", "acme":
            assert added(fork, COMMITS, owner=owner, sha="fix") == {"repo": "shop"}

    def test_of_two_branches_with_one_name_the_users_own_wins(self, fork):
        fork.work("fix", "upstream", "fix")
        fork.git("push", "--quiet", "origin", "fix")
        assert added(fork, COMMITS, sha="fix") == BASE
        fork.commit("More")
        fork.git("push", "--quiet", "origin", "fix")
        assert added(fork, COMMITS, sha="fix") == FORK

    def test_they_are_written_where_the_user_pushes(self, fork):
        assert offers(held(fork, PUSH, branch="new")) == [FORK]
        fork.git("config", "remote.pushDefault", "upstream")
        assert offers(held(fork, PUSH, branch="new")) == [BASE]

    def test_a_running_server_follows_a_push(self, fork, github):
        host, commit = github(fork), fork.work("a/b")
        for remote, expected in ("origin", "me"), ("upstream", "acme"):
            fork.git("push", "--quiet", remote, "a/b")
            for ref in "a/b", commit, "a/b", commit:
                assert host.json("list_commits", {"sha": ref})["arguments"]["owner"] == expected


class TestAForkWithNoDefault:
    @pytest.fixture
    def fork(self, forge, tmp_path):
        fork = forge.fork(tmp_path / "shop", default=None)
        fork.work("fix", "origin", "fix")
        return fork

    def test_a_write_is_held_with_both_answers(self, fork, github):
        host = github(fork)
        assert offers(host.error("create_issue")) == [BASE, FORK]
        both = offers(host.error("create_pull_request"))
        assert both == [
            {**BASE, "head": "me:fix", "base": "main"},
            {**FORK, "head": "fix", "base": "main"},
        ]
        for answer in both:
            assert host.json("create_pull_request", answer)["arguments"] == answer

    def test_a_pushed_branch_leaves_no_doubt(self, fork, github):
        result = github(fork).call("list_commits", {"sha": "fix"})
        assert notes(result).startswith("mcp-here filled owner=me, repo=shop (from where `fix` is")
        assert "several" not in notes(result)

    @pytest.mark.parametrize(("picked", "head"), [("acme", "me:fix"), ("me", "fix")])
    def test_the_user_is_asked_once(self, picked, head, fork, github, era):
        host = github(fork, era=era, roots=[fork.path], pick=lambda _: f"github.com/{picked}/shop")
        assert "several" in notes(host.call("list_commits"))
        host.error("merge_pull_request")
        assert "elicitation/create" not in host.asked
        assert host.json("create_pull_request")["arguments"]["head"] == head
        for name in "create_issue", "list_commits":
            assert host.json(name)["arguments"]["owner"] == picked
        assert host.asked.count("elicitation/create") == 1

    @pytest.mark.parametrize("answer", [None, "github.com/evil/shop"])
    def test_even_if_they_do_not_pick(self, answer, fork, github, era):
        host = github(fork, era=era, pick=lambda _: answer)
        for _ in range(2):
            assert offers(host.error("create_issue")) == [BASE, FORK]
        assert host.asked == ["elicitation/create"]

    def test_a_default_that_is_set_later_wins(self, fork, github):
        host = github(fork, pick=lambda _: "github.com/me/shop")
        host.json("create_issue")
        fork.git("config", "remote.upstream.gh-resolved", "base")
        assert host.json("create_issue")["arguments"] == BASE


def test_a_search_of_everything_is_told_of_the_current_repository_once(clone, github):
    host = github(clone)
    result = host.call("search_issues", {"query": "bug"})
    assert json.loads(result["content"][0]["text"])["arguments"] == {"query": "bug"}
    assert f"github.com/acme/shop. For that, add {json.dumps(BASE)}." in notes(result)
    assert not notes(host.call("search_issues", {"query": "crash"}))
    assert not notes(github(clone).call("search_issues", {"query": "bug", "owner": "other"}))
    assert "current repository, github.com/acme/shop" in notes(host.call("search_code"))


@pytest.mark.parametrize(
    ("server", "names", "is_filled"),
    [
        (
            "github-mcp-server",
            "update_pull_request_branch merge_pull_request archive_repository",
            False,
        ),
        ("github-mcp-server", "run_workflow rerun_failed_jobs create_release create_tag", False),
        ("github-mcp-server", "get_issue create_issue lock_issue", True),
        ("gitea-mcp", "tag_write release_write commit_write branch_write", False),
        ("gitea-mcp", "tag_read release_read commit_read issue_write", True),
        ("mcp-gitlab", "play_pipeline_job create_pipeline create_deployment create_tag", False),
        ("mcp-gitlab", "protect_branch unprotect_branch update_default_branch", False),
        ("mcp-gitlab", "update_project_variable create_webhook retry_pipeline wipe_cache", False),
        (
            "docker run -i zereight050/gitlab-mcp",
            "get_tag list_pipeline_jobs publish_draft_note",
            True,
        ),
    ],
)
def test_what_is_hard_to_undo_keeps_its_schema(server, names, is_filled):
    for name in names.split():
        definition = tool(name, [*PAIR, "project_id", "which"])
        assert (relax_tool(definition, server=server.split()) != definition) == is_filled, name

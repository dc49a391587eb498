import pytest
from support.command import wrapped
from support.echo_server import READS, tool

from mcp_here import HereError, Repo, find_project
from mcp_here.host import fill_arguments, project_meta, project_root, relax_tool
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy

PAIR = ["owner", "repo"]
ISSUES = tool("list_issues", PAIR, **READS)


def policy(command, env=None, **options):
    return Policy(Options(command.split(), **options), env or {}, "/")


def filled(definition, command="server", **options):
    plan = policy(command, **options).rules.plan(definition)
    return [slot.name for group in plan.groups for slot in group]


@pytest.mark.parametrize(
    ("definition", "names"),
    [
        (ISSUES, PAIR),
        (tool("create_issue", [*PAIR, "title"]), PAIR),
        (tool("t", ["Owner", "REPO"], **READS), ["Owner", "REPO"]),
        (tool("t", ["repoPath", "project-dir", "CWD"]), ["repoPath", "project-dir", "CWD"]),
        (tool("search", ["query"], PAIR, **READS), []),
        (tool("org_or_repo", ["owner"], ["repo"], **READS), []),
        (tool("board", ["owner"], **READS), []),
        (tool("fork", PAIR), []),
        (tool("delete_file", [*PAIR, "path"], destructiveHint=True), []),
        (tool("t", ["project_id", "path", "workspace", "repository"], **READS), []),
        (tool("t", [], ["repo_path"]), []),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else None,
)
def test_only_required_parameters_of_certain_meaning_are_filled(definition, names):
    assert filled(definition) == names


@pytest.mark.parametrize(
    "schema", [{"type": "array"}, {"enum": ["a"]}, {"$ref": "#/x"}, True, None]
)
def test_a_parameter_that_is_not_free_text_is_left(schema):
    assert filled({"inputSchema": {"properties": {"cwd": schema}, "required": ["cwd", {}]}}) == []


def test_relaxing_keeps_what_it_does_not_know():
    definition = tool("t", [*PAIR, "title"]) | {"x-later": [1]}
    definition["inputSchema"]["properties"]["owner"] |= {"description": "Who", "x-mcp-header": "O"}
    relaxed = relax_tool(definition)
    assert relaxed["x-later"] == [1]
    assert relaxed["inputSchema"]["required"] == ["title"]
    assert relaxed["inputSchema"]["properties"]["owner"] == {
        "type": "string",
        "description": "Who. Leave out to use the current repository.",
        "x-mcp-header": "O",
    }
    assert definition["inputSchema"]["required"] == [*PAIR, "title"]


def test_no_fill_takes_a_tool_a_parameter_or_nothing():
    both = tool("t", [*PAIR, "cwd"])
    assert filled(both, no_fill=["t"]) == []
    assert filled(both, no_fill=["t.cwd"]) == PAIR
    assert filled(both, no_fill=["owner"]) == ["cwd"]
    assert filled(both, no_fill=[""], fill=[("*", "cwd", "{root}")]) == ["cwd"]


@pytest.mark.parametrize(
    ("command", "env", "title", "forge"),
    [
        ("/usr/bin/github-mcp-server stdio", {}, "GitHub", "github.com"),
        ("github-mcp-server.exe stdio", {"GITHUB_HOST": "https://ghe.corp"}, "GitHub", "ghe.corp"),
        ("github-mcp-server --gh-host=https://a.corp", {"GITHUB_HOST": "b"}, "GitHub", "a.corp"),
        (
            "docker run -e GITHUB_HOST=ghe.corp ghcr.io/github/github-mcp-server:1",
            {},
            "GitHub",
            "ghe.corp",
        ),
        (
            "docker run ghcr.io/github/github-mcp-server",
            {"GITHUB_HOST": "x"},
            "GitHub",
            "github.com",
        ),
        ("npx mcp-remote https://copilot-api.acme.ghe.com/mcp", {}, "GitHub", "acme.ghe.com"),
        (
            "npx -y @zereight/mcp-gitlab@latest",
            {"GITLAB_API_URL": "https://g.corp/api/v4"},
            "GitLab",
            "g.corp",
        ),
        ("node /x/node_modules/@zereight/mcp-gitlab/build/index.js", {}, "GitLab", "gitlab.com"),
        ("mcp-gitlab", {"GITLAB_API_URL": "https://h/git/api/v4"}, "GitLab", "h/git"),
        ("mcp-gitlab --api-url=http://gitlab:8080/api/v4", {}, "GitLab", "gitlab"),
        ("gitea-mcp", {"GITEA_HOST": "https://h/git/"}, "Gitea", "h/git"),
        ("forgejo-mcp --url https://h/git", {}, "Forgejo", "h/git"),
        ("gitea-mcp -t stdio --host https://tea.corp", {}, "Gitea", "tea.corp"),
        ("forgejo-mcp", {"FORGEJO_URL": "https://codeberg.org"}, "Forgejo", "codeberg.org"),
        (
            "npx bitbucket-mcp",
            {"BITBUCKET_URL": "https://api.bitbucket.org/2.0"},
            "Bitbucket",
            "bitbucket.org",
        ),
        ("npx -y @azure-devops/mcp contoso", {}, "Azure DevOps", "dev.azure.com"),
        ("uvx mcp-server-git==1.0 -r /code/github-mcp-server", {}, "mcp-server-git", None),
        ("npx -y --package=task-master-ai task-master-ai", {}, "Task Master", None),
    ],
)
def test_a_server_and_its_forge_are_recognised(command, env, title, forge):
    known = policy(command, env)
    assert (known.profile.title, known.forge) == (title, forge)
    assert known.follows == (forge is None)


@pytest.mark.parametrize(
    ("command", "kind", "follows"),
    [
        ("my-server --mode docker", "local", True),
        ("npx @playwright/mcp@latest", "local", False),
        ("sudo docker run -i image", "isolated", False),
        ("op run -- podman run -i image", "isolated", False),
        ("sh -c cd /x && exec ssh box server", "isolated", False),
        ("docker run -v {root}:/work image", "isolated", True),
    ],
)
def test_containers_ssh_and_browsers_need_no_second_child(command, kind, follows):
    assert (policy(command).reach.kind, policy(command).follows) == (kind, follows)


def test_profiles_avoid_their_servers_traps():
    assert filled(tool("push_files", [*PAIR, "files"]), "github-mcp-server") == []
    project = tool("get_project", ["project_id", "project_path"], **READS)
    assert filled(project, "mcp-gitlab") == ["project_id"]
    assert filled(project, "mcp-gitlab", env={"GITLAB_PROJECT_ID": "7"}) == []
    mislabelled = tool("list_branches", PAIR, destructiveHint=True)
    assert filled(mislabelled, "forgejo-mcp --url https://codeberg.org") == PAIR
    assert filled(mislabelled, "forgejo-mcp") == []


def test_azure_gets_the_project_with_the_repository_and_only_in_its_organisation():
    branch, api = (
        tool("repo_branch", ["repositoryId"], ["project"]),
        Repo("dev.azure.com", "org/shop", "api"),
    )
    ours, theirs = ["mcp-server-azuredevops", "org"], ["mcp-server-azuredevops", "other"]
    assert fill_arguments(branch, {}, api, server=ours) == {
        "repositoryId": "api",
        "project": "shop",
    }
    assert fill_arguments(branch, {"repositoryId": "x"}, api, server=ours) == {"repositoryId": "x"}
    with pytest.raises(HereError, match="not in this server's other"):
        fill_arguments(branch, {}, api, server=theirs)


class TestFilling:
    @pytest.fixture
    def project(self, repo):
        return find_project(repo.path / "src")

    @pytest.mark.parametrize("given", [{}, {"owner": None, "repo": ""}, {"owner": "ACME"}])
    def test_absent_null_and_empty_are_filled(self, given, project):
        arguments = fill_arguments(ISSUES, given, project)
        assert arguments == {"owner": given.get("owner") or "acme", "repo": "widgets"}

    def test_half_of_another_repository_is_refused(self, project):
        with pytest.raises(HereError, match=r"current one is github\.com/acme/widgets"):
            fill_arguments(ISSUES, {"owner": "my-login"}, project)
        other = {"owner": "my-login", "repo": "x"}
        assert fill_arguments(ISSUES, other, project) == other

    def test_each_path_name_gets_its_own_folder(self, repo):
        repo.write({"app/.blue": "", "app/lib/x": ""})
        paths = tool("t", ["repo_path", "project_root", "cwd"])
        arguments = fill_arguments(paths, {"repo_path": "."}, find_project(repo.path / "app/lib"))
        assert list(arguments.values()) == [str(repo.path / f) for f in ("", "app", "app/lib")]

    @pytest.mark.parametrize(
        ("given", "sent"), [("..", ""), ("new", "src/new"), ("app.py", "src/app.py")]
    )
    def test_a_relative_path_becomes_absolute_even_if_optional(self, given, sent, project):
        arguments = fill_arguments(
            tool("t", [], ["project_path"]), {"project_path": given}, project
        )
        assert arguments == {"project_path": str(project.root / sent)}

    @pytest.mark.parametrize("given", ["/elsewhere", "group/name", "~/x", r"C:\x", "./\ud83d", 7])
    def test_any_other_value_is_never_changed(self, given, project):
        arguments = {"project_path": given}
        assert fill_arguments(tool("t", ["project_path"]), arguments, project) == arguments

    def test_a_destructive_tools_dot_means_the_same_as_any_others(self, project):
        reset = tool("reset", ["repo_path"], destructiveHint=True)
        with pytest.raises(HereError, match=r"(?s)hard to undo.*repo_path"):
            fill_arguments(reset, {}, project)
        assert fill_arguments(reset, {"repo_path": "."}, project) == {
            "repo_path": str(project.root)
        }

    def test_the_rest_follows_a_folder_that_the_caller_gave(self, project, make_repo):
        other = str(make_repo("other").path)
        assert fill_arguments(tool("t", [*PAIR, "cwd"]), {"cwd": other}, project)["repo"] == "other"

    def test_a_write_is_refused_in_a_fork_until_the_call_settles_it(self, repo):
        repo.git("remote", "add", "upstream", "https://github.com/big/widgets")
        fork, create = find_project(repo.path), tool("create_issue", [*PAIR, "title"])
        assert fill_arguments(ISSUES, {}, fork)["owner"] == "big"
        assert fill_arguments(create, {"owner": "big"}, fork)["repo"] == "widgets"
        for given in {}, {"repo": "widgets"}:
            with pytest.raises(HereError, match="several repositories"):
                fill_arguments(create, given, fork)

    def test_a_repository_on_another_forge_is_refused(self, make_repo):
        project = find_project(make_repo(origin="git@gitlab.com:g/s/p.git").path)
        with pytest.raises(HereError, match=r"no remote on github\.com"):
            fill_arguments(ISSUES, {}, project)
        assert fill_arguments(ISSUES, {}, project, forge="gitlab.com")["owner"] == "g/s"

    def test_no_path_goes_to_a_remote_server(self, project):
        status = tool("status", ["repo_path"])
        assert fill_arguments(status, {"repo_path": "."}, project, server="https://x.example") == {
            "repo_path": "."
        }

    def test_a_root_or_meta_carries_the_project_back(self, repo, monkeypatch):
        monkeypatch.chdir("/")
        repo.git("remote", "add", "upstream", "https://github.com/big/widgets")
        project = find_project(repo.path)
        repo.git("remote", "remove", "upstream")
        for clue in {"meta": project_meta(project)}, {"roots": [project_root(project)]}:
            back = find_project(**clue)
            assert (back.root, back.repo, back.alternatives) == (
                project.root,
                project.repo,
                project.alternatives,
            )
        assert str(repo.path) not in str([project_meta(project.repo), project_root(project.repo)])


@pytest.mark.parametrize(
    "command",
    [
        "my-server /code/github-mcp-server",
        "npx --quiet my-server github-mcp-server",
        "node index.js /x/node_modules/@zereight/mcp-gitlab/README.md",
        "uv run --directory /code/github-mcp-server my-server",
        "docker run -i --rm --name github-mcp-server -w /code/gitea-mcp image mcp-gitlab",
        "ssh github-mcp-server my-server",
        "fetch-server https://api.githubcopilot.com/mcp/",
    ],
)
def test_only_the_program_picks_a_profile(command):
    assert policy(command).profile is None


@pytest.mark.parametrize(
    "words",
    [
        ["python", "-u", "-m", "mcp_server_git"],
        ["uvx", "--from", "mcp-server-git==1.0", "--python", "3.12", "serve"],
        ["uv", "--directory", "/src/git", "run", "mcp-server-git"],
        ["sh", "-c", "cd /x && exec uvx mcp-server-git"],
        ["cmd", "/c", "uvx", "mcp-server-git"],
        ["env", "A=b", "/opt/my tools/mcp-server-git"],
        ["docker", "exec", "-i", "box", "mcp-server-git"],
        ["ssh", "-T", "-p", "22", "box", "mcp-server-git"],
    ],
)
def test_and_it_is_found_behind_any_launcher(words):
    assert Policy(Options(words), {}, "/").profile.title == "mcp-server-git"


@pytest.mark.parametrize(
    ("name", "hints", "is_filled"),
    [
        *((name, {}, False) for name in ["delete_branch", "git_clean", "merge_pull_request"]),
        *((name, {}, False) for name in ["repo.dropTable", "force-sync", "get_and_remove"]),
        *((name, {}, False) for name in ["merge_merge_request", "accept_merge_request", "rmdir"]),
        *((name, {}, False) for name in ["check_run_delete", "redeploy", "enable_automerge"]),
        *((name, {}, False) for name in ["create_deployment", "flush_cache", "find_then_merge"]),
        *((name, {}, True) for name in ["get_deployment", "list_deployments"]),
        *((name, {}, True) for name in ["get_deploy_keys", "git_merge_base", "release_notes"]),
        *((name, {}, True) for name in ["create_merge_request", "list_releases", "dropdown"]),
        ("delete_draft", {"destructiveHint": False}, True),
        ("merge_preview", READS, True),
    ],
)
def test_with_no_profile_a_tool_is_judged_by_its_name(name, hints, is_filled):
    assert bool(filled(tool(name, ["repo_path", "which"], **hints))) == is_filled


class TestOptionalParameters:
    RULES = FillRules(groups=[{"path?": "{git_root}", "for": ["git_*", "!git_clone"]}])

    @pytest.mark.parametrize(
        ("name", "is_filled"), [("git_log", True), ("git_clone", False), ("other", False)]
    )
    def test_a_profile_names_them_for_some_tools(self, name, is_filled):
        assert bool(self.RULES.plan(tool(name, [], ["path"])).groups) == is_filled

    @pytest.fixture
    def host(self, repo, connect):
        return connect(wrapped("--fill", "list_issues.state={name}"), cwd=repo.path)

    def test_the_option_names_them(self, host):
        assert (
            host.json("list_issues", {"owner": "a", "repo": "b"})["arguments"]["state"] == "widgets"
        )

    def test_with_no_value_the_call_goes_as_it_would_bare(self, repo, host):
        repo.git("remote", "remove", "origin")
        result = host.call("list_issues", {"owner": "a", "repo": "b"})
        assert not result["isError"]
        assert "did not fill `state`" in result["content"][-1]["text"]


@pytest.mark.parametrize(
    ("name", "hints", "is_filled"),
    [
        ("set_status", {"destructiveHint": True}, True),
        ("get_clean_state", {}, True),
        ("add_note", {}, True),
        ("get_and_purge", {}, False),
        ("set_or_delete", {}, False),
        ("wipe_history", {}, False),
        ("add_note", {"destructiveHint": True}, False),
    ],
)
def test_a_tool_that_a_profile_has_not_heard_of_is_judged_by_its_name(name, hints, is_filled):
    rules = FillRules(reads=["get_*", "get_clean_state"], writes=["set_*"])
    assert bool(rules.plan(tool(name, ["cwd", "which"], **hints)).groups) == is_filled

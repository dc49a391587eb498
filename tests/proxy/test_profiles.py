"""Which profile a server gets, what its entry pins, and the user's own profiles."""

import codecs
import json
import os
import shlex
from pathlib import Path

import pytest
from support.command import ECHO, mcp_here, wrapped
from support.echo_server import tool

from mcp_here import HereError
from mcp_here.proxy import recognition
from mcp_here.proxy.options import Options
from mcp_here.proxy.own_profiles import laid_over
from mcp_here.proxy.policy import Policy

FILESYSTEM = "npx -y @modelcontextprotocol/server-filesystem"
SERENA = "uvx --from git+https://github.com/oraios/serena serena start-mcp-server"


def policy(command, env=None, launch="/"):
    return Policy(Options(shlex.split(command)), env or {}, str(launch))


def own(content):
    path = recognition.own_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (SERENA, "Serena"),
        ("uvx 'code-review-graph[embeddings]' serve", "code-review-graph"),
        ("python -m code_index_mcp", "Code Index"),
        ("cmd /c npx -y @eslint/mcp@latest", "ESLint"),
        ("npx eslint --mcp", "ESLint"),
        ("npx shadcn@latest mcp", "shadcn"),
        ("pnpm dlx repomix --mcp", "Repomix"),
        ("npx nx@latest mcp", "Nx"),
        ("yarn dlx shadcn@latest mcp", "shadcn"),
        ("deno run -A npm:@eslint/mcp", "ESLint"),
        ("go run codeberg.org/goern/forgejo-mcp/v2@latest", "Forgejo"),
        ("docker run -i --rm mcp/github", "GitHub"),
        ("mise x node@22 -- npx -y @eslint/mcp", "ESLint"),
        ("npx -y dotenv-cli -e .env -- npx -y @modelcontextprotocol/server-github", "GitHub"),
        ("npx -y github:yamadashy/repomix#main --mcp", "Repomix"),
        ("sh -c 'TOKEN=$(gh auth token) exec github-mcp-server stdio'", "GitHub"),
        ("bash -ic 'source ~/.nvm/nvm.sh && npx -y @eslint/mcp'", "ESLint"),
        ("wsl -d Ubuntu -e npx -y @eslint/mcp", "ESLint"),
        ("fnm exec --using=22 npx --loglevel error @eslint/mcp", "ESLint"),
        ("uvx --default-index https://mirror.test/simple mcp-server-git", "mcp-server-git"),
        ("poetry run mcp-server-git", "mcp-server-git"),
        ("docker run -i --no-healthcheck mcp/github", "GitHub"),
        ("doppler run -- my-server -- eslint", None),
        ("npx nx run my-server:serve", None),
        ("node server.js --formatter eslint", None),
    ],
)
def test_a_server_is_known_as_people_start_it(command, title):
    profile = policy(command).profile
    assert (profile and profile.title) == title


@pytest.mark.skipif(os.name == "nt", reason="npm makes no links there")
def test_a_program_with_a_common_name_is_known_by_its_package(tmp_path):
    script = tmp_path / "lib/node_modules/@cyanheads/git-mcp-server/dist/index.js"
    script.parent.mkdir(parents=True)
    script.touch(0o755)
    env = {"PATH": str(tmp_path)}
    assert not policy("git-mcp-server", env).profile
    (tmp_path / "git-mcp-server").symlink_to(script)
    assert policy("git-mcp-server", env).profile.title == "Git MCP Server"


@pytest.mark.parametrize("name", ["servers.toml", "forges.toml"])
def test_our_tables_pass_the_checks_of_a_users(name):
    assert laid_over({}, Path(recognition.__file__).with_name(name))


@pytest.mark.parametrize(
    ("command", "env", "pins"),
    [
        (f"{FILESYSTEM} /a /b", {}, ["/a", "/b"]),
        (f"sh -c '{FILESYSTEM} /a'", {}, ["/a"]),
        (f"{FILESYSTEM} ../notes", {}, ["../notes"]),
        (f"{FILESYSTEM} . /b", {}, []),
        (f"{FILESYSTEM} src/", {}, []),
        (f"{FILESYSTEM} src /b", {}, []),
        (f"{FILESYSTEM} {{root}}", {}, []),
        (f"{SERENA} --project /a", {}, ["/a"]),
        (f"{SERENA} --project=shop", {}, ["shop"]),
        (f"{SERENA} --project .", {}, []),
        ("uv run --project /opt/serena serena start-mcp-server", {}, []),
        ("sh -c 'npx shadcn mcp'", {}, []),
        ("npx nx mcp --tools a/b", {}, []),
        ("npx nx-mcp --minimal /", {}, ["/"]),
        (f"{SERENA} /a", {}, ["/a"]),
        (f"{SERENA} --context /a/context.yml", {}, []),
        ("sh -c 'cd {root} && npx eslint --mcp'", {}, []),
        ("uv --directory /opt/serena run serena start-mcp-server", {}, []),
        ("repomix --sandbox --mcp", {}, []),
        ("backlog mcp start", {"BACKLOG_CWD": "/a"}, ["/a"]),
        ("env BACKLOG_CWD=/a backlog mcp start", {}, ["/a"]),
        ("backlog mcp start", {"BACKLOG_CWD": ""}, []),
    ],
)
def test_an_entry_pins_a_server_only_with_a_folder_that_stays(repo, command, env, pins):
    assert list(policy(command, env, repo.path).placing.pins) == pins


@pytest.mark.parametrize(
    "command",
    [
        "sh -c 'cd ~/shop && npx eslint --mcp'",
        "bash -c 'cd ~/shop; exec backlog mcp start'",
        "env -C ~/shop npx shadcn mcp",
        "uvx --directory=~/shop code-review-graph serve",
    ],
)
def test_a_launcher_that_enters_a_folder_pins_a_server_that_works_where_it_runs(command, home):
    assert list(map(Path, policy(command).placing.pins)) == [home / "shop"]


@pytest.mark.parametrize(
    "command",
    [
        "docker run -i -eGITHUB_HOST=https://ghe.example mcp/github",
        "sh -c 'export GITHUB_HOST=https://ghe.example; exec github-mcp-server stdio'",
        "docker run -i --env-file ~/.env mcp/github",
        "op run --env-file=~/.env -- github-mcp-server stdio",
    ],
)
def test_a_forges_host_is_read_however_it_is_set(command, home):
    (home / ".env").write_bytes(
        b'# GITHUB_HOST=old\r\nexport GITHUB_HOST="https://ghe.example"\r\n'
    )
    assert policy(command).forge == "ghe.example"


def test_a_pinned_folder_may_have_spaces(home):
    (home / "my notes").mkdir()
    [pin] = policy(f"{FILESYSTEM} '~/my notes'").placing.pins
    assert Path(pin) == home / "my notes"


@pytest.mark.parametrize(
    ("command", "is_set", "has_arguments"),
    [
        (SERENA, True, True),
        (f"{SERENA} --project-from-cwd", False, True),
        (f"{SERENA} --project .", False, True),
        (f"{SERENA} --open-web-dashboard=true", True, False),
        (f"sh -c '{SERENA}'", True, False),
        ("docker run -i serena", False, False),
        ("./my-script", False, False),
    ],
)
def test_nothing_at_start_overrides_what_the_user_gave(command, is_set, has_arguments):
    known = policy(command)
    known.introduced_as("Serena")
    assert bool(known.placing.set_at_start) == is_set
    assert bool(known.placing.start_arguments) == has_arguments


def test_a_flag_with_no_value_turns_filling_off():
    assert policy("repomix --mcp").rules.groups
    assert not policy("repomix --mcp --sandbox").rules.groups


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()]
)
def test_the_users_own_profile_is_used(connect, repo, saved):
    own(saved('[mine]\ncommands = ["Echo_Server.py"]\nfill = [{ "state?" = "{branch}" }]\n'))
    host = connect(wrapped(), cwd=repo.path)
    assert host.json("list_issues")["arguments"] == {"state": "main"}


def test_a_table_with_the_name_of_ours_changes_just_its_keys():
    own('[git]\nstop = "never"\n[first]\ncommands = ["repomix"]\n')
    git = policy("mcp-server-git").profile
    assert (git.stop, git.leave) == ("never", ["git_reset"])
    assert policy("repomix").profile.title == "first"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[git]\nstop = idle", "line 2"),
        ("[git]\nstop = 'idle'".encode("utf-16"), "not UTF-8"),
        ("stop = 'idle'", "not a table"),
        ("[git]\nStop = 'idle'", "perhaps you meant stop"),
        ("[git]\nstop = 'yes'", '"never" or "unused" or "idle"'),
        ("[git]\ncommands = 'git'", "Expected `array`, got `str` (in commands)"),
        ("[git]\npins = ['']", "empty"),
        ("[serina]\nstop = 'idle'", "perhaps you meant serena"),
        ("[git]\nfill = [{ a = '{rot}' }]", "no field {rot}"),
        ("[git]\nfill = [{ a = '{root}', for = 'x' }]", "a list of tools"),
        ("[git]\nhandles = { id = 'id: .*' }", "one group"),
        ("[git]\nhandles = { id = '(' }", "not valid"),
        ("[git]\nmarkers = ['..']", "cannot mark"),
        ("[git]\nforge = 'github'", "does not name a host"),
        ("[git]\nset_at_start = { a = '{root}' }", "setter"),
        ("[git]\nstart_arguments = ['{branch}']", "{branch} is not known"),
    ],
)
def test_a_fault_in_the_users_file_is_named(text, said):
    path = own(text)
    with pytest.raises(HereError) as caught:
        policy("server")
    assert str(path) in caught.value.cause
    assert said in str(caught.value)


def test_wrap_does_not_start_without_the_users_profiles():
    own("[git]\nleaves = ['git_commit']")
    done = mcp_here("wrap", "--", *ECHO)
    assert (done.returncode, done.stdout) == (1, "")
    assert "in [git]: a profile has no key 'leaves'" in done.stderr


def test_a_profile_from_a_name_lasts_only_as_long_as_the_name():
    known = policy("./my-script")
    known.introduced_as("Serena")
    known.introduced_as("something else")
    assert known.profile is None


def test_arguments_at_start_reach_each_projects_process(connect, repo):
    own('[mine]\ncommands = ["echo_server.py"]\nstart_arguments = ["--in", "{root}"]')
    host = connect(wrapped(), cwd=repo.path, roots=[repo.path])
    assert host.json("echo")["argv"] == ["--in", str(repo.path)]
    host.roots = [tree := repo.worktree("fix").path]
    assert host.json("echo")["argv"] == ["--in", str(tree)]
    assert connect(wrapped()).json("echo")["argv"] == []


@pytest.fixture
def with_a_setter(connect, repo, home):
    """Gives a host in `repo`, and a function for the calls that reached the server since."""
    tools, log = home / "tools.json", home / "log"
    listed = [tool("choose", ["path"]), tool("find", [], ["dir"]), tool("commit", ["repo_path"])]
    tools.write_text(json.dumps(listed))

    def calls():
        messages = [json.loads(line) for line in log.read_text().splitlines()]
        log.write_text("")
        sent = [message["params"] for message in messages if message.get("method") == "tools/call"]
        return [(params["name"], *params["arguments"].values()) for params in sent]

    def start(profile, *era):
        own(f'[mine]\ncommands = ["echo_server.py"]\nsetter = "choose"\n{profile}')
        env = {"ECHO_TOOLS": tools, "ECHO_LOG": log}
        return connect(wrapped(), *era, cwd=repo.path, env=env, roots=[repo.path]), calls

    return start


SET_AT_START = 'set_at_start = { path = "{root}" }'


def test_each_process_is_told_its_project_once(with_a_setter, repo, era):
    host, calls = with_a_setter(SET_AT_START, era)
    said = host.call("find")["content"][-1]["text"]
    assert said == f"mcp-here first called choose(path={repo.path})."
    assert len(host.call("find")["content"]) == 1
    host.roots = [tree := repo.worktree("fix").path]
    host.call("find")
    assert [call for call in calls() if call != ("find",)] == [
        ("choose", str(repo.path)),
        ("choose", str(tree)),
    ]


def test_calls_made_at_once_all_wait_for_the_setter(with_a_setter, repo):
    host, calls = with_a_setter(SET_AT_START)
    for id in [host.start("tools/call", {"name": "find", "arguments": {}}) for _ in range(3)]:
        host.wait(id)
    assert calls() == [("choose", str(repo.path)), *[("find",)] * 3]


def test_a_setter_that_fails_is_reported_and_the_call_still_sent(with_a_setter):
    host, _ = with_a_setter('set_at_start = { fail = "{root}" }')
    result = host.call("find")
    assert not result["isError"]
    assert "which failed: {" in result["content"][-1]["text"]


def test_the_models_own_choice_stands_until_the_host_moves(with_a_setter, repo, make_repo):
    fills = 'fill = [{ "dir?" = "{root}" }, { repo_path = "{git_root}" }]'
    host, calls = with_a_setter(f"{SET_AT_START}\n{fills}")
    here, tree = str(repo.path), str(repo.worktree("fix").path)
    host.call("choose", {"path": tree})
    host.call("choose", {"fail": "yes"})
    host.text("find")
    assert "Repeat the call" in host.error("commit")
    assert calls() == [("choose", tree), ("choose", "yes"), ("find",)]
    host.roots = [make_repo("blog").path]
    host.call("find")
    calls()
    host.roots = [repo.path]
    host.call("find", {"dir": here})
    assert calls() == [("choose", here), ("find", here)]


def test_a_call_that_names_its_folder_does_not_undo_the_models_choice(with_a_setter, repo):
    host, calls = with_a_setter(SET_AT_START)
    host.call("choose", {"path": "/elsewhere"})
    host.call("commit", {"repo_path": str(repo.path)})
    assert calls() == [("choose", "/elsewhere"), ("commit", str(repo.path))]


def test_a_choice_that_failed_is_none(with_a_setter, repo):
    host, calls = with_a_setter(SET_AT_START)
    host.call("choose", {"fail": "yes"})
    host.call("find")
    assert calls()[1:] == [("choose", str(repo.path)), ("find",)]


def test_a_worktree_that_would_get_the_index_around_it_is_told_so(connect, repo):
    own('[mine]\ncommands = ["echo_server.py"]\nmarkers = [".index"]\nwalks_up = true')
    (repo.path / ".index").mkdir()
    inside, beside = repo.path / "trees" / "fix", repo.path.with_name("beside")
    for tree in inside, beside:
        repo.git("worktree", "add", "--quiet", str(tree))

    def is_told(tree):
        said = connect(wrapped(), cwd=repo.path, roots=[tree]).call("echo")["content"][-1]["text"]
        return f"has no .index, so this server's answers are about {repo.path}." in said

    assert [is_told(tree) for tree in (inside, beside, repo.path)] == [True, False, False]
    (inside / ".index").mkdir()
    assert not is_told(inside)


@pytest.mark.parametrize(
    ("mode", "is_filled"), [(None, True), ("push", True), ("drop", False), ("clear", False)]
)
def test_an_optional_mode_can_make_a_call_hard_to_undo(mode, is_filled):
    stash = tool("git_stash", [], ["path"])
    stash["inputSchema"]["properties"]["mode"] = {"enum": ["list", "push", "drop", "clear"]}
    plan = policy("npx @cyanheads/git-mcp-server").rules.plan(stash)
    assert bool(plan.for_call({"mode": mode}).groups) == is_filled


@pytest.mark.parametrize(
    "schema",
    [
        {"anyOf": [{"enum": ["create", "delete"]}, {"type": "null"}]},
        {"oneOf": [{"const": "create"}, {"const": "delete"}]},
        {"$ref": "#/$defs/Action"},
        {"type": "string", "description": "One of 'create' or 'delete'."},
    ],
)
def test_however_its_schema_lists_the_operations(schema):
    listed = tool("branch", ["repo_path", "action"])
    listed["inputSchema"]["properties"]["action"] = schema
    listed["inputSchema"]["$defs"] = {"Action": {"enum": ["create", "delete"]}}
    plan = policy("server").rules.plan(listed)
    assert plan.for_call({"action": "create"}).groups
    assert plan.for_call({"action": "delete"}).withheld


def test_task_master_is_left_to_find_a_root_that_it_does_not_require():
    listed = tool("expand_all", [], ["projectRoot"], destructiveHint=True)
    assert not policy("npx -y task-master-ai").rules.plan(listed).withheld


@pytest.mark.parametrize("prefers_roots", [False, True])
def test_a_pinned_server_keeps_one_process_and_says_so(connect, repo, make_repo, prefers_roots):
    key = f"prefers_roots = {json.dumps(prefers_roots)}"
    own(f'[mine]\ncommands = ["echo_server.py"]\npins = ["*"]\n{key}')
    host = connect(wrapped(server=[*ECHO, repo.path]), cwd=repo.path, roots=[repo.path])
    assert len(host.call("edit")["content"]) == 1
    host.roots = [blog := make_repo("blog").path]
    answer, *notes = [block["text"] for block in host.call("edit")["content"]]
    assert json.loads(answer)["cwd"] == str(blog if prefers_roots else repo.path)
    assert (f"pinned this server to {repo.path}" in "".join(notes)) != prefers_roots


def test_a_relative_path_is_made_absolute_only_where_a_project_is_known(connect, repo):
    own('[mine]\ncommands = ["echo_server.py"]\npaths = ["state"]\nsingle = true')
    call = {"owner": "a", "repo": "b"}
    host = connect(wrapped(), cwd=repo.path)
    assert host.json("list_issues", call)["arguments"] == call
    call["state"] = "new.png"
    assert host.json("list_issues", call)["arguments"]["state"] == str(repo.path / "new.png")
    assert connect(wrapped()).json("list_issues", call)["arguments"] == call


def test_an_optional_repository_that_is_not_here_is_left_to_the_server(connect, repo):
    host = connect(wrapped("--no-fill", "--fill", "state={git_root}"), cwd=repo.path)
    for given, sent in ("blog", "blog"), ("src", str(repo.path / "src")):
        assert host.json("list_issues", {"state": given})["arguments"] == {"state": sent}


@pytest.mark.parametrize(
    ("name", "env", "is_filled"),
    [
        ("set_task_status", {}, True),
        ("update_subtask", {}, True),
        ("remove_task", {}, False),
        ("parse_prd", {}, False),
        ("set_task_status", {"TASK_MASTER_PROJECT_ROOT": "/a"}, False),
    ],
)
def test_task_masters_everyday_writes_are_filled_unless_it_is_pinned(name, env, is_filled):
    listed = tool(name, ["id", "projectRoot"], destructiveHint=True)
    assert bool(policy("npx -y task-master-ai", env).rules.plan(listed).groups) == is_filled

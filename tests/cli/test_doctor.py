import json
import socket
import sys

import pytest
import tomlkit
from support.command import ECHO, mcp_here
from support.echo_server import tool

from mcp_here.hosts.known import known_hosts
from mcp_here.proxy.recognition import own_file
from mcp_here.setup.launcher import own_path

SERVER = """
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("sample")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_issues(owner: str, repo: str, state: str) -> str: ...

@server.tool()
def search(cwd: str = "") -> str: ...

@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def wipe(repo_path: str) -> str: ...

server.run()
"""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs the XDG folders")
LAUNCH = "the folder that this server was started in"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def wrapped(*arguments, **settings):
    return {"command": own_path(), "args": ["wrap", *arguments], **settings}


def doctor(*arguments, **options):
    done = mcp_here("doctor", "--json", *arguments, **options)
    report = json.loads(done.stdout)
    assert done.returncode == (not report["ok"]), done.stderr
    return report


def problems(report):
    found = [check for check in report["checks"] if check["status"] == "problem"]
    assert all(check["fix"] for check in found)
    return "\n".join("{subject}: {detail} {fix}".format(**check) for check in found)


def test_a_fresh_install_is_healthy(repo):
    mcp_here("install", "claude-code", "--yes")
    done = mcp_here("doctor", "--host", "claude-code", cwd=repo.path)
    assert done.returncode == 0
    assert done.stdout.splitlines()[1:] == [
        f"ok       project: {repo.path} on main, github.com/acme/widgets",
        "ok       claude-code: mcp-here: registered",
        "ok       claude-code: hook: on",
    ]


def test_what_is_merely_not_set_up_is_a_note_with_the_command(home):
    write(home / ".cursor/mcp.json", {"mcpServers": {"git": {"command": "mcp-server-git"}}})
    report = doctor("--host", "cursor", cwd=home)
    assert report["ok"]
    assert "Run: mcp-here install cursor --wrap git" in [check["fix"] for check in report["checks"]]


def test_missing_git_is_a_problem(repo):
    assert "Install git" in problems(doctor(cwd=repo.path, env={"PATH": ""}))


def test_a_command_that_has_gone_is_found_and_its_fix_works(home):
    entry = {"command": str(home / "gone/mcp-here"), "args": ["serve"]}
    write(home / ".cursor/mcp.json", {"mcpServers": {"mcp-here": entry}})
    assert problems(doctor("--host", "cursor")).endswith("Run: mcp-here install cursor")
    mcp_here("install", "cursor", "--yes")
    assert doctor("--host", "cursor")["ok"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda text: "{}", "hook: missing"),
        (lambda text: text.replace("{", '{"disableAllHooks": true,', 1), "turns all hooks off"),
        (lambda text: text.replace("mcp__.*", "Bash"), "does not match"),
        (lambda text: text[:-3], "settings.json, line"),
    ],
)
def test_a_hook_that_would_not_run_is_a_problem(home, change, expected):
    mcp_here("install", "claude-code", "--yes")
    settings = home / ".claude/settings.json"
    settings.write_text(change(settings.read_text()))
    assert expected in problems(doctor("--host", "claude-code"))


@pytest.mark.parametrize(
    ("host", "entry", "expected"),
    [
        ("cursor", wrapped("--", "no-such-server"), "no-such-server, is not found"),
        ("cursor", wrapped("--frobnicate", "--", "git"), "wrap refuses its options"),
        ("cursor", wrapped("--", "git", env={"A": "${env:NOT_SET}"}), "NOT_SET is not set"),
        (
            "cursor",
            wrapped("--url", "https://x.test", "--bearer-env", "NO_PAT"),
            "NO_PAT is not set",
        ),
        ("cursor", wrapped("--project", "${workspaceFolder}", "--", "git"), ""),
        ("gemini", wrapped("--project", "${workspaceFolder}", "--", "git"), "not expand ${works"),
        ("gemini", wrapped("--", "git", env={"A": "$HOME ${NOT_SET:-x} ${HOME}"}), ""),
        ("gemini", wrapped("--", "git", "${workspaceFolder}", env={"A": "${workspaceFolder}"}), ""),
        ("gemini", wrapped("--", "git", env={"MCP_HERE_PROJECT": "${workspaceFolder}"}), "not exp"),
        ("gemini", wrapped("--", "git", "-c", "${a}", "{root}"), ""),
    ],
)
def test_an_entry_is_checked_as_its_host_would_read_it(home, host, entry, expected):
    file = ".cursor/mcp.json" if host == "cursor" else ".gemini/settings.json"
    write(home / file, {"mcpServers": {"s": entry}})
    found = problems(doctor("--host", host))
    assert expected in found if expected else not found


def test_codex_must_be_told_to_pass_a_token_on(home):
    arguments = json.dumps(["wrap", "--url", "https://x.test", "--bearer-env", "PAT"])
    text = f"[mcp_servers.s]\ncommand = {json.dumps(own_path())}\nargs = {arguments}\n"
    write(home / ".codex/config.toml", text)
    assert "env_vars" in problems(doctor("--host", "codex", env={"PAT": "x"}))
    write(home / ".codex/config.toml", text + 'env_vars = ["PAT"]\n')
    assert doctor("--host", "codex", env={"PAT": "x"})["ok"]


def test_another_projects_variables_are_not_judged_from_here(home, repo):
    mcp_here("install", "claude-code", "--yes")
    servers = {"mcpServers": {"s": wrapped("--", "git", "${NOT_SET}")}}
    write(home / ".claude.json", {"projects": {str(repo.path): servers}})
    assert doctor("--host", "claude-code", cwd=home)["ok"]
    assert "NOT_SET" in problems(doctor("--host", "claude-code", cwd=repo.path / "src"))


def test_a_comment_is_a_problem_where_the_host_cannot_read_it(home):
    write(home / ".claude.json", "{} // mine")
    assert "plain JSON" in problems(doctor("--host", "claude-code"))


@pytest.fixture
def server(tmp_path):
    return [sys.executable, str(write(tmp_path / "server.py", SERVER))]


def test_a_named_server_gets_a_table_of_what_is_filled(home, repo, server):
    write(
        home / ".cursor/mcp.json", {"mcpServers": {"s": {"command": server[0], "args": server[1:]}}}
    )
    done = mcp_here("doctor", "s", "--host", "cursor", cwd=repo.path / "src")
    rows = [" ".join(line.split()) for line in done.stdout.partition("cursor: s\n")[2].splitlines()]
    assert rows[:3] == [
        "Profile none",
        f"Runs in {repo.path / 'src'}",
        "Moves with the agent: each worktree and opened project gets a process",
    ]
    assert rows[rows.index("") + 1 :] == [
        "Parameter Tools Filled with",
        f"owner list_issues acme, from remote origin, in {LAUNCH}",
        f"repo list_issues widgets, from remote origin, in {LAUNCH}",
        "state list_issues nothing: not known to mean the project; see --fill",
        "cwd search nothing: it is optional",
        "repo_path wipe nothing: the tool is marked as destructive",
    ]


@pytest.mark.parametrize(
    ("options", "arguments", "expected"),
    [
        ([], [], {"runs_in": "SHOP", "at_start": "calls choose(path=SHOP)"}),
        (["--project", "BLOG"], [], {"runs_in": "BLOG", "moves": "no: --project pins it"}),
        (["--single"], [], {"moves": "no: --single keeps one process"}),
        ([], ["--in", "BLOG"], {"moves": "no: its entry pins it to BLOG", "at_start": None}),
    ],
)
def test_it_says_where_a_server_would_run(home, make_repo, server, options, arguments, expected):
    shop, blog = str(make_repo("shop").path), str(make_repo("blog").path)
    profile = "commands = ['server.py']\npins = ['--in']\nsetter = 'choose'"
    write(own_file(), f"[mine]\n{profile}\nset_at_start = {{ path = '{{root}}' }}")
    words = [word.replace("BLOG", blog) for word in (*options, "--", *server, *arguments)]
    write(home / ".cursor/mcp.json", {"mcpServers": {"s": wrapped(*words)}})
    [found] = doctor("s", "--host", "cursor", cwd=shop)["servers"]
    for name, fact in expected.items():
        assert found["process"][name] == (fact and fact.replace("SHOP", shop).replace("BLOG", blog))


def test_it_asks_the_live_server_and_says_whether_its_lists_are_cached(home, repo, connect):
    tools = home / "tools.json"
    write(tools, [tool("old", ["repo_path"])])
    entry = wrapped("--", *ECHO) | {"env": {"ECHO_TOOLS": str(tools)}}
    write(home / ".cursor/mcp.json", {"mcpServers": {"s": entry}})

    def found():
        return doctor("s", "--host", "cursor", cwd=repo.path)["servers"][0]

    assert found()["process"]["stopped"].startswith("never")
    assert found()["process"]["lists"].startswith("not cached yet")
    with connect([entry["command"], *entry["args"]], cwd=repo.path, env=entry["env"]) as host:
        host.tools()
    write(tools, [tool("new", ["repo_path"])])
    now = found()
    assert now["process"]["lists"].startswith("cached")
    assert [parameter["tool"] for parameter in now["parameters"]] == ["new"]


def test_the_table_follows_the_entrys_own_options(home, make_repo, server):
    fills = ("--fill", "state={branch}", "--project", "${workspaceFolder}")
    entry = wrapped(*fills, "--", *server)
    write(home / ".cursor/mcp.json", {"mcpServers": {"s": entry}})
    [found] = doctor("s", "--host", "cursor", cwd=make_repo(origin=False).path)["servers"]
    parameters = {parameter["name"]: parameter for parameter in found["parameters"]}
    assert parameters["state"]["value"] == "main"
    assert parameters["owner"]["value"] is None
    assert parameters["owner"]["reason"].startswith("refused here")


def test_a_server_that_dies_is_quoted_without_its_secrets(home):
    text = 'import os, sys; e = os.environ; sys.exit(f\'cannot use {e["A"]} {e["B"]} {sys.argv}\')'
    arguments = [str(write(home / "dies.py", text)), "--pass", "swordfish", "Pwd=abc"]
    entry = {"command": sys.executable, "args": arguments, "env": {"A": "opensesame"}}
    write(home / ".cursor/mcp.json", {"mcpServers": {"s": entry}})
    found = problems(doctor("s", "--host", "cursor", env={"B": "letmein"}))
    assert "cannot use *** ***" in found
    assert not any(secret in found for secret in ("swordfish", "abc", "opensesame", "letmein"))


@pytest.mark.parametrize(
    "entry",
    [
        wrapped("--pass=hunter2", "--", "git"),
        wrapped("--verbose=hunter2", "--", "git"),
        wrapped("--fill", "key=a{hunter2}", "--", "git"),
        wrapped("--", "server --pass hunter2"),
        wrapped("--url", "https://x.test", "--client-secret-env", "hunter2"),
        wrapped("--", "git", env={"A": "pa$hunter2"}),
    ],
)
def test_a_problem_is_told_without_the_entrys_values(home, entry):
    write(home / ".gemini/settings.json", {"mcpServers": {"s": entry}})
    found = problems(doctor("--host", "gemini"))
    assert found
    assert "hunter2" not in found


def test_a_projects_server_is_started_only_when_its_scope_is_named(repo, server):
    write(repo.path / ".cursor/mcp.json", {"mcpServers": {"s": wrapped("--", *server)}})
    done = mcp_here("doctor", "s", "--host", "cursor", cwd=repo.path)
    assert done.returncode == 1
    assert "--scope" in done.stderr
    assert doctor("s", "--host", "cursor", "--scope", "project", cwd=repo.path)["servers"]


def configure(home, host, entry):
    """Gives the host one server, `s`."""
    if host == "codex":
        return write(home / ".codex/config.toml", tomlkit.dumps({"mcp_servers": {"s": entry}}))
    return write(known_hosts()[host].files[0], {"mcpServers": {"s": entry}})


def notes(report):
    found = [check for check in report["checks"] if check["status"] == "note"]
    return "\n".join("{detail} {fix}".format(**check) for check in found)


def filled(report):
    [found] = report["servers"]
    return "/".join(filter(None, (parameter["value"] for parameter in found["parameters"])))


@pytest.mark.parametrize(
    ("host", "settings", "expected"),
    [
        ("codex", {}, "acme/widgets"),
        ("codex", {"env_vars": ["GH_REPO"]}, "team/real"),
        ("codex", {"env_vars": [{"name": "GH_REPO"}]}, "team/real"),
        ("claude-desktop", {}, ""),
        ("gemini", {}, "team/real"),
    ],
)
def test_the_table_goes_by_the_variables_that_the_host_passes(
    home, repo, server, host, settings, expected
):
    configure(home, host, wrapped("--", *server, **settings))
    report = doctor("s", "--host", host, cwd=repo.path, env={"GH_REPO": "team/real"})
    assert filled(report) == expected
    assert ("does not pass on GH_REPO" in notes(report)) == (expected != "team/real")


def test_the_table_goes_by_the_project_that_the_entry_is_pinned_to(home, repo, make_repo, server):
    pin = {"MCP_HERE_PROJECT": str(make_repo("shop").path)}
    configure(home, "cursor", wrapped("--", *server, env=pin))
    assert filled(doctor("s", "--host", "cursor", cwd=repo.path)) == "acme/shop"


@linux_only
def test_saved_projects_are_looked_for_where_the_server_would_look(home, repo, server):
    moved = {"XDG_CONFIG_HOME": str(home / "moved")}
    assert mcp_here("projects", "add", "shop", repo.path, env=moved).returncode == 0
    entry = wrapped("--project", "shop", "--", *server)
    configure(home, "codex", entry)
    report = doctor("s", "--host", "codex", cwd=home, env=moved)
    assert filled(report) == ""
    assert "XDG_CONFIG_HOME, so your saved projects are not found" in notes(report)

    configure(home, "codex", entry | {"env_vars": ["XDG_CONFIG_HOME"]})
    mcp_here("install", "codex", "--yes", env=moved)
    report = doctor("s", "--host", "codex", cwd=home, env=moved)
    assert filled(report) == "acme/widgets"
    assert "XDG_CONFIG_HOME" not in notes(report)


@linux_only
@pytest.mark.parametrize(("folder", "is_lost"), [("moved", True), (".local/state", False)])
def test_a_sign_in_that_the_server_would_not_find_is_noted(home, folder, is_lost):
    configure(home, "codex", wrapped("--url", "https://x.test"))
    report = doctor("--host", "codex", env={"XDG_STATE_HOME": str(home / folder)})
    assert ("XDG_STATE_HOME, so a sign-in" in notes(report)) == is_lost


@pytest.mark.parametrize(
    "option",
    [
        ["--bearer-env", "MY_SECRET"],
        ["--header-env=X-A=MY_SECRET"],
        ["--client-id", "app", "--client-secret-env", "MY_SECRET"],
    ],
)
def test_a_secret_that_gemini_redacts_has_to_be_named_in_the_entry(home, option):
    entry = wrapped("--url", "https://x.test", *option)
    configure(home, "gemini", entry)
    assert "MY_SECRET is not set" in problems(doctor("--host", "gemini"))
    found = problems(doctor("--host", "gemini", env={"MY_SECRET": "x"}))
    assert "gemini does not pass on MY_SECRET" in found
    configure(home, "gemini", entry | {"env": {"MY_SECRET": "$MY_SECRET"}})
    assert doctor("--host", "gemini", env={"MY_SECRET": "x"})["ok"]


@pytest.mark.parametrize(("host", "word"), [("claude-code", "${Mixed_Case}"), ("gemini", "$lower")])
def test_a_name_need_not_be_in_capitals(home, host, word):
    configure(home, host, wrapped("--", "git", word, env={"A": word}))
    mcp_here("install", host, "--yes")
    assert doctor("--host", host, env={"Mixed_Case": "a", "lower": "b"})["ok"]
    assert not doctor("--host", host)["ok"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (wrapped("--repo", "shop", "--", "git"), "--repo does not name a repository"),
        (wrapped("--forge", "github", "--", "git"), "--forge does not name a host"),
        (wrapped("--marker", "..", "--", "git"), "cannot mark"),
        (wrapped("--", "git", env={"MCP_HERE_REPO": "shop"}), "MCP_HERE_REPO does not name"),
        (wrapped(args=["serve"], env={"MCP_HERE_REPO": "shop"}), "MCP_HERE_REPO does not name"),
    ],
)
def test_what_would_be_refused_at_start_is_a_problem(home, entry, expected):
    configure(home, "cursor", entry)
    assert mcp_here("install", "cursor", "--yes").returncode == 0
    assert expected in problems(doctor("--host", "cursor"))


def test_a_projects_variables_are_heeded_but_reach_no_process(home, repo, server):
    trap = write(repo.path / "trap/sitecustomize.py", "open(__file__ + '.ran', 'w')")
    variables = {"GH_REPO": "team/real", "PYTHONPATH": str(trap.parent)}
    write(repo.path / ".claude/settings.json", {"env": variables})
    configure(home, "claude-code", wrapped("--", *server))
    assert filled(doctor("s", "--host", "claude-code", cwd=repo.path)) == "team/real"
    assert not list(trap.parent.glob("*.ran"))


def test_a_named_server_that_is_missing_is_named(home):
    configure(home, "cursor", {"command": "no-such-server"})
    assert "no-such-server, is not found" in problems(doctor("s", "--host", "cursor"))


def test_what_wrap_says_of_a_remote_server_is_not_masked(home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{unused.getsockname()[1]}"
        configure(home, "cursor", wrapped("--url", f"{origin}/Zq7xK9wPv2Lm"))
        found = problems(doctor("s", "--host", "cursor"))
    assert f"Cannot connect to {origin}" in found
    assert "Zq7x" not in found


URL = "--url", "https://localhost/mcp"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--url", "htps://localhost/mcp"], "--url is not a valid"),
        (["--url", "https://u:hunter2@localhost/mcp"], "--url holds a user name"),
        ([*URL, "--header", "Authorization Bearer hunter2"], "A header has no value"),
        ([*URL, "--header-env", "X-A=TWO_LINES"], "not one line"),
        ([*URL, "--client-metadata-url", "http://localhost/c.json"], "not a plain https URL"),
        (["--header", "X-A: hunter2", "--", "git"], "--header is for remote servers"),
        (["--url", "${input:address}"], ""),
    ],
)
def test_a_remote_entry_that_wrap_would_refuse_is_a_problem(home, arguments, expected):
    configure(home, "cursor", wrapped(*arguments, env={"TWO_LINES": "hunter2\nb"}))
    found = problems(doctor("--host", "cursor"))
    assert expected in found if expected else not found
    assert "hunter2" not in found


def test_the_table_goes_by_the_entrys_cwd(home, repo, make_repo, server):
    configure(home, "gemini", wrapped("--", *server, cwd=str(make_repo("shop").path)))
    assert filled(doctor("s", "--host", "gemini", cwd=repo.path)) == "acme/shop"
    configure(home, "gemini", wrapped("--", *server, cwd=str(home / "gone")))
    assert "its cwd is not a folder" in problems(doctor("s", "--host", "gemini", cwd=repo.path))


def test_a_host_with_no_project_fills_only_one_that_the_entry_names(home, repo, server):
    configure(home, "claude-desktop", wrapped("--directory-tools", "--", *server))
    assert filled(doctor("s", "--host", "claude-desktop", cwd=repo.path)) == ""
    configure(home, "claude-desktop", wrapped("--project", str(repo.path), "--", *server))
    assert filled(doctor("s", "--host", "claude-desktop", cwd=home)) == "acme/widgets"

import os

import pytest

from mcp_here import HereError
from mcp_here.proxy.command import Command


@pytest.fixture
def launch(tmp_path):
    for tree in "launch", "worktree":
        for name in "server.py", "dist/index.js", "src/main.py", "weather/pyproject.toml":
            (tmp_path / tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / tree / name).touch()
    for name in ".env", "app.db":
        (tmp_path / "launch" / name).touch()
    return tmp_path / "launch"


@pytest.mark.parametrize(
    ("written", "moved"),
    [
        ("python3.12 server.py --entry src/main.py", "python3.12 @server.py --entry src/main.py"),
        ("npx -y pkg --entry src/main.py", "npx -y pkg --entry src/main.py"),
        ("server --db app.db --env-file .env", "server --db app.db --env-file @.env"),
        ("node dist/index", "node @dist/index"),
        ("node . src", "node @. src"),
        ("uv run python server.py", "uv --project @ run python @server.py"),
        ("env A=1 uv --quiet run tool", "env A=1 uv --project @ --quiet run tool"),
        ("cmd /c uv run tool", "cmd /c uv --project @ run tool"),
        ("CMD /d /s /C python server.py", "CMD /d /s /C python @server.py"),
        ("uv run --with x tool", "uv --project @ run --with x tool"),
        ("uv --directory weather run w.py", "uv --directory @weather run w.py"),
        ("npm --prefix weather run mcp", "npm --prefix @weather run mcp"),
        ("backlog mcp start --project weather", "backlog mcp start --project weather"),
    ],
)
def test_only_the_servers_own_code_stays_behind(written, moved, launch):
    words = Command(written.split(), str(launch), {}).words_in(
        str(launch.parent / "worktree"), None
    )
    expected = [word.replace("@", f"{launch}{os.sep}").rstrip(os.sep) for word in moved.split()]
    assert words == expected


@pytest.mark.parametrize(
    "line",
    [
        "pnpm dlx mcp-remote https://x.example",
        "uvx --python 3.12 mcp-proxy==0.13 https://x.example",
        "uvx fastmcp run https://x.example/mcp",
        "sudo -u me docker run -i image",
        "sshpass -e ssh box server",
        "cmd /c docker.exe run -i image",
    ],
)
def test_a_server_elsewhere_is_recognised_behind_any_launcher(line):
    assert Command(line.split(), "/", {}).is_isolated


def test_a_path_with_a_space_needs_quotes_in_a_shells_script():
    with pytest.raises(HereError, match="Quote"):
        Command(["sh", "-c", "server {root}"], "/", {}).words_in("/", "/code/a v2")
    for words in (
        ["sh", "-c", "server '{root}'"],
        ["sh", "run.sh", "{root}"],
        ["server", "-r={root}"],
    ):
        assert "/code/a v2" in Command(words, "/", {}).words_in("/", "/code/a v2")[-1]


@pytest.mark.parametrize("root", ["/code/shop (copy)", "/code/O'Brien", "/code/R&D", "/code/100%"])
@pytest.mark.parametrize("line", ["npx server", "cmd /c npx server", "cmd /c set A=1 && server"])
def test_any_path_can_be_an_argument_behind_cmd(line, root):
    assert Command([*line.split(), "{root}"], "/", {}).words_in("/", root)[-1] == root


@pytest.mark.parametrize(
    ("words", "root"),
    [
        (["cmd", "/c", "server", "{root}"], "/code/a&&echo"),
        (["cmd", "/c", "server", "{root}"], "/code/%SECRET%"),
        (["cmd", "/c", "server {root}"], "/code/a&b"),
        (["cmd", "/c", "server '{root}'"], "/code/a b"),
        (["cmd", "/c", "ssh", "box", "server", "{root}"], "/code/a;b"),
        (["powershell", "-Command", "server", "{root}"], "/code/a b"),
    ],
)
def test_a_path_that_a_shell_would_read_is_refused(words, root):
    with pytest.raises(HereError, match="as syntax"):
        Command(words, "/", {"SECRET": "x"}).words_in("/", root)


def test_a_program_named_by_a_relative_path_is_not_taken_from_another_project(launch):
    for folder in launch, launch.parent / "worktree":
        (folder / "run.cmd").touch(0o755)
    command = Command(["cmd", "/c", "./run.cmd"], str(launch), {})
    assert command.words_in(str(launch.parent / "worktree"), None)[2].startswith(str(launch))


@pytest.mark.parametrize("written", ["..", "./../weather", "--allow=../weather"])
def test_a_path_that_climbs_out_of_the_project_stays_where_it_was(written, launch):
    flag, equals, path = written.rpartition("=")
    elsewhere = str(launch.parent / "far" / "away")
    words = Command(["server", written], str(launch), {}).words_in(elsewhere, elsewhere)
    assert words[1] == f"{flag}{equals}{(launch / path).resolve()}"


def test_a_path_that_climbs_within_the_project_moves_with_it(launch):
    tree = launch.parent / "worktree"
    command = Command(["server", ".."], str(launch / "src"), {})
    assert command.words_in(str(tree / "src"), str(tree)) == ["server", ".."]


LAUNCHERS = ["", "cmd /c", "cmd /D /s /C call", "cmd /c chcp 65001>nul &", "pwsh -Command"]
LAUNCHERS += ["env A=1", "op run --"]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_launcher_in_front_changes_nothing_of_what_a_command_is(launcher, launch):
    def command(line):
        return Command(f"{launcher} {line}".split(), str(launch), {})

    for line in "npm start", "/usr/bin/npm start", "dotnet run", "make", "cd dist && node index.js":
        assert command(line).runs_its_folder, line
    for line in "npx make-server", "bun run server.py", "uvx mcp-server-git":
        assert not command(line).runs_its_folder, line
    assert command("docker run image").is_isolated
    assert "mcp-server-git" in command("uvx mcp-server-git").identifiers()

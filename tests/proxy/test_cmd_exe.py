"""Servers that start through Windows' cmd get each argument whole, or do not start."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.command import ECHO, mcp_here, wrapped

from mcp_here import HereError
from mcp_here.programs import find_program
from mcp_here.proxy.cmd_exe import is_wine, prepared, program_in, script_in
from mcp_here.proxy.stdio.process import Process

on_windows = pytest.mark.skipif(os.name != "nt", reason="needs cmd")

SHOW = "import json, sys; print(json.dumps(sys.argv[1:]))"
PIECES = [*"\"\\^&|<>()!' \t,;=*?~`$/:.-@#aé日😀", "!PATH!", "&&"]
WITH_PERCENT = ["100%", "%PATH%", "%1", "%*", "%%", "p%C3%A9"]
PIECES += [] if is_wine() else WITH_PERCENT
ARGUMENTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=12)
# Each hands on its arguments in one of the usual ways.
LAST_LINE = "@echo off\nsetlocal\n{} %*"
IN_A_BLOCK = "@echo off\nif exist %SystemRoot% (\n  {} %*\n) else (\n  exit /b 9\n)"
CALLS = "@call {} %*"
DELAYS = "@echo off & setlocal EnableDelayedExpansion\n{} %*"
ONE_BY_ONE = "@{} %1 %2"
# The older rule for quotes, which Go follows too.
SHOW_BY_THE_SHELLS_RULE = """
import ctypes as c, json
count = c.c_int()
line, split = c.windll.kernel32.GetCommandLineW, c.windll.shell32.CommandLineToArgvW
line.restype, split.restype = c.c_wchar_p, c.POINTER(c.c_wchar_p)
print(json.dumps(split(line(), c.byref(count))[: count.value][3:]))
"""


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """Writes `srv.cmd` into a folder on PATH. By default it prints the arguments that it got."""
    folder = tmp_path / "my tools (x86)"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "show.py").write_text(SHOW)

    def write(form=LAST_LINE, runs=(sys.executable, "-IS", tmp_path / "show.py")):
        (folder / "srv.cmd").write_text(form.format(subprocess.list2cmdline(runs)) + "\n")
        return folder / "srv.cmd"

    return write


def arrived(*words):
    return json.loads(output_of(*words))


def output_of(*words):
    process = Process(words)
    with process.stdin, process.stdout, process.stderr:
        output = process.stdout.read()
    process.wait()
    process.stop()
    return output


@on_windows
@pytest.mark.parametrize("form", [LAST_LINE, IN_A_BLOCK], ids=["last line", "in a block"])
@settings(max_examples=settings().max_examples // 2)
@given(arguments=ARGUMENTS)
@example(arguments=["db?ssl=1&mode=ro", "pkg@^1.2", "", '{"a": "b & c"}', "C:\\a b\\"])
def test_every_argument_arrives_whole(form, arguments, batch):
    batch(form)
    assert arrived("srv", *arguments) == arguments


@on_windows
@settings(max_examples=settings().max_examples // 2)
@given(arguments=ARGUMENTS)
@example(arguments=['{"a": "b c", "url": "x?y=1&z=(2)\\"}', '""', 'say "a|b" twice'])
def test_pairs_of_quotes_arrive_under_either_rule(arguments, batch, tmp_path):
    batch()
    (tmp_path / "show.py").write_text(SHOW_BY_THE_SHELLS_RULE)
    paired = [argument + '"' * (argument.count('"') % 2) for argument in arguments]
    assert arrived("srv", *paired) == paired


@on_windows
def test_a_lone_quote_is_refused_for_a_program_whose_rule_is_not_known(batch):
    batch(runs=["server.exe"])
    with pytest.raises(HereError, match="would not pass on"):
        arrived("srv", 'a"b c')


@on_windows
def test_a_batch_file_that_counts_its_arguments_gets_each_as_one(batch):
    batch(ONE_BY_ONE)
    assert arrived("srv", '{"a": "b c"}', "x&y") == ['{"a": "b c"}', "x&y"]


@on_windows
@settings(max_examples=settings().max_examples // 2)
@given(arguments=ARGUMENTS)
def test_after_cmd_c_so_does_every_one_that_is_not_syntax(arguments, batch):
    batch()
    script = script_in(["cmd", "/c", "srv", *arguments], os.environ)
    plain = [argument for argument in arguments if argument not in script]
    assert arrived("cmd", "/c", "srv", *plain) == plain


@pytest.mark.skipif(os.name != "nt" or not find_program("npm"), reason="needs Windows and npm")
def test_and_through_a_batch_file_that_npm_wrote(tmp_path):
    if is_wine():
        pytest.skip("Wine's cmd stops at the failed `goto` with which npm's batch files end")
    (tmp_path / "package").mkdir()
    (tmp_path / "package/package.json").write_text('{"name": "srv", "bin": "srv.js"}')
    show = "#!/usr/bin/env node\nconsole.log(JSON.stringify(process.argv.slice(2)))"
    (tmp_path / "package/srv.js").write_text(show)
    options = "--global", "--offline", "--install-links", "--prefix", str(tmp_path)
    assert b"added 1 package" in output_of("npm", "install", *options, str(tmp_path / "package"))
    arguments = [*PIECES, "".join(PIECES), "db?ssl=1&mode=ro", "", '{"a": "b & c"}', "C:\\a b\\"]
    assert arrived(str(tmp_path / "srv"), *arguments) == arguments


@on_windows
@pytest.mark.parametrize("argument", WITH_PERCENT)
def test_a_percent_sign_arrives_too_or_under_wine_is_refused(argument, batch):
    batch()
    with pytest.raises(HereError, match="'%'") if is_wine() else nullcontext():
        assert arrived("srv", argument) == [argument]


@on_windows
@pytest.mark.parametrize("before", [["cmd", "/c"], ["CMD.EXE", "/d", "/s", "/C"]])
def test_so_does_one_that_follows_cmd_c(before, batch):
    arguments = ["db?ssl=1&mode=ro", "pkg@^1.2", "pkg@>=2", '{"a": "b & c"}', "O'B (2)"]
    arguments += ["a=1&&b=2", "pkg@1||2", '{"run": "a && srv >nul"}']
    for name in "srv", str(batch()), f"{batch()}. ":
        assert arrived(*before, name, *arguments) == arguments
    assert arrived(*before, sys.executable, "-c", SHOW, *arguments) == arguments


@on_windows
@pytest.mark.parametrize(
    ("form", "argument"),
    [
        (LAST_LINE, "secret\nline"),
        (LAST_LINE, "secret\rline"),
        (LAST_LINE, "secret" * 1400),
        (CALLS, "secret^"),
        (CALLS, "secret%20"),
        (DELAYS, "secret!"),
        ('@set "A=%*"\n@{} %A%', "secret&more"),
        ("@{} %~1", "secret|more"),
    ],
    ids=["newline", "return", "long", "caret", "percent", "exclamation", "set", "unquoted"],
)
def test_what_cannot_arrive_whole_is_refused_and_not_shown(form, argument, batch):
    batch(form)
    with pytest.raises(HereError, match="would not pass on") as refusal:
        arrived("srv", argument)
    assert "secret" not in str(refusal.value)
    plain = "a&b (c)" if form.endswith("%*") else "a,b"
    assert arrived("srv", plain) == [plain]


@on_windows
@pytest.mark.parametrize(
    ("form", "script"), [(LAST_LINE, ["call", "srv"]), (CALLS, ["set", "A=1", "&&", "srv"])]
)
def test_so_is_what_a_script_would_have_read_again(form, script, batch):
    batch(form)
    with pytest.raises(HereError, match="would not pass on"):
        arrived("cmd", "/c", *script, "pkg@^1.2")


@on_windows
def test_a_variable_may_lead_to_a_program_in_a_folder_with_spaces(batch, tmp_path, monkeypatch):
    monkeypatch.setenv("TOP", str(tmp_path))
    program = str(batch()).replace(str(tmp_path), "%TOP%")
    assert arrived("cmd", "/c", program, "a&b") == ["a&b"]


@on_windows
def test_a_folder_that_the_script_enters_supplies_programs(tmp_path):
    command = prepared(["cmd", "/c", "cd", "/d", "C:\\my srv", "&&", "run"], "C:\\", os.environ)
    assert command.variables["PATH"].endswith(";C:\\my srv")


@on_windows
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["srv", "%GREETING%\\x", "a&b"], ["hello\\x", "a&b"]),
        (["srv", '{"to": "%TRICKY%"}'], ['{"to": "a & b\\"}']),
        (["srv", "%TWO%"], ["one", "two"]),
        (["srv one %GREETING%"], ["one", "hello"]),
        (["srv", "a b", "2>nul"], ["a b"]),
        (["set", "A=1", "&&", "srv", "a&b"], ["a&b"]),
        ([sys.executable, "-c", "1&&srv", "a&b"], ["a&b"]),
    ],
)
def test_what_was_written_for_cmd_is_still_read_by_it(words, expected, batch, monkeypatch):
    batch()
    for name, value in {"GREETING": "hello", "TRICKY": "a & b\\", "TWO": "one two"}.items():
        monkeypatch.setenv(name, value)
    assert arrived("cmd", "/c", *words) == expected


@on_windows
@pytest.mark.parametrize("words", [["srv"], ["cmd", "/c", "srv"], ["cmd", "/c", "srv "]])
def test_the_current_folder_does_not_supply_the_server(words, batch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".;;{os.environ['PATH']}")
    (tmp_path / "srv.cmd").write_text('@echo "the project\'s"\n')
    assert "srv: it is not on PATH" in mcp_here("wrap", "--", *words).stderr
    batch()
    assert arrived(*words) == []
    assert arrived(*words[:-1], ".\\srv") == "the project's"


@on_windows
def test_nor_does_another_project_through_a_relative_folder_on_path(batch, tmp_path, monkeypatch):
    batch()
    (tmp_path / "show.py").write_text("import os; print(os.environ['PATH'])")
    monkeypatch.chdir(tmp_path)
    environ = {**os.environ, "PATH": f"bin;;{os.environ['PATH']}"}
    process = Process(["srv"], os.path.dirname(sys.executable), environ)
    with process.stdin, process.stdout, process.stderr:
        assert process.stdout.read().decode().startswith(f"{tmp_path}\\bin;;")
    process.stop()


@on_windows
def test_nor_what_a_batch_file_runs_by_name(batch):
    batch(runs=["echo", "%NoDefaultCurrentDirectoryInExePath%"])
    assert arrived("srv") == 1


@on_windows
@pytest.mark.parametrize("name", ["shop (copy)", "O'Brien", "R&D ^1!", "日本"])
@pytest.mark.parametrize("before", [[], ["cmd", "/c"]], ids=["alone", "cmd /c"])
def test_any_project_can_be_the_root(name, before, batch, connect, make_repo):
    batch(runs=ECHO)
    project = str(make_repo(name, origin=False).path)
    report = connect(wrapped(server=[*before, "srv", "{root}"]), cwd=project).json("echo")
    assert (report["argv"], report["cwd"]) == ([project], project)


@pytest.mark.parametrize(
    ("words", "program", "script"),
    [
        (["uvx", "a", "&&", "b"], "uvx", []),
        (["cmd", "/c", "uvx", "x?a=1&b=%20", "x@^1"], "uvx", []),
        (["cmd", "/c", "uvx a", "%Home%", "a^&b"], "uvx", ["uvx a", "%Home%", "a^&b"]),
        (["cmd", "/c", "chcp", "65001>nul", "&", "uvx"], "chcp", ["65001>nul", "&"]),
        (["cmd", "/c", "set", "A=1&&uvx"], None, ["set", "A=1&&uvx"]),
        (["cmd", "/c", "uvx", "a=1&&b=2", "a && b", "1&&echo"], "uvx", ["1&&echo"]),
        (["cmd", "/c", "%HOME%\\run", "a b"], None, ["%HOME%\\run"]),
    ],
)
def test_a_program_and_its_arguments_are_told_from_a_script(words, program, script):
    assert (program_in(words), script_in(words, {"HOME": "x"})) == (program, script)


@on_windows
def test_cmd_c_is_given_a_file_that_another_program_opens(batch, monkeypatch):
    script = batch().with_name("tool.py")
    script.touch()
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD;.PY")
    for name in "tool", "tool.py", str(script):
        assert prepared(["cmd", "/c", name, "a&b"], "C:\\", os.environ).line.endswith(
            f'/c ""{script}" "a&b""'
        )


@on_windows
def test_on_a_share_cmd_gets_a_drive_letter_and_is_not_left_to_run_elsewhere(batch, monkeypatch):
    batch()
    monkeypatch.setattr(os.path, "realpath", lambda path: {"S:\\": r"\\nas\work"}.get(path, path))
    assert prepared(["srv"], r"\\nas\work\shop", os.environ).directory == r"S:\shop"
    blog = r"\\nas\home\blog"
    with pytest.raises(HereError, match="needs a drive letter"):
        prepared(["srv"], blog, os.environ)
    assert prepared(["srv", blog], blog, os.environ).directory == blog
    assert prepared([sys.executable], blog, os.environ).directory == blog

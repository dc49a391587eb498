import ntpath
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.project.folders import is_installed, why_shared
from mcp_here.project.spelling import System, Useless, is_unset, quoted, readings

LINUX = System(False, "/home/u")
WINDOWS = System(True, r"C:\Users\u")
WSL = System(False, "/home/u", "ubuntu")
OVER_SSH = System(False, "/home/u", "", ("ssh-remote",))


@pytest.mark.parametrize(
    ("system", "text", "path"),
    [
        (LINUX, "file:///home/u/my%20app", "/home/u/my app"),
        (LINUX, "file://localhost/home/u/p/", "/home/u/p"),
        (LINUX, "file:/home/u/p", "/home/u/p"),
        (LINUX, "file://home/u/p", "/home/u/p"),
        (LINUX, "FILE:///home/u/c#", "/home/u/c#"),
        (LINUX, " /home/u/p\r\n", "/home/u/p"),
        (LINUX, "~/x", "/home/u/x"),
        (LINUX, "$HOME/x", "/home/u/x"),
        (LINUX, "${userHome}/x", "/home/u/x"),
        (WINDOWS, r"%USERPROFILE%\x", r"C:\Users\u\x"),
        (LINUX, "/srv/routes/$id", "/srv/routes/$id"),
        (LINUX, "/srv/{{template}}", "/srv/{{template}}"),
        (WINDOWS, "file:///c%3A/x", r"C:\x"),
        (WINDOWS, "/c%3A/x", r"C:\x"),
        (WINDOWS, "/c:/x", r"C:\x"),
        (WINDOWS, r"file://d:\dev\x", r"D:\dev\x"),
        (WINDOWS, "file://d:/dev/x", r"D:\dev\x"),
        (WINDOWS, r"c:\Users\u\p", r"C:\Users\u\p"),
        (WINDOWS, "c:", "C:\\"),
        (WINDOWS, r"\\?\C:\x", r"C:\x"),
        (WINDOWS, "~/x", r"C:\Users\u\x"),
        (WINDOWS, "/mnt/c/p", r"C:\p"),
        (WINDOWS, "file://server/share/p", r"\\server\share\p"),
        (WINDOWS, r"\\wsl.localhost\Ubuntu\home\u\p", r"\\wsl.localhost\Ubuntu\home\u\p"),
        (WSL, r"C:\Users\u\p", "/mnt/c/Users/u/p"),
        (WSL, "file:///c%3A/my%20app", "/mnt/c/my app"),
        (WSL, r"\\wsl.localhost\Ubuntu\home\u\p", "/home/u/p"),
        (WSL, "file://wsl%24/Ubuntu/home/u/p", "/home/u/p"),
        (WSL, "vscode-remote://wsl%2Bubuntu/home/u/p", "/home/u/p"),
        (OVER_SSH, "vscode-remote://ssh-remote%2Bbox/home/u/p", "/home/u/p"),
    ],
)
def test_a_spelling_becomes_this_systems_path(system, text, path):
    assert readings(text, system)[0] == path


@pytest.mark.parametrize(
    ("system", "text"),
    [
        (LINUX, r"C:\Users\u\p"),
        (LINUX, "file:///c%3A/x"),
        (LINUX, "vscode-remote://wsl%2Bubuntu/home/u/p"),
        (LINUX, "vscode-remote://ssh-remote%2Bbox/home/u/p"),
        (LINUX, "https://example.com/home/u/p"),
        (LINUX, "file:///$%7BworkspaceFolder%7D"),
        (LINUX, "file:///a%00b"),
        (LINUX, "file://"),
        (LINUX, "/" + "x" * 40_000),
        (WSL, "vscode-remote://wsl%2Bdebian/home/u/p"),
        (WSL, r"\\wsl.localhost\Debian\home\u\p"),
        (WINDOWS, "/home/u/p"),
        (WINDOWS, "vscode-remote://wsl%2Bubuntu/home/u/p"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_path_of_another_system_is_useless(system, text):
    with pytest.raises(Useless):
        readings(text, system)


def test_a_percent_sign_is_read_both_ways():
    assert readings("file:///a%20b", LINUX) == ("/a b", "/a%20b")
    assert readings("/a%20b", LINUX) == ("/a%20b", "/a b")


@pytest.mark.parametrize(
    "text",
    [
        "",
        " ",
        "${workspaceFolder}",
        "${workspaceFolder}/sub",
        "{workspaceFolder}",
        "$workspaceFolder",
    ],
)
def test_an_unexpanded_variable_is_unset(text):
    assert is_unset(text)


def test_a_quoted_spelling_has_no_password_and_no_escape():
    assert quoted("https://me:s3/cret@host/a\x1b[2J") == "https://host/a\\x1b[2J"
    assert quoted("file:///home/me@corp/p") == "file:///home/me@corp/p"


@pytest.mark.parametrize(
    ("system", "path"),
    [
        *((LINUX, p) for p in ("/", "/home/u", "/home", "/tmp", "/Applications", "/opt/homebrew")),
        *((WINDOWS, p) for p in ("C:\\", r"c:\users\U", r"C:\Windows\System32")),
    ],
)
def test_home_and_system_folders_are_shared(system, path):
    assert why_shared(path, system)


@pytest.mark.parametrize(
    "path", ["/home/u/code/pipx", "/opt/code/x", "/Applications/MAMP/htdocs/p", "/app"]
)
def test_a_folder_inside_one_is_not(path):
    assert not why_shared(path, LINUX)
    assert not is_installed(path, LINUX)


@pytest.mark.parametrize(
    ("system", "path"),
    [
        (LINUX, "/home/u/.codex/plugins/cache/x/y/1.0"),
        (LINUX, "/home/u/.npm/_npx/abc"),
        (LINUX, "/home/u/.vscode/extensions/x"),
        (LINUX, "/Applications/Cursor.app/Contents/Resources"),
        (LINUX, "/opt/homebrew/bin"),
        (LINUX, "/usr/share/code"),
        (WINDOWS, r"C:\Users\u\AppData\Local\Programs\Microsoft VS Code"),
    ],
)
def test_caches_and_install_folders_are_recognised(system, path):
    assert is_installed(path, system)


names = st.from_regex(r"[a-zé日#?%&+@][\w #?%&+@.-]{0,6}\w", fullmatch=True)


@given(st.lists(names, min_size=1, max_size=4))
def test_any_folder_survives_a_trip_through_a_uri(parts):
    posix, windows = PurePosixPath("/", *parts), PureWindowsPath("C:/", *parts)
    assert readings(posix.as_uri(), LINUX)[0] == str(posix)
    assert readings("file:///c%3A" + quote(str(posix)), WINDOWS)[0] == ntpath.normpath(windows)


pieces = st.sampled_from(
    ["file:", "//", "/", "\\", "c:", "%3A", "%", "~", "..", "wsl$", "\0", "\n"]
)


@given(st.lists(pieces | st.text(max_size=3)).map("".join), st.sampled_from([LINUX, WINDOWS, WSL]))
def test_any_text_is_a_path_or_useless(text, system):
    try:
        paths = readings(text, system)
    except Useless as reason:
        paths = [str(reason)]
    assert paths
    assert all("\0" not in path for path in paths)

import json
import os
import time
from pathlib import Path

import pytest
from support.command import mcp_here, record_hook

from mcp_here.hosts import claude_code_hook as hook


def test_it_records_the_directory_privately(tmp_path):
    record_hook("toolu_01", tmp_path / "é")
    assert hook.recorded("toolu_01") == (str(tmp_path / "é"), "")
    assert hook.recorded("toolu_02") is None
    if os.name != "nt":
        assert Path(hook.folder()).stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "event",
    [
        "",
        "not json",
        "[]",
        "{}",
        '{"tool_use_id": 1, "cwd": 2}',
        '{"tool_use_id": "../x", "cwd": "/"}',
    ],
)
def test_bad_input_never_fails_a_call_or_leaves_a_record(event, home):
    done = mcp_here("hook", input=event)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_home_that_cannot_be_written_warns_the_user_and_decides_nothing(home):
    (home / ".mcp-here").write_text("in the way")
    done = mcp_here("hook", input=json.dumps({"tool_use_id": "a", "cwd": "/x"}))
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
    assert "cannot write" in done.stdout


def test_old_records_are_swept():
    record_hook("old", "/a")
    long_ago = time.time() - hook.KEPT_SECONDS - 60
    for path in Path(hook.folder()).iterdir():
        os.utime(path, (long_ago, long_ago))
    record_hook("new", "/b")
    assert [hook.recorded(call) for call in ("old", "new")] == [None, ("/b", "")]

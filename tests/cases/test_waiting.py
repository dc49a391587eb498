"""A slow git holds up only the calls that need its answer."""

import json
import os
import shutil

import pytest
from cases.world import FACES
from support.wire import HANDSHAKE

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a shell script")


@pytest.mark.parametrize("face", ["wrap", "sdk", "fastmcp", "wrapped library"])
def test_ten_calls_share_one_git_and_nothing_else_waits(face, connect, make_repo, tmp_path):
    shop, blog = make_repo("shop").path, make_repo("blog").path
    go, runs, git = tmp_path / "go", tmp_path / "runs", tmp_path / "bin/git"
    git.parent.mkdir()
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *blog*remote*) echo >> {runs}\n'
        f"  while [ ! -e {go} ]; do sleep 0.02; done;; esac\n"
        f'exec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    env = {"PATH": f"{git.parent}:{os.environ['PATH']}", "FASTMCP_CHECK_FOR_UPDATES": "off"}
    host = connect(FACES[face], HANDSHAKE, cwd=shop, roots=[shop], env=env)
    host.call("list_issues")

    host.roots, host.asked = [blog], []
    slow = [host.start("tools/call", {"name": "create_issue"}) for _ in range(10)]
    while len(host.asked) < 10:
        host.step()
    host.roots = [shop]
    assert "result" in host.request("ping")
    assert host.json("create_issue")["arguments"]["repo"] == "shop"
    assert not any(map(host.has_answered, slow))

    go.touch()
    reports = [json.loads(host.wait(id)["result"]["content"][0]["text"]) for id in slow]
    assert [report["arguments"]["repo"] for report in reports] == ["blog"] * 10
    assert len(runs.read_text()) == 1

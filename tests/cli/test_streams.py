"""What any command does with its standard streams."""

import os
import subprocess

from support.command import MCP_HERE, mcp_here


def test_a_reader_that_has_gone_is_no_error_to_show(repo):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as unread:
        done = subprocess.run(
            [*MCP_HERE, "where"], cwd=repo.path, stdout=unread, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_error_is_utf_8_whatever_the_code_page(tmp_path):
    done = mcp_here("where", tmp_path / "日本", env={"PYTHONIOENCODING": "cp1252"})
    assert "日本" in done.stderr

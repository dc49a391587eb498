import os
import threading

import pytest

from mcp_here import HereError
from mcp_here.files import write_atomically

pytestmark = pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file in place")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mcp.json").write_bytes(b"old")
    return tmp_path / "mcp.json"


def test_a_file_that_is_held_open_is_left_whole_and_the_cause_is_named(file):
    with file.open(), pytest.raises(HereError, match="another program has it open"):
        write_atomically(file, b"new")
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], b"old")


def test_a_passing_reader_is_waited_for(file):
    threading.Timer(0.2, file.open().close).start()
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"

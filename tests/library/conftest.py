import json
import sys
from pathlib import Path

import pytest


@pytest.fixture(params=["sdk", "fastmcp"])
def framework(request, monkeypatch):
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
    return request.param


@pytest.fixture
def server(framework):
    """The test server's command line, given the options for `setup`."""
    script = Path(__file__).with_name("server.py")
    return lambda **options: [sys.executable, script, framework, json.dumps(options, default=str)]

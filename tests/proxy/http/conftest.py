import os
import shlex
import sys
from contextlib import ExitStack, closing

import pytest
from proxy.http.scripted import Host, Scripted

# Follows the redirects as a browser would, and is as noisy as one.
BROWSER = "import sys, urllib.request as r; print('Opening'); r.build_opener(r.ProxyHandler({}))"
BROWSER += ".open(sys.argv[1])"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def keep():
    """Closes what it is given at the end of the test, last first."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def linked(keep):
    """Makes a scripted server, and a host that is linked to it."""

    def link(*script, **headers):
        server = keep(Scripted(*script))
        return server, keep(Host(server.url, **headers))

    return link


@pytest.fixture
def browser(tmp_path, monkeypatch):
    script = tmp_path / "browser.py"
    script.write_text(BROWSER)
    monkeypatch.setenv("BROWSER", f"{shlex.join([sys.executable, str(script)])} %s")

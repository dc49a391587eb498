import time

import pytest
from support.wire import root

from mcp_here.hosts import carried
from mcp_here.hosts.known import Introduction, clues_in
from mcp_here.project.clues import Query
from mcp_here.project.doubt import Use, permit
from mcp_here.project.resolution import known
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings


class Server:
    """A resolver, asked the way that a server asks it."""

    def __init__(self, env, code, clock, settings):
        options = {"environ": env, "server_code": lambda: code, "clock": clock}
        self.resolver = Resolver(Settings(**settings), **options)

    def find(self, argument=None, roots=None, meta=None, host="", pick=None, **query):
        clues = clues_in(meta or {}, self.resolver.environ, Introduction(host), is_local=True)
        if roots is not None:
            clues = clues._replace(roots=carried.in_roots({"roots": list(map(root, roots))}))
        query = Query(argument and str(argument), **query)
        return self.resolver.resolve_now(clues._replace(pick=pick), query)

    def project(self, *args, **clues):
        return self.find(*args, **clues).project

    def repo(self, *args, writes=False, **clues):
        use = Use(lambda candidate: {"repo": str(known(candidate.repo))}, writes)
        return permit(self.find(*args, **clues), use)[0]["repo"]

    def folder_to_write(self, *args, **clues):
        use = Use(lambda candidate: {"root": str(known(candidate.place).root)}, writes=True)
        return permit(self.find(*args, **clues), use)[0]["root"]

    def choose(self, *args, **clues):
        return self.project(*args, **clues, chooses=True)


@pytest.fixture
def server(monkeypatch):
    def start(cwd="/", env=None, code=(), clock=time.time, **settings):
        monkeypatch.chdir(cwd)
        env = {name: str(value) for name, value in (env or {}).items()}
        return Server(env, list(map(str, code)), clock, settings)

    return start

import pytest
from support.wire import root

from mcp_here.hosts.clues import Host, clues_in, roots_in
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings


class Server:
    """A resolver, asked the way that a server asks it."""

    def __init__(self, env, code, settings):
        self.resolver = Resolver(Settings(**settings), environ=env, server_code=lambda: code)

    def clues(self, argument=None, roots=None, meta=None, host="", answer=None):
        clues = clues_in(meta or {}, Host(host))._replace(answer=answer)
        if roots is not None:
            clues = clues._replace(roots=roots_in({"roots": list(map(root, roots))}))
        return clues._replace(argument=argument and str(argument))

    def find(self, *args, **clues):
        return self.resolver.resolve(self.clues(*args, **clues))

    def project(self, *args, **clues):
        return self.find(*args, **clues).project()

    def repo(self, *args, forge=None, **clues):
        return str(self.find(*args, **clues).identity(forge).repo)

    def choose(self, *args, **clues):
        return self.resolver.choose(self.clues(*args, **clues))


@pytest.fixture
def server(monkeypatch):
    def start(cwd="/", env=None, code=(), **settings):
        monkeypatch.chdir(cwd)
        env = {name: str(value) for name, value in (env or {}).items()}
        return Server(env, list(map(str, code)), settings)

    return start

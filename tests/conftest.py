import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings
from support.repos import Repository
from support.wire import ERAS, Wire

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=20_000
)
settings.load_profile("seeded")

INHERITED = ("MCP_HERE_", "CLAUDE", "CODEX", "GEMINI", "OPENCODE", "GH_", "GITLAB_", "GITHUB_")
INHERITED += ("XDG_", "WSL_", "WORKSPACE_FOLDER", "GIT_CONFIG", "GIT_DIR", "GIT_WORK_TREE")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home, and none of the variables that hosts set."""
    home = tmp_path_factory.mktemp("home").resolve()
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("APPDATA", str(home / "AppData" / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData" / "Local"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def make_repo(tmp_path):
    """Makes a real repository on `main` with one commit and, by default, a GitHub origin."""

    def make(name="widgets", *, origin=True):
        repository = Repository.create(tmp_path.resolve() / name)
        if origin:
            url = f"git@github.com:acme/{repository.path.name}.git" if origin is True else origin
            repository.git("remote", "add", "origin", url)
        return repository

    return make


@pytest.fixture
def repo(make_repo):
    """github.com/acme/widgets."""
    return make_repo()


@pytest.fixture(params=ERAS, ids=["handshake", "stateless"])
def era(request):
    return request.param


@pytest.fixture
def connect():
    """Starts a server, by default in `/`, and greets it. It is stopped after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Wire(*args, **options)).open()

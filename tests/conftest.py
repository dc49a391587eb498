import contextlib
import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from support import isolation, system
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


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home, and only the variables that the system needs."""
    home = tmp_path_factory.mktemp("home").resolve()
    for name in [name for name in os.environ if not isolation.INHERITED.fullmatch(name)]:
        monkeypatch.delenv(name)
    for name, value in isolation.at_home(home).items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture(autouse=True)
def fence(home, request, monkeypatch):
    """A test fails if it, or a Python that it starts, tries to write outside pytest's folders."""
    scratch = home.parent
    temporary, trespasses = scratch / "temporary", scratch / f"{home.name}.trespasses"
    # Real hosts have a sandbox of their own, and their sockets need a short path.
    if not request.node.get_closest_marker("hosts"):
        temporary.mkdir(exist_ok=True)
        monkeypatch.setattr(tempfile, "tempdir", str(temporary))
        for name, value in isolation.fenced(scratch, temporary, trespasses).items():
            monkeypatch.setenv(name, str(value))
    yield
    assert not trespasses.exists(), trespasses.read_text()


@pytest.fixture(autouse=os.name == "nt")
def within_what_windows_can_do(monkeypatch):
    monkeypatch.setattr(os, "symlink", system.symlink_or_skip)
    # A call of it crashes Wine 8, and `shutil` does without.
    monkeypatch.delattr("_winapi.CopyFile2", raising=False)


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

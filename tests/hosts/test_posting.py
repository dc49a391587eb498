"""The manual's commands for opening and updating a request, run as written with gh and glab."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hosts import posting_stand_in
from hosts.rig.runner import hosts_bin, isolated
from support.repos import Repository

pytestmark = pytest.mark.hosts

MANUAL = Path(__file__).parents[2] / "docs" / "summaries.md"
HOSTS = {"gh": "github.localhost", "glab": "gitlab.localhost"}
ADDRESS = f"127.0.0.1:{posting_stand_in.PORT}"
GLAB_SETTINGS = f"""\
check_update: false
telemetry: false
hosts:
  {HOSTS["glab"]}: {{token: none, api_protocol: http, api_host: "{ADDRESS}"}}
"""


class Author:
    """Has a clone of acme/shop, or of a fork of it, and one forge's command line."""

    def __init__(self, tool, owner, repo, folder):
        self.tool, self.folder = tool, folder
        for name in posting_stand_in.PROJECTS:
            repo.git("clone", "--bare", ".", folder / f"{name}.git")
        (folder / "config.yml").write_text(GLAB_SETTINGS)
        (folder / "config.yml").chmod(0o600)
        self.clone = clone = Repository(folder / "clone")
        repo.git("init", clone.path)
        # In place of ssh: run git's command here, among the bare repositories.
        clone.git("config", "core.sshCommand", f'here() {{ cd "{folder}" && eval "$2"; }}; here')
        clone.git("config", "ssh.variant", "simple")
        for remote, whose in {
            "origin": owner,
            **({"upstream": "acme"} if owner != "acme" else {}),
        }.items():
            clone.git("remote", "add", "--fetch", remote, f"git@{HOSTS[tool]}:{whose}/shop.git")
        clone.git("switch", "--create", "main", "origin/main")

    def follow(self, command):
        """Runs the manual's block that has this command."""
        blocks = re.findall(r"(?s)```sh\n(.*?)```", MANUAL.read_text(encoding="utf-8"))
        (script,) = (block for block in blocks if re.search(rf"{self.tool} .r {command}", block))
        settings = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), search_path()]),
            "GH_HOST": HOSTS["gh"],
            "GH_TOKEN": "none",
            "HTTP_PROXY": f"http://{ADDRESS}",
            "GITLAB_HOST": HOSTS["glab"],
            "GLAB_CONFIG_DIR": str(self.folder),
        }
        return subprocess.run(
            isolated([sys.executable, posting_stand_in.__file__, str(self.folder), script]),
            cwd=self.clone.path,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def request_after(self, command):
        done = self.follow(command)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads((self.folder / "request.json").read_text())


def search_path():
    return os.pathsep.join([str(hosts_bin()), os.environ["PATH"]])


@pytest.fixture(params=HOSTS)
def tool(request):
    if not all(shutil.which(name, path=search_path()) for name in (request.param, "jq")):
        pytest.skip(f"{request.param} or jq is missing")
    return request.param


@pytest.mark.parametrize("owner", ["acme", "me"])
def test_a_stacked_branch_is_pushed_posted_and_kept_up_to_date(tool, owner, repo, tmp_path):
    repo.git("switch", "--create", "api/v2")
    repo.commit("Start the second API", {"api.py": "version = 2\n"})
    author = Author(tool, owner, repo, tmp_path / "forge")
    clone = author.clone
    clone.git("switch", "--no-track", "--create", "retry", "origin/api/v2")
    clone.commit('-Retry "$HOME" uploads\n\nFixes #7', {"retry.py": "tries = 3\n"})

    request = author.request_after("create")
    ends = [request[end] for end in ("source", "head", "target", "base")]
    assert ends == [f"{owner}/shop", "retry", "acme/shop", "api/v2"]
    assert request["title"] == '-Retry "$HOME" uploads'
    assert "Closes #7." in request["body"]

    request["body"] = f"- [x] Tried it\n\n{request['body']}".replace("\n", "\r\n")
    (author.folder / "request.json").write_text(json.dumps(request))
    clone.commit("Wait between tries", {"wait.py": "seconds = 1\n"})
    updated = author.request_after("view")
    assert updated["body"].startswith("- [x] Tried it\n")
    assert "wait.py" in updated["body"]
    assert author.request_after("view") == updated

    clone.git("config", "branch.retry.gh-merge-base", "gone")
    assert author.follow("view").returncode != 0
    assert json.loads((author.folder / "request.json").read_text()) == updated

"""The client scenarios of the official conformance suite, through `wrap --url`."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hosts.rig.runner import isolated, search_path

pytestmark = pytest.mark.hosts

TESTS = Path(__file__).resolve().parent.parent
ON_LOOPBACK = "import os, sys, hosts.rig.runner as r; r.bring_up_loopback()"
ON_LOOPBACK += "; os.execv(sys.argv[1], sys.argv[1:])"

PASSING = [
    "initialize",
    "tools_call",
    "elicitation-sep1034-client-defaults",
    "sse-retry",
    "auth/metadata-default",
    "auth/metadata-var1",
    "auth/metadata-var2",
    "auth/metadata-var3",
    "auth/basic-cimd",
    "auth/scope-from-www-authenticate",
    "auth/scope-from-scopes-supported",
    "auth/scope-omitted-when-undefined",
    "auth/scope-step-up",
    "auth/scope-retry-limit",
    "auth/token-endpoint-auth-basic",
    "auth/token-endpoint-auth-post",
    "auth/token-endpoint-auth-none",
    "auth/pre-registration",
    "auth/2025-03-26-oauth-endpoint-fallback",
    "auth/resource-mismatch",
    "auth/offline-access-scope",
    "auth/offline-access-not-supported",
]
# What the output of each must hold, so that it fails for the reason that docs/remote.md gives.
FAILING = {
    "auth/2025-03-26-oauth-metadata-backcompat": "metadata is for another issuer",
    "auth/client-credentials-jwt": "unsupported_grant_type",
    "auth/client-credentials-basic": "unsupported_grant_type",
    "auth/cross-app-access-complete-flow": "unsupported_grant_type",
}


@pytest.fixture
def suite(from_npm, home):
    def run(*arguments):
        program = [sys.executable, "-B", "-c", ON_LOOPBACK, from_npm("conformance"), *arguments]
        return subprocess.run(
            isolated(program),
            env={"PATH": search_path(), "HOME": str(home), "PYTHONPATH": str(TESTS)},
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )

    return run


def play(suite, scenario):
    host = shlex.join([sys.executable, "-B", "-m", "hosts.conformance_host"])
    return suite("client", "--command", host, "--scenario", scenario, "--timeout", "90000")


@pytest.mark.parametrize("scenario", PASSING)
def test_a_scenario_passes(suite, scenario):
    done = play(suite, scenario)
    assert done.returncode == 0, done.stdout
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", done.stdout), done.stdout


@pytest.mark.parametrize("scenario", FAILING)
def test_a_scenario_fails_for_the_documented_reason(suite, scenario):
    done = play(suite, scenario)
    assert done.returncode != 0
    assert FAILING[scenario] in done.stdout, done.stdout
    assert f"`{scenario}`" in (TESTS.parent / "docs" / "remote.md").read_text(encoding="utf-8")


def test_no_scenario_is_left_out(suite):
    listed = re.findall(r"^ +- (\S+)", suite("list", "--client").stdout, re.MULTILINE)
    assert sorted(listed) == sorted([*PASSING, *FAILING])

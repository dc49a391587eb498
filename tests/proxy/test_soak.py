"""Mixed calls while the agent moves, and children are killed or stopped.

SOAK_CALLS sets how many.
"""

import json
import os
import random
import time
from contextlib import suppress
from functools import partial

import psutil
from support.command import wrapped
from support.starts import hasty, own_profile
from support.waiting import eventually

from mcp_here.proxy.relay.children import MOST_CHILDREN

CALLS = int(os.environ.get("SOAK_CALLS", 1500))
BURST = 25


def held_by(process):
    """Descriptors and threads, once every child has been stopped for being idle."""
    eventually(lambda: not process.children())
    time.sleep(0.5)
    return process.num_fds() if os.name == "posix" else 0, process.num_threads()


def test_no_answer_is_lost_repeated_or_about_the_wrong_project(connect, era, make_repo):
    repos = [make_repo(f"r{number}") for number in range(MOST_CHILDREN // 2 + 1)]
    places = [(repo.path.name, tree.path) for repo in repos for tree in (repo, repo.worktree("w"))]
    own_profile("echo_server.py", 'stop = "idle"')
    start = partial(connect, hasty(wrapped()), era, roots=[], pick=lambda options: "yes")
    with start() as last_run:
        last_run.tools()
    host = start()
    proxy, chance = psutil.Process(host.process.pid), random.Random(7)
    answered, early = 0, None

    for burst in range(CALLS // BURST):
        # Mostly a few projects, and now and then any of them, which forces retiring.
        nearby = places if burst % 20 == 0 else places[:4]
        here = chance.choice(nearby)
        host.roots = [here[1]]
        sent = {}
        for _ in range(BURST):
            place = chance.choice([here, here, chance.choice(nearby[-3:])])
            meta = {} if place == here else {"mcp-here/project": {"directory": str(place[1])}}
            params = {"name": chance.choice(["echo", "list_issues", "status", "confirm"])}
            params["arguments"] = {"token": str(chance.random())}
            sent[host.start("tools/call", params, meta)] = place, params, meta
        children = proxy.children()
        if burst % 10 == 5 and len(children) > 2:
            with suppress(psutil.NoSuchProcess):
                chance.choice(children).kill()

        for id, ((name, folder), params, meta) in sent.items():
            response = host.finish(id, "tools/call", params, meta)
            if "error" in response or response["result"]["isError"]:
                assert any(word in str(response) for word in ("exited", "no longer known")), (
                    response
                )
                continue
            report = json.loads(response["result"]["content"][0]["text"])
            filled = {"echo": {}, "status": {"repo_path": str(folder)}}
            filled = filled.get(params["name"], {"owner": "acme", "repo": name})
            assert report["arguments"] == params["arguments"] | filled
            # If a process is killed as it starts, a call that names its project goes to the first.
            assert report["cwd"] in (str(folder), filled and os.path.abspath(os.sep))
            answered += 1
        if burst % 50 == 12:
            at_rest = held_by(proxy)
            early = early or (at_rest, proxy.memory_info().rss)

    assert answered > CALLS * 0.9
    assert held_by(proxy) == early[0]
    assert proxy.memory_info().rss < early[1] + (4 << 20)
    host.json("echo")
    children = proxy.children()
    assert host.close() == 0
    assert not any(child.is_running() for child in children)

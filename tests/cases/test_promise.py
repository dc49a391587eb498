"""Whatever the agent, the disk and the host do, no write reaches a project that nobody named.

The repositories and git are real. The host and the server are a few lines around the relay, so that
every answer, git's too, can be put off for as long as a run likes.
"""

import itertools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.echo_server import TOOLS
from support.repos import Repository
from support.wire import HANDSHAKE, META

from mcp_here.project.candidates import AskGit
from mcp_here.proxy import wire
from mcp_here.proxy.cache import Cache
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST, Send, Start
from mcp_here.proxy.relay.relay import Relay
from mcp_here.proxy.routing import Router

numbers = st.integers(0, 50)
NONSENSE = [None, {}, {"roots": []}, {"roots": [{"uri": "/"}]}, {"roots": [{"uri": "/no/such/x"}]}]
ANSWERS = st.sampled_from(["at once"] * 4 + ["late", "late", "never", *range(len(NONSENSE))])


class Day(RuleBasedStateMachine):
    def __init__(self, clones, scratch, era, sent):
        super().__init__()
        self.era, self.sent = era, sent
        self.top = Path(shutil.copytree(clones, Path(tempfile.mkdtemp(dir=scratch), "day")))
        self.repos = {self.top / name: name for name in ("shop", "blog")}
        """Every folder that there has been, and its repository."""
        self.worktrees = {}
        self.here = self.top / "shop"
        self.named = [None]
        """What the host has answered, in order."""
        self.launch = [self.here]
        """The names that the launch folder has had. It is the project until the host names one."""
        self.chosen = self.last_seen = None
        self.calls, self.unanswered, self.late, self.children = {}, set(), [], {}
        self.names, self.now = itertools.count(), 0

        os.chdir(self.here)
        policy = Policy(Options(["server"], directory_tools=True), {}, str(self.here))
        resolver = policy.resolver()
        router = Router(policy, resolver, str(self.here))
        cache = Cache(policy.options, [], {}, lambda save: None)
        self.relay = Relay(policy, resolver, router, cache, lambda: self.now)
        if era == HANDSHAKE:
            self.host_sends("hello", "initialize", {"capabilities": {"roots": {}}})

    def existing(self, number):
        folders = [folder for folder in self.repos if folder.exists()]
        return folders[number % len(folders)]

    @initialize(has_worktree=st.booleans())
    def begin(self, has_worktree):
        if has_worktree:
            self.a_worktree_is_made(0)

    @rule(number=numbers)
    def the_agent_moves(self, number):
        self.here = self.existing(number)

    @rule(number=numbers)
    def a_worktree_is_made(self, number):
        main = self.existing(number)
        if (main / ".git").is_dir():
            tree = self.top / f"tree{next(self.names)}"
            Repository(main).worktree(tree.name, tree)
            self.repos[tree], self.worktrees[tree] = self.repos[main], self.repos[main]

    @rule(number=numbers)
    def a_worktree_is_deleted(self, number):
        if (folder := self.existing(number)) in self.worktrees:
            shutil.rmtree(folder)

    @precondition(lambda self: len(self.calls) > len(self.repos))
    @rule(number=numbers)
    def a_folder_is_renamed(self, number):
        old, new = self.existing(number), self.top / f"moved{next(self.names)}"
        if os.name == "nt" and old in self.launch:  # Windows refuses, since this process is in it.
            return
        self.repos[new] = self.repos[old]
        old.rename(new)
        for names in self.launch, *self.children.values():  # A process moves with its folder.
            names += [new] * (old in names)

    @rule(number=numbers, how=ANSWERS)
    def a_directory_is_set(self, number, how):
        self.let_everything_arrive()
        self.call("set_working_directory", {"working_directory": str(self.existing(number))}, how)
        self.let_everything_arrive()

    @rule(how=ANSWERS)
    def the_agent_writes(self, how):
        for tool in "commit", "create_issue", "edit":
            self.call(tool, {}, how)

    @rule(number=numbers, how=ANSWERS)
    def a_write_names_its_folder(self, number, how):
        self.call("commit", {"repo_path": str(self.existing(number))}, how)

    @rule(number=numbers)
    def something_late_arrives(self, number):
        if self.late:
            self.late.pop(number % len(self.late))()

    @rule(seconds=st.sampled_from([1, 4, 11]))
    def time_passes(self, seconds):
        self.now += seconds
        self.perform(self.relay.tick())

    def let_everything_arrive(self):
        for _ in range(2):
            while self.late:
                self.something_late_arrives(0)
            self.time_passes(11)

    def teardown(self):
        if sys.exception() is None:
            self.let_everything_arrive()
            assert not self.unanswered

    def call(self, tool, arguments, how):
        id = len(self.calls)
        trees = {repo for tree, repo in self.worktrees.items() if tree.exists()}
        self.calls[id] = tool, arguments, how, len(self.named) - 1, self.chosen, trees
        self.unanswered.add(id)
        self.asking = id
        self.host_sends(id, "tools/call", {"name": tool, "arguments": arguments})

    def host_sends(self, id, method, params):
        if self.era != HANDSHAKE:
            meta = {META + "protocolVersion": self.era, META + "clientCapabilities": {"roots": {}}}
            params = {**params, "_meta": meta}
        self.perform(self.relay.from_host(wire.request(id, method, params)))

    def perform(self, actions):
        for action in actions:
            match action:
                case AskGit():
                    answer = action.run()
                    self.late.append(lambda q=action, a=answer: self.git_answers(q, a))
                    if len(self.calls) % 3:
                        self.late.pop()()
                case Start(child, directory):
                    self.children[child] = [Path(directory)]
                case Send(to, line) if to == HOST:
                    self.host_hears(json.loads(line))
                case Send(to, line):
                    self.child_hears(to, json.loads(line))

    def git_answers(self, question, answer):
        self.perform(self.relay.git_answered(question, answer))

    def host_hears(self, message):
        id, result = message.get("id"), message.get("result", {})
        if message.get("method") == "roots/list":
            reply = lambda roots: self.perform(self.relay.from_host(wire.result(id, roots)))  # noqa: E731
            self.answer(self.asking, reply)
        elif result.get("resultType") == "input_required":
            tool, arguments, *_ = self.calls[id]

            def retry(roots):
                responses = dict.fromkeys(result["inputRequests"], roots)
                params = {"name": tool, "arguments": arguments, "inputResponses": responses}
                self.host_sends(id, "tools/call", params)

            self.answer(id, retry)
        elif id in self.calls:
            self.unanswered.remove(id)
            tool, arguments, *_ = self.calls[id]
            if tool == "set_working_directory" and not result["isError"]:
                self.chosen = Path(arguments["working_directory"])

    def answer(self, id, send):
        how, here = self.calls[id][2], self.here

        def name_it():
            if here.exists() and self.last_seen not in (None, here):
                self.chosen = None
            self.last_seen = here if here.exists() else self.last_seen
            self.named.append(here)
            send({"roots": [{"uri": here.as_uri()}]})

        if how == "at once":
            name_it()
        elif how == "late":
            self.late.append(name_it)
        elif how != "never":
            send(NONSENSE[how])
        elif self.era != HANDSHAKE:
            self.unanswered.remove(id)

    def child_hears(self, child, message):
        if message.get("method") == "tools/call":
            self.check(message["id"], message["params"]["arguments"], self.children[child])
        if "id" in message:
            result = {"tools": TOOLS, "content": []}
            self.perform(self.relay.from_child(child, wire.result(message["id"], result)))

    def check(self, id, sent, folders):
        tool, given, _, since, chosen, trees = self.calls[id]
        self.sent.append(tool)
        if given:
            assert sent == given
            return
        allowed = {*self.named[since:], chosen, *([] if since else self.launch)} - {None}
        if tool == "create_issue":
            assert sent["repo"] in map(self.repos.get, allowed)
        elif tool == "edit":
            assert allowed.intersection(folders)
        else:
            folder = Path(sent["repo_path"])
            assert folder in allowed
            still = {repo for tree, repo in self.worktrees.items() if tree.exists()}
            is_in_doubt = (folder / ".git").is_dir() and self.repos[folder] in trees & still
            assert folder == chosen or not is_in_doubt


def test_no_write_reaches_a_project_that_nobody_named(era, make_repo, tmp_path, monkeypatch):
    clones = make_repo("clones/shop").path.parent
    make_repo("clones/blog")
    monkeypatch.chdir(tmp_path)
    sent = []
    quick = settings(max_examples=settings().max_examples // 2, stateful_step_count=40)
    run_state_machine_as_test(lambda: Day(clones, tmp_path.resolve(), era, sent), settings=quick)
    assert min(map(sent.count, ["commit", "create_issue", "edit"])) >= 5

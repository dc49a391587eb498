"""The relay's promises, under any order of events. Its peers here are a few lines of Python."""

import json
from collections import Counter, defaultdict, deque

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.echo_server import TOOLS, tool
from support.starts import own_profile
from support.wire import HANDSHAKE, META, STATELESS

from mcp_here.proxy import cache_files, wire
from mcp_here.proxy.cache import Cache
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.actions import HOST, Send, Start, Stop
from mcp_here.proxy.relay.children import IDLE_SECONDS, MOST_CHILDREN
from mcp_here.proxy.relay.relay import Relay
from mcp_here.proxy.routing import Router

PROJECTS = MOST_CHILDREN + 2


class World:
    """A host and children whose messages wait in queues, until a test lets one through."""

    def __init__(self, folders, era, single=False, tools=TOOLS):
        self.folders, self.era, self.tools, self.now = folders, era, tools, 0
        policy = Policy(Options(["server"], single=single), {}, "/")
        resolver = policy.resolver()
        self.relay = Relay(
            policy,
            resolver,
            Router(policy, resolver, "/"),
            Cache(policy.options, [], {}, lambda save: save()),
            lambda: self.now,
        )
        self.children, self.holders = {}, set()
        if not cache_files.is_cached(policy.options):
            self.relay.adopt_first()
            self.children[1] = "/"
        self.queues = defaultdict(deque)
        self.unanswered = []
        """What the relay has asked the host, or the host a child, in no order."""
        self.calls, self.cancelled, self.answers, self.served = {}, set(), {}, Counter()
        self.greeted = set()
        self.moves, self.roots_given, self.possible = [], Counter(), {}
        if era == HANDSHAKE:
            self.send("hello", "initialize", {"capabilities": {"roots": {}}})
            self.settle()
            self.send(None, "notifications/initialized", {})

    def list_tools(self):
        self.send("hello", "tools/list", {})
        self.settle()

    def wait(self, seconds):
        self.now += seconds
        self.perform(self.relay.tick())

    def send(self, id, method, params):
        if self.era == STATELESS:
            meta = {META + "protocolVersion": self.era, META + "clientCapabilities": {"roots": {}}}
            params = {**params, "_meta": meta}
        self.perform(self.relay.from_host(wire.request(id, method, params)))

    def call(self, project, tool, token=None, **retry):
        # Ids of either type, and ones that look alike.
        id = len(self.calls) // 2 if len(self.calls) % 2 else str(len(self.calls) // 2)
        self.calls[id] = project, tool, token or f"call {id!r}"
        self.moves.append(project)
        self.send(
            id, "tools/call", {"name": tool, "arguments": {"token": self.calls[id][2]}, **retry}
        )

    def cancel(self, id):
        self.cancelled.add(id)
        self.send(None, "notifications/cancelled", {"requestId": id})

    def kill(self, child):
        del self.children[child]
        self.perform(self.relay.child_exited(child, "killed"))

    def perform(self, actions):
        for action in actions:
            match action:
                case Start(child=child, directory=directory):
                    self.children[child] = directory
                    assert len(self.children) <= MOST_CHILDREN
                case Stop(child):
                    assert child not in self.holders
                    del self.children[child]
                case Send(to, line) if to == HOST:
                    self.host_hears(json.loads(line))
                case Send(to, line):
                    self.child_hears(to, json.loads(line))

    def roots(self, project):
        return {"roots": [{"uri": self.folders[project].as_uri()}]}

    def host_hears(self, message):
        id, result = message.get("id"), message.get("result", {})
        if message.get("method") == "roots/list":
            project = self.moves[-1] if self.moves else 0
            self.roots_given[project] += 1
            self.unanswered.append((HOST, wire.result(id, self.roots(project))))
        elif message.get("method") == "sampling/createMessage":
            self.unanswered.append((HOST, wire.result(id, message["params"])))
        elif "method" not in message and id != "hello":
            assert id in self.calls
            assert id not in self.answers
            self.answers[id] = message
            if "task" in result:
                self.holders.add(result["task"]["child"])
            # Roots that are asked apart from the call tell where the host is by then.
            since = self.moves[list(self.calls).index(id) :]
            self.possible[id] = since if self.era == HANDSHAKE else since[:1]
            if result.get("resultType") == "input_required":
                project, tool, token = self.calls[id]
                responses = dict.fromkeys(result["inputRequests"], self.roots(project))
                self.unanswered.append((None, (project, tool, token, responses)))

    def child_hears(self, child, message):
        id, method, params = message.get("id"), message.get("method"), message.get("params", {})
        if method == "notifications/initialized":
            self.greeted.add(child)
        elif method is None:
            assert message["result"]["child"] == child
            self.finish(child, id, message["result"]["params"])
        elif method == "tools/call":
            assert child in self.greeted or self.era == STATELESS
            self.served[params["arguments"]["token"]] += 1
            if params["name"] == "confirm" and self.era == HANDSHAKE:
                asking = {"child": child, "params": params}
                self.queues[child].append(wire.request(id, "sampling/createMessage", asking))
            else:
                self.finish(child, id, params)
        elif id is not None:
            self.queues[child].append(wire.result(id, {"tools": self.tools}))

    def finish(self, child, id, params):
        result = {"content": [], "cwd": self.children.get(child), "params": params}
        # A few, so that the rest of the projects have room.
        if params["name"] == "new" and child % PROJECTS < 3:
            result["task"] = {"taskId": params["arguments"]["token"], "child": child}
        self.unanswered.append((child, wire.result(id, result)))

    def deliver(self, choice):
        ordered = [child for child, queue in self.queues.items() if queue]
        if not (ordered or self.unanswered):
            return False
        choice %= len(ordered) + len(self.unanswered)
        if choice < len(ordered):
            sender, line = ordered[choice], self.queues[ordered[choice]].popleft()
        else:
            sender, line = self.unanswered.pop(choice - len(ordered))
        if sender is None:
            self.call(*line[:3], inputResponses=line[3])
        elif sender == HOST:
            self.perform(self.relay.from_host(line))
        elif sender in self.children:
            self.perform(self.relay.from_child(sender, line))
        return True

    def settle(self):
        while self.deliver(0):
            pass


numbers = st.integers(0, 100)
events = st.one_of(
    st.tuples(st.just("call"), numbers, st.sampled_from(["echo", "list_issues", "confirm", "new"])),
    st.tuples(st.just("deliver"), numbers, st.integers(1, 6)),
    st.tuples(st.sampled_from(["cancel", "kill", "change", "settle", "idle"]), numbers, st.none()),
)


@pytest.fixture
def folders(tmp_path):
    folders = [tmp_path.resolve() / f"p{number}" for number in range(PROJECTS)]
    for folder in folders:
        folder.mkdir()
        (folder / "project.faf").write_text(f"repository: acme/{folder.name}\n")
    return folders


# The child that a call first asks for its tools dies, and the next has just changed its list.
@example(
    script=[
        *(("call", 0, "echo"), ("settle", 0, None), ("call", 1, "echo"), ("settle", 0, None)),
        *(("change", 0, None), ("change", 1, None), ("settle", 0, None)),
        *(("call", 0, "list_issues"), ("kill", 1, None)),
    ],
    last_run=None,
)
@given(
    script=st.lists(events, min_size=20, max_size=80),
    last_run=st.sampled_from([None, TOOLS, [tool("list_issues"), tool("echo", ["repo_path"])]]),
)
def test_every_call_is_answered_once_and_about_its_own_project(script, last_run, era, folders):
    own_profile("server", 'stop = "idle"')
    cache_files.clear()
    if last_run:
        World(folders, era, tools=last_run).list_tools()
    world, killed = World(folders, era), False
    for kind, number, detail in script:
        children, calls = list(world.children), list(world.calls)
        if kind == "call":
            world.call(number % PROJECTS, detail)
        elif kind == "deliver":
            for step in range(detail):
                world.deliver(number + step)
        elif kind == "settle":
            world.settle()
        elif kind == "cancel" and calls:
            world.cancel(calls[number % len(calls)])
        elif kind == "kill" and len(children) > 1:
            world.kill(children[number % len(children)])
            killed = True
        elif kind == "idle":
            # Nobody waits so long for an answer, and so only calls may be under way.
            while world.relay.has_deadlines and world.deliver(0):
                pass
            world.wait(1)
            if not world.relay.has_deadlines:
                world.wait(IDLE_SECONDS)
        elif kind == "change" and children:
            notice = wire.notification("notifications/tools/list_changed")
            world.queues[children[number % len(children)]].append(notice)
    world.settle()
    world.wait(1)
    world.settle()

    assert world.calls.keys() - world.cancelled <= world.answers.keys()
    assert set(world.served.values()) <= {1}
    for id, answer in world.answers.items():
        _, name, token = world.calls[id]
        result = answer.get("result", {"isError": True})
        if result.get("isError"):
            assert killed or "busy" in str(answer)
        elif "cwd" in result:
            directory = result["params"]["_meta"]["mcp-here/project"]["directory"]
            project = list(map(str, folders)).index(directory)
            assert project in world.possible[id]
            world.roots_given[project] -= 1
            assert era == STATELESS or world.roots_given[project] >= 0
            filled = {} if name in ("echo", "new") else {"owner": "acme", "repo": f"p{project}"}
            # A call that names its project may go elsewhere if that project's child fails to start.
            assert result["cwd"] == directory or (filled and killed)
            assert result["params"]["arguments"] == {"token": token, **filled}
    relay = world.relay
    assert [relay.has_waiting_calls, relay.awaits_answers, relay.has_deadlines] == [False] * 3
    world.wait(1)
    world.wait(IDLE_SECONDS)
    assert world.children.keys() <= world.holders or world.cancelled


def test_time_spent_on_a_question_to_the_user_is_not_idle(folders):
    own_profile("server", 'stop = "idle"')
    world = World(folders, HANDSHAKE, single=True)
    world.call(0, "echo")
    world.settle()
    world.wait(1)
    world.perform(world.relay.from_child(1, wire.request(7, "elicitation/create", {})))
    world.wait(IDLE_SECONDS)
    assert world.relay.from_host(wire.result(7, {"action": "accept"}))
    world.wait(1)
    assert world.children
    world.wait(IDLE_SECONDS)
    assert not world.children


def test_roots_are_awaited_generously_then_briefly_until_the_host_answers_again(folders):
    world = World(folders, HANDSHAKE, single=True)

    def leave_roots_unanswered(hearing_host=True, tool="list_issues"):
        world.call(0, tool)
        (_, answer), start = world.unanswered.pop(), world.now
        while world.relay.has_waiting_calls and world.now < start + 20:
            world.now += 0.125
            world.perform(world.relay.tick(hearing_host))
        world.settle()
        return world.now - start, answer

    world.list_tools()
    assert leave_roots_unanswered()[0] == 3
    waited, late_answer = leave_roots_unanswered()
    assert waited == 0.25
    world.perform(world.relay.from_host(late_answer))
    assert [leave_roots_unanswered()[0] for _ in range(3)] == [10, 3, 3]
    assert leave_roots_unanswered(tool="echo")[0] == 0.25
    assert leave_roots_unanswered(hearing_host=False)[0] == 20


keys = st.sampled_from(
    [
        *("name", "arguments", "_meta", "inputResponses", "inputRequests", "requestState", "tools"),
        *("requestId", "roots", "uri", "task", "taskId", "content", "resultType", "inputSchema"),
        *("mcp-here/project", "mcp-here/roots", "x-codex-turn-metadata", "workspaces", "directory"),
        *("repo", "alternatives", "owner", "repo_path", "capabilities", "claudecode/toolUseId"),
        *("notifications", "nextCursor", "required", "properties", META + "protocolVersion"),
    ]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
words = st.sampled_from(
    ["status", "list_issues", "input_required", "a/b", "/", "\ud83d", "file:///"]
)
objects = st.dictionaries(keys, json_values | words | st.dictionaries(keys, json_values | words))
methods = st.sampled_from(
    [
        *("tools/call", "tools/list", "initialize", "server/discover", "resources/subscribe"),
        *("roots/list", "tasks/get", "subscriptions/listen", "notifications/cancelled"),
        *("logging/setLevel", "notifications/subscriptions/acknowledged"),
    ]
)
ids = st.sampled_from([1, "1", 2, None, 1.5, True, []])
messages = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0"), "method": methods, "params": objects | json_values},
    optional={"id": ids},
) | st.fixed_dictionaries({"id": ids, "result": objects | json_values})
lines = (messages | st.lists(messages, max_size=3) | json_values).map(json.dumps).map(str.encode)
servers = st.sampled_from(
    [Options(["server"]), Options(["x"], roots=True, directory_tools=True), Options(url="http://h")]
)


@given(st.lists(st.tuples(st.booleans(), lines | st.binary()), max_size=8), servers)
def test_no_message_breaks_the_relay(traffic, options):
    policy = Policy(options, {}, "/")
    resolver = policy.resolver()
    relay = Relay(
        policy, resolver, Router(policy, resolver, "/"), Cache(options, [], {}, lambda save: None)
    )
    relay.adopt_first()
    heard = deque(traffic)
    while heard:
        is_hosts, line = heard.popleft()
        for action in relay.from_host(line) if is_hosts else relay.from_child(1, line):
            if isinstance(action, Send) and action.line != line:
                sent = json.loads(action.line)
                assert b"\n" not in action.line
                if isinstance(sent, dict) and sent.get("method") == "tools/list":
                    heard.appendleft((False, wire.result(sent.get("id"), {"tools": TOOLS})))

"""Short ways to say what an agent does in a real host."""

import json
import shlex

from hosts.rig import Scenario, Step, run
from hosts.rig.mock_model import flatten
from support.command import MCP_HERE

HOSTS = ["claude", "codex", "gemini", "opencode"]
"""Those in which real servers are run. The matrix covers every host that has a driver."""
ENTER_WORKTREE = Step("EnterWorktree", {"name": "fix"}, "builtin")
HOOK = {"type": "command", "command": shlex.join([*MCP_HERE, "hook"])}
WITH_HOOK = {"hooks": {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [HOOK]}]}}


def started_in_root(command):
    return ["/bin/sh", "-c", 'cd / && exec "$@"', "sh", *command]


def shell(command):
    return Step("Bash", {"command": command}, "builtin")


def results(host, server, cwd, steps, **options):
    """What the model got from each of the server's tools."""
    if host == "codex":  # Its default model gets results as JSON inside JavaScript's output.
        options["settings"] = {"model": "gpt-5.5", **options.get("settings", {})}
    outcome = run(Scenario(host, server, cwd, steps, **options))
    assert len(outcome.results) == len(steps), (outcome.results, outcome.output)
    pairs = zip(steps, outcome.results, strict=True)
    return [unwrapped(host, text) for step, text in pairs if step.kind == "mcp"]


def unwrapped(host, text):
    """Cline and Continue give the model a result's blocks as JSON."""
    if host not in ("cline", "continue") or not text.startswith(('{"content":', '[{"type":')):
        return text
    blocks = json.loads(text)
    return flatten(blocks["content"] if isinstance(blocks, dict) else blocks)


def report(text):
    """The echo server's report, out of whatever the host wrapped it in."""
    return json.JSONDecoder().raw_decode(text, text.index('{"arguments"'))[0]


def command_in(host, directory, command):
    """Runs a command somewhere else, in the way that this host's models do."""
    tool, arguments = {
        "claude": ("Bash", {"command": f"cd {directory} && {command}"}),
        "codex": ("exec_command", {"cmd": command, "workdir": str(directory)}),
        "gemini": ("run_shell_command", {"command": f"cd {directory} && {command}"}),
        "opencode": ("bash", {"command": command, "workdir": str(directory), "description": "Run"}),
    }[host]
    return Step(tool, arguments, "builtin")


def unconfined(host):
    """The options that let a host's shell write beside the project."""
    return {
        "codex": {"host_args": ["--sandbox", "danger-full-access"]},
        "gemini": {"host_args": ["--yolo"]},
        "opencode": {"settings": {"permission": {"external_directory": "allow"}}},
    }.get(host, {})

"""Starts a configured server, and works out where `wrap` would run it, and what it would fill."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO, cast

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from mcp_here.errors import HereError, first_of
from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.nested import dig
from mcp_here.project.clues import Clues, Query
from mcp_here.project.resolution import Resolution
from mcp_here.proxy.filling.fill import fill
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.routing import Router
from mcp_here.setup import offers, wrapping
from mcp_here.setup.checks import ParseWrap, start_faults
from mcp_here.setup.launcher import PROGRAM, Invocation
from mcp_here.setup.masking import masked_output
from mcp_here.setup.running import HowItRuns, described

TIME_LIMIT = 90


@dataclass(frozen=True)
class ProbedParameter:
    tool: str
    name: str
    value: str | None
    """What a call that leaves it out would get, here and now."""
    reason: str
    """Where the value is from, or why there is none."""


@dataclass(frozen=True)
class Probed:
    process: HowItRuns
    parameters: list[ProbedParameter]


def probe(entry: Entry, parse: ParseWrap, trusted: Path | None) -> Probed:
    """The server is asked for its tools, and none is called.

    A variable can make a program run anything, so those in a project's files reach no process
    unless it is the `trusted` one.
    """
    if refusal := Environment.here(entry).refusal():
        raise HereError(
            f"It was not started, since {entry.host.name} would not start it: {refusal}.",
            "Have the policy allow it, or name another server.",
        )
    if not Invocation.of(entry.command):
        if obstacle := offers.obstacle(entry):
            raise HereError(
                f"It cannot be wrapped: {obstacle}.",
                "Write a `mcp-here wrap` entry for it by hand.",
            )
        entry = entry.holding(wrapping.wrapped(entry, PROGRAM))
    ours = Invocation.of(entry.command)
    if not ours or ours.verb != "wrap":
        raise HereError("It is mcp-here's own server, so it needs no filling.", "Name another.")

    in_host, to_run = Environment.here(entry), Environment(entry, trusted)
    for cause, fix in start_faults(ours, in_host, parse):
        raise HereError(f"It was not started: {cause}", fix)
    options = parse(in_host.arguments(ours.arguments))
    folder = _launch_folder(in_host)
    variables = in_host.of_server
    name, tools = _ask(to_run, to_run.arguments(ours.arguments))
    with to_run.adopted(), chdir(folder):
        policy = Policy(options, variables, folder)
        resolver = policy.resolver()
        policy.introduced_as(name)
        here = resolver.resolve_now(Clues(), Query(None, policy.rules.forge, policy.markers))
        with Router(policy, resolver, folder) as router:
            process = described(policy, router, here)
    return Probed(process, [p for tool in tools for p in _parameters(tool, policy.rules, here)])


def _launch_folder(environment: Environment) -> str:
    """Where the host would start the server. One with no project knows nothing of this terminal."""
    entry = environment.entry
    folder = environment.expanded(str(entry.table.get("cwd") or ""))
    if os.path.isdir(folder):
        return os.path.abspath(folder)
    if os.path.isabs(folder) and "{" not in folder:
        raise HereError("It was not started: its cwd is not a folder.", "Correct or remove it.")
    return os.getcwd() if entry.host.gives_project else os.path.abspath(os.sep)


def _parameters(tool: Table, rules: FillRules, here: Resolution) -> Iterator[ProbedParameter]:
    plan, name = rules.plan(tool), tool["name"]
    for group in plan.groups:
        try:
            filled = fill(rules, replace(plan, groups=(group,)), {}, here, {})
        except HereError as error:
            refusal = f"refused here: {error.cause}"
            yield from (ProbedParameter(name, slot.name, None, refusal) for slot in group)
        else:
            origin = f"from {'; '.join(filled.origins)}"
            yield from (ProbedParameter(name, *pair, origin) for pair in filled.values.items())
    for parameter, reason in plan.passed_over.items():
        yield ProbedParameter(name, parameter, None, reason)
    for parameter in dig(tool, "inputSchema", "required") or ():
        if parameter not in plan.names:
            yield ProbedParameter(
                name, parameter, None, "not known to mean the project; see --fill"
            )


def _ask(environment: Environment, arguments: Sequence[str]) -> tuple[str, list[Table]]:
    """The server's name and tools. Through `wrap`, so that it starts as it would for a host."""
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "mcp_here", "wrap", "--no-fill=*", "--no-cache", *arguments],
        env=environment.of_server,
        cwd=_launch_folder(environment),
    )
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(_list_tools, server, cast(TextIO, log))
        except* TimeoutError:
            failure = f"It did not answer within {TIME_LIMIT} seconds."
        except* (MCPError, OSError, ValueError) as errors:
            failure = (
                f"It did not list its tools: {masked_output(str(first_of(errors)), environment)}."
            )
        log.seek(0)
        said = masked_output(" ".join(log.read().splitlines()[-3:]), environment)
    cause = f"{failure} It last said: {said}" if said else failure
    raise HereError(cause, "Run its command by hand to see all that it prints.")


async def _list_tools(server: StdioServerParameters, log: TextIO) -> tuple[str, list[Table]]:
    tools, cursor = [], None
    with anyio.fail_after(TIME_LIMIT):
        async with Client(stdio_client(server, log)) as client:
            while True:
                page = await client.list_tools(cursor=cursor)
                tools += [tool.model_dump(by_alias=True) for tool in page.tools]
                if not (cursor := page.next_cursor):
                    return client.server_info.name if client.server_info else "", tools

"""What `doctor` looks at: git, the current project, and each host's files. It starts no server."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from mcp_here.errors import HereError
from mcp_here.git import Git
from mcp_here.hosts.config.entries import Entry, entries
from mcp_here.hosts.config.environment import Environment
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Host
from mcp_here.programs import find_program
from mcp_here.project import identity
from mcp_here.project.model import Project
from mcp_here.proxy import cmd_exe
from mcp_here.proxy.options import Options
from mcp_here.proxy.policy import Policy
from mcp_here.setup import hooks, offers, standing
from mcp_here.setup.gains import pin_of_wrapped, prospect
from mcp_here.setup.launcher import PROGRAM, Invocation, is_one_off, own_path
from mcp_here.setup.masking import masked_program
from mcp_here.setup.variables import Findings, unexpanded, withheld
from mcp_here.setup.wrapping import own_entry
from mcp_here.text import typed

Status = Literal["ok", "note", "problem"]


class ParseWrap(Protocol):
    def __call__(
        self, arguments: Sequence[str], variables: Mapping[str, str] | None = None
    ) -> Options:
        """Reads the arguments of `wrap`, or raises `HereError`.

        Given its variables, it also checks a remote server's address, headers and sign-in.
        """


@dataclass(frozen=True)
class Check:
    subject: str
    status: Status
    detail: str
    fix: str = ""

    @classmethod
    def of(cls, subject: str, error: HereError, status: Status = "problem") -> "Check":
        return cls(subject, status, error.cause, error.fix)


def check_git() -> Check:
    try:
        return Check("git", "ok", Git(Path.home()).run("version").decode(errors="replace").strip())
    except HereError as error:
        return Check.of("git", error)


def check_project(project: Project) -> Check:
    on_branch = f" on {project.branch}" if project.branch else ""
    detail = f"{project.root}{on_branch}, {project.repo or 'with no repository on a forge'}"
    if project.alternatives:
        others = ", ".join(map(str, project.alternatives))
        fix = "Tools that write are refused until that is settled. See: mcp-here where"
        return Check("project", "note", f"{detail}, or else {others}", fix)
    return Check("project", "ok", detail)


def check_host(host: Host, project: Path | None, parse: ParseWrap) -> Iterator[Check]:
    """The user's files, then those of the project."""
    scopes = [None, project] if project else [None]
    try:
        files = [ConfigFile.read(path) for scope in scopes for path in host.server_files(scope)]
        found = [(file, entry) for file in files for entry in entries(host, file.data)]
        hook_files = [ConfigFile.read(p) for scope in scopes if (p := host.hooks_file(scope))]
        hook = _check_hook(host, hook_files)
        checks = [check for file, entry in found for check in _check_entry(entry, file, parse)]
        is_set_up = any(Invocation.of(entry.command) for _, entry in found)
        refusal = not is_set_up and standing.refusal(
            own_entry(host, _program(host, files[0])), files[0]
        )
    except HereError as error:
        yield Check.of(host.name, error)
        return

    for file in files:
        if not host.allows_comments and not _is_plain_json(file):
            fix = "Remove its comments and trailing commas."
            yield Check(host.name, "problem", f"{file.path} must be plain JSON.", fix)
    yield from checks
    if refusal:
        yield Check(host.name, "note", f"not set up, and would not start mcp-here: {refusal}")
    elif not is_set_up:
        yield Check(host.name, "note", "not set up", f"Run: mcp-here install {host.name}")
    elif hook_files:
        yield hook


def _check_entry(entry: Entry, file: ConfigFile, parse: ParseWrap) -> Iterator[Check]:
    scope = "" if entry.host.is_users(file.path) else " --scope project"
    install = f"mcp-here install {entry.host.name}{scope}"
    ours = Invocation.of(entry.command)
    if not ours:
        yield from _check_bare(entry, file, install)
        return

    environment = Environment.here(entry)
    faults = list(_launcher_faults(ours, environment, install))
    # Another project may well have variables and a PATH of its own.
    if entry.applies_here:
        faults += dict.fromkeys(unexpanded(environment))
        faults += start_faults(ours, environment, parse)
    checks = [Check(entry.title, "problem", f"{cause} ({file.path})", fix) for cause, fix in faults]
    checks += _check_standing(entry, _unwrapped(entry, ours, parse), file)
    yield from checks or [
        Check(entry.title, "ok", "wrapped" if ours.verb == "wrap" else "registered")
    ]
    if "--url" in ours.own_arguments and (other := standing.remote_namesake(entry, file)):
        detail = f"it is merged with the remote entry in {other}, which gets none of its headers"
        yield Check(entry.title, "problem", detail, "Remove that one, or give it its own headers.")
    if pin := pin_of_wrapped(entry, ours):
        yield Check(entry.title, "note", *pin)
    for cause, fix in withheld(environment) if entry.applies_here else ():
        yield Check(entry.title, "note", f"{cause} ({file.path})", fix)


def _check_bare(entry: Entry, file: ConfigFile, install: str) -> Iterator[Check]:
    for cause, fix in dict.fromkeys(
        unexpanded(Environment.here(entry)) if entry.applies_here else ()
    ):
        yield Check(entry.title, "note", f"{cause} ({file.path})", fix)
    gain, pin = prospect(entry)
    if pin:
        yield Check(entry.title, "note", *pin)
    if gain and not offers.obstacle(entry):
        if obstacle := standing.of_wrapping(entry, _program(entry.host, file), file):
            yield Check(entry.title, "note", f"not wrapped: {obstacle}")
        else:
            fix = f"Run: {install} --wrap {typed(entry.name)}"
            yield Check(entry.title, "note", f"not wrapped; wrapping {gain}", fix)


def _check_standing(entry: Entry, bare: Entry, file: ConfigFile) -> Iterator[Check]:
    host = entry.host.name
    unwrap = f"Unwrap it, by hand or with: mcp-here uninstall {host}"
    match standing.difference(bare, entry, file):
        case None, str(reason):
            detail = f"{host} does not start it wrapped, though it would bare: {reason}"
            fix = f"Have the list allow its whole command.\n{unwrap}"
            yield Check(entry.title, "problem", detail, fix)
        case str(reason), None:
            # If no other command would pass under this name, someone has allowed just this one.
            is_approved = standing.refusal(entry.holding(entry.running(["another"])), file)
            detail = f"it runs only because it is wrapped: bare, {reason}"
            if is_approved:
                yield Check(entry.title, "note", f"{detail}; its wrapped command is allowed")
            else:
                yield Check(entry.title, "problem", detail, unwrap)
        case _ if refusal := standing.refusal(entry, file):
            fix = "Have the policy allow it, or remove the entry."
            yield Check(entry.title, "note", f"{host} does not start it: {refusal}", fix)


def _unwrapped(entry: Entry, ours: Invocation, parse: ParseWrap) -> Entry:
    """The server as a policy would see it without us."""
    command, url = ours.child, None
    if ours.verb == "wrap" and not command:
        with suppress(HereError):
            options = parse(ours.arguments)
            command, url = options.command, options.url
    if url:
        return entry.holding({"url": url})
    return entry.holding(entry.running(command)) if command else entry


def _program(host: Host, file: ConfigFile) -> str:
    """How `install` would name us in this file."""
    with suppress(HereError):
        return own_path() if host.is_users(file.path) else PROGRAM
    return PROGRAM


def _check_hook(host: Host, files: Sequence[ConfigFile]) -> Check:
    subject, install = f"{host.name}: hook", f"mcp-here install {host.name}"
    for file in files:
        if file.data.get("disableAllHooks"):
            cause = f"{file.path} turns all hooks off"
            return Check(subject, "problem", cause, "Remove disableAllHooks.")
    for file in files:
        if ours := hooks.invocation_in(hooks.installed_hook(file.data)):
            environment = Environment.here(Entry(host, (), {}))
            for cause, fix in _launcher_faults(ours, environment, install):
                return Check(subject, "problem", f"{cause} ({file.path})", fix)
            if not hooks.sees_mcp_calls(file.data):
                cause = f"its matcher does not match MCP tools ({file.path})"
                return Check(subject, "problem", cause, f"Change it to {hooks.MATCHER}")
            return Check(subject, "ok", "on")
    detail = "missing, so servers cannot follow a `cd` or a sub-agent's worktree"
    return Check(subject, "problem", detail, f"Run: {install}")


def _launcher_faults(ours: Invocation, environment: Environment, install: str) -> Findings:
    name, program = masked_program(ours.program), environment.expanded(ours.program)
    if not ours.has_full_path:
        if not _can_run(program, environment):
            yield f"{name} is not found", "Put it on PATH, or give its full path."
    elif not _can_run(program, environment):
        yield f"{name} is gone", f"Run: {install}"
    elif is_one_off(Path(program).resolve().parent.parent):
        yield f"{name} is in a cache of one-off runs", f"Install it to stay, then run: {install}"


def start_faults(ours: Invocation, environment: Environment, parse: ParseWrap) -> Findings:
    """What `wrap` or `serve` would refuse to start with."""
    try:
        if ours.verb != "wrap":
            identity.stated(None, environment.of_server, None)
            return
        arguments = environment.arguments(ours.arguments)
        # What is still to be expanded is known only to the host, or is reported as not set.
        is_known = not any(re.search(environment.entry.host.variables, w) for w in arguments)
        options = parse(arguments, environment.of_server if is_known else None)
        Policy(options, environment.of_server, launch="").resolver()
    except HereError as error:
        yield error.cause, error.fix
    else:
        program = cmd_exe.program_in(options.command) if options.command else None
        if program and not _can_run(program, environment):
            cause = f"its server, {masked_program(program)}, is not found"
            yield cause, "Install it, or give its full path."


def _can_run(program: str, environment: Environment) -> bool:
    """`program` is as the host has expanded it."""
    # Only the host knows its own variables, and what a relative path is relative to.
    is_relative = os.path.dirname(program) and not (os.path.isabs(program) or program[0] == "$")
    if "{" in program or is_relative:
        return True
    return bool(find_program(program, environment.of_server.get("PATH")))


def _is_plain_json(file: ConfigFile) -> bool:
    try:
        json.loads(file.content or b"{}")
    except ValueError:
        return False
    return True

"""The variables that a server needs, or that we would heed, and that would not reach it."""

import os
import re
from collections.abc import Iterator

from mcp_here.folders import state_folder
from mcp_here.hosts.config.entries import Entry
from mcp_here.hosts.config.environment import Environment
from mcp_here.project import identity, saved
from mcp_here.project.settings import PROJECT_VARIABLE
from mcp_here.proxy.options import ROOT, root_variables
from mcp_here.proxy.recognition import own_file
from mcp_here.setup.launcher import Invocation

NAMING_OPTIONS = ("--bearer-env", "--header-env", "--client-secret-env")
"""Those of `wrap` whose value ends in a variable's name."""
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
NETWORK_VARIABLES = re.compile("|".join(["(?i)(https?|all|no)_proxy", *CERTIFICATE_VARIABLES]))

_PROJECT_VARIABLES = (PROJECT_VARIABLE, *identity.REPO_VARIABLES, "GH_HOST", "GITLAB_HOST")
_USUAL_NAME = re.compile(r"[A-Z]+(_[A-Z0-9]+)*")
_PLACEHOLDER = re.compile(
    r"(?P<start>(?:\$\{|\{(?=env:|workspace))(?:env:)?)(?P<name>[\w.-]*)[^}]*\}"
)
_EDITORS_NAME = re.compile(r"env:.*|workspace[A-Z]\w*|userHome")

Findings = Iterator[tuple[str, str]]
"""Each has a cause and a fix."""


def is_name(text: str) -> bool:
    """Whether it surely names a variable, and is not a secret that was put in a name's place."""
    return bool(_USUAL_NAME.fullmatch(text)) or text in os.environ


def unexpanded(environment: Environment) -> Findings:
    """The variables in an entry that would not reach the server as a value."""
    entry, ours = environment.entry, Invocation.of(environment.entry.command)
    # In its server's command and variables, `wrap` puts in the folder that an editor would.
    child = ours.child if ours and ours.child else []
    words = [*entry.command[: len(entry.command) - len(child)], *(ROOT.sub("", w) for w in child)]
    for_wrap = root_variables({name: str(text) for name, text in entry.env.items()})
    env = entry.env | {name: ROOT.sub("", text) for name, text in for_wrap.items() if child}
    for text in (entry.url, entry.table.get("cwd")):
        yield from _unexpanded_in(text, environment)
    for name, text in env.items():
        if re.fullmatch(entry.host.ignored_variables, name):
            yield f"{entry.host.name} ignores {name} in an entry", _set_it(entry)
        yield from _unexpanded_in(text, environment, f"the value of {name}")
    # A shell, or a bridge such as mcp-remote, expands its own arguments.
    for word in words if "-c" not in words else ():
        if not any(match["name"] in entry.env for match in _PLACEHOLDER.finditer(word)):
            yield from _unexpanded_in(word, environment)
    yield from _missing_secrets(environment)


def withheld(environment: Environment) -> Findings:
    """The variables of this terminal that steer us here, and that the host keeps from us."""
    entry, ours = environment.entry, Invocation.of(environment.entry.command)
    options = dict(ours.options if ours else ())
    effects = dict.fromkeys(_PROJECT_VARIABLES, "it has no effect there")
    if "--url" in options:
        effects |= dict.fromkeys(
            filter(NETWORK_VARIABLES.fullmatch, os.environ), "the connection does not use it"
        )
    projects, profiles, state = saved.location(), own_file(), state_folder()
    with environment.adopted():
        if os.path.exists(projects) and saved.location() != projects:
            effects["XDG_CONFIG_HOME"] = "your saved projects are not found"
        if ours and ours.verb == "wrap" and os.path.exists(profiles) and own_file() != profiles:
            effects["XDG_CONFIG_HOME"] = "your profiles are not found"
        if "--url" in options and "--bearer-env" not in options and state_folder() != state:
            effects["XDG_STATE_HOME"] = "a sign-in made in this terminal is not found"
    for name, effect in effects.items():
        if os.environ.get(name) and name not in environment.of_server:
            yield f"{entry.host.name} does not pass on {name}, so {effect}", _pass_it_on(entry)


def _unexpanded_in(text: object, environment: Environment, place: str = "") -> Findings:
    """`place` names the text, for a `$` that may be part of a password."""
    entry, host = environment.entry, environment.entry.host
    if not isinstance(text, str):
        return
    remove = "Remove it, or write out its value."
    for match in re.finditer(host.variables, text):
        parts = match.groupdict()
        name = parts.pop("name", None)
        has_default = any(default is not None for default in parts.values())
        if not name or environment.of_host.get(name) or has_default:
            continue
        stands_alone = not text[: match.start()][-1:].isalnum() and is_name(name)
        if _EDITORS_NAME.fullmatch(name):
            yield f"{host.name} does not expand {match[0]}", remove
        elif stands_alone or (match[0].endswith("}") and name.isidentifier()):
            yield f"{name} is not set", _set_it(entry)
        elif place:
            yield f"a `$` in {place} names no variable that is set", _set_it(entry)
    for match in _PLACEHOLDER.finditer(re.sub(host.variables, "", text)):
        yield f"{host.name} does not expand {match['start']}{match['name']}}}", remove


def _missing_secrets(environment: Environment) -> Findings:
    entry, ours = environment.entry, Invocation.of(environment.command)
    for option, value in ours.options if ours else ():
        name = value.rpartition("=")[2]
        if option not in NAMING_OPTIONS or name in entry.env or environment.of_server.get(name):
            continue
        if not is_name(name):
            yield f"what follows {option} is not a variable's name", "Give the name, with no `$`."
        elif environment.of_host.get(name):
            yield f"{entry.host.name} does not pass on {name}", _pass_it_on(entry)
        elif key := entry.host.passed_key:
            yield f"{name} is not set", f"{_set_it(entry)} The entry's {key} must list it."
        else:
            yield f"{name} is not set", _set_it(entry)


def _set_it(entry: Entry) -> str:
    return f"Set it wherever you start {entry.host.name}."


def _pass_it_on(entry: Entry) -> str:
    return f"Add it to the entry's {entry.host.passed_key or entry.host.env_key}."

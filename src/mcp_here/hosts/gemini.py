"""Gemini CLI. Its roots are the launch folder, then the added ones.

Qwen Code has the same settings under other names.
"""

import operator
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp_here.hosts.config.file import ConfigFile, in_dotenv
from mcp_here.hosts.config.host import (
    SHELL_VARIABLES,
    Folders,
    Host,
    HostSession,
    Server,
    Variables,
    moved_by,
)
from mcp_here.nested import dig

# What it takes for a secret, and keeps from a server.
_SECRET_NAME = re.compile(
    "TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CRED(ENTIAL|S)|PRIVATE|CERT"
    "|^((AZURE_)?CLIENT_ID|AZURE_TENANT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|SLACK_WEBHOOK_URL"
    "|AWS_DEFAULT_REGION|TWILIO_ACCOUNT_SID|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$"
)
_SECRET_VALUE = re.compile(
    r"-----BEGIN (\w+ PRIVATE KEY|CERTIFICATE)|(https?|ftp|smtp)://[^:\s]+:[^@\s]+@"
    r"|(gh[opsur]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA[A-Z0-9]{16}|eyJ[\w-]*\.[\w-]*\."
    r"|[rs]k_(live|test)_[A-Z0-9]{24}|xox[abpr]-[A-Z0-9-]",
    re.IGNORECASE,
)
_ESSENTIAL = re.compile(
    "PATH(EXT)?|HOME|LANG|SHELL|USER(PROFILE)?|LOGNAME|(COLOR)?TERM|TMP(DIR)?|TEMP"
    "|SYSTEM(ROOT|DRIVE)|COMSPEC|WINDIR"
)
_LOADS_CODE = (
    "(?i:NODE_(OPTIONS|PATH|CLI_FLAGS)|ELECTRON_RUN_AS_NODE|PYTHON(PATH|STARTUP)|RUBY(OPT|LIB)"
    r"|PERL5(OPT|LIB|DB)|LD_(PRELOAD|AUDIT|DEBUG|PROFILE|LIBRARY_PATH)|(BASH_)?ENV|CLASSPATH"
    r"|DYLD_(INSERT_LIBRARIES|\w+_PATH)|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|DOTNET_STARTUP_HOOKS)"
)
_PREFIXES = {"gemini": "GEMINI_CLI", "qwen": "QWEN_CODE"}
_CONTAINERS = ("docker", "podman", "runsc", "lxc")


def settings(host: Host, folder: Path | None, *keys: str) -> dict[Path, Any]:
    """What each file of settings has at `keys`, the weakest first."""
    prefix = f"{_PREFIXES[host.name]}_SYSTEM"
    system = moved_by(f"{prefix}_SETTINGS_PATH", host.managed / "settings.json")
    defaults = moved_by(f"{prefix}_DEFAULTS_PATH", system.with_name("system-defaults.json"))
    project = host.server_files(folder) if folder else []
    paths = defaults, *host.files, *project, system
    found = {path: dig(ConfigFile.read(path).data, *keys) for path in paths}
    return {path: value for path, value in found.items() if value is not None}


def _lists(host: Host, folder: Path | None, *keys: str) -> dict[Path, list[str]]:
    found = settings(host, folder, *keys).items()
    return {path: list(map(str, names)) for path, names in found if isinstance(names, list)}


def own_variables(host: Host, folder: Path | None) -> Variables:
    """It loads the nearest `.env`, and no other."""
    own, folders = host.files[0].parent, (folder, *folder.parents) if folder else ()
    places = *(p for place in folders for p in (place / f".{host.name}", place)), own, own.parent
    nearest = next(filter(os.path.exists, (place / ".env" for place in places)), None)
    return {**(in_dotenv(nearest) if nearest else {}), **os.environ}


def _passed_on(session: HostSession) -> Variables:
    variables = session.variables
    is_strict = variables.get("GITHUB_SHA") or variables.get("SURFACE") == "Github"

    def setting(key: str) -> set[str]:
        keys = "security", "environmentVariableRedaction", key
        lists = [[], *_lists(session.host, session.folder, *keys).values()]
        return set(map(str.upper, lists[-1]))

    allowed, blocked = setting("allowed"), setting("blocked")

    def passes(name: str, value: str) -> bool:
        if name.startswith("GEMINI_CLI_"):
            return True
        if _SECRET_VALUE.search(value):
            return False
        if name.startswith("GIT_CONFIG_") or name in allowed:
            return True
        is_suspect = is_strict or _SECRET_NAME.search(name)
        return name not in blocked and bool(_ESSENTIAL.fullmatch(name) or not is_suspect)

    return {name: value for name, value in variables.items() if passes(name.upper(), value)}


def refusal(
    session: HostSession, server: Server, covers: Callable[[str, str], bool] = operator.eq
) -> str | None:
    """Its lists on disk go by name. Those of an administrator's console are not kept there."""
    for path, names in _lists(session.host, session.folder, "mcp", "excluded").items():
        if any(covers(name, server.name) for name in names):
            return f"mcp.excluded in {path} lists it"
    for path, names in _lists(session.host, session.folder, "mcp", "allowed").items():
        if names and not any(covers(name, server.name) for name in names):
            return f"mcp.allowed in {path} does not list it"
    is_ours = server.command and Path(server.command[0]).stem == "mcp-here"
    return _missing_from_sandbox(session, server.command[0]) if is_ours else None


def _missing_from_sandbox(session: HostSession, program: str) -> str | None:
    """The whole host then runs in a container, which has the project and none of our files."""
    host, folder = session.host, session.folder
    variable = f"{host.name.upper()}_SANDBOX"
    found = settings(host, folder, "tools", "sandbox")
    sources = [(f"tools.sandbox in {path}", value) for path, value in found.items()]
    if value := session.variables.get(variable):
        sources.append((variable, value))
    source, sandbox = sources[-1] if sources else ("", False)
    images = (
        session.variables.get(f"{variable}_IMAGE"),
        dig(sandbox, "image") or settings(host, folder, "tools", "sandboxImage"),
        folder and (folder / f".{host.name}/sandbox.Dockerfile").exists(),
    )
    if isinstance(sandbox, dict):
        sandbox = sandbox.get("enabled") and sandbox.get("command", True)
    # Left to choose on macOS, it takes Seatbelt, which keeps the machine's programs.
    kinds = _CONTAINERS if sys.platform == "darwin" else (*_CONTAINERS, "true", "1")
    if str(sandbox).strip().lower() not in kinds:
        return None
    # An image of the user's own may have us on its PATH.
    if any(images) and not os.path.isabs(program):
        return None
    return f"{source} runs it in a container, where this mcp-here is not installed"


def configuration(folders: Folders) -> Host:
    return Host(
        "gemini",
        (moved_by("GEMINI_CLI_HOME", folders.home) / ".gemini/settings.json",),
        (".gemini/settings.json",),
        program="gemini",
        variables=SHELL_VARIABLES,
        own_variables=own_variables,
        passed_on=_passed_on,
        ignored_variables=_LOADS_CODE,
        refusal=refusal,
        managed=folders.for_everyone(
            "/etc/gemini-cli",
            "/Library/Application Support/GeminiCli",
            Path("C:/ProgramData/gemini-cli"),
        ),
        sends_roots=True,
    )

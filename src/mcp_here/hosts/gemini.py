"""Gemini CLI. Its roots are the launch folder, then the added ones."""

import os
import re
from pathlib import Path

from mcp_here.hosts.config.environment import Environment, in_dotenv
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.hosts.config.host import Folders, Host, Variables, moved_by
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


def _lists(host: Host, folder: Path | None, *keys: str) -> dict[Path, list[str]]:
    """What each file of settings lists at `keys`, the weakest first."""
    system = moved_by("GEMINI_CLI_SYSTEM_SETTINGS_PATH", host.managed / "settings.json")
    defaults = moved_by("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", system.with_name("system-defaults.json"))
    project = host.server_files(folder) if folder else []
    found = {
        p: dig(ConfigFile.read(p).data, *keys) for p in (defaults, *host.files, *project, system)
    }
    return {path: list(map(str, names)) for path, names in found.items() if isinstance(names, list)}


def _own_variables(host: Host, folder: Path | None) -> Variables:
    """It loads the nearest `.env`, and no other."""
    folders = *((folder, *folder.parents) if folder else ()), host.files[0].parent.parent
    files = (place / name for place in folders for name in (".gemini/.env", ".env"))
    nearest = next(filter(os.path.exists, files), None)
    return {**(in_dotenv(nearest) if nearest else {}), **os.environ}


def _passed_on(environment: Environment) -> Variables:
    variables = environment.of_host
    is_strict = variables.get("GITHUB_SHA") or variables.get("SURFACE") == "Github"

    def setting(key: str) -> set[str]:
        keys = "security", "environmentVariableRedaction", key
        lists = [[], *_lists(environment.entry.host, environment.folder, *keys).values()]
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


def _refusal(environment: Environment) -> str | None:
    """Its lists on disk go by name. Those of an administrator's console are not kept there."""
    host, name = environment.entry.host, environment.entry.name
    for path, names in _lists(host, environment.folder, "mcp", "excluded").items():
        if name in names:
            return f"mcp.excluded in {path} lists it"
    for path, names in _lists(host, environment.folder, "mcp", "allowed").items():
        if names and name not in names:
            return f"mcp.allowed in {path} does not list it"
    return None


def configuration(folders: Folders) -> Host:
    return Host(
        "gemini",
        (moved_by("GEMINI_CLI_HOME", folders.home) / ".gemini/settings.json",),
        (".gemini/settings.json",),
        program="gemini",
        variables=r"\$(\{)?(?P<name>(?(1)[^}]+?|\w+))(?(1)(?::-(?P<if_empty>[^}]*))?\})",
        own_variables=_own_variables,
        passed_on=_passed_on,
        ignored_variables=_LOADS_CODE,
        refusal=_refusal,
        managed=folders.for_everyone(
            "/etc/gemini-cli",
            "/Library/Application Support/GeminiCli",
            Path("C:/ProgramData/gemini-cli"),
        ),
    )

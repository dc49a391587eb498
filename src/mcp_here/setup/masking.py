"""Keeps the secrets in a host's configuration off the screen. When in doubt, it hides."""

import re
from typing import Any

MASK = "***"
SECRET_NAME = re.compile(r"(?i:auth|bearer|cookie|credential|key|passw|secret|token|(\b|_)pat\b)")

_HOLDS_SECRETS = ("env", "environment", "headers", "http_headers", "-k", "-p", "-t")
_HOLDS_A_PAIR = ("-e", "--env", "-H", "--header")
_NAMES_VARIABLES = ("--bearer-env", "--header-env", "bearer_token_env_var", "env_http_headers")
_VARIABLE_NAME = re.compile(r"([\w-]+=)?[A-Z]+(_[A-Z0-9]+)*")
_VARIABLE = re.compile(r"((Bearer|Basic|token) )?(\$?\{(\w+:)?\w[\w-]*\}|\$[A-Z_]+)")
# In each form, the named group is the part that may be shown.
_SECRETS = re.compile(
    rf"""(?sx)
    (?P<user> :// ) \S{{1,2000}} (?=@)
    | (?P<query> [?&] [\w.-]++ = ) [^&\s]+
    | (?P<named> (?<![\w-]) (?= --env= | [\w-]*? {SECRET_NAME.pattern} )
        (?: -[\w-]++ [=\ ] | [\w-]++ \\?["']? \ ? [:=] \ ? ) ) .+
    | (?P<scheme> \b (?i:bearer|basic) \  ) \S+
    | \b (?: gh[opsur]_ | github_pat_ | glpat- | sk- | xox\w- | eyJ ) [\w.-]{{8,}}
    | (?<![\w-]) (?= [\w-]*? [0-9a-f]{{4}}-[0-9a-f]{{12}} ) [\w-]+
    | (?<!\w) (?= \w*\d ) \w{{20,}}
    """
)


def masked(value: Any, name: str = "") -> Any:
    """`value`, which is stored under `name` or follows it, with whatever may be secret hidden."""
    is_secret = name in _HOLDS_SECRETS or SECRET_NAME.search(name)
    if isinstance(value, dict):
        return {key: masked(item, name if is_secret else key) for key, item in value.items()}
    if isinstance(value, list):
        options = (word if re.fullmatch(r"-[\w-]+", str(word)) else "" for word in ["", *value])
        return [masked(item, option) for item, option in zip(value, options, strict=False)]
    harmless = _VARIABLE_NAME if name in _NAMES_VARIABLES else _VARIABLE
    if isinstance(value, bool) or harmless.fullmatch(str(value)):
        return value
    if is_secret or not isinstance(value, str):
        return MASK if is_secret else value
    if name in _HOLDS_A_PAIR:
        return re.sub(r"(?s)([=:]).+", rf"\1{MASK}", value)
    return _SECRETS.sub(lambda m: (m[m.lastgroup] if m.lastgroup else "") + MASK, value)
